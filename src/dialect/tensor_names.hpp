// Tells which names mean torch's `Tensor` or `ArrayRef`. CuTe and many sources have a `Tensor` of their own.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "dialect/outline.hpp"

namespace cukiln {

/// A name that may mean either class is taken for torch's.
class TensorNames {
 public:
  explicit TensorNames(const Outline& outline);

  /// Takes the words of the code in order, and tells whether this one names such a class or an alias of one.
  bool take(std::size_t word);

  /// The declaration is an alias or a using-declaration whose type has such a class in it.
  void add_alias(std::size_t index);

 private:
  void note_local_type(const Declaration& declaration, std::size_t word);
  [[nodiscard]] bool means_tensor_after(std::string_view qualifier, std::string_view name) const;
  [[nodiscard]] bool means_tensor_in(const Declaration& user, std::size_t word) const;
  [[nodiscard]] bool declares_type(std::size_t index) const;
  [[nodiscard]] bool has_own_type(std::string_view name) const;
  [[nodiscard]] std::optional<std::size_t> nearest_type(std::string_view name, std::string_view scope) const;

  const Outline& outline_;
  const Syntax& syntax_;
  std::set<std::size_t> aliases_;
  std::set<std::string_view> alias_names_;
  /// For each template parameter and each alias in a function, the token at which its declaration ends.
  std::map<std::string_view, std::size_t> local_until_;
  bool uses_torch_namespace_ = false;
};

}  // namespace cukiln
