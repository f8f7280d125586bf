// To reach a stand-in, one test in a header is replaced. NVRTC's branch is still taken for a source that has its own
// integers, which were written to agree with it.
#include "dialect/c_library_edits.hpp"

#include <fmt/format.h>

#include <array>

#include "model/virtual_path.hpp"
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
       {std::pair("define INFINITY ", "(__builtin_inff ())"), {"define NAN ", "(__builtin_nanf (\"\"))"}}) {
    const std::size_t at = text.find(start);
    if (at != std::string::npos) text.replace(at, text.find('\n', at) - at, fmt::format("{}{}", start, value));
  }
  return text;
}

struct HalfConstant {
  std::string_view name;
  std::string_view bits_in_half;
  std::string_view bits_in_bfloat16;
};

constexpr auto kHalfConstants = std::to_array<HalfConstant>({{"INF", "7C00", "7F80"},
                                                             {"NAN", "7FFF", "7FFF"},
                                                             {"MIN_DENORM", "0001", "0001"},
                                                             {"MAX_NORMAL", "7BFF", "7F7F"},
                                                             {"NEG_ZERO", "8000", "8000"},
                                                             {"ZERO", "0000", "0000"},
                                                             {"ONE", "3C00", "3F80"}});

// From 12.3 on, NVRTC has the functions of cuda_fp16.hpp and cuda_bf16.hpp built in. So it skips those files, and with
// them their macros.
std::string with_half_constants(std::string_view text, bool is_bfloat16) {
  std::string lines = "\n#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203\n";
  for (const auto& [name, in_half, in_bfloat16] : kHalfConstants) {
    lines += fmt::format(
        "#ifndef CUDART_{0}_{1}\n#define CUDART_{0}_{1} __ushort_as_{2}((unsigned short)0x{3}U)\n#endif\n", name,
        is_bfloat16 ? "BF16" : "FP16", is_bfloat16 ? "bfloat16" : "half", is_bfloat16 ? in_bfloat16 : in_half);
  }
  lines += "#endif\n";
  // The header is large, so it is copied only once.
  std::string edited;
  edited.reserve(text.size() + lines.size());
  edited.append(text).append(lines);
  return edited;
}

}  // namespace

std::optional<std::string> with_c_library(std::string_view path, std::string_view text) {
  if (path.ends_with("/cuda_pipeline_helpers.h") || path.ends_with("/cuda_awbarrier_helpers.h"))
    return replace_all(text, "defined(__CUDACC_RTC__)\ntypedef unsigned",
                       fmt::format("{}\ntypedef unsigned", kHasOwnIntegers));
  const bool is_bfloat16 = path.ends_with("/cuda_bf16.h");
  if (is_toolchain_path(path) && (is_bfloat16 || path.ends_with("/cuda_fp16.h")))
    return with_half_constants(text, is_bfloat16);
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
