// The outline of a preprocessed file: the user's declarations, where each lies, and where each can be used. It never
// changes, and it knows nothing of what a view of the file will keep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dialect/declaration.hpp"
#include "dialect/preprocessed.hpp"
#include "dialect/syntax.hpp"

namespace cukiln {

/// Where a declaration with no attribute belongs. It is `device` under `--device-as-default-execution-space`.
enum class DefaultSpace : std::uint8_t { host, device };

/// The declarations that have one name, in any namespace or class.
struct Namesakes {
  std::vector<std::size_t> indices;
  /// How many of them stand in no class and repeat no declaration of one, and how many of those are what.
  std::size_t free = 0;
  std::size_t free_kernels = 0;
  std::size_t free_for_host = 0;
  /// Whether every one is a host function or a host variable.
  bool are_all_for_host = true;
  /// Whether every one is a class or an enum in a namespace, a forward declaration or a constructor.
  bool are_all_of_classes = true;
  bool has_type = false;
  bool has_function = false;
  /// Whether one is device code, or a class that has some.
  bool has_device_code = false;
  /// Whether one is a class that has constructors or bases, so that other types may convert to it.
  bool may_convert = false;
};

class Outline {
 public:
  /// `unit` must outlive the outline.
  Outline(const Preprocessed& unit, DefaultSpace default_space);

  [[nodiscard]] const Preprocessed& unit() const { return unit_; }
  [[nodiscard]] Tokens tokens() const { return unit_.tokens(); }
  [[nodiscard]] const Syntax& syntax() const { return syntax_; }

  /// The declarations are numbered in the order of the text.
  [[nodiscard]] std::size_t size() const { return declarations_.size(); }
  [[nodiscard]] const Declaration& operator[](std::size_t index) const { return declarations_[index]; }

  /// The declarations that stand directly inside a class.
  [[nodiscard]] std::span<const std::size_t> members_of(std::size_t index) const { return members_[index]; }

  /// The functions, types, variables and aliases with this name.
  [[nodiscard]] const Namesakes& namesakes(std::string_view name) const;
  [[nodiscard]] std::span<const std::size_t> named(std::string_view name) const { return namesakes(name).indices; }

  /// Whether a declaration is device code, or is a class that has some at any depth.
  [[nodiscard]] bool has_device_code(std::size_t index) const { return has_device_code_[index]; }

  /// Whether any declaration lies in a namespace or a class of this name.
  [[nodiscard]] bool has_namespace(std::string_view name) const { return scope_names_.contains(name); }

  /// The innermost declaration that has this token, if there is one.
  [[nodiscard]] std::optional<std::size_t> declaration_at(std::size_t token) const;

 private:
  void apply_device_default();
  void join_redeclarations();
  void inherit_agreed_spaces();
  void inherit_spaces_of_templates();
  void index_classes();
  void index_name(std::string_view name, std::size_t index);

  const Preprocessed& unit_;
  Syntax syntax_;
  std::vector<Declaration> declarations_;
  std::vector<std::vector<std::size_t>> members_;
  std::unordered_map<std::string_view, Namesakes> by_name_;
  Namesakes no_namesakes_;
  std::vector<bool> has_device_code_;
  std::unordered_set<std::string_view> scope_names_;
};

}  // namespace cukiln
