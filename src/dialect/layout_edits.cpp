// The differences, with what is done about each:
//
//   `aligned` lowers an alignment, where nvcc ignores it   It becomes `alignas`, for which lowering is an error.
//   `#pragma pack` overrides a field's `aligned`           It becomes `alignas`, which is not overridden.
//   `#pragma pack` lets `alignas` lower an alignment       The class is refused.
//   `#pragma pack` pads between some bit-fields            The class is refused.
//   `packed` packs a field that is no plain C struct       The class is refused.
//   `[[no_unique_address]]` is ignored before C++20        The class is refused if the attribute would matter.
//
// A refusal is a `static_assert` in the class.
#include "dialect/layout_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

bool is_class_key(std::string_view word) { return word == "struct" || word == "class" || word == "union"; }

// The places outside a class's braces or a field's initialiser where a GNU attribute with this name stands.
std::vector<std::size_t> attributes_named(const Syntax& syntax, const Declaration& declaration, std::string_view name) {
  std::vector<std::size_t> found;
  for (std::size_t i = declaration.specifiers; i < declaration.end; i = syntax.after(i)) {
    const bool is_gnu = syntax.is(i, "(") && syntax.is_any(i - 1, {"__attribute__", "__attribute"});
    if (!is_gnu && !(syntax.is(i, "[") && syntax.is(i + 1, "["))) continue;
    for (std::size_t word = i + 2; word + 2 < syntax.after(i); word = syntax.after(word)) {
      if (plain_attribute_name(syntax.text(word)) == name) found.push_back(word);
    }
  }
  return found;
}

class LayoutMatcher {
 public:
  LayoutMatcher(const Outline& outline, const Declaration& type, TokenEdits& edits)
      : syntax_(outline.syntax()),
        type_(type),
        edits_(edits),
        pack_(outline.unit().pack_alignment(type.body)),
        is_packed_(!attributes_named(syntax_, type, "packed").empty()) {}

  void match_class() {
    const std::size_t key = syntax_.find(type_.specifiers, type_.body, {"struct", "class", "union"});
    if (is_packed_ || key == type_.body) return;
    // Elsewhere, the attribute is that of a variable or a typedef.
    std::size_t end = syntax_.after(type_.body);
    while (syntax_.is(end, "__attribute__")) end = syntax_.after(end + 1);
    for (const std::size_t word : attributes_named(syntax_, type_, "aligned")) {
      if (word > key && word < end) move_to_alignas(word, key + 1);
    }
  }

  void match_field(const Declaration& field) {
    const std::size_t colon = syntax_.find(field.specifiers, field.end, {":", "="});
    if (syntax_.is(colon, ":")) return match_bit_fields(field, colon);
    end_bit_fields();
    if (pack_ > 0 && !field.names.empty()) refuse_lower_alignment(field);
    const bool is_packed = is_packed_ || !attributes_named(syntax_, field, "packed").empty();
    if (field.names.size() == 1 && (!is_packed || pack_ > 0)) {
      for (const std::size_t word : attributes_named(syntax_, field, "aligned")) move_to_alignas(word, field.begin);
    }
    const bool may_overlap = !attributes_named(syntax_, field, "no_unique_address").empty();
    for (const std::string_view name : field.names) {
      if (is_packed && pack_ != 1) {
        require(field, fmt::format("::__cukiln::_Field<decltype({})>::__can_be_packed", name),
                "nvcc does not pack a field whose type has constructors or private members, and NVRTC does");
      }
      if (may_overlap) {
        require(field, fmt::format("__cplusplus >= 202002L || !::__cukiln::_Field<decltype({})>::__may_overlap", name),
                "NVRTC ignores [[no_unique_address]] unless it is given -std=c++20");
      }
    }
  }

  // Any other field ends a run of bit-fields.
  void end_bit_fields() { bits_before_ = "0"; }

 private:
  // Under `pack(1)`, NVRTC starts a new byte for one that would touch more bytes than its type has, and for a `char`
  // that is 8 bits wide.
  void match_bit_fields(const Declaration& field, std::size_t first_colon) {
    constexpr std::string_view kDifference = "NVRTC places these bit-fields differently under #pragma pack";
    if (pack_ > 1) require(field, "false", kDifference);
    if (pack_ != 1) return;
    const std::string type = field.names.empty() ? syntax_.text_of({field.specifiers, first_colon})
                                                 : fmt::format("decltype({})", field.names.front());
    for (std::size_t start = field.specifiers; start < field.end;) {
      const std::size_t end = syntax_.find(start, field.end, {",", ";"});
      const std::size_t colon = syntax_.find(start, end, {":"});
      start = end + 1;
      if (colon == end) {
        end_bit_fields();
        continue;
      }
      const std::string width = syntax_.text_of({colon + 1, syntax_.find(colon, end, {"=", "{", "__attribute__"})});
      require(field,
              fmt::format("{0} % 8 + ({1}) <= 8 * sizeof({2}) && (({1}) != 8 || sizeof({2}) > 1)", bits_before_, width,
                          type),
              kDifference);
      bits_before_ = fmt::format("(({1}) == 0 ? 0 : {0} + ({1}))", bits_before_, width);
    }
  }

