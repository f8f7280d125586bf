// The macros that the C library, the C++ library and CUDA's runtime define under nvcc, and that their stand-ins lack.
// Nearly all are private to those libraries, and their values vary between machines.
#pragma once

#include <string_view>

namespace cukiln {

/// Whether nvcc defines `macro` for every source.
bool is_host_macro_of_every_source(std::string_view macro);

/// Whether it defines `macro` only for a source that includes certain headers of the C++ library.
bool is_host_macro_of_cxx_library(std::string_view macro);

/// Whether a virtual path is that of a header of the system's own C library.
bool is_in_c_library(std::string_view path);

}  // namespace cukiln
