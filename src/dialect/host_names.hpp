// The names by which code refers to the libraries that have stand-ins. A stand-in has only a part of its library, so
// such a name may be missing although nothing is wrong with the code.
#pragma once

#include <string_view>

namespace cukiln {

/// `std`, `at`, `pybind11` and their like.
bool is_library_namespace(std::string_view word);

/// Such a namespace, or a name that is spelled as those of CUDA, torch or the C library are: `cudaMalloc`, `off_t`.
bool is_library_name(std::string_view word);

/// Those of the library names that may stand for something that device code can use: `C10_WARP_SIZE`, but not `off_t`,
/// since the stand-ins have all the types of the C library.
bool may_be_for_device(std::string_view word);

/// `strlen`, `abort` and their like.
bool is_hosts_c_function(std::string_view word);

/// A macro whose call registers host code, and so is a declaration by itself: `PYBIND11_MODULE`, `REGISTER_DISPATCH`.
bool is_registration_macro(std::string_view word);

/// A macro that only tells the host's linker about a declaration: `TORCH_API`, `C10_EXPORT`.
bool is_visibility_macro(std::string_view word);

}  // namespace cukiln
