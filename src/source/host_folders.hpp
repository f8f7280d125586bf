// Libraries that a build puts on the include path, but whose headers NVRTC cannot read as they are.
//
// An include folder may hold such a library beside the user's own headers, so a folder is never judged as a whole. A
// header is the library's only if it has one of the library's names and lies in the same folder as its main header.
#pragma once

#include <array>
#include <string_view>

#include "util/file.hpp"

namespace cukiln {

struct HostLibrary {
  /// A header that every install of the library has.
  std::string_view main_header;
  /// The names of its headers, as patterns for `matches_any`.
  std::string_view headers;
};

/// Stand-ins take the place of all the headers of these.
inline constexpr auto kReplacedLibraries = std::to_array<HostLibrary>({
    {"ATen/ATen.h", "ATen/* c10/* torch/* THC/* caffe2/* fmt/*"},
    {"torch/all.h", "torch/*"},
    {"Python.h", "Python.h"},
    {"pybind11/pybind11.h", "pybind11/*"},
    {"nanobind/nanobind.h", "nanobind/*"},
    {"numpy/arrayobject.h", "numpy/*"},
});

/// The parts of CCCL. The user's copy is used in place of the toolchain's, but the stand-ins come before both.
inline constexpr auto kCcclLibraries = std::to_array<HostLibrary>({
    {"cub/version.cuh", "cub/*"},
    {"thrust/version.h", "thrust/*"},
    {"cuda/std/type_traits", "cuda/* nv/*"},
});

/// The main headers of CUDA's runtime and of the C library, whose other headers have no pattern to their names.
inline constexpr std::string_view kCudaMainHeader = "cuda_runtime_api.h";
inline constexpr std::string_view kLibcMainHeader = "stdc-predef.h";

/// Whether `name` is one of `patterns`, which have spaces between them. One that ends in `*` stands for all the names
/// that start like it.
bool matches_any(std::string_view patterns, std::string_view name);

/// The folders of `CPATH` and then of `CPLUS_INCLUDE_PATH`, made absolute, apart from the system's.
std::vector<fs::path> cpath_folders();

/// The folders that the host compiler searches last, apart from those of its own headers.
std::vector<fs::path> system_folders();

}  // namespace cukiln
