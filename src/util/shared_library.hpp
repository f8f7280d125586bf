#pragma once

#include <dlfcn.h>

#include <cukiln/error.hpp>
#include <string>

namespace cukiln {

/// Loads a library for good; a failure is a `Failure` with the loader's words.
template <class Failure>
void* open_library(const std::string& name) {
  void* handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) throw Failure(::dlerror());
  return handle;
}

/// A function of a loaded library; a missing one is a `Failure` with the loader's words.
template <class Failure, class Function>
Function* find_function(void* handle, const char* name) {
  void* address = ::dlsym(handle, name);
  if (address == nullptr) throw Failure(::dlerror());
  return reinterpret_cast<Function*>(address);
}

}  // namespace cukiln
