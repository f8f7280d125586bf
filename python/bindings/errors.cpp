#include "bindings.hpp"

namespace cukiln::python {
namespace {

struct Types {
  PyObject* error;
  PyObject* compile;
  PyObject* argument;
  PyObject* launch;
  PyObject* not_cached;
  PyObject* toolchain;
  PyObject* format;
} types;

PyObject* type_for(const Error& error) {
  if (dynamic_cast<const CompileError*>(&error) != nullptr) return types.compile;
  if (dynamic_cast<const ArgumentError*>(&error) != nullptr) return types.argument;
  if (dynamic_cast<const LaunchError*>(&error) != nullptr) return types.launch;
  if (dynamic_cast<const NotCachedError*>(&error) != nullptr) return types.not_cached;
  if (dynamic_cast<const ToolchainError*>(&error) != nullptr) return types.toolchain;
  return dynamic_cast<const FormatError*>(&error) != nullptr ? types.format : types.error;
}

void raise(const Error& error) {
  if (PyErr_Occurred() != nullptr) return;
  const py::object instance = py::handle(type_for(error))(to_str(error.what()));
  if (const auto* compile = dynamic_cast<const CompileError*>(&error)) instance.attr("log") = to_str(compile->log());
  PyErr_SetObject(type_for(error), instance.ptr());
}

}  // namespace

void set_python_error() {
  try {
    throw;
  } catch (const Error& error) {
    raise(error);
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise(Error(error.what()));
  }
}

void bind_errors(py::module_& module) {
  const auto add = [&](const char* name, const char* doc, py::handle bases) {
    PyObject* type = own(PyErr_NewExceptionWithDoc((std::string("cukiln.") + name).c_str(), doc, bases.ptr(), nullptr))
                         .release()
                         .ptr();
    module.attr(name) = py::handle(type);
    return type;
  };
  types.error = add("Error", "The base of every error that cukiln raises.", PyExc_Exception);
  types.compile =
      add("CompileError", "The source could not be read or compiled; `log` is what the compiler printed.", types.error);
  types.argument = add("ArgumentError", "A value does not fit what it was given for.",
                       py::make_tuple(py::handle(types.error), py::handle(PyExc_TypeError)));
  types.launch = add("LaunchError", "The driver is missing, or it refused to load or launch a kernel.", types.error);
  types.not_cached =
      add("NotCachedError", "No store has the kernel, and compiling it is forbidden or impossible.", types.error);
  types.toolchain = add("ToolchainError",
                        "The compiler is broken, incomplete, or does not fit the device or the driver.", types.error);
  types.format = add("FormatError", "A manifest, recording or bundle is malformed.", types.error);
  py::handle(types.compile).attr("log") = "";
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
      raise(error);
    }
  });
}

}  // namespace cukiln::python
