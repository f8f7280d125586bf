// tests/source/test_macro_strings.py compares the spelling of every macro that counts as exact with nvcc's.
#include "dialect/imitated_macros.hpp"

#include <cctype>

#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The stand-ins whose macros ordinary code has in the conditions that it checks.
constexpr std::string_view kExactHeaders =
    "float.h stdint.h cukiln/c/integer_limits.h cukiln/c/math_macros.h cukiln/predefined.h";

// Their macros for types that no GPU has, and the rare ones that are shorter here.
constexpr std::string_view kExceptions = "__LDBL_* __FLT16_* FP_LLOGB* HUGE_VALL HUGE_VAL_* SNAN* issubnormal";

// The exact macros of the other stand-ins.
constexpr std::string_view kExactMacros = "NULL offsetof EOF EXIT_FAILURE EXIT_SUCCESS RAND_MAX";

}  // namespace

// `__device__` and its like.
bool is_imitated_by_nvrtc(std::string_view macro) {
  const bool is_qualifier = macro.size() > 2 && macro.starts_with("__") && macro.ends_with("__") &&
                            std::islower(static_cast<unsigned char>(macro[2])) != 0;
  return is_qualifier || macro.starts_with("va_");
}

bool is_imitated(std::string_view path, std::string_view macro) {
  if (path == kOptionsPath) return is_imitated_by_nvrtc(macro);
  if (!path.starts_with(kStandInRoot) || matches_any(kExactMacros, macro)) return false;
  const bool is_for_extended_type = macro.starts_with("M_") && (contains(macro, "f32") || contains(macro, "f64"));
  return !matches_any(kExactHeaders, path.substr(kStandInRoot.size() + 1)) || matches_any(kExceptions, macro) ||
         is_for_extended_type;
}

}  // namespace cukiln
