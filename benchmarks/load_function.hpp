#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

/// A function of a library that the benchmark is not linked to. Its absence ends the program.
template <class Function>
Function* load_function(const char* library, const char* name) {
  void* handle = ::dlopen(library, RTLD_LAZY);
  void* address = handle == nullptr ? nullptr : ::dlsym(handle, name);
  if (address != nullptr) return reinterpret_cast<Function*>(address);
  std::fprintf(stderr, "%s\n", ::dlerror());
  std::exit(1);
}

#define SYMBOL_TEXT(name) #name
#define LOAD(library, name) load_function<decltype(name)>(library, SYMBOL_TEXT(name))
