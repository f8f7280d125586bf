// What differs between two bundles, kernel by kernel. How kernels are grouped into modules makes no difference.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bundle/contents.hpp"

namespace cukiln {

/// A kernel, a constant, a host library or a choice of autotuning.
struct BundleItem {
  /// "kernel", "constant", "library" or "tuning".
  std::string kind;
  /// Only for a kernel or a constant.
  std::string program = {};
  /// The name expression, the extension's name or the key.
  std::string name;
  /// A kernel's architecture, or what a library was built for.
  std::string target = {};
  std::vector<std::string> options = {};

  auto operator<=>(const BundleItem&) const = default;

  /// "scale<int> of scale.cu for sm_80".
  [[nodiscard]] std::string text() const;
};

struct BundleChange {
  enum class Kind : std::uint8_t { added, removed, changed };

  Kind kind;
  BundleItem item;
  /// What differs in an item that both have.
  std::string reason = {};
};

/// Sorted by item.
std::vector<BundleChange> changes_between(const BundleContents& before, const BundleContents& after);

}  // namespace cukiln
