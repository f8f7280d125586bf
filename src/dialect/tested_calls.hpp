// Finds the calls that a template may only test for. There an invalid call is no error, but chooses other code.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "dialect/syntax.hpp"
#include "source/source_words.hpp"

namespace cukiln {

/// The operand of each is such a place.
inline constexpr auto kTestWords = std::to_array<std::string_view>(
    {"decltype", "__decltype", "typeof", "__typeof", "__typeof__", "sizeof", "alignof", "__alignof", "__alignof__",
     "typeid", "noexcept", "explicit", "requires", "concept"});

/// So are the template arguments and the array bounds in a declaration that has one of these.
inline constexpr auto kTemplateWords = std::to_array<std::string_view>({"template", "auto"});

/// The macros of text that has not been preprocessed.
struct TestMacros {
  /// It may have more than macros.
  const SourceWords::Words& all;
  /// Those that may expand to one of the words above.
  SourceWords::Words testing;
};

/// The tokens of the names that may be called in such a place, and the macros that stand there. `macros` is null for
/// preprocessed code.
std::vector<std::size_t> find_tested_names(const Syntax& syntax, const TestMacros* macros);

}  // namespace cukiln
