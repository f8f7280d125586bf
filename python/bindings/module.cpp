// The extension module, and the GIL.
#include <unistd.h>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

void restore_thread(PyThreadState* state) {
  take_gil([](void* saved) { PyEval_RestoreThread(static_cast<PyThreadState*>(saved)); }, state);
}

}  // namespace

[[gnu::noinline]] void take_gil(void (*take)(void*), void* state) {
  struct Park {
    bool is_unwinding = true;
    ~Park() {
      while (is_unwinding) ::pause();  // NOLINT(bugprone-infinite-loop): the process is about to end.
    }
  } park;
  take(state);
  park.is_unwinding = false;
}

bool Released::is_interrupted() {
  restore_thread(state_);
  const bool is_raised = PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0;
  state_ = PyEval_SaveThread();
  return is_raised;
}

Released::~Released() { restore_thread(state_); }

py::object loaded_module(const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return py::reinterpret_borrow<py::object>(module == Py_None ? nullptr : module);
}

}  // namespace cukiln::python

PYBIND11_MODULE(_core, module) {
  namespace python = cukiln::python;
  python::bind_errors(module);
  python::bind_values(module);
  python::bind_arguments(module);
  python::bind_kernel(module);
  python::bind_program(module);
  python::bind_store(module);
  python::bind_autotune(module);
  python::bind_philox(module);
  python::bind_ops(module);
}
