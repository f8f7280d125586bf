// The tokens do not show what a template does with a type, and device code can do nothing useful with a tensor. So each
// use in a kernel's code counts, but for a few that are known to test nothing. An alias or a field only passes the
// class on, and counts where it is used in turn.
#include "dialect/tensor_uses.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "dialect/tensor_names.hpp"
#include "dialect/tested_calls.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

// These templates of the libraries hold their argument and do not look into it.
constexpr auto kContainers = std::to_array<std::string_view>(
    {"ArrayRef", "List", "array", "deque", "initializer_list", "list", "map", "optional", "pair", "reference_wrapper",
     "shared_ptr", "tuple", "unique_ptr", "unordered_map", "vector", "weak_ptr"});

class TensorUseFinder {
 public:
  TensorUseFinder(const Outline& outline, Treatments used, const TokenEdits& edits)
      : outline_(outline), syntax_(outline.syntax()), used_(used), edits_(edits), names_(outline) {}

  std::vector<TokenRange> find() {
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (!edits_.is_dropped[i] && syntax_.is_word(i) && names_.take(i)) take_mention(i);
    }
    // A member function may use a field that its class declares later.
    for (std::size_t i = 0; i < syntax_.size() && !fields_.empty(); ++i) {
      if (!edits_.is_dropped[i] && syntax_.is_word(i)) take_use_of_field(i);
    }
    return std::move(found_);
  }

 private:
  // The declaration that has a token, if it can decide a kernel's code.
  [[nodiscard]] std::optional<std::size_t> kernel_code_at(std::size_t token) const {
    const std::optional<std::size_t> index = outline_.declaration_at(token);
    if (!index || used_[*index] == Treatment::drop) return std::nullopt;
    const Declaration& declaration = outline_[*index];
    const bool makes_no_code = declaration.kind == Kind::static_assertion ||
                               declaration.kind == Kind::forward_declaration ||
                               declaration.kind == Kind::explicit_instantiation;
    if (makes_no_code || declaration.is_host_function() || declaration.is_host_variable()) return std::nullopt;
    return index;
  }

  void take_mention(std::size_t mention) {
    const std::optional<std::size_t> index = kernel_code_at(mention);
    if (!index) return;
    const Declaration& user = outline_[*index];
    if (const std::optional<std::size_t> called = template_that_gets(mention)) {
      const bool only_compares = syntax_.is_any(*called, {"is_same", "is_same_v", "same_as"});
      const bool is_pattern = user.is_specialisation && *called == user.name_token;
      if (!only_compares && !is_pattern) add(mention);
    } else if (mention >= user.body || is_in_test(user, mention)) {
      add(mention);
    } else if (user.kind == Kind::alias || user.kind == Kind::using_declaration) {
      names_.add_alias(*index);
    } else if (user.is_field()) {
      for (const std::string_view name : user.names) fields_.emplace(name, mention);
    } else if (!only_takes_tensor(user, mention)) {
      add(mention);
    }
  }

  void take_use_of_field(std::size_t word) {
    const auto [first, last] = fields_.equal_range(syntax_.text(word));
    const std::optional<std::size_t> index = first == last ? std::nullopt : kernel_code_at(word);
    if (!index || is_only_met_with_null(word)) return;
    const Declaration& user = outline_[*index];
    if (user.is_field() && user.declares(syntax_.text(word))) return;
    // Any member function may be one of a derived class.
    if (!syntax_.is_member(word) && !syntax_.is(word - 1, "::") && user.owner.empty()) return;
    for (auto field = first; field != last; ++field) add(field->second);
    fields_.erase(first, last);
  }

  // `origin != nullptr`, `origin = nullptr` or `origin(nullptr)`.
  [[nodiscard]] bool is_only_met_with_null(std::size_t field) const {
    std::size_t next = field + 1;
    while (syntax_.is_any(next, {"=", "!", "(", "{"})) ++next;
    return syntax_.is(next, "nullptr");
  }

  // Such a function has no code until it is called with a tensor, which must come from another mention.
  [[nodiscard]] bool only_takes_tensor(const Declaration& user, std::size_t mention) const {
    if (user.kind == Kind::deduction_guide) return true;
    const bool is_parameter =
        user.is_function() && user.parameters < mention && mention < syntax_.after(user.parameters);
    return is_parameter && !user.is_kernel() && (user.is_template || !user.has_body());
  }

  // `decltype(f((Tensor*)0))`.
  [[nodiscard]] bool is_in_test(const Declaration& user, std::size_t mention) const {
    for (std::size_t i = user.specifiers; i < mention; ++i) {
      if (has(kTestWords, syntax_.text(i)) && syntax_.is(i + 1, "(") && syntax_.after(i + 1) > mention) return true;
    }
    return false;
  }

  // The name of the innermost template, other than a container, among whose arguments a token stands. For a default
  // argument, it is the word `template`.
  [[nodiscard]] std::optional<std::size_t> template_that_gets(std::size_t i) const {
    int closed_angles = 0;
    int closed_parentheses = 0;
    for (; i > 0 && !syntax_.is_any(i, {"{", "}", ";"}); --i) {
      if (syntax_.is(i, ")")) ++closed_parentheses;
      if (syntax_.is(i, "(") && closed_parentheses-- == 0) break;
      if (closed_parentheses > 0) continue;
      if (syntax_.is(i, ">") && !syntax_.is(i - 1, "-")) ++closed_angles;
      if (!syntax_.is(i, "<")) continue;
      if (closed_angles > 0) {
        --closed_angles;
      } else if (!is_container(i - 1)) {
        return i - 1;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_container(std::size_t name) const {
    const bool is_of_library = syntax_.is(name - 1, "::") && syntax_.is_any(name - 2, {"std", "at", "c10", "torch"});
    return has(kContainers, syntax_.text(name)) && (is_of_library || !outline_.namesakes(syntax_.text(name)).has_type);
  }

  void add(std::size_t name) {
    std::size_t first = name;
    while (syntax_.is(first - 1, "::")) first -= syntax_.is_name(first - 2) ? 2 : 1;
    found_.push_back({first, name + 1});
  }

  const Outline& outline_;
  const Syntax& syntax_;
  Treatments used_;
  const TokenEdits& edits_;
  TensorNames names_;
  // For the name of each field, the tokens that name such a class in its type.
  std::multimap<std::string_view, std::size_t> fields_;
  std::vector<TokenRange> found_;
};

}  // namespace

std::vector<TokenRange> find_testable_tensor_types(const Outline& outline, Treatments used, const TokenEdits& edits) {
  if (!outline.unit().library_has("ArrayRef")) return {};
  return TensorUseFinder(outline, used, edits).find();
}

}  // namespace cukiln
