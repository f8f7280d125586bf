// Reads the arrays that Numba has allocated by their attributes, since building the dict of
// `__cuda_array_interface__` takes Numba longer than a launch.
//
// Numba frees that memory with `cuMemFree`, which waits for the GPU, so such an array need not be kept until the kernel
// ends. One that wraps other memory, from a plugin's pool or another library, is read and kept as any library's is.
#include "protocols.hpp"

namespace cukiln::python {
namespace {

// Null if the value has no such attribute.
py::object attribute_if_any(py::handle value, PyObject* name) {
  PyObject* found = PyObject_GetAttr(value.ptr(), name);
  if (found == nullptr && PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw_python_error();
  if (found == nullptr) PyErr_Clear();
  return py::reinterpret_steal<py::object>(found);
}

// Numba's own allocator gives an array a reference to an `AutoFreePointer`, by way of a weak proxy.
bool is_allocated_by_numba(py::handle memory) {
  static PyObject* const allocation_name = interned("_mem");
  static PyObject* const class_name = interned("__class__");
  static PyObject* const wanted =
      py::getattr(loaded_module("numba.cuda.cudadrv.driver"), "AutoFreePointer", py::none()).release().ptr();
  const py::object allocation = attribute_if_any(memory, allocation_name);
  return allocation && attribute(allocation, class_name).ptr() == wanted;
}

// The number that Numba's `c_void_p` holds; null for an array that is not of that usual kind.
py::object usual_address(py::handle array) {
  static PyObject* const memory_name = interned("gpu_data");
  static PyObject* const pointer_name = interned("device_ctypes_pointer");
  static PyObject* const value_name = interned("value");
  const py::object memory = attribute(array, memory_name);
  if (!is_allocated_by_numba(memory)) return {};
  const py::object address = attribute_if_any(attribute(memory, pointer_name), value_name);
  return address && PyLong_Check(address.ptr()) ? address : py::object();
}

}  // namespace

const char* read_numba(Arrays& arrays, py::handle value, const Route& route, Tensor& view) {
  static const struct {
    PyObject* shape = interned("shape");
    PyObject* strides = interned("strides");
    PyObject* stream = interned("stream");
  } names;
  const DType dtype = dtype_of_array(value);
  const py::object address = usual_address(value);
  if (dtype == DType::other || !address) return read_by_protocol(arrays, value, route, view);

  view = {.data = to_address(address), .dtype = dtype, .shape = arrays.keep_extents(attribute(value, names.shape))};
  const auto element_bytes = static_cast<std::int64_t>(dtype_size(dtype));
  if (const char* problem = read_byte_strides(arrays, attribute(value, names.strides), element_bytes, view))
    return problem;
  if (view.data != nullptr) view.device = device_of(view.data);
  // The stream is a `Stream`, or 0 for the default one.
  if (view.device >= 0)
    arrays.placement().add_array_stream(to_address(own(PyNumber_Long(attribute(value, names.stream).ptr()))));
  return check_has_memory(view);
}

}  // namespace cukiln::python
