// Decides which declarations of an outline the device view has.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "dialect/keep_rules.hpp"
#include "dialect/outline.hpp"
#include "dialect/treatment.hpp"

namespace cukiln {

/// A part of a file that compiles without the rest, as far as names can show.
struct Selection {
  std::vector<Treatment> treatments;
  Mentions mentions;
  /// The words among the mentions that the user's code or a name expression has, and not only CUB or Thrust.
  std::unordered_set<std::string_view> own_words;
  /// By host function, the statements of its body that stay; see host_assertions.hpp.
  std::map<std::size_t, std::vector<TokenRange>> host_assertions;
};

struct Reachability {
  /// `outline` must outlive this.
  Reachability(const Outline& outline, Linkage linkage);

  /// All that a kernel, a device variable or a name expression may use.
  Selection used;
  /// That, and the user's other device code and assertions with all that they may use. They stay for their errors.
  Selection checked;

  /// For the name of a type, the checked declarations that use it as more than a scope: `Config c`, but not
  /// `Config::kTile`. The size of the outline stands for the name expressions.
  std::unordered_map<std::string_view, std::vector<std::size_t>> users_of_type;
  /// By token, whether it is in an operand of `decltype`, `sizeof` or their like, in checked code.
  std::vector<bool> is_unevaluated;
};

}  // namespace cukiln
