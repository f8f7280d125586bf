// Each rewrite either means what g++ makes of the original, or does not compile. headers/cukiln/view.h declares the
// names that the new text uses.
#include "dialect/nvrtc_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "dialect/imitated_macros.hpp"
#include "dialect/lacked_namespaces.hpp"
#include "dialect/layout_edits.hpp"
#include "dialect/message_strings.hpp"
#include "source/renamed_math.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

constexpr std::string_view kUnsupportedPrefix = "__cukiln_unsupported_";

struct Unsupported {
  std::string_view key;
  std::string_view description;
};

constexpr auto kUnsupported = std::to_array<Unsupported>({
    {"statement", "a statement expression, `({ ... })`, that has `return`, `__func__` or `alloca`"},
    {"condition", "a `?:` with no middle operand"},
    {"range", "a `case` with a range"},
    {"array", "a field that is an array with no length, or a length of 0"},
    {"vector_size", "the attribute `vector_size`"},
    {"cleanup", "the attribute `cleanup`"},
    {"ms_struct", "the attribute `ms_struct`"},
    {"string", "a string that `#` makes of a library's macro, outside a message, since it spells the macro otherwise"},
    {"timestamp", "`__TIMESTAMP__`"},
});

std::string unsupported(std::string_view key) { return fmt::format("{}{}", kUnsupportedPrefix, key); }

// NVRTC ignores these with a warning, and they change what code computes.
bool is_unsupported_attribute(std::string_view name) {
  return has(std::array{"vector_size", "cleanup", "ms_struct"}, name);
}

class Adapter {
 public:
  Adapter(const Outline& outline, TokenEdits& edits) : outline_(outline), syntax_(outline.syntax()), edits_(edits) {}

  void adapt_declaration(const Declaration& declaration) {
    drop_idle_attributes(declaration);
    if (declaration.is_function() && !declaration.is_device_code()) replace_throws(declaration);
    if (declaration.is_function() && has(kRenamedMath, syntax_.text(declaration.name_token)))
      keep_own_name(declaration);
    if (declaration.is_field() && declaration.kind == Kind::variable) refuse_open_array(declaration);
  }

  void adapt_token(std::size_t i) {
    if (edits_.is_dropped[i]) return;
    if (syntax_.is_word(i)) {
      adapt_word(i);
    } else if (syntax_.is(i, "(") && syntax_.is(i + 1, "{")) {
      rewrite_statement_expression(i + 1);
    } else if (syntax_.is(i, "(")) {
      rewrite_compound_literal(i);
    } else if (syntax_.is(i, "[") && syntax_.is(i + 1, "[")) {
      rewrite_standard_attributes(i + 1);
    } else if (syntax_.is(i, "]")) {
      drop_lambda_attributes(i);
    } else if (syntax_.is(i, "?") && syntax_.is(i + 1, ":")) {
      edits_.insert(i + 1, unsupported("condition"));
    }
  }

 private:
  void adapt_word(std::size_t i) {
    const std::string_view word = syntax_.text(i);
    // C++17 has no `register`, and nvcc only warns of it.
    if (word == "register" || word == "__extension__") edits_.drop(i, i + 1);
    // NVRTC's macro of this name would expand inside `__attribute__((__noinline__))`.
    if (word == "__noinline__" && syntax_.is_any(i + 1, {")", ","})) edits_.replacements[i] = "noinline";
    if (word == "__attribute__") refuse_gnu_attributes(i + 2);
    if (word == kImitatedStringMark) refuse_string(i);
    if (word == "case") refuse_range(i);
    if (word == "__typeof__" || word == "__typeof" || (word == "typeof" && outline_.named(word).empty()))
      rewrite_typeof(i);
  }

  // Drops `__host__` where it says nothing, and `__device__` on a type. nvcc only warns of them, and NVRTC refuses
  // them.
  void drop_idle_attributes(const Declaration& declaration) {
    const bool host_matters = declaration.is_function() && declaration.is_device_code();
    // In `__device__ struct A { ... } a;`, the attribute is the variable's.
    const bool is_type_alone = declaration.kind == Kind::type && !declaration.declares_objects;
    if (declaration.kind == Kind::unknown || (!declaration.is_marked_host && !is_type_alone)) return;
    bool has_device = false;
    for (std::size_t i = declaration.begin; i < declaration.body; ++i) has_device |= syntax_.is_attribute(i, "device");
    for (std::size_t i = declaration.begin; i < declaration.body; ++i) {
      if (!(host_matters && has_device) && syntax_.is_attribute(i, "host")) edits_.drop(i, i + kAttributeLength);
      if (is_type_alone && syntax_.is_attribute(i, "device")) edits_.drop(i, i + kAttributeLength);
    }
  }

