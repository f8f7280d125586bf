// What the files of the extension module share: small helpers around CPython, and conversions of plain values.
#pragma once

#include <pybind11/pybind11.h>

#include <cukiln/cukiln.hpp>
#include <string>

#include "gil.hpp"

namespace cukiln::python {

namespace py = pybind11;

/// The unit in which the objects of other libraries are searched and read.
using Word = std::uint64_t;

void bind_errors(py::module_& module);
void bind_values(py::module_& module);
void bind_arguments(py::module_& module);
void bind_kernel(py::module_& module);
void bind_future(py::module_& module);
void bind_program(py::module_& module);
void bind_store(py::module_& module);
void bind_monitoring(py::module_& module);
void bind_autotune(py::module_& module);
void bind_philox(py::module_& module);
void bind_xla(py::module_& module);
void bind_ops(py::module_& module);
void bind_torch_router(py::module_& module);
void bind_torch_allocation(py::module_& module);

/// In owners.cpp.
void stop_releasing_arrays_at_exit();

/// Sets the Python error for the exception that is being handled.
void set_python_error();

/// Runs the body of a function that CPython calls directly, with no pybind11 between.
template <class Body>
PyObject* guarded(const Body& body) {
  try {
    return body();
  } catch (const std::exception&) {
    set_python_error();
    return nullptr;
  }
}

/// Runs the user's Python from any thread. An `Exception` becomes a `std::runtime_error`, which cukiln logs. Anything
/// else, such as Ctrl-C, stops the caller.
template <class Action>
std::invoke_result_t<Action> call_python(const std::string& subject, const Action& action) {
  const Locked locked;
  try {
    return action();
  } catch (py::error_already_set& error) {
    if (error.matches(PyExc_Exception)) throw std::runtime_error(py::repr(error.value()));
    error.restore();
    throw CancelledError(subject + " was interrupted");
  }
}

/// Throws the Python error that is set. It is a function so that the code for that stays out of a launch's path.
[[noreturn, gnu::cold, gnu::noinline]] inline void throw_python_error() { throw py::error_already_set(); }

/// Takes over a new reference; null means that a Python error is set.
inline py::object own(PyObject* object) {
  if (object == nullptr) throw_python_error();
  return py::reinterpret_steal<py::object>(object);
}

/// Calls a function from a background thread, where it may take the GIL again while the interpreter ends.
inline void call_at_any_time(const py::object& function, const py::tuple& arguments) {
  PyObject* result = nullptr;
  take_gil([&] { result = PyObject_CallObject(function.ptr(), arguments.ptr()); });
  own(result);
}

/// Lets go of an object from any thread. Once the interpreter has ended, there is nothing left to free.
inline void release_at_any_time(py::object& object) {
  const py::handle released = object.release();
  if (Py_IsInitialized() == 0) return;
  const Locked locked;
  released.dec_ref();
}

/// `PyLong_AsLongLongAndOverflow`, with no call for a small `int` where CPython allows that.
inline long long to_integer(PyObject* value, int& overflow) {
#if PY_VERSION_HEX >= 0x030c0000
  const auto* number = reinterpret_cast<const PyLongObject*>(value);
  if (PyLong_CheckExact(value) && PyUnstable_Long_IsCompact(number) != 0) [[likely]]
    return PyUnstable_Long_CompactValue(number);
#endif
  return PyLong_AsLongLongAndOverflow(value, &overflow);
}

/// A name to look up, which lives as long as the process.
inline PyObject* interned(const char* name) { return PyUnicode_InternFromString(name); }

inline py::object attribute(py::handle value, PyObject* name) { return own(PyObject_GetAttr(value.ptr(), name)); }

inline void* to_address(py::handle number) {
  void* address = PyLong_AsVoidPtr(number.ptr());
  if (address == nullptr && PyErr_Occurred() != nullptr) throw_python_error();
  return address;
}

/// Text that may quote a file which is not UTF-8.
py::str to_str(std::string_view text);

/// The bytes of a `str` or `bytes`; anything else is an `ArgumentError` about `what`.
std::string to_text(py::handle value, std::string_view what);

/// "float", for messages.
inline std::string type_of(py::handle value) { return Py_TYPE(value.ptr())->tp_name; }

/// A module, if something has imported it already; otherwise null.
py::object loaded_module(const char* name);

/// Whether a value is an instance of a class of a module, which it does not import.
inline bool is_a(py::handle value, const char* module_name, const char* class_name) {
  const py::object module = loaded_module(module_name);
  return module && py::isinstance(value, module.attr(class_name));
}

/// The dtype that a torch or NumPy dtype, a NumPy scalar type or a name stands for; `other` if there is none.
DType to_dtype(py::handle value);

/// `to_dtype` of a dtype object. It remembers its answers, and so is fast enough for a launch.
DType remembered_dtype(py::handle dtype);

/// `remembered_dtype` of an array's `dtype` attribute.
DType dtype_of_array(py::handle array);

/// A bool, number, dtype or `str` as C++ text.
std::string to_code(py::handle value, std::string_view what);

/// `to_code`, for the text of a macro, where a bool is 1 or 0.
std::string to_macro_text(py::handle value, std::string_view what);

/// Calls a `compile` or an `explain` of a kernel or a program, with the `arch` and `output` that Python gave.
template <class Object, class Member>
auto call_for_target(const Object& object, Member member, py::handle arch, py::handle output) {
  const std::string name = arch.is_none() ? "" : to_text(arch, "`arch`");
  const Output kind = output_from_name(to_text(output, "`output`"));
  return unlocked([&] { return (object.*member)(name, kind); });
}

/// The Python object of a kernel, and the kernel of such an object.
py::object wrap_kernel(Kernel kernel);
const Kernel& unwrap_kernel(py::handle object);

class LaunchKeywords;

/// Launches a kernel's Python object, as calling it does. `unwrap_kernel` must accept the object.
void launch_kernel(py::handle kernel, std::span<PyObject* const> values, const LaunchKeywords& keywords);

py::object wrap_program(Program program);

/// A `concurrent.futures.Future` for a compile in the background.
py::object wrap_future(CompileFuture future);

py::dict constants_dict(const std::map<std::string, Constant>& constants);

}  // namespace cukiln::python
