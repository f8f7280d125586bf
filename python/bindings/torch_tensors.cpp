// Reads torch's tensors, in two steps that each have a fast way and a slow one.
//
// 1. The address, dtype, device, shape and strides come through DLPack's exchange table. Before torch 2.10, and for a
//    dtype that DLPack lacks, they come from Python attributes.
// 2. Three things that DLPack does not tell are checked or set up. The storage must hold all the elements, which
//    it does not for a fake tensor or a freed storage. The tensor must not be a negative or conjugate view, whose
//    memory holds the values before the sign is applied. And a kernel that writes it must bump its version, as
//    autograd expects.
//    Asking Python takes over 100 ns for each, so they are read from torch's C++ objects if torch_layout.cpp has found
//    where they are.
#include "torch_tensors.hpp"

#include <dlpack/dlpack.h>

#include <atomic>
#include <bit>
#include <cukiln/dlpack.hpp>

#include "arrays.hpp"
#include "torch_layout.hpp"

namespace cukiln::python {
namespace {

constexpr const char* kNoMemory =
    "a tensor that has no memory for its elements: it is fake or a wrapper, or its storage was freed";
constexpr const char* kLazyView = "a negative or conjugate view; call resolve_neg() or resolve_conj() on it";

std::optional<TorchLayout> layout;

// `at::toDLPackNonOwning`, or null. The exchange table gives the same description, but goes through Python's object
// first. With three tensors on an H200, a launch took 1.25 times the bare driver's call through the table and 1.18
// with this, which is why a private function is worth calling. Its mangled name fixes the types of its parameters, and
// a torch that has neither name gets the table. Older releases lack the last parameter, and ignore its register.
using Describe = void(const Word* const* tensor, DLTensor* description, bool read_only);
Describe* describe_directly = nullptr;

Describe* find_describe() {
  void* function = torch_symbol("_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensorb");
  if (function == nullptr) function = torch_symbol("_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor");
  return reinterpret_cast<Describe*>(function);
}

// Returns false if DLPack cannot describe the tensor.
bool describe(py::handle tensor, const DLPackExchangeAPI& exchange, DLTensor& description) {
  if (describe_directly != nullptr && layout) [[likely]] {
    try {
      describe_directly(layout->cpp_tensor(tensor), &description, false);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
  if (exchange.dltensor_from_py_object_no_sync(tensor.ptr(), &description) == 0) [[likely]]
    return true;
  PyErr_Clear();
  return false;
}

py::object call_method(py::handle value, PyObject* name) { return own(PyObject_CallMethodNoArgs(value.ptr(), name)); }

[[gnu::noinline]] bool method_is_true(py::handle tensor, const char* name) {
  return tensor.attr(name)().ptr() == Py_True;
}

// This and the next fill `view`, and return the bytes of one element.
[[gnu::noinline]] std::size_t view_by_attributes(Arrays& arrays, py::handle tensor, Tensor& view) {
  static const struct {
    PyObject* data_ptr = interned("data_ptr");
    PyObject* is_cuda = interned("is_cuda");
    PyObject* get_device = interned("get_device");
    PyObject* shape = interned("shape");
    PyObject* stride = interned("stride");
    PyObject* element_size = interned("element_size");
  } names;
  const bool is_cuda = attribute(tensor, names.is_cuda).ptr() == Py_True;
  view = {.data = to_address(call_method(tensor, names.data_ptr)),
          .dtype = dtype_of_array(tensor),
          .device = is_cuda ? call_method(tensor, names.get_device).cast<int>() : kHost,
          .shape = arrays.keep_extents(attribute(tensor, names.shape)),
          .strides = arrays.keep_extents(call_method(tensor, names.stride))};
  if (view.dtype == DType::other) return call_method(tensor, names.element_size).cast<std::size_t>();
  return dtype_size(view.dtype);
}

std::size_t fill_view(Arrays& arrays, py::handle tensor, const Route& route, Tensor& view) {
  DLTensor description;
  if (route.exchange == nullptr || !describe(tensor, *route.exchange, description)) [[unlikely]]
    return view_by_attributes(arrays, tensor, view);
  view = dlpack::view(description);
  // torch exports its integers of 1 to 7 bits as these two.
  if (view.dtype == DType::int8 || view.dtype == DType::uint8) [[unlikely]]
    view.dtype = dtype_of_array(tensor);
  return std::size_t{description.dtype.bits} * description.dtype.lanes / 8;
}

// A view into a storage that has no memory has its bare offset for an address, so the storage's own address is checked.
bool is_inside(const Tensor& view, std::int64_t view_bytes, Word storage_address, std::int64_t storage_bytes) {
  const auto offset = static_cast<std::int64_t>(reinterpret_cast<Word>(view.data) - storage_address);
  return view.data != nullptr && storage_address != 0 && offset + view_bytes <= storage_bytes;
}

// The bytes of GPU memory that a kernel may reach through the view.
std::int64_t bytes_on_gpu(const Tensor& view, std::size_t item_size) {
  if (view.device == kHost) [[unlikely]]
    return 0;
  return view.reach() * static_cast<std::int64_t>(item_size);
}

bool is_conjugate(py::handle tensor, DType dtype) {
  const bool may_be_complex = (dtype >= DType::complex64 && dtype <= DType::complex32) || dtype == DType::other;
  if (!may_be_complex) [[likely]]
    return false;
  return method_is_true(tensor, "is_conj");
}

// Step 2, by the layout. A launch calls the listener without the GIL.

[[gnu::hot]] void bump_in_place(const void* version) {
  ++std::atomic_ref(*static_cast<std::uint32_t*>(const_cast<void*>(version)));
}

const char* check_by_layout(py::handle tensor, const TorchLayout& places, std::int64_t view_bytes, Tensor& view) {
  const Word* const object = *places.cpp_tensor(tensor);
  if (view_bytes != 0) [[likely]] {
    const auto* storage = std::bit_cast<const Word*>(object[places.storage]);
    if (storage == nullptr) [[unlikely]]
      return kNoMemory;
    const auto storage_bytes = static_cast<std::int64_t>(storage[places.storage_bytes]);
    if (!is_inside(view, view_bytes, storage[places.storage_data], storage_bytes)) [[unlikely]]
      return kNoMemory;
  }
  if ((object[places.keys] & places.negative_mask) != 0) [[unlikely]]
    return kLazyView;
  if (const auto* counter = std::bit_cast<const std::uint32_t*>(object[places.counter])) [[likely]]
    view.on_write = {.notify = bump_in_place, .owner = counter + places.version};
  return nullptr;
}

// Step 2, through Python.

void bump_through_python(const void* object) {
  const Locked locked;
  const py::handle tensor(static_cast<PyObject*>(const_cast<void*>(object)));
  if (!method_is_true(tensor, "is_inference"))
    py::module_::import("torch.autograd.graph").attr("increment_version")(tensor);
}

[[gnu::cold, gnu::noinline]] const char* check_through_python(py::handle tensor, std::size_t item_size, Tensor& view) {
  if (const std::int64_t view_bytes = bytes_on_gpu(view, item_size); view_bytes != 0) {
    // A wrapper's storage refuses to give its address, so that is worked out from the tensor's.
    const Word storage_address =
        reinterpret_cast<Word>(view.data) - (tensor.attr("storage_offset")().cast<Word>() * item_size);
    const auto storage_bytes = tensor.attr("untyped_storage")().attr("nbytes")().cast<std::int64_t>();
    if (!is_inside(view, view_bytes, storage_address, storage_bytes)) return kNoMemory;
  }
  if (method_is_true(tensor, "is_neg")) return kLazyView;
  view.on_write = {.notify = bump_through_python, .owner = tensor.ptr()};
  return nullptr;
}

}  // namespace

void prepare_to_read_torch() {
  if (layout) return;
  try {
    layout = find_torch_layout();
    if (layout) describe_directly = find_describe();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
}

const TorchLayout* torch_layout() { return layout ? &*layout : nullptr; }

bool is_torch_tensor(py::handle value) {
  static PyObject* const type = py::object(loaded_module("torch").attr("Tensor")).release().ptr();
  const bool is_number_or_none = value.is_none() || PyLong_Check(value.ptr()) || PyFloat_CheckExact(value.ptr());
  return !is_number_or_none && PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type)) != 0;
}

const DLPackExchangeAPI* exchange_table(py::handle type) {
  constexpr const char* kCapsuleName = "dlpack_exchange_api";
  const py::object capsule = py::getattr(type, "__dlpack_c_exchange_api__", py::none());
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return nullptr;
  // A library may offer a chain of tables, from its newest version back.
  const auto* header = static_cast<const DLPackExchangeAPIHeader*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  while (header != nullptr && header->version.major != dlpack::kMajorVersion) header = header->prev_api;
  const auto* table = reinterpret_cast<const DLPackExchangeAPI*>(header);
  return table != nullptr && table->dltensor_from_py_object_no_sync != nullptr ? table : nullptr;
}

const char* read_torch(Arrays& arrays, py::handle value, const Route& route, Tensor& view) {
  const std::size_t item_size = fill_view(arrays, value, route, view);
  const char* problem = layout ? check_by_layout(value, *layout, bytes_on_gpu(view, item_size), view)
                               : check_through_python(value, item_size, view);
  if (problem != nullptr) [[unlikely]]
    return problem;
  if (is_conjugate(value, view.dtype)) [[unlikely]]
    return kLazyView;
  arrays.placement().add_torch(route);
  return nullptr;
}

}  // namespace cukiln::python