  // `[=] __device__ (int i)`. NVRTC takes no execution space on a lambda, and needs none.
  void drop_lambda_attributes(std::size_t bracket) {
    // `]]` ends an attribute such as `[[nodiscard]]`, or captures such as `[x = a[0]]`.
    std::size_t end = bracket + 1;
    while (syntax_.is_attribute(end, "device") || syntax_.is_attribute(end, "host")) end += kAttributeLength;
    if (syntax_.is_any(end, {"(", "{", "<"})) edits_.drop(bracket + 1, end);
  }

  // nvcc lets device code call a constexpr host function that may throw. A constant expression that comes to the new
  // text is an error, as before, and a kernel that does so traps.
  void replace_throws(const Declaration& function) {
    for (std::size_t i = function.body; i < function.end; ++i) {
      if (edits_.is_dropped[i] || !syntax_.is(i, "throw")) continue;
      const std::size_t end = syntax_.find(i, function.end, {";", ",", ":", ")", "]", "}"});
      // The other side of a `?:` may be `static_cast<void>(0)`.
      constexpr std::size_t kLongestVoid = 7;
      const bool is_void = (syntax_.is(i - 1, ":") && syntax_.has({i - std::min(i, kLongestVoid), i}, "void")) ||
                           (syntax_.is(end, ":") && syntax_.has({end, end + kLongestVoid}, "void"));
      edits_.replace(i, end, is_void ? "void(::__cukiln::__throw())" : "::__cukiln::__throw()");
    }
  }

  // NVRTC gets such a function under another name; see source/renamed_math.hpp.
  void keep_own_name(const Declaration& function) {
    for (std::size_t i = function.body; i < function.end; ++i) {
      if (!edits_.is_dropped[i] && has(kNamesOfFunction, syntax_.text(i)))
        edits_.replace(i, i + 1, as_string_literal(syntax_.text(function.name_token)));
    }
  }

  // Unlike `decltype`, it never gives a reference, and it takes a type too.
  void rewrite_typeof(std::size_t keyword) {
    const std::size_t end = syntax_.after(keyword + 1);
    if (!syntax_.is(keyword + 1, "(") || !syntax_.is(end - 1, ")")) return;
    const std::size_t first = keyword + 2;
    const bool is_type = (syntax_.is_type_keyword(first) && !syntax_.is(first + 1, "(")) ||
                         syntax_.is_any(first, {"const", "struct", "typename"}) || syntax_.is(end - 2, "*");
    edits_.replacements[keyword] = is_type ? "::__cukiln::_TypeOf" : "::__cukiln::_TypeOf<decltype";
    if (is_type) edits_.replacements[keyword + 1] = "<";
    edits_.replacements[end - 1] = is_type ? "> " : ")> ";
  }

  // `({ a; b; })` becomes `([&]() { a; return void(), b; }())`, whose value is a copy as well. A `break` or a `goto`
  // that leaves the lambda does not compile, so only a few words could change their meaning.
  void rewrite_statement_expression(std::size_t brace) {
    const std::size_t after = syntax_.after(brace);
    const bool has_statement =
        syntax_.find(brace + 1, after, {";"}) < after || syntax_.is_any(brace + 1, {"if", "for", "while", "switch"});
    if (!has_statement || !syntax_.is(after, ")")) return;
    for (const std::string_view word : {"return", "__func__", "__FUNCTION__", "alloca", "__builtin_alloca"}) {
      if (syntax_.has({brace, after}, word)) return edits_.replace(brace, after, unsupported("statement"));
    }
    edits_.insert(brace, "[&]()");
    edits_.insert(after, "()");
    const std::size_t last = syntax_.statements(brace).back().begin;
    const bool has_no_value = syntax_.is_any(
        last, {"{", ";", "if", "else", "for", "while", "do", "switch", "asm", "__asm__", "static_assert"});
    if (!has_no_value) edits_.insert(last, "return void(),");
  }

  // `(float2){x, y}` becomes `float2{x, y}`, which in C++ is the same temporary.
  void rewrite_compound_literal(std::size_t open) {
    const std::size_t close = syntax_.after(open) - 1;
    if (!syntax_.is(close + 1, "{") || !syntax_.is_any(open - 1, {"=", "(", "{", ",", "?", ":", "return"})) return;
    // `operator+=(Pair) { ... }` defines a function.
    constexpr std::size_t kLongestOperator = 4;
    if (syntax_.has({open - std::min(open, kLongestOperator), open}, "operator")) return;
    const std::size_t name = syntax_.is_any(open + 1, {"struct", "union"}) ? open + 2 : open + 1;
    const bool is_named = syntax_.is_name(name) || syntax_.is_any(name, {"::", "typename"});
    if (!is_named || !(syntax_.is_name(close - 1) || syntax_.is(close - 1, ">"))) return;
    edits_.replace(open, name, " ");
    edits_.drop(close, close + 1);
  }

