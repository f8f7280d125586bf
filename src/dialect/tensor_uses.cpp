// The tokens do not show what a template does with a type, and device code can do nothing useful with a tensor. So each
// use in a kernel's code counts, but for a few that are known to test nothing. An alias only passes the class on, and
// counts where it is used in turn. A field, or a function or variable of the host's, counts where a test names it.
#include "dialect/tensor_uses.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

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

bool is_for_host(const Declaration& declaration) {
  return declaration.is_host_function() || declaration.is_host_variable();
}

bool is_alias(const Declaration& declaration) {
  return declaration.kind == Kind::alias || declaration.kind == Kind::using_declaration;
}

class TensorUseFinder {
 public:
  TensorUseFinder(const Outline& outline, Treatments used, const TokenEdits& edits)
      : outline_(outline), syntax_(outline.syntax()), used_(used), edits_(edits), names_(outline) {}

  std::vector<TokenRange> find() {
    std::vector<std::size_t> tested_words;
    for (std::size_t i = 0; i < syntax_.size(); ++i) {
      if (edits_.is_dropped[i] || !syntax_.is_word(i)) continue;
      follow_tests(i);
      if (names_.take(i)) take_mention(i);
      if (i < end_of_test_) tested_words.push_back(i);
    }
    // A class may declare a field after the function that tests it.
    for (const std::size_t word : tested_words) {
      if (names_holder(word)) add(holders_.extract(syntax_.text(word)).mapped());
    }
    return std::move(found_);
  }

 private:
  void follow_tests(std::size_t word) {
    if (!syntax_.is_any(word + 1, {"(", "{"}) || !has(kTestWords, syntax_.text(word))) return;
    const bool is_requires = syntax_.is(word, "requires");
    if (syntax_.is(word + 1, "{") && !is_requires) return;
    const std::size_t end = syntax_.after(word + 1);
    end_of_test_ = std::max(end_of_test_, is_requires && syntax_.is(end, "{") ? syntax_.after(end) : end);
  }

  // The declaration that has a token, if a kernel may use it.
  [[nodiscard]] std::optional<std::size_t> used_declaration_at(std::size_t token) const {
    const std::optional<std::size_t> index = outline_.declaration_at(token);
    if (!index || used_[*index] == Treatment::drop) return std::nullopt;
    const Kind kind = outline_[*index].kind;
    const bool makes_no_code =
        kind == Kind::static_assertion || kind == Kind::forward_declaration || kind == Kind::explicit_instantiation;
    return makes_no_code ? std::nullopt : index;
  }

  void take_mention(std::size_t mention) {
    const std::optional<std::size_t> index = used_declaration_at(mention);
    if (!index) return;
    const Declaration& user = outline_[*index];
    const std::optional<std::size_t> called = template_that_gets(mention);
    if (called && syntax_.is_any(*called, {"is_same", "is_same_v", "same_as"})) return;
    if (called && user.is_specialisation && *called == user.name_token) return;
    if (!is_for_host(user) && (called || !only_declares(user, mention))) {
      add(mention);
    } else if (is_alias(user)) {
      names_.add_alias(*index);
    } else if (is_for_host(user) || user.is_field()) {
      add_holder(*index, mention);
    }
  }

  [[nodiscard]] bool only_declares(const Declaration& user, std::size_t mention) const {
    if (mention >= user.body || mention < end_of_test_) return false;
    return is_alias(user) || user.is_field() || only_takes_tensor(user, mention);
  }

  void add_holder(std::size_t index, std::size_t mention) {
    holder_indices_.insert(index);
    for (const std::string_view name : outline_[index].names) holders_.emplace(name, mention);
  }

  // Whether a word in a kernel's code can mean nothing else than a declaration whose type has such a class.
  [[nodiscard]] bool names_holder(std::size_t word) const {
    const std::string_view name = syntax_.text(word);
    if (!holders_.contains(name)) return false;
    const std::optional<std::size_t> user = used_declaration_at(word);
    if (!user || is_for_host(outline_[*user])) return false;
    const auto is_holder = [&](std::size_t index) { return holder_indices_.contains(index); };
    if (!std::ranges::all_of(outline_.named(name), is_holder) || outline_.unit().library_has(name)) return false;
    // The compiler itself declares the fields of `threadIdx` and `float4`, and functions such as `max`.
    if (syntax_.is_member(word)) return !syntax_.is_any(word, {"x", "y", "z", "w"});
    const bool has_arguments = syntax_.is(word + 1, "(") && !syntax_.is(word + 2, ")");
    return !has_arguments && !may_be_local_name(outline_, word);
  }

  // Such a function has no code until it is called with a tensor, which must come from another mention.
  [[nodiscard]] bool only_takes_tensor(const Declaration& user, std::size_t mention) const {
    if (user.kind == Kind::deduction_guide) return true;
    const bool is_parameter =
        user.is_function() && user.parameters < mention && mention < syntax_.after(user.parameters);
    return is_parameter && !user.is_kernel() && (user.is_template || !user.has_body());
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
  std::size_t end_of_test_ = 0;
  // The fields, host functions and host variables whose types have such a class, and where each name's first has it.
  std::set<std::size_t> holder_indices_;
  std::map<std::string_view, std::size_t> holders_;
  std::vector<TokenRange> found_;
};

}  // namespace

std::vector<TokenRange> find_testable_tensor_types(const Outline& outline, Treatments used, const TokenEdits& edits) {
  if (!outline.unit().library_has("ArrayRef")) return {};
  return TensorUseFinder(outline, used, edits).find();
}

}  // namespace cukiln
