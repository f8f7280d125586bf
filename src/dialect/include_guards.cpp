// Each guard lies behind a gate, so only a source that names it has it. A source for NVRTC may have a header of its own
// with the same guard, and the stand-ins then leave that name to it.
#include "dialect/include_guards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "dialect/stand_ins.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct GuardedHeader {
  std::string_view header;
  /// With spaces between.
  std::string_view guards;
};

// The guard of any other header of the C++ library is this, and then its name in capitals.
constexpr std::string_view kCxxPrefix = "_GLIBCXX_";

constexpr auto kGuardedHeaders = std::to_array<GuardedHeader>({
    // The prelude stands for the headers that nvcc includes unasked.
    {"cukiln/nvcc.h",
     "_ALLOCA_H _ASSERT_H _CTYPE_H _ENDIAN_H _GCC_LIMITS_H_ _LIBC_LIMITS_H_ _LIMITS_H___ _MATH_H _STDDEF_H _STDDEF_H_ "
     "_STDIO_H _STDLIB_H _STRING_H _STRINGS_H _SYS_TYPES_H _TIME_H _GLIBCXX_CMATH _GLIBCXX_CSTDLIB "
     "_GLIBCXX_CXX_CONFIG_H _GLIBCXX_MATH_H _GLIBCXX_STDLIB_H _GLIBCXX_TYPE_TRAITS _GLIBCXX_UTILITY "
     "_INITIALIZER_LIST _NEW"},
    {"errno.h", "_ERRNO_H"},
    {"fenv.h", "_FENV_H _GLIBCXX_FENV_H"},
    {"float.h", "_FLOAT_H___"},
    {"inttypes.h", "_INTTYPES_H"},
    {"locale.h", "_LOCALE_H"},
    {"memory.h", "_MEMORY_H"},
    {"stdarg.h", "_STDARG_H"},
    {"stdbool.h", "_STDBOOL_H"},
    {"stdint.h", "_STDINT_H _GCC_WRAP_STDINT_H"},
    {"wchar.h", "_WCHAR_H"},
    {"cassert", ""},
    {"compare", "_COMPARE"},
    {"cwctype", "_GLIBCXX_CWCTYPE _WCTYPE_H"},
    {"exception", "__EXCEPTION__"},
    {"initializer_list", ""},
    {"limits", "_GLIBCXX_NUMERIC_LIMITS"},
    {"new", ""},
    {"scoped_allocator", "_SCOPED_ALLOCATOR"},
    {"source_location", "_GLIBCXX_SRCLOC"},
    {"streambuf", "_GLIBXX_STREAMBUF"},
    {"typeinfo", "_TYPEINFO"},
    {"version", "_GLIBCXX_VERSION_INCLUDED"},
});

std::string guards_of(std::string_view header) {
  const auto* row = std::ranges::find(kGuardedHeaders, header, &GuardedHeader::header);
  if (row != kGuardedHeaders.end()) return std::string(row->guards);
  if (contains(header, ".") || contains(header, "/")) return "";
  std::string guard(kCxxPrefix);
  for (const unsigned char letter : header) guard += static_cast<char>(std::toupper(letter));
  return guard;
}

}  // namespace

std::string include_guard_lines(std::string_view header) {
  const std::string guards = guards_of(header);
  std::string lines;
  for (const std::string_view guard : split(guards, " ")) {
    lines +=
        fmt::format("#if defined(__cukiln_uses_{0}) && !defined(__cukiln_own_{0})\n#define {0} 1\n#endif\n", guard);
  }
  // From C++17 on, nvcc includes <limits> unasked too.
  if (header == "cukiln/nvcc.h") lines += "#if __cplusplus >= 201703L\n" + include_guard_lines("limits") + "#endif\n";
  return lines;
}

bool is_include_guard(std::string_view macro) {
  if (!macro.starts_with('_')) return false;
  const auto lists_it = [&](const GuardedHeader& row) {
    return contains(row.guards, macro) && matches_any(row.guards, macro);
  };
  if (std::ranges::any_of(kGuardedHeaders, lists_it)) return true;
  if (!macro.starts_with(kCxxPrefix)) return false;
  std::string header;
  for (const unsigned char letter : macro.substr(kCxxPrefix.size())) header += static_cast<char>(std::tolower(letter));
  return guards_of(header) == macro && stand_in(header).has_value();
}

}  // namespace cukiln
