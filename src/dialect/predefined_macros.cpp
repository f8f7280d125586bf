// NVIDIA's headers run to megabytes and are edited for each compile, so they are searched line by line and not lexed. A
// match in a comment does no harm.
#include "dialect/predefined_macros.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "source/lexer.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Where g++ has one of these, predefined.h or a flag file defines it behind `kRenamed`.
constexpr std::string_view kFixedByNvrtc =
    "__CUDANVVM__ __USE_FAST_MATH__ __CUDA_FTZ __CUDA_PREC_DIV __CUDA_PREC_SQRT __RTTI _BOOL __SIGNED_CHARS__ "
    "__CHAR16_T_AND_CHAR32_T __ARRAY_OPERATORS __PLACEMENT_DELETE __VARIADIC_TEMPLATES __EXCEPTIONS __cpp_exceptions "
    "__cpp_rtti __cpp_binary_literals __cpp_char8_t __cpp_consteval __cpp_constexpr __cpp_constexpr_in_decltype "
    "__cpp_digit_separators __cpp_explicit_bool __cpp_hex_float __cpp_template_template_args __cpp_unicode_characters "
    "__has_attribute __has_builtin __has_feature __has_extension __is_identifier __TIMESTAMP__";

// NVIDIA's headers test these to learn whether the host compiler has a feature.
constexpr std::string_view kFlagMacrosOfNvcc = "__CUDACC_RELAXED_CONSTEXPR__ __CUDACC_EXTENDED_LAMBDA__ _OPENMP";

// With these, they would reach for libstdc++'s internals, which its stand-ins do not have.
bool is_macro_of_libstdcxx(std::string_view word) {
  return word.starts_with("__cpp_lib_") || word == "__GLIBCXX__" || word.starts_with("_GLIBCXX_");
}

bool is_word_letter(char letter) { return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0; }

// The end of the directive that starts at `start`, with the lines that continue it.
std::size_t end_of_directive(std::string_view text, std::size_t start) {
  std::size_t end = text.find('\n', start);
  while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

bool starts_line(std::string_view text, std::size_t at) {
  const std::size_t before = text.substr(0, at).find_last_not_of(" \t");
  return before == std::string_view::npos || text[before] == '\n';
}

}  // namespace

bool is_predefined_for_nvcc(std::string_view macro) {
  // It is never destroyed, since other threads may still compile during exit.
  static const auto& names = *[] {
    auto* found = new std::unordered_set<std::string_view>();
    // Every first compile waits for this, so it reads only the names, and does not lex the values.
    constexpr std::string_view kDefine = "#define ";
    for (std::string_view line : split(embedded_file("src/dialect/headers/cukiln/predefined.h").value_or(""), "\n")) {
      if (line.starts_with(kDefine)) found->insert(first_token(line.substr(kDefine.size())).text);
    }
    for (const std::string_view name : split(kFlagMacrosOfNvcc, " ")) found->insert(name);
    return found;
  }();
  return names.contains(macro);
}

bool is_fixed_by_nvrtc(std::string_view macro) {
  // It is never destroyed, since other threads may still compile during exit.
  static const auto& names = *[] {
    const std::vector<std::string_view> listed = split(kFixedByNvrtc, " ");
    return new std::unordered_set<std::string_view>(listed.begin(), listed.end());
  }();
  return macro.starts_with("__EDG") || names.contains(macro);
}

bool may_name_fixed_macro(std::string_view text) {
  for (std::size_t at = text.find('_'); at != std::string_view::npos; at = text.find('_', at + 1)) {
    if (at > 0 && is_word_letter(text[at - 1])) continue;
    const std::size_t start = at;
    while (at < text.size() && is_word_letter(text[at])) ++at;
    if (is_fixed_by_nvrtc(text.substr(start, at - start))) return true;
  }
  return false;
}

std::string with_words_renamed(std::string_view text, const std::function<bool(std::string_view word)>& is_renamed) {
  std::string result;
  std::size_t copied = 0;
  const auto rename = [&](const Token& token) {
    if (!token.is_word() || !is_renamed(token.text)) return;
    const std::size_t at = offset_in(text, token.text);
    result.append(text.substr(copied, at - copied)).append(kRenamed);
    copied = at;
  };
  for_each_token(text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive) std::ranges::for_each(lex_directive(token), rename);
    rename(token);
  });
  return result.append(text.substr(copied));
}

std::string without_nvcc_macros(std::string_view text) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    if (!starts_line(text, at)) continue;
    const std::size_t end = end_of_directive(text, at);
    while (at < end) {
      const std::size_t start = at;
      while (at < end && is_word_letter(text[at])) ++at;
      if (at == start) ++at;
      const std::string_view word = text.substr(start, at - start);
      if (!word.starts_with('_') || !(is_predefined_for_nvcc(word) || is_macro_of_libstdcxx(word))) continue;
      result.append(text.substr(copied, start - copied)).append("__hidden");
      copied = start;
    }
  }
  return result.append(text.substr(copied));
}

}  // namespace cukiln
