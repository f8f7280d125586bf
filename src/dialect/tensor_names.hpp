// Tells which names mean torch's `Tensor` or `ArrayRef`. CuTe and many sources have a `Tensor` of their own.
#pragma once

#include <cstddef>
#include <set>
#include <string_view>
#include <vector>

#include "dialect/outline.hpp"

namespace cukiln {

/// Whether a word may name a parameter, a template parameter, or something that its function declares.
bool may_be_local_name(const Outline& outline, std::size_t word);

class TensorNames {
 public:
  explicit TensorNames(const Outline& outline);

  /// Takes the words of the code in order, and tells whether this one names such a class or an alias of one.
  bool take(std::size_t word);

  /// The declaration is an alias or a using-declaration whose type has such a class in it.
  void add_alias(std::size_t index);

 private:
  void take_torch_namespace(std::size_t word);
  [[nodiscard]] bool means_tensor_after_qualifier(std::size_t word) const;
  [[nodiscard]] bool means_tensor_in(const Declaration& user, std::size_t word) const;
  [[nodiscard]] bool sees_torch(const Declaration& user) const;
  [[nodiscard]] std::vector<std::size_t> declarations_of(std::string_view name) const;
  [[nodiscard]] bool are_all_aliases(const std::vector<std::size_t>& namesakes) const;

  const Outline& outline_;
  const Syntax& syntax_;
  std::set<std::size_t> aliases_;
  std::set<std::string_view> alias_names_;
  /// torch's own, their aliases, and those that have a using-directive for one.
  std::set<std::string_view> torch_namespaces_ = {"at", "c10", "torch", "stable"};
  /// The declarations that are such a directive, or are a function that has one.
  std::set<const Declaration*> directives_;
};

}  // namespace cukiln
