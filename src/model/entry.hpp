// A compiled module with all that is known of it: what the stores keep.
#pragma once

#include <cstdint>
#include <cukiln/binary.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/request.hpp"

namespace cukiln {

/// Counts changes to what cukiln itself adds to a compile: default options, the probe, and source transforms.
inline constexpr std::uint32_t kRevision = 1;

void fields(Is<Parameter> auto& self, auto&& visit) {
  visit("type", self.type);
  visit("name", self.name);
  visit("kind", self.kind);
  visit("dtype", self.dtype);
  visit("size", self.size);
  visit("alignment", self.alignment);
  visit("pointee_size", self.pointee_size);
  visit("pointee_alignment", self.pointee_alignment);
  visit("pointee_const", self.pointee_const);
  visit("offset", self.offset);
  visit("count", self.count);
  visit("fields", self.fields);
}

void fields(Is<Resources> auto& self, auto&& visit) {
  visit("registers", self.registers);
  visit("spill_store_bytes", self.spill_store_bytes);
  visit("spill_load_bytes", self.spill_load_bytes);
  visit("stack_bytes", self.stack_bytes);
  visit("static_shared_bytes", self.static_shared_bytes);
}

/// A `__device__` or `__constant__` variable that a kernel reaches.
struct VariableUse {
  /// As the source spells it, which is the same in every module of a program.
  std::string name;
  std::string symbol;
  /// The kernel may write it.
  bool written = false;
};

void fields(Is<VariableUse> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("symbol", self.symbol);
  visit("written", self.written);
}

struct KernelRecord {
  /// The name expression.
  std::string name;
  std::string symbol;
  std::vector<Parameter> parameters;
  Resources resources;
  /// Without the variables that nothing can change.
  std::vector<VariableUse> variables;
};

void fields(Is<KernelRecord> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("symbol", self.symbol);
  visit("parameters", self.parameters);
  visit("resources", self.resources);
  visit("variables", self.variables);
}

struct ConstantRecord {
  std::string expression;
  /// `boolean`, `int64`, `uint64` or `float64`.
  DType dtype = DType::int64;
  std::uint64_t bits = 0;

  [[nodiscard]] Constant value() const;
};

void fields(Is<ConstantRecord> auto& self, auto&& visit) {
  visit("expression", self.expression);
  visit("dtype", self.dtype);
  visit("bits", self.bits);
}

struct CompilerRecord {
  /// As CUDA numbers it: 13000.
  std::uint32_t version = 0;
  std::string build_id;
  /// The architectures that it supports, from which a hit can tell what it would choose for a device.
  std::vector<std::uint32_t> archs;
};

void fields(Is<CompilerRecord> auto& self, auto&& visit) {
  visit("version", self.version);
  visit("build_id", self.build_id);
  visit("archs", self.archs);
}

struct Entry {
  ProgramKey program;
  Target target;
  CompilerRecord compiler;
  std::uint32_t revision = kRevision;
  /// What the compile was asked for.
  Contents requested;
  /// Every place that the compiler looked at, sorted.
  std::vector<Input> inputs;
  /// The user's files test for the `a` or `f` suffix, so that a build without it may be other code.
  bool tests_features = false;
  /// Sorted by name.
  std::vector<KernelRecord> kernels;
  std::vector<ConstantRecord> constants;
  /// With virtual paths.
  std::string log;
  std::string data;

  /// "sm_90a.cubin-" and a digest of all that determines the rest. It is derived, and not stored.
  std::string name;

  [[nodiscard]] const KernelRecord* kernel(std::string_view expression) const;
  [[nodiscard]] const ConstantRecord* constant(std::string_view expression) const;
  [[nodiscard]] bool holds(const Contents& contents) const;
  /// The names of the kernels that every module of the program has.
  [[nodiscard]] std::vector<std::string> non_templates() const;
  /// Whether any of its kernels reaches a variable.
  [[nodiscard]] bool has_state() const;
};

using EntryPtr = std::shared_ptr<const Entry>;

void fields(Is<Entry> auto& self, auto&& visit) {
  visit("program", self.program);
  visit("target", self.target);
  visit("compiler", self.compiler);
  visit("revision", self.revision);
  visit("requested", self.requested);
  visit("inputs", self.inputs);
  visit("tests_features", self.tests_features);
  visit("kernels", self.kernels);
  visit("constants", self.constants);
  visit("log", self.log);
  visit("data", self.data);
}

/// Gives `entry` its name, and makes it ready to be shared. A signature that no compiler could give is a `FormatError`.
EntryPtr seal(Entry entry);

/// The target in an entry's name; nothing if `name` is not the name of an entry.
std::optional<Target> target_of_entry(std::string_view name);

}  // namespace cukiln
