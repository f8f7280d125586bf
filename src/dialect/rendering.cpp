// Every change is an edit of single tokens, so each line stays where it was and the compiler's messages name the user's
// own lines. headers/cukiln/view.h declares the names that the new text uses.
#include "dialect/rendering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_set>

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

constexpr std::string_view kDefaultArgument = " = {}";

// A local class depends on the parameters of its template, so the error waits for an instance.
constexpr std::string_view kFailingBody =
    "{ struct __local {}; static_assert(::__cukiln::_LeftOut<__local>::__value == 0, \"\"); };";

class Renderer {
 public:
  Renderer(const Outline& outline, const Selection& selection)
      : outline_(outline), syntax_(outline.syntax()), selection_(selection), edits_(outline.tokens().size()) {}

  TokenEdits run() {
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      const Declaration& declaration = outline_[i];
      const bool loses_body = declaration.has_body() && selection_.treatments[i] != Treatment::keep;
      if (declaration.is_function() && loses_body) without_body_.insert(declaration.names.front());
    }
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      const bool went_with_its_class = edits_.is_dropped[outline_[i].begin];
      if (went_with_its_class) continue;
      apply(outline_[i], selection_.treatments[i]);
      if (selection_.host_assertions.contains(i)) keep_assertions(i);
    }
    return std::move(edits_);
  }

 private:
  void apply(const Declaration& declaration, Treatment treatment) {
    switch (treatment) {
      case Treatment::keep:
        // After a syntax error the compiler skips to a `;`, and must not skip the next declaration.
        if (declaration.has_body() && syntax_.is(declaration.end - 1, "}"))
          edits_.replacements[declaration.end - 1] = "};";
        break;
      case Treatment::drop:
        edits_.drop(declaration.begin, declaration.end);
        return;
      case Treatment::keep_without_body:
        edits_.replace(declaration.body, declaration.end, ";");
        break;
      case Treatment::keep_with_failing_body:
        edits_.replace(declaration.body, declaration.end, std::string(kFailingBody));
        break;
      case Treatment::placeholder:
        edits_.replace(declaration.begin, declaration.end, placeholder_for(declaration));
        return;
    }
    const bool is_prototype = !declaration.has_body() || treatment == Treatment::keep_without_body;
    if (declaration.is_function() && is_prototype && without_body_.contains(declaration.names.front()))
      drop_inline(declaration);
    if (needs_host_mark(declaration)) mark_as_host(declaration.specifiers);
    if (declares_host_objects(declaration)) mark_objects_as_host(declaration);
  }

  // Even a function that nothing calls may not name one that is inline and has no body.
  void drop_inline(const Declaration& function) {
    for (std::size_t i = function.specifiers; i < function.name_token; ++i) {
      if (syntax_.is_any(i, {"inline", "__inline__", "__inline"})) edits_.drop(i, i + 1);
      if (syntax_.is_attribute(i, "always_inline")) edits_.drop(i, i + kAttributeLength);
    }
  }

  void mark_as_host(std::size_t token) {
    edits_.insert(token, fmt::format("__attribute__((deprecated(\"{}\")))", kHostMark));
  }

  // `struct Settings { float scale; } settings;`.
  static bool declares_host_objects(const Declaration& type) {
    return type.declares_objects && !type.is_member() && !type.is_device_code() && !type.is_const && !type.is_constexpr;
  }

  // Anywhere but at the end of a declarator, the attribute would be the type's.
  void mark_objects_as_host(const Declaration& type) {
    for (std::size_t i = syntax_.after(type.body); i + 1 < type.end; i = syntax_.find(i, type.end, {",", ";"}) + 1) {
      i = syntax_.find(i, type.end, {"=", "{", ",", ";"});
      if (syntax_.is_name(i - 1) || syntax_.is(i - 1, "]")) mark_as_host(i);
    }
  }

  [[nodiscard]] bool needs_host_mark(const Declaration& declaration) const {
    if (!declaration.is_host_function() && !declaration.is_host_variable()) return false;
    if (declaration.is_qualified_definition() || is_empty_special_member(declaration)) return false;
    return !syntax_.has(declaration.head(), "deprecated");
  }

  // The statements become the body of a function of their own, in the same scope.
  void keep_assertions(std::size_t index) {
    const Declaration& function = outline_[index];
    if (selection_.treatments[index] == Treatment::keep) return;
    edits_.replacements[function.body] += fmt::format(" static void __cukiln_assertions_{}() {{", index);
    for (const TokenRange statement : selection_.host_assertions.at(index)) {
      for (std::size_t i = statement.begin; i < statement.end; ++i) edits_.is_dropped[i] = false;
    }
    edits_.replacements[function.end - 1] = "};";
  }

  // A namespace hides an outer name as a type or a variable does, and can be used as neither.
  std::string placeholder_for(const Declaration& declaration) {
    std::string text;
    if (!declaration.is_function()) {
      for (const std::string_view name : declaration.names) text += fmt::format("namespace {} {{}} ", name);
      return text;
    }
    std::vector<std::string> parameters = placeholder_parameters(declaration);
    const std::string place = declaration.parent ? std::to_string(*declaration.parent) : declaration.scope;
    // Two with the same types would clash. The second is left with the calls that omit its last argument.
    while (true) {
      text = placeholder_function(declaration, parameters);
      if (written_.insert(place + replace_all(text, kDefaultArgument, "")).second) return text;
      if (parameters.empty() || !parameters.back().ends_with(kDefaultArgument)) return "";
      parameters.pop_back();
    }
  }

  [[nodiscard]] std::vector<std::string> placeholder_parameters(const Declaration& function) const {
    std::vector<std::string> parameters;
    for (const TokenRange parameter : syntax_.items(function.parameters)) {
      if (syntax_.is(parameter.begin, "void") && parameter.end == parameter.begin + 1) continue;
      parameters.push_back(placeholder_parameter(function, parameter));
    }
    return parameters;
  }

  // A default argument and a deduced result are both instantiated only for the overload that is chosen.
  [[nodiscard]] std::string placeholder_function(const Declaration& function,
                                                 std::vector<std::string> parameters) const {
    const bool has_known_type =
        std::ranges::any_of(parameters, [](const std::string& type) { return !contains(type, "_Anything"); });
    if (function.is_constructor()) {
      parameters.emplace_back("int = ::__cukiln::_LeftOut<_Tp_>::__value");
      return fmt::format("template <class _Tp_ = int> {}({});", function.owner, fmt::join(parameters, ", "));
    }
    const bool is_free = !function.is_member() || function.is_friend;
    // A free operator that took anything would catch every other use of its sign.
    if (!can_be_template(function) || (is_free && function.is_operator() && !has_known_type)) return "";
    const std::size_t name_end = function.is_operator() ? function.parameters : function.name_token + 1;
    const std::string name = syntax_.text_of({function.name_token, name_end});
    const bool has_object = !is_free && !function.is_static;
    std::string_view specifier = function.is_friend ? "friend" : "";
    if (!is_free && function.is_static) specifier = "static";
    return fmt::format("template <class = void> {} auto {}({}) {} {}", specifier, name, fmt::join(parameters, ", "),
                       has_object ? "const" : "", kFailingBody);
  }

  // Conversions, `operator new` and literal operators cannot.
  [[nodiscard]] bool can_be_template(const Declaration& function) const {
    const std::size_t sign = function.name_token + 1;
    const bool is_odd_operator = syntax_.is_word(sign) || syntax_.is_literal(sign) || syntax_.is(sign, "::");
    return !function.is_extern_c && !(function.is_operator() && is_odd_operator);
  }

  // A parameter keeps its type if that is made of keywords and of the user's types that stay.
  [[nodiscard]] std::string placeholder_parameter(const Declaration& function, TokenRange parameter) const {
    const TokenRange type = syntax_.type_of_parameter(parameter);
    const bool is_optional = syntax_.has(parameter, "=") || syntax_.has(parameter, ".");
    const bool is_tested =
        !function.is_constructor() && selection_.mentions.unevaluated.contains(function.names.front());
    const std::string anything = is_tested ? "::__cukiln::_AnythingOrList" : "::__cukiln::_Anything";
    if (is_optional) return fmt::format("{}{}", anything, kDefaultArgument);
    for (std::size_t i = type.begin; i < type.end; ++i) {
      if (syntax_.is(i, "auto") || (syntax_.is_name(i) && !is_kept_type(syntax_.text(i), function))) {
        // Nothing converts to `std::ostream&`.
        const bool takes_no_conversion = syntax_.is(type.end - 1, "&") && !syntax_.is(type.end - 2, "&") &&
                                         !syntax_.has(type, "const") && syntax_.has(type, "::");
        return takes_no_conversion ? "::__cukiln::_Anything&" : anything;
      }
    }
    return syntax_.text_of(type);
  }

  [[nodiscard]] bool is_kept_type(std::string_view name, const Declaration& function) const {
    if (function.is_member() && name == function.owner) return true;
    return std::ranges::any_of(outline_.named(name), [&](std::size_t index) {
      const Declaration& other = outline_[index];
      return other.kind == Kind::type && selection_.treatments[index] == Treatment::keep &&
             function.scope.starts_with(other.scope);
    });
  }

  const Outline& outline_;
  const Syntax& syntax_;
  const Selection& selection_;
  TokenEdits edits_;
  // The names of the functions whose bodies are gone.
  std::unordered_set<std::string_view> without_body_;
  // The placeholders of functions, each after its class or its scope.
  std::set<std::string> written_;
};

// The "device" of `__attribute__((device))`; empty if no attribute that the scanners look for starts at `i`.
std::string_view cuda_attribute_at(const Syntax& syntax, std::size_t i) {
  if (!syntax.is(i, "__attribute__")) return {};
  for (const std::string_view name : {"global", "device", "constant", "managed", "grid_constant"}) {
    if (syntax.is_attribute(i, name)) return name;
  }
  return {};
}

}  // namespace

TokenEdits edits_for(const Outline& outline, const Selection& selection) { return Renderer(outline, selection).run(); }

std::string user_code(const Outline& outline, const TokenEdits& edits) {
  const Syntax& syntax = outline.syntax();
  std::string code;
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (edits.is_dropped[i]) {
      if (edits.replacements.contains(i)) code += "; ";
    } else if (const std::string_view attribute = cuda_attribute_at(syntax, i); !attribute.empty()) {
      code += fmt::format("__{}__ ", attribute);
      i += kAttributeLength - 1;
    } else {
      code.append(syntax.text(i)).append(" ");
    }
  }
  return code;
}

}  // namespace cukiln