  // Outside a message, the mark stays as an undefined name, and takes the place of the whole string.
  void refuse_string(std::size_t mark) {
    if (!marks_of_messages_) marks_of_messages_ = find_marks_of_messages(syntax_);
    if (marks_of_messages_->contains(mark)) return edits_.drop(mark, mark + 1);
    const TokenRange string = string_around(syntax_, mark);
    edits_.drop(string.begin, mark);
    edits_.drop(mark + 1, string.end);
  }

  void refuse_range(std::size_t keyword) {
    const std::size_t colon = syntax_.find(keyword, syntax_.size(), {":", ";"});
    const std::size_t dot = syntax_.find(keyword, colon, {"."});
    if (dot < colon && syntax_.is(dot + 1, ".") && !syntax_.is(dot - 1, "sizeof"))
      edits_.replace(keyword + 1, colon, unsupported("range"));
  }

  void refuse_open_array(const Declaration& field) {
    const std::size_t open = field.name_token + 1;
    const bool is_open = syntax_.is(open + 1, "]") || (syntax_.is(open + 1, "0") && syntax_.is(open + 2, "]"));
    if (syntax_.is(open, "[") && is_open)
      edits_.replace(open, syntax_.after(open), fmt::format("[{}]", unsupported("array")));
  }

  // The list opens at `open`.
  void refuse_gnu_attributes(std::size_t open) {
    if (!syntax_.is(open, "(")) return;
    for (std::size_t i = open + 1; i + 1 < syntax_.after(open); i = syntax_.after(i)) {
      const std::string_view name = plain_attribute_name(syntax_.text(i));
      if (!is_unsupported_attribute(name)) continue;
      const std::size_t end = syntax_.is(i + 1, "(") ? syntax_.after(i + 1) : i + 1;
      edits_.replace(i, end, fmt::format("aligned({})", unsupported(name)));
    }
  }

  // NVRTC obeys `__attribute__((packed))`, but not `[[gnu::packed]]`.
  void rewrite_standard_attributes(std::size_t open) {
    const bool is_all_gnu = syntax_.is(open + 1, "using") && plain_attribute_name(syntax_.text(open + 2)) == "gnu";
    const std::size_t close = syntax_.after(open) - 1;
    if (!syntax_.is(close + 1, "]")) return;
    std::string moved;
    for (std::size_t i = open + 1; i < close; i = syntax_.after(i)) {
      const bool has_prefix = syntax_.is(i - 1, "::") && plain_attribute_name(syntax_.text(i - 2)) == "gnu";
      const std::string_view name = plain_attribute_name(syntax_.text(i));
      const bool shapes_type = has(std::array{"packed", "aligned", "mode"}, name);
      if (edits_.is_dropped[i] || !(has_prefix || is_all_gnu) || !(shapes_type || is_unsupported_attribute(name)))
        continue;
      const std::size_t end = syntax_.is(i + 1, "(") ? syntax_.after(i + 1) : i + 1;
      const std::string text = shapes_type ? syntax_.text_of({i, end}) : fmt::format("aligned({})", unsupported(name));
      moved += fmt::format(" __attribute__(({}))", text);
      edits_.drop(has_prefix ? i - 2 : i, end);
    }
    if (!moved.empty()) edits_.replacements[close + 1] = "]" + moved + " ";
  }

  const Outline& outline_;
  const Syntax& syntax_;
  TokenEdits& edits_;
  std::optional<std::set<std::size_t>> marks_of_messages_;
};

}  // namespace

void adapt_to_nvrtc(const Outline& outline, Treatments used, TokenEdits& edits) {
  Adapter adapter(outline, edits);
  for (std::size_t i = 0; i < outline.size(); ++i) {
    if (edits.is_dropped[outline[i].body - 1]) continue;
    adapter.adapt_declaration(outline[i]);
    if (outline[i].kind == Kind::type && (used[i] != Treatment::drop)) match_layout(outline, i, edits);
  }
  for (std::size_t i = 0; i < outline.tokens().size(); ++i) adapter.adapt_token(i);
  for (const TokenRange directive : find_directives_for_lacked_namespaces(outline)) {
    const std::optional<std::size_t> around = outline.declaration_at(directive.begin);
    const bool stands_alone = around && outline[*around].kind == Kind::using_directive;
    if (stands_alone || !edits.is_dropped[directive.begin])
      edits.replace(directive.begin, directive.end, fmt::format("using namespace ::{};", kLackedNamespace));
  }
}

std::optional<std::string_view> unsupported_extension(std::string_view name) {
  for (const Unsupported& extension : kUnsupported) {
    if (name.starts_with(kUnsupportedPrefix) && name.substr(kUnsupportedPrefix.size()) == extension.key)
      return extension.description;
  }
  return std::nullopt;
}

}  // namespace cukiln
