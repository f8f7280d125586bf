// One test in each header is replaced. NVRTC's branch is still taken for a source that has its own integers, which were
// written to agree with it.
#include "dialect/c_library_edits.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kHasOwnIntegers = "defined(__cukiln_has_own_integers)";

// The test is spelled differently in each release of libcu++, but is always the line before the include.
std::optional<std::string> with_include_reached(std::string_view text, std::string_view header) {
  const std::size_t include = text.find(fmt::format("include <{}>", header));
  if (include == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.rfind('\n', include);
  const std::size_t start = text.substr(0, end).rfind('\n') + 1;
  if (end == std::string_view::npos || !text.substr(start).starts_with("#if")) return std::nullopt;
  return fmt::format("{}#if !{}{}", text.substr(0, start), kHasOwnIntegers, text.substr(end));
}

// Its own <ctime> has more than the stand-in, so it stays, and only its types are made to agree.
std::string with_time_types(std::string_view text) {
  const std::string edited = replace_all(replace_all(text, "long long int time_t;", "long time_t;"),
                                         "time_t = long long int;", "time_t = long;");
  return replace_all(
      edited, "struct timespec\n{\n  ::time_t tv_sec;\n  long tv_nsec;\n};",
      "#ifndef _STRUCT_TIMESPEC\n#define _STRUCT_TIMESPEC 1\nstruct timespec { long tv_sec, tv_nsec; };\n#endif\n");
}

// Its <cmath> defines these for NVRTC, and in CUDA 12 as doubles. They get the words of cukiln/c/math_macros.h.
std::string with_float_constants(std::string text) {
  for (const auto& [start, value] :
       {std::pair("define INFINITY ", "__builtin_inff()"), {"define NAN ", "__builtin_nanf(\"\")"}}) {
    const std::size_t at = text.find(start);
    if (at != std::string::npos) text.replace(at, text.find('\n', at) - at, fmt::format("{}{}", start, value));
  }
  return text;
}

}  // namespace

std::optional<std::string> with_c_library(std::string_view path, std::string_view text) {
  if (path.ends_with("/cuda_pipeline_helpers.h") || path.ends_with("/cuda_awbarrier_helpers.h"))
    return replace_all(text, "defined(__CUDACC_RTC__)\ntypedef unsigned",
                       fmt::format("{}\ntypedef unsigned", kHasOwnIntegers));
  if (!contains(path, "/cuda/std/")) return std::nullopt;
  if (path.ends_with("/ctime")) return with_time_types(text);
  if (path.ends_with("/cmath")) return with_float_constants(std::string(text));
  for (const std::string_view header : {"cstdint", "climits", "cfloat", "cassert"}) {
    if (path.ends_with(fmt::format("/{}", header)) || path.ends_with(fmt::format("/{}_prelude.h", header)))
      return with_include_reached(text, header);
  }
  return std::nullopt;
}

}  // namespace cukiln