  // Under `#pragma pack`, nvcc gives a field that asks for any alignment at least that of its type.
  void refuse_lower_alignment(const Declaration& field) {
    std::string requests;
    for (const std::size_t word : attributes_named(syntax_, field, "aligned")) {
      if (syntax_.is(word + 1, "(")) requests += "alignas" + syntax_.text_of({word + 1, syntax_.after(word + 1)});
    }
    for (std::size_t i = field.specifiers; i < field.end; i = syntax_.after(i)) {
      if (syntax_.is(i, "alignas")) requests += syntax_.text_of({i, syntax_.after(i + 1)});
    }
    if (requests.empty()) return;
    const std::string probe = fmt::format("__cukiln_aligned_{}", field.names.front());
    text_after(field) += fmt::format(" struct {} {} {{}};", requests, probe);
    require(field, fmt::format("alignof({}) >= alignof(decltype({}))", probe, field.names.front()),
            "NVRTC lets a field under #pragma pack ask for less than its type's alignment");
  }

  std::string& text_after(const Declaration& field) {
    return edits_.replacements.try_emplace(field.end - 1, ";").first->second;
  }

  void move_to_alignas(std::size_t word, std::size_t place) {
    // With no argument, it asks for the greatest alignment.
    if (!syntax_.is(word + 1, "(")) return;
    const std::size_t end = syntax_.after(word + 1);
    edits_.insert(place, "alignas" + syntax_.text_of({word + 1, end}));
    edits_.drop(syntax_.is(word - 1, "::") ? word - 2 : word, end);
  }

  void require(const Declaration& field, std::string_view condition, std::string_view difference) {
    text_after(field) +=
        fmt::format(" static_assert({}, \"{}, so this class would not have nvcc's layout\");", condition, difference);
  }

  const Syntax& syntax_;
  const Declaration& type_;
  TokenEdits& edits_;
  std::size_t pack_;
  bool is_packed_;
  // An expression for the bits that the current run of bit-fields has so far.
  std::string bits_before_ = "0";
};

// `tokens` are those of a file's code, or of one of its directives.
bool has_layout_attribute(Tokens tokens) {
  const Syntax syntax(tokens);
  std::size_t attribute_end = 0;
  std::size_t statement_end = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    if (tokens[i].kind == Token::Kind::directive && has_layout_attribute(lex_directive(tokens[i]))) return true;
    if (word == "__shared__") statement_end = syntax.find(i, tokens.size(), {";"});
    if (word == "__attribute__") attribute_end = syntax.after(i + 1);
    const bool is_pack = (word == "pack" && syntax.is(i - 1, "pragma")) || word.starts_with("\"pack(");
    const bool is_attribute = i < attribute_end && has(std::array{"packed", "aligned"}, plain_attribute_name(word));
    const bool is_alignment = word == "__align__" && !is_class_key(syntax.text(i - 1));
    const bool is_of_variable = i < statement_end || (is_alignment && syntax.is(syntax.after(i + 1), "__shared__"));
    if (is_pack || ((is_attribute || is_alignment) && !is_of_variable)) return true;
  }
  return false;
}

}  // namespace

void match_layout(const Outline& outline, std::size_t index, TokenEdits& edits) {
  LayoutMatcher matcher(outline, outline[index], edits);
  matcher.match_class();
  for (const std::size_t member : outline.members_of(index)) {
    const Declaration& field = outline[member];
    if (!field.is_field() || edits.is_dropped[field.begin]) continue;
    if (field.kind == Kind::variable) {
      matcher.match_field(field);
    } else {
      matcher.end_bit_fields();
    }
  }
}

bool may_need_layout_edits(std::string_view text) {
  const bool has_a_word = contains(text, "__attribute__") || contains(text, "__align__") || contains(text, "pack");
  return has_a_word && has_layout_attribute(lex(text));
}

std::optional<std::string> with_alignas(std::string_view text) {
  if (!contains(text, "__align__")) return std::nullopt;
  std::string result(text);
  std::string_view previous;
  const auto visit = [&](const Token& token) {
    if (token.is("__align__") && is_class_key(previous))
      result.replace(offset_in(text, token.text), token.text.size(), "alignas  ");
    previous = token.text;
  };
  for_each_token(text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive) std::ranges::for_each(lex_directive(token), visit);
    visit(token);
  });
  return result;
}

}  // namespace cukiln
