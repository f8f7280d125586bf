#include <Python.h>

#include <exception>

int launch_store(int n, void* out);

static PyObject* store(PyObject*, PyObject* arguments) {
  int n = 0;
  unsigned long long out = 0;
  if (!PyArg_ParseTuple(arguments, "iK", &n, &out)) return nullptr;
  try {
    return PyLong_FromLong(launch_store(n, reinterpret_cast<void*>(out)));
  } catch (const std::exception& error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

PyMODINIT_FUNC PyInit_tiny() {
  static PyMethodDef methods[] = {{"store", store, METH_VARARGS, nullptr}, {}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", GREETING, -1, methods};
  return PyModule_Create(&module);
}
