// Finding and forcing the tests of macros whose values cannot be known. Each line stays where it is.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

/// The macros that a text defines, each with the words of its replacement.
std::vector<std::pair<std::string_view, std::vector<std::string_view>>> scan_defines(std::string_view text);

/// Whether the value of a macro cannot be known, since a header that was left out would have given it.
using IsUnknown = std::function<bool(std::string_view macro)>;

/// An `#if` or `#elif` that tests such a macro.
struct UndecidableTest {
  std::size_t line;
  std::string macro;
};

std::vector<UndecidableTest> find_undecidable_tests(std::string_view text, const IsUnknown& is_unknown);

/// `text` with the undecidable tests on `true_line` made true, all others made false, and no `#error`.
std::string with_tests_forced(std::string_view text, const IsUnknown& is_unknown, std::optional<std::size_t> true_line);

}  // namespace cukiln
