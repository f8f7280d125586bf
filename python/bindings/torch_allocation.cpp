// `new_empty`, which allocates the results and the scratch memory of the shipped operators.
//
// In a small call, `Tensor.new_empty` spends more time on its arguments and on two dispatches than on the memory. So
// this goes through torch's C shim, whose functions are the same in every release. The method still takes what the
// shim cannot: fake and meta tensors, symbolic sizes, and each failure, which it raises as the right exception.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <unordered_map>

#include "torch_layout.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

// The address of an `at::Tensor`.
using Handle = const void*;

// Each function of the shim returns 0 if it succeeds.
struct Shim {
  template <class Value>
  using Get = std::int32_t(Handle tensor, Value* value);
  using Allocate = std::int32_t(std::int64_t rank, const std::int64_t* shape, const std::int64_t* strides,
                                std::int32_t dtype, std::int32_t device_type, std::int32_t device, Handle* result);

  template <class Function>
  Function* find(void* symbol) {
    is_complete = is_complete && symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  // `THPVariable_Wrap` is not in the shim. Older releases take the tensor by value, which also passes its address.
  static void* find_wrap() {
    void* library = ::dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return nullptr;
    void* function = ::dlsym(library, "_Z16THPVariable_WrapRKN2at10TensorBaseE");
    return function != nullptr ? function : ::dlsym(library, "_Z16THPVariable_WrapN2at10TensorBaseE");
  }

  bool is_complete = true;
  Get<std::int64_t>* rank = find<Get<std::int64_t>>(torch_symbol("aoti_torch_get_dim"));
  Get<std::int64_t*>* shape = find<Get<std::int64_t*>>(torch_symbol("aoti_torch_get_sizes"));
  Get<std::int32_t>* dtype = find<Get<std::int32_t>>(torch_symbol("aoti_torch_get_dtype"));
  Get<std::int32_t>* device_type = find<Get<std::int32_t>>(torch_symbol("aoti_torch_get_device_type"));
  Get<std::int32_t>* device = find<Get<std::int32_t>>(torch_symbol("aoti_torch_get_device_index"));
  Allocate* allocate = find<Allocate>(torch_symbol("aoti_torch_empty_strided"));
  std::int32_t (*destroy)(Handle) = find<std::int32_t(Handle)>(torch_symbol("aoti_torch_delete_tensor_object"));
  PyObject* (*wrap)(Handle) = find<PyObject*(Handle)>(find_wrap());
};

const Shim& shim() {
  static const Shim found;
  return found;
}

// The arguments of `new_empty`. All but `like` may be None.
struct Request {
  py::handle like;
  py::handle shape;
  py::handle dtype;
  py::handle strides;
};

// A shape, or strides.
class Extents {
 public:
  // These return false for what the shim is not given.
  bool read(py::handle numbers) {
    if (!PyTuple_Check(numbers.ptr()) && !PyList_Check(numbers.ptr())) return append(numbers.ptr());
    const std::span items(PySequence_Fast_ITEMS(numbers.ptr()), PySequence_Fast_GET_SIZE(numbers.ptr()));
    return std::ranges::all_of(items, [&](PyObject* item) { return append(item); });
  }

  bool read_shape_of(Handle tensor) {
    std::int64_t rank = 0;
    std::int64_t* shape = nullptr;
    if (shim().rank(tensor, &rank) != 0 || shim().shape(tensor, &shape) != 0) return false;
    return std::ranges::all_of(std::span(shape, rank), [&](std::int64_t extent) { return append(extent); });
  }

  // The shim prints each failure, so it gets only small tensors, which seldom exhaust the memory. The time of a large
  // one is the kernel's anyway.
  [[nodiscard]] bool is_small() const {
    constexpr double kMostElements = 1 << 22;
    double elements = 1;
    for (const std::int64_t extent : all()) elements *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    return elements <= kMostElements;
  }

  [[nodiscard]] Extents contiguous_strides() const {
    Extents strides = *this;
    std::int64_t stride = 1;
    for (std::size_t i = count_; i-- > 0;) {
      strides.extents_[i] = stride;
      stride *= std::max<std::int64_t>(extents_[i], 1);
    }
    return strides;
  }

  [[nodiscard]] std::span<const std::int64_t> all() const { return {extents_.data(), count_}; }

