// A declaration is read outwards from its attribute. Reading forwards from there passes no template head, and so never
// has to tell a comparison from the start of template arguments.
#include "dialect/host_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace cukiln {
namespace {

// Whether this is a `=` that is no part of `==`, `!=`, `<=` or `>=`.
bool is_assignment(const HostText& text, std::size_t i) {
  if (!text.is(i, "=")) return false;
  const bool ends_operator = text.touches_next(i - 1) && text.is_any(i - 1, {"=", "!", "<", ">"});
  return !ends_operator && !(text.touches_next(i) && text.is(i + 1, "="));
}

// What follows a function's body starts a declaration. What follows the braces in `Trait<T>{}` or `: size{0}` does not.
bool continues_expression(const HostText& text, std::size_t i) {
  return text.is_any(i, {">", "<", ",", ")", "&", "|", "=", "!", "+", "-", "*", "/", "?", ":", ".", "{"});
}

bool is_qualifier(const HostText& text, std::size_t i) {
  return text.is_any(i, {"const", "volatile", "__restrict__", "__restrict", "register", "typename", "struct", "class",
                         "enum", "union", "template"});
}

// One parameter, as it is read from left to right.
struct ParameterDraft {
  bool has_type = false;
  bool is_pack = false;
  std::optional<std::size_t> name = {};
  /// Where a name would go, once that is known not to be the parameter's end.
  std::optional<std::size_t> place_for_name = {};
};

// Reads the piece of a parameter that starts at token `i`, and returns the index of its last token.
std::size_t read_parameter_piece(const HostText& text, std::size_t i, ParameterDraft& draft) {
  const Tokens tokens = text.tokens();
  if (takes_operand(text, i) && text.is(i + 1, "(")) {
    if (text.is_any(i, {"decltype", "__typeof__", "typeof"})) draft.has_type = true;
    return closing_bracket(tokens, i + 1);
  }
  // The name of `float (*apply)(float)` lies within the first parentheses.
  const bool opens_declarator = text.is(i, "(") && text.is_any(i + 1, {"*", "&"}) && !draft.place_for_name;
  if (opens_declarator) return i;
  const bool is_attribute_list = text.is(i, "[") && text.is(i + 1, "[");
  if (text.is_any(i, {"(", "[", ")"}) && !is_attribute_list && !draft.place_for_name) draft.place_for_name = i;
  if (opens_bracket(tokens[i])) return closing_bracket(tokens, i);
  if (text.is(i, ".")) draft.is_pack = true;
  if (!tokens[i].is_word() || is_qualifier(text, i)) return i;
  const bool is_part_of_type = !draft.has_type || !text.is_name(i) || text.is_any(i - 1, {"::", "template"}) ||
                               text.is_any(i + 1, {"::", "<"}) || text.is(i, "__int128");
  if (!is_part_of_type) draft.name = i;
  draft.has_type = true;
  return i;
}

// Reads the parameter that starts at token `i`, and returns the index of the comma or the parenthesis after it.
std::size_t read_parameter(const HostText& text, std::size_t i, std::size_t close, ParameterDraft& draft) {
  bool is_in_default = false;
  for (int depth = 0; i < close && (depth > 0 || !text.is(i, ",")); ++i) {
    if (depth == 0 && !is_in_default && is_assignment(text, i)) {
      is_in_default = true;
      if (!draft.place_for_name) draft.place_for_name = i;
    }
    const int step = angle_step(text, i);
    depth = std::max(depth + step, 0);
    if (depth == 0 && step == 0 && !is_in_default) {
      i = read_parameter_piece(text, i, draft);
    } else if (opens_bracket(text.tokens()[i])) {
      i = closing_bracket(text.tokens(), i);
    }
  }
  return std::min(i, close);
}

// The first token of the expression that ends before token `end`, such as `ns::k<T>`, `table[i]` or `(*pointer)`.
std::size_t start_of_callee(const HostText& text, std::size_t end) {
  const auto is_operand_end = [&](std::size_t i) {
    if (text.is(i, ")"))
      return !text.is_any(text.opening_bracket(i) - 1, {"if", "constexpr", "while", "for", "switch"});
    return text.is_name(i) || text.is_any(i, {">", "]", "this", "decltype", "static_cast", "reinterpret_cast"});
  };
  std::size_t start = end;
  while (start > 1 && is_operand_end(start - 1)) {
    const std::size_t last = start - 1;
    if (text.is_any(last, {")", "]"})) {
      start = text.opening_bracket(last);
      continue;
    }
    if (text.is(last, ">")) {
      start = text.opening_angle(last);
      continue;
    }
    start = text.is(last - 1, "template") ? last - 1 : last;
    const bool follows_arrow = text.is(start - 1, ">") && text.is(start - 2, "-");
    if (!follows_arrow && !text.is_any(start - 1, {"::", "."})) break;
    start -= follows_arrow ? 2 : 1;
  }
  return start;
}

// The `>>>` of the launch whose configuration starts at token `i`. A cast among it may end in `>>>(` too.
std::optional<std::size_t> end_of_configuration(const HostText& text, std::size_t i) {
  const Tokens tokens = text.tokens();
  std::optional<std::size_t> end;
  for (; i < tokens.size() && !text.is_any(i, {";", ")", "]", "}"}) && !opens_launch(text, i); ++i) {
    if (text.is(i, "(") && text.is(i - 1, ">") && text.is(i - 2, ">") && text.is(i - 3, ">")) end = i - 3;
    if (opens_bracket(tokens[i])) i = closing_bracket(tokens, i);
  }
  return end;
}

}  // namespace

