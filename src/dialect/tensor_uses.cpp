// CuTe and many sources have a `Tensor` of their own, and must not pay for a trial. Without a qualifier of torch's, the
// name can be torch's only in code that opens one of its namespaces.
#include "dialect/tensor_uses.hpp"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "dialect/tested_calls.hpp"
#include "model/virtual_path.hpp"

namespace cukiln {
namespace {

bool is_torchs_namespace(const Syntax& syntax, std::size_t i) {
  return syntax.is_any(i, {"at", "c10", "torch", "stable", "headeronly"});
}

// `namespace at::native {`, `using namespace at;` or `namespace aten = at;`.
bool opens_torchs_namespace(const Syntax& syntax, std::size_t keyword) {
  if (!syntax.is(keyword, "namespace")) return false;
  const std::size_t end = syntax.find(keyword, syntax.size(), {";", "{"});
  return is_torchs_namespace(syntax, syntax.is(end, ";") ? end - 1 : syntax.after_attributes(keyword + 1));
}

bool is_name_of_tensor(std::string_view word) { return word == "Tensor" || word == "ArrayRef"; }

bool has_name_of_tensor(const std::string& expression) {
  return std::ranges::any_of(lex(expression), is_name_of_tensor, &Token::text);
}

class TensorSearch {
 public:
  TensorSearch(const Outline& outline, const Selection& used, Treatments compiled)
      : outline_(outline), syntax_(outline.syntax()), used_(used), compiled_(compiled) {}

  bool finds_one() {
    bool opens_torch = false;
    bool has_bare_name = false;
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (opens_torchs_namespace(syntax_, i) && can_affect_kernel(i)) opens_torch = true;
      if (!is_name_of_tensor(syntax_.text(i))) continue;
      const bool is_qualified_as_torchs = syntax_.is(i - 1, "::") && is_torchs_namespace(syntax_, i - 2);
      if (is_qualified_as_torchs && can_affect_kernel(i)) return true;
      if (!has_bare_name) has_bare_name = can_affect_kernel(i);
    }
    const auto converts = [&](std::size_t index) { return converts_to_anything(outline_[index]); };
    return opens_torch && (has_bare_name || std::ranges::any_of(outline_.named("operator"), converts));
  }

 private:
  bool can_affect_kernel(std::size_t token) {
    const std::optional<std::size_t> innermost = outline_.declaration_at(token);
    if (!innermost) return true;
    for (std::optional<std::size_t> index = innermost; index; index = outline_[*index].parent) {
      if (used_.treatments[*index] == Treatment::drop || compiled_[*index] == Treatment::drop) return false;
      // The placeholder of a function keeps its parameters.
      if (compiled_[*index] == Treatment::placeholder && !outline_[*index].is_function()) return false;
    }
    const Declaration& declaration = outline_[*innermost];
    if (!declaration.is_function()) return true;
    if (token >= declaration.body && compiled_[*innermost] != Treatment::keep) return false;
    return !is_untested_host_function(declaration);
  }

  // Such a function is kept because device code has its name. If a call chose it, nvcc would refuse the source.
  bool is_untested_host_function(const Declaration& function) {
    if (!function.is_host_function() || !function.owner.empty() || function.is_operator()) return false;
    const std::string_view name = function.names.front();
    if (used_.mentions.unevaluated.contains(name)) return false;
    if (!tested_names_) {
      const std::vector<std::string_view> names = find_tested_names(syntax_, nullptr);
      tested_names_.emplace(names.begin(), names.end());
    }
    return !tested_names_->contains(name);
  }

  // `template <class T> operator T()` gives a tensor to any of torch's functions, and never names the class.
  bool converts_to_anything(const Declaration& function) {
    const std::size_t type = function.name_token + (syntax_.is(function.name_token + 1, "const") ? 2 : 1);
    const bool is_template_parameter =
        syntax_.is_name(type) && syntax_.has({function.begin, function.specifiers}, syntax_.text(type));
    return is_template_parameter && is_user_path(outline_.unit().position(type).path) && can_affect_kernel(type);
  }

  const Outline& outline_;
  const Syntax& syntax_;
  const Selection& used_;
  Treatments compiled_;
  std::optional<std::unordered_set<std::string_view>> tested_names_;
};

}  // namespace

bool may_use_torchs_tensors(const Outline& outline, const Selection& used, Treatments compiled) {
  if (!outline.unit().library_has("ArrayRef")) return false;
  return std::ranges::any_of(outline.unit().expressions(), has_name_of_tensor) ||
         TensorSearch(outline, used, compiled).finds_one();
}

}  // namespace cukiln
