// The macros that the bindings of a kernel-builder project expect of their builder. Each expands its first argument,
// which is usually TORCH_EXTENSION_NAME, before the name is pasted.
#pragma once

#include <Python.h>

#define CUKILN_PASTE(first, second) first##second
#define CUKILN_QUOTE(word) #word
#define CONCAT(first, second) CUKILN_PASTE(first, second)
#define STRINGIFY(word) CUKILN_QUOTE(word)

#define TORCH_LIBRARY_EXPAND(...) TORCH_LIBRARY(__VA_ARGS__)
#define TORCH_LIBRARY_IMPL_EXPAND(...) TORCH_LIBRARY_IMPL(__VA_ARGS__)
#define STABLE_TORCH_LIBRARY_EXPAND(...) STABLE_TORCH_LIBRARY(__VA_ARGS__)
#define STABLE_TORCH_LIBRARY_IMPL_EXPAND(...) STABLE_TORCH_LIBRARY_IMPL(__VA_ARGS__)

// Defines an empty module, so that an import loads the library and registers its operators.
#define REGISTER_EXTENSION(name)                                              \
  PyMODINIT_FUNC CONCAT(PyInit_, name)() {                                    \
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, STRINGIFY(name)}; \
    return PyModule_Create(&definition);                                      \
  }
