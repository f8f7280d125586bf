// The table of routes. To accept another type as an argument, add its converter to arguments.cpp and a row here.
#include "routes.hpp"

#include <array>
#include <unordered_map>

#include "arguments.hpp"
#include "torch_tensors.hpp"

namespace cukiln::python {
namespace {

struct Row {
  const char* module;
  const char* base_class;
  Convert* convert;
  Read* read = read_by_protocol;
};

// A type takes the first row whose class it derives from. No module is imported for this: a value cannot be of a class
// whose module was never loaded.
constexpr std::array kRows{
    Row{"builtins", "int", convert_integer},
    Row{"builtins", "float", convert_real},
    Row{"builtins", "complex", convert_complex},
    Row{"builtins", "dict", convert_dict},
    Row{"builtins", "tuple", convert_sequence},
    Row{"builtins", "list", convert_sequence},
    Row{"cukiln._core", "pointer", convert_pointer},
    Row{"cukiln._core", "tensor_map", convert_tensor_map},
    Row{"cukiln.jax", "_Placeholder", convert_xla_placeholder},
    Row{"cupy", "ndarray", convert_array, read_cupy},
    Row{"cupy.cuda.texture", "TextureObject", convert_cupy_handle},
    Row{"cupy.cuda.texture", "SurfaceObject", convert_cupy_handle},
    Row{"cupy.cuda.memory", "MemoryPointer", convert_cupy_memory},
    Row{"cupy.cuda.memory", "BaseMemory", convert_cupy_memory},
    Row{"numba.cuda.cudadrv.devicearray", "DeviceNDArray", convert_array, read_numba},
    Row{"torch", "Tensor", convert_array, read_torch},
    Row{"numpy", "void", convert_numpy_record},
    Row{"numpy", "generic", convert_numpy_scalar},
    Row{"numpy", "ndarray", convert_numpy_array},
    Row{"ctypes", "Structure", convert_ctypes_record},
    Row{"ctypes", "Union", convert_ctypes_record},
    Row{"ctypes", "Array", convert_ctypes_record},
    Row{"ctypes", "c_void_p", convert_ctypes_address},
    Row{"ctypes", "_SimpleCData", convert_wrapped_number},
    Row{"enum", "Enum", convert_wrapped_number},
};

bool applies_to(const Row& row, PyTypeObject* type) {
  const py::object module = loaded_module(row.module);
  if (!module) return false;
  const py::object base = py::getattr(module, row.base_class, py::none());
  return PyType_Check(base.ptr()) && PyType_IsSubtype(type, reinterpret_cast<PyTypeObject*>(base.ptr())) != 0;
}

Route choose_route(PyTypeObject* type) {
  for (const Row& row : kRows) {
    if (!applies_to(row, type)) continue;
    if (row.read == read_cupy) prepare_to_read_cupy();
    if (row.read != read_torch) return {.convert = row.convert, .read = row.read};
    // The exchange table cannot say that an array is read-only, so it is used only for torch, whose tensors never are.
    prepare_to_read_torch();
    return {.convert = row.convert, .read = row.read, .exchange = exchange_table(reinterpret_cast<PyObject*>(type))};
  }
  return {.convert = convert_buffer_or_array, .read = read_by_protocol};
}

[[gnu::noinline]] const Route& remembered_route(PyTypeObject* type) {
  static auto& routes = *new std::unordered_map<PyTypeObject*, Route>();
  if (const auto found = routes.find(type); found != routes.end()) return found->second;
  // The reference keeps another type from getting this address.
  Py_INCREF(type);
  const Route route = choose_route(type);
  return routes.emplace(type, route).first->second;
}

}  // namespace

// The arrays of a launch are nearly always of one type. The GIL guards all these tables.
const Route& route_of(PyTypeObject* type) {
  static struct {
    PyTypeObject* type;
    const Route* route;
  } last{};
  if (type != last.type) [[unlikely]]
    last = {type, &remembered_route(type)};
  return *last.route;
}

}  // namespace cukiln::python