 private:
  bool append(PyObject* number) {
    int overflow = 0;
    return PyLong_CheckExact(number) && append(to_integer(number, overflow));
  }

  bool append(std::int64_t extent) {
    if (extent < 0 || count_ == extents_.size()) return false;
    extents_[count_++] = extent;
    return true;
  }

  std::array<std::int64_t, 8> extents_{};
  std::size_t count_ = 0;
};

// Null unless the value is a tensor with real memory.
Handle real_tensor(py::handle value) {
  const TorchLayout* layout = torch_layout();
  const bool is_readable = layout != nullptr && shim().is_complete && is_torch_tensor(value);
  return is_readable && layout->has_memory(value) ? static_cast<Handle>(layout->cpp_tensor(value)) : nullptr;
}

// The shim's number for each `torch.dtype`, learnt from the first tensor that the method makes of it. The GIL guards
// the table, and torch never frees a dtype.
std::unordered_map<PyObject*, std::int32_t>& dtype_numbers() {
  static auto& numbers = *new std::unordered_map<PyObject*, std::int32_t>();
  return numbers;
}

std::optional<std::int32_t> dtype_number_of(Handle tensor) {
  std::int32_t number = 0;
  return shim().dtype(tensor, &number) == 0 ? std::optional(number) : std::nullopt;
}

std::optional<std::int32_t> dtype_number(py::handle dtype) {
  const auto found = dtype_numbers().find(dtype.ptr());
  return found == dtype_numbers().end() ? std::nullopt : std::optional(found->second);
}

// Null if the method must be used.
py::object allocate_by_shim(const Request& request) {
  const Handle like = real_tensor(request.like);
  if (like == nullptr) return {};
  Extents shape;
  if (!(request.shape.is_none() ? shape.read_shape_of(like) : shape.read(request.shape)) || !shape.is_small())
    return {};
  Extents strides;
  if (request.strides.is_none()) {
    strides = shape.contiguous_strides();
  } else if (!strides.read(request.strides) || strides.all().size() != shape.all().size()) {
    return {};
  }
  const auto dtype = request.dtype.is_none() ? dtype_number_of(like) : dtype_number(request.dtype);
  std::int32_t device_type = 0;
  std::int32_t device = 0;
  if (!dtype || shim().device_type(like, &device_type) != 0 || shim().device(like, &device) != 0) return {};

  Handle result = nullptr;
  {
    // The allocator may wait for the GPU, where a callback may need the GIL.
    const Released released;
    if (shim().allocate(std::ssize(shape.all()), shape.all().data(), strides.all().data(), *dtype, device_type, device,
                        &result) != 0)
      return {};
  }
  PyObject* tensor = shim().wrap(result);
  shim().destroy(result);
  return own(tensor);
}

py::object allocate_by_method(const Request& request) {
  using py::literals::operator""_a;
  const py::object shape = request.shape.is_none() ? py::object(request.like.attr("shape"))
                                                   : py::reinterpret_borrow<py::object>(request.shape);
  py::object tensor = request.strides.is_none()
                          ? request.like.attr("new_empty")(shape, "dtype"_a = request.dtype)
                          : request.like.attr("new_empty_strided")(shape, request.strides, "dtype"_a = request.dtype);
  if (const Handle real = real_tensor(tensor)) {
    if (const auto number = dtype_number_of(real)) dtype_numbers()[py::object(tensor.attr("dtype")).ptr()] = *number;
  }
  return tensor;
}

PyObject* new_empty(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count) {
  return guarded([&] {
    if (count < 1 || count > 4) throw ArgumentError("new_empty takes `like`, and then `shape`, `dtype` and `strides`");
    const auto given = [&](Py_ssize_t place) { return place < count ? values[place] : Py_None; };
    const Request request{.like = given(0), .shape = given(1), .dtype = given(2), .strides = given(3)};
    py::object tensor = allocate_by_shim(request);
    if (!tensor) tensor = allocate_by_method(request);
    return tensor.release().ptr();
  });
}

}  // namespace

void bind_torch_allocation(py::module_& module) {
  static PyMethodDef definition{
      "new_empty", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(new_empty)), METH_FASTCALL,
      "A new tensor on the device of `like`. By default it has that one's shape and dtype, and is contiguous."};
  module.attr("new_empty") = own(PyCFunction_NewEx(&definition, module.ptr(), nullptr));
}

}  // namespace cukiln::python
