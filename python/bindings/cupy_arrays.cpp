// Reads CuPy's arrays, textures and raw memory. Building the dict of `__cuda_array_interface__` takes CuPy longer than
// a launch, so that is left for arrays that are not contiguous, and for dtypes that cukiln has no name for. Even six
// attributes take over 100 ns, so an array is read from its object, if cupy_layout.cpp has found where its facts are.
//
// CuPy reuses an array's memory only on the stream that allocated it, as torch does, so the array need not be kept
// until the kernel ends.
#include <bit>

#include "arguments.hpp"
#include "cupy_layout.hpp"
#include "protocols.hpp"

namespace cukiln::python {
namespace {

std::optional<CupyLayout> layout;

// These two return false for an array that is left to the interface.

bool view_by_layout(Arrays& arrays, py::handle array, const CupyLayout& places, Tensor& view) {
  const auto* const object = reinterpret_cast<const Word*>(array.ptr());
  const DType dtype = remembered_dtype(std::bit_cast<PyObject*>(object[places.dtype]));
  const auto* const memory = std::bit_cast<const Word*>(object[places.memory]);
  // An array has no memory before its `__init__` has run.
  const bool has_memory = static_cast<const void*>(memory) != Py_None;
  if (dtype == DType::other || !has_memory || (object[places.contiguous_flag] & places.contiguous_mask) == 0)
    return false;
  const std::span shape(std::bit_cast<const std::int64_t*>(object[places.shape]),
                        std::bit_cast<const std::int64_t*>(object[places.shape + 1]));
  view = {.data = std::bit_cast<void*>(memory[places.address]),
          .dtype = dtype,
          .device = static_cast<int>(memory[places.device]),
          .shape = arrays.keep_extents(shape)};
  return true;
}

[[gnu::noinline]] bool view_by_attributes(Arrays& arrays, py::handle array, Tensor& view) {
  static const struct {
    PyObject* is_contiguous = interned("_c_contiguous");
    PyObject* shape = interned("shape");
    PyObject* data = interned("data");
    PyObject* ptr = interned("ptr");
    PyObject* device_id = interned("device_id");
  } names;
  const DType dtype = dtype_of_array(array);
  if (dtype == DType::other || attribute(array, names.is_contiguous).ptr() != Py_True) return false;
  const py::object memory = attribute(array, names.data);
  view = {.data = to_address(attribute(memory, names.ptr)),
          .dtype = dtype,
          .device = static_cast<int>(PyLong_AsLong(attribute(memory, names.device_id).ptr())),
          .shape = arrays.keep_extents(attribute(array, names.shape))};
  return true;
}

}  // namespace

void prepare_to_read_cupy() {
  if (layout) return;
  try {
    layout = find_cupy_layout();
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
}

[[gnu::hot]] const char* read_cupy(Arrays& arrays, py::handle value, const Route& /*route*/, Tensor& view) {
  const bool is_read = layout ? view_by_layout(arrays, value, *layout, view) : view_by_attributes(arrays, value, view);
  if (!is_read) [[unlikely]]
    return read_exported(arrays, value, view);
  arrays.placement().add_cupy();
  return check_has_memory(view);
}

// A texture or a surface is a number to a kernel. CuPy destroys it with its Python object.
Argument convert_cupy_handle(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  converter.keep_for_kernel(value);
  converter.placement().add_cupy();
  return value.attr("ptr").cast<std::uint64_t>();
}

// Raw memory has no dtype and no size, so only its device and its alignment are checked.
Argument convert_cupy_memory(Converter& converter, py::handle value, const Route& /*route*/, Tensor& /*view*/) {
  Argument address = pointer(value.attr("ptr").cast<std::uint64_t>());
  if (const int device = value.attr("device_id").cast<int>(); device >= 0) address.device = device;
  converter.keep_for_kernel(value);
  converter.placement().add_device(address.device);
  converter.placement().add_cupy();
  return address;
}

}  // namespace cukiln::python