bool takes_operand(const HostText& text, std::size_t i) {
  return text.is_any(
      i, {"__attribute__", "__attribute", "alignas", "alignof", "decltype", "__typeof__", "typeof", "__typeof",
          "__decltype", "noexcept", "throw", "sizeof", "requires", "explicit", "asm", "__asm__"});
}

std::size_t operator_parameters(const HostText& text, std::size_t i) {
  std::size_t open = text.is(i + 1, "(") ? i + 3 : i + 1;
  while (open < text.tokens().size() && !text.is_any(open, {"(", ";"})) ++open;
  return open;
}

std::size_t end_of_statement(const HostText& text, std::size_t i) {
  const Tokens tokens = text.tokens();
  for (; i < tokens.size() && !text.is_any(i, {";", "}"}); ++i) {
    if (opens_bracket(tokens[i])) i = closing_bracket(tokens, i);
  }
  return std::min(i + 1, tokens.size());
}

int angle_step(const HostText& text, std::size_t i) {
  const bool is_pair_start = text.touches_next(i) && text.is_any(i + 1, {"=", "<"});
  const bool is_pair_end = text.touches_next(i - 1) && text.is_any(i - 1, {"<", "-"});
  if (text.is(i, "<") && !is_pair_start && !is_pair_end) return 1;
  return text.is(i, ">") && !text.is(i - 1, "-") && !(is_pair_start && text.is(i + 1, "=")) ? -1 : 0;
}

std::string_view cuda_attribute_at(const HostText& text, std::size_t i) {
  if (!text.is(i, "__attribute__") || !text.is(i + 1, "(") || !text.is(i + 2, "(")) return {};
  const bool is_cuda = text.is_any(i + 3, {"device", "host", "global", "shared", "constant", "managed", "launch_bounds",
                                           "cluster_dims", "block_size", "maxnreg", "local_maxnreg", "grid_constant",
                                           "device_builtin", "cudart_builtin", "nv_pure"});
  return is_cuda ? text.tokens()[i + 3].text : std::string_view();
}

CudaDeclaration read_declaration(const HostText& text, std::size_t attribute) {
  const Tokens tokens = text.tokens();
  CudaDeclaration declaration{.head_begin = attribute};
  while (declaration.head_begin > 0 && !text.is_any(declaration.head_begin - 1, {";", "{", "}"}))
    --declaration.head_begin;

  std::size_t i = attribute;
  for (; i < tokens.size() && !text.is_any(i, {";", "}", ")"}) && !is_assignment(text, i); ++i) {
    if (text.is(i, "operator")) i = operator_parameters(text, i);
    if (i >= tokens.size() || !opens_bracket(tokens[i])) continue;
    const std::size_t close = closing_bracket(tokens, i);
    if (text.is(i, "{") && declaration.first_parentheses && !continues_expression(text, close + 1)) {
      declaration.has_body = close < tokens.size();
      declaration.head_end = i;
      declaration.end = std::min(close + 1, tokens.size());
      return declaration;
    }
    if (text.is(i, "(") && !takes_operand(text, i - 1)) {
      if (!declaration.first_parentheses) declaration.first_parentheses = i;
      declaration.last_parentheses = i;
    }
    i = close;
  }
  declaration.head_end = std::min(i, tokens.size());
  declaration.end = end_of_statement(text, declaration.head_end);
  return declaration;
}

bool is_on_lambda(const HostText& text, std::size_t attribute) {
  std::size_t before = attribute - 1;
  while (text.is(before, ")") && text.is(text.opening_bracket(before) - 1, "__attribute__"))
    before = text.opening_bracket(before) - 2;
  if (text.is(before, ")")) before = text.opening_bracket(before) - 1;
  return text.is(before, "]") && !text.is(text.opening_bracket(before) + 1, "[");
}

std::size_t function_name_before(const HostText& text, std::size_t open) {
  return (text.is(open - 1, ">") ? text.opening_angle(open - 1) : open) - 1;
}

std::vector<ParameterName> name_parameters(const HostText& text, std::size_t open, HostEdits& edits) {
  const std::size_t close = closing_bracket(text.tokens(), open);
  std::vector<ParameterName> names;
  if (close == open + 2 && text.is(open + 1, "void")) return names;
  for (std::size_t i = open + 1; i < close; ++i) {
    ParameterDraft draft;
    i = read_parameter(text, i, close, draft);
    if (draft.name) {
      names.push_back({std::string(text.tokens()[*draft.name].text), draft.is_pack});
    } else {
      names.push_back({fmt::format("__cukiln_parameter_{}", names.size()), draft.is_pack});
      edits.insert_before(draft.place_for_name.value_or(i), names.back().name);
    }
  }
  return names;
}

bool opens_launch(const HostText& text, std::size_t i) {
  return text.is(i, "<") && text.is(i + 1, "<") && text.is(i + 2, "<") && !text.is(i - 1, "operator");
}

void rewrite_launch(const HostText& text, std::size_t open, HostEdits& edits) {
  constexpr std::size_t kChevrons = 3;
  const std::size_t callee = start_of_callee(text, open);
  const std::optional<std::size_t> close = end_of_configuration(text, open + kChevrons);
  if (!close) return;
  const std::size_t last = closing_bracket(text.tokens(), *close + kChevrons);
  if (last == text.tokens().size()) return;
  edits.replace(callee, open + kChevrons, "(::__cudaPushCallConfiguration(");
  edits.replace(*close, *close + kChevrons, ") ? (void)0 : " + text.spelling(callee, open));
  edits.replace(last, last + 1, "))");
}

}  // namespace cukiln
