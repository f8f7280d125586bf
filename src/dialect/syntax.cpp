// All brackets are matched once, so that skipping one costs nothing however deeply they nest.
#include "dialect/syntax.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace cukiln {

Syntax::Syntax(Tokens tokens) : tokens_(tokens), after_(tokens.size()) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    after_[i] = static_cast<std::uint32_t>(i + 1);
    if (tokens[i].kind != Token::Kind::symbol) continue;
    const char symbol = tokens[i].text.front();
    if (symbol == '(' || symbol == '[' || symbol == '{') {
      open.push_back(i);
      after_[i] = static_cast<std::uint32_t>(tokens.size());
    } else if ((symbol == ')' || symbol == ']' || symbol == '}') && !open.empty()) {
      after_[open.back()] = after_[i];
      open.pop_back();
    }
  }
}

bool Syntax::is_any(std::size_t i, std::initializer_list<std::string_view> spellings) const {
  return cukiln::has(spellings, text(i));
}

bool Syntax::is_type_keyword(std::size_t i) const {
  return is_any(i, {"int", "void", "bool", "float", "double", "auto", "unsigned", "signed", "char", "short", "long",
                    "wchar_t", "char8_t", "char16_t", "char32_t", "__int128", "__signed__", "_Complex", "__complex__"});
}

bool Syntax::is_member(std::size_t name) const {
  // `n-- > x` compares.
  return is(name - 1, ".") || (is(name - 1, ">") && is(name - 2, "-") && !is(name - 3, "-"));
}

bool Syntax::touches_next(std::size_t i) const {
  return i < size() && i + 1 < size() && tokens_[i].text.end() == tokens_[i + 1].text.begin();
}

bool Syntax::has(TokenRange range, std::string_view spelling) const {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (is(i, spelling)) return true;
  }
  return false;
}

std::size_t Syntax::find(std::size_t i, std::size_t end, std::initializer_list<std::string_view> spellings) const {
  while (i < std::min(end, size()) && !is_any(i, spellings)) i = after(i);
  return std::min(i, end);
}

std::vector<TokenRange> Syntax::items(std::size_t open) const {
  const bool is_in_angles = is(open, "<");
  std::vector<TokenRange> found;
  std::size_t begin = open + 1;
  std::size_t i = begin;
  for (int angles = 0; i < size() && !is_any(i, {")", "]", "}", ";"}); i = after(i)) {
    if (is(i, "<") && is_name(i - 1)) {
      ++angles;
    } else if (is(i, ">") && angles > 0) {
      --angles;
    } else if (is(i, ">") && is_in_angles) {
      break;
    } else if (is(i, ",") && angles == 0) {
      found.push_back({begin, i});
      begin = i + 1;
    }
  }
  if (begin < i) found.push_back({begin, i});
  return found;
}

TokenRange Syntax::type_of_parameter(TokenRange parameter) const {
  const std::size_t last = find(parameter.begin, parameter.end, {"="}) - 1;
  const bool is_first_name = last == parameter.begin || (last == parameter.begin + 1 && is(last - 1, "const"));
  const bool is_named = is_name(last) && !is_first_name && !is(last - 1, "::");
  return {parameter.begin, is_named ? last : last + 1};
}

std::string Syntax::text_of(TokenRange range) const {
  std::string joined;
  for (std::size_t i = range.begin; i < range.end; ++i) joined.append(text(i)).append(touches_next(i) ? "" : " ");
  // A raw string may have line breaks, and an edit must add none.
  return replace_all(joined, "\n", " ");
}

// This ends an `if` before its `else`, which so starts a statement of its own.
std::size_t Syntax::after_statement(std::size_t i, std::size_t end) const {
  while (i < end && is_any(i, {"if", "else", "for", "while", "switch", "do", "try", "catch"})) {
    const bool has_condition = !is_any(i, {"else", "do", "try"});
    i += is(i, "if") && is(i + 1, "constexpr") ? 2 : 1;
    if (has_condition) i = after(i);
  }
  return std::min(is(i, "{") ? after(i) : find(i, end, {";"}) + 1, end);
}

std::vector<TokenRange> Syntax::statements(std::size_t brace) const {
  const std::size_t end = after(brace) - 1;
  std::vector<TokenRange> found;
  for (std::size_t i = brace + 1; i < end; i = found.back().end) found.push_back({i, after_statement(i, end)});
  return found;
}

bool Syntax::is_attribute(std::size_t i, std::string_view name) const {
  return is(i, "__attribute__") && is(i + 3, name) && after(i + 1) == i + kAttributeLength;
}

std::size_t Syntax::after_attributes(std::size_t i) const {
  while (is(i, "__attribute__")) i = after(i + 1);
  return i;
}

std::string_view plain_attribute_name(std::string_view name) {
  const bool has_underscores = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
  return has_underscores ? name.substr(2, name.size() - 4) : name;
}

}  // namespace cukiln
