// This is compiled into each packaged extension, by the compiler that links it. Such a library may be imported before
// cukiln is, so it finds cukiln by itself as it first needs a kernel. It links to neither cukiln nor Python.
#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

struct cukiln_extension_table;

namespace {

constexpr const char* kCukiln = "libcukiln.so";

// The library may be loaded by a relative path, and the working directory may change before its first launch.
const char* own_path() {
  static const char* const path = [] {
    Dl_info library{};
    ::dladdr(reinterpret_cast<const void*>(&own_path), &library);
    const char* real = ::realpath(library.dli_fname, nullptr);
    return real != nullptr ? real : library.dli_fname;
  }();
  return path;
}

[[gnu::constructor]] void note_own_path() { own_path(); }

template <class Function>
Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

void import_cukiln_if_in_python() {
  auto* const is_initialised = python_function<int()>("Py_IsInitialized");
  if (is_initialised == nullptr || is_initialised() == 0) return;
  const int lock = python_function<int()>("PyGILState_Ensure")();
  void* const module = python_function<void*(const char*)>("PyImport_ImportModule")("cukiln");
  if (module == nullptr) python_function<void(void*)>("PyErr_WriteUnraisable")(nullptr);
  python_function<void(int)>("PyGILState_Release")(lock);
}

}  // namespace

extern "C" void cukiln_extension_bootstrap(cukiln_extension_table* table) {
  if (::dlopen(kCukiln, RTLD_LAZY | RTLD_NOLOAD) == nullptr) import_cukiln_if_in_python();
  void* const cukiln = ::dlopen(kCukiln, RTLD_LAZY);
  void* const connect = cukiln == nullptr ? nullptr : ::dlsym(cukiln, "cukiln_connect_package");
  if (connect == nullptr) {
    std::array<char, PATH_MAX + 128> message{};
    std::snprintf(message.data(), message.size(),
                  "the kernels of %s are compiled by cukiln, which is missing here or too old; install it", own_path());
    throw std::runtime_error(message.data());
  }
  const char* const error =
      reinterpret_cast<const char* (*)(cukiln_extension_table*, const char*)>(connect)(table, own_path());
  if (error != nullptr) throw std::runtime_error(error);
}
