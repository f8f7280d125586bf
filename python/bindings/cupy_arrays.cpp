// Reads CuPy's arrays, textures and raw memory by their attributes. Building the dict of `__cuda_array_interface__`
// takes CuPy longer than a launch, so that is left for arrays that are not contiguous, and for dtypes that cukiln has
// no name for.
//
// CuPy reuses an array's memory only on the stream that allocated it, as torch does, so the array need not be kept
// until the kernel ends.
#include "arguments.hpp"
#include "protocols.hpp"

namespace cukiln::python {

[[gnu::hot]] const char* read_cupy(Arrays& arrays, py::handle value, const Route& /*route*/, Tensor& view) {
  static const struct {
    PyObject* is_contiguous = interned("_c_contiguous");
    PyObject* shape = interned("shape");
    PyObject* data = interned("data");
    PyObject* ptr = interned("ptr");
    PyObject* device_id = interned("device_id");
  } names;
  const DType dtype = dtype_of_array(value);
  if (dtype == DType::other || attribute(value, names.is_contiguous).ptr() != Py_True) [[unlikely]]
    return read_exported(arrays, value, view);

  const py::object memory = attribute(value, names.data);
  view = {.data = to_address(attribute(memory, names.ptr)),
          .dtype = dtype,
          .device = static_cast<int>(PyLong_AsLong(attribute(memory, names.device_id).ptr())),
          .shape = arrays.keep_extents(attribute(value, names.shape))};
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
