// The tokens do not show what a template does with its argument. So each counts, but for a few uses that test nothing.
#include "dialect/tensor_tests.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

class TensorTestFinder {
 public:
  TensorTestFinder(const Outline& outline, Treatments used, const TokenEdits& edits)
      : outline_(outline), syntax_(outline.syntax()), used_(used), edits_(edits) {}

  std::vector<TokenRange> find() {
    std::vector<TokenRange> arguments;
    bool has_test = false;
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (edits_.is_dropped[i] || !syntax_.is_word(i)) continue;
      if (names_type_parameter(i)) parameter_names_.insert(syntax_.text(i));
      const bool is_test = !has_test && syntax_.is_any(i, {"decltype", "__decltype", "sizeof", "requires", "void_t"});
      if (!is_test && !names_tensor_type(i)) continue;
      const std::optional<std::size_t> index = outline_.declaration_at(i);
      if (!index || used_[*index] == Treatment::drop) continue;
      if (is_test) {
        has_test = true;
      } else if (const std::optional<std::size_t> called = template_around(i)) {
        if (may_test(*called, outline_[*index], i)) arguments.push_back(with_qualifiers(i));
      } else if (outline_[*index].kind == Kind::alias && !outline_[*index].is_member()) {
        aliases_.insert(outline_[*index].names.begin(), outline_[*index].names.end());
      }
    }
    return has_test ? arguments : std::vector<TokenRange>();
  }

 private:
  // `template <class Tensor>`.
  [[nodiscard]] bool names_type_parameter(std::size_t i) const {
    return syntax_.is_any(i - 1, {"class", "typename"}) && syntax_.is_any(i + 1, {",", ">", "="});
  }

  [[nodiscard]] bool names_tensor_type(std::size_t i) const {
    const std::string_view name = syntax_.text(i);
    if (name != "Tensor" && name != "ArrayRef") return aliases_.contains(name) && !parameter_names_.contains(name);
    if (syntax_.is(i - 1, "::")) return syntax_.is_any(i - 2, {"at", "c10", "torch", "stable"});
    // CuTe has a `Tensor` too.
    const auto is_class = [&](std::size_t index) { return outline_[index].kind == Kind::type; };
    return std::ranges::none_of(outline_.named(name), is_class) && !parameter_names_.contains(name);
  }

  // The name of the template among whose arguments a token stands.
  [[nodiscard]] std::optional<std::size_t> template_around(std::size_t i) const {
    for (int depth = 0; i > 0 && !syntax_.is_any(i, {"(", "{", "}", ";"}); --i) {
      if (syntax_.is(i, ">") && !syntax_.is(i - 1, "-")) ++depth;
      if (syntax_.is(i, "<") && depth-- == 0) return i - 1;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::size_t outermost_template(std::size_t called) const {
    while (const std::optional<std::size_t> outer = template_around(called)) called = *outer;
    return called;
  }

  [[nodiscard]] TokenRange with_qualifiers(std::size_t name) const {
    std::size_t first = name;
    while (syntax_.is(first - 1, "::")) first -= syntax_.is_name(first - 2) ? 2 : 1;
    return {first, name + 1};
  }

  [[nodiscard]] bool may_test(std::size_t called, const Declaration& user, std::size_t argument) const {
    const bool only_compares = syntax_.is_any(called, {"is_same", "is_same_v", "same_as"});
    const bool is_default = syntax_.is(called, "template");
    const bool is_pattern = user.is_specialisation && outermost_template(called) == user.name_token;
    const bool only_declares = user.is_host_function() || (user.is_field() && argument < user.name_token);
    return syntax_.is_word(called) && !only_compares && !is_default && !is_pattern && !only_declares;
  }

  const Outline& outline_;
  const Syntax& syntax_;
  Treatments used_;
  const TokenEdits& edits_;
  std::set<std::string_view> aliases_;
  std::set<std::string_view> parameter_names_;
};

}  // namespace

std::vector<TokenRange> find_tested_tensor_types(const Outline& outline, Treatments used, const TokenEdits& edits) {
  if (!outline.unit().library_has("ArrayRef")) return {};
  return TensorTestFinder(outline, used, edits).find();
}

}  // namespace cukiln
