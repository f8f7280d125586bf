// Tells which names a function of a library could have, without clashing with a type or a variable of the source's.
#pragma once

#include <set>
#include <string_view>

#include "dialect/outline.hpp"

namespace cukiln {

class FreeNames {
 public:
  explicit FreeNames(const Outline& outline);

  /// Whether a function of this name can be declared globally. A wrong yes costs an error, and never a wrong kernel.
  [[nodiscard]] bool is_free(std::string_view name) const;

 private:
  [[nodiscard]] bool is_found_globally(const Declaration& declaration) const;

  const Outline& outline_;
  /// The last name of each `using namespace a::b;` and `using a::b;`.
  std::set<std::string_view> used_names_;
};

}  // namespace cukiln
