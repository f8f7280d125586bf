// CUDA's libraries for the host, and its driver. Device code cannot call them, but it may use their enums, types and
// versions. Those come from the real headers, which are long and often not installed. So a stand-in includes the real
// one only if the source has a name that could be from it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln {

struct CudaHostLibrary {
  /// The names of its headers, as patterns for `matches_any`.
  std::string_view headers;
  /// How the names that they declare start, with spaces between.
  std::string_view starts;
  /// The headers that they include, and that kernels beside them rely on.
  std::string_view brings;
  /// Its name on PyPI, which ends in `-cu12` for CUDA 12, and in this suffix for CUDA 13.
  std::string_view package;
  std::string_view suffix_for_13 = {};
  /// Lines that end its stand-ins.
  std::string_view last_lines = {};

  [[nodiscard]] std::string_view main_header() const { return headers.substr(0, headers.find(' ')); }
  [[nodiscard]] bool may_declare(std::string_view name) const;
  [[nodiscard]] std::string stand_in(std::string_view header) const;
};

/// The library that has this header; null if none does.
const CudaHostLibrary* cuda_host_library_of(std::string_view header);

/// The library whose names start as this one does; null if there is none.
const CudaHostLibrary* cuda_host_library_declaring(std::string_view name);

/// Such a header without its functions and comments. Every other line stays where it was.
std::string without_functions(std::string_view text);

}  // namespace cukiln
