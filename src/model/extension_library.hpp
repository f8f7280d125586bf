// The built host code of an extension, as recordings and bundles carry it to other machines.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/request.hpp"

namespace cukiln {

/// Something that a library was built for, and that must be the same where it runs.
struct Requirement {
  /// "torch", "Python" or "CPU".
  std::string name;
  std::string value;

  bool operator==(const Requirement&) const = default;
};

void fields(Is<Requirement> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("value", self.value);
}

struct ExtensionLibrary {
  /// The extension's name.
  std::string name;
  /// The sources' names and the flags, with a virtual root in place of each folder of the machine.
  std::vector<std::string> arguments;
  std::vector<Requirement> requirements;
  /// The instruction sets of the CPU that built it, if a flag let the compiler use them all.
  std::vector<std::string> cpu_features;
  /// What nvcc built its kernels for; empty if it has none of those.
  std::vector<Target> nvcc_targets;
  /// The user's files under those roots, sorted.
  std::vector<Input> inputs;
  /// The routes and the kernels of its files, as JSON.
  std::string files;
  std::string data;
};

using ExtensionLibraryPtr = std::shared_ptr<const ExtensionLibrary>;

/// Without `data`, which each format stores in its own way.
void fields(Is<ExtensionLibrary> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("arguments", self.arguments);
  visit("requirements", self.requirements);
  visit("cpu_features", self.cpu_features);
  visit("nvcc_targets", self.nvcc_targets);
  visit("inputs", self.inputs);
  visit("files", self.files);
}

}  // namespace cukiln
