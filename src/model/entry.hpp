// A compiled module with all that is known of it: what the stores keep.
#pragma once

#include <cstdint>
#include <cukiln/binary.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/parameter.hpp"
#include "model/request.hpp"

namespace cukiln {

/// A digest of the code by which cukiln shapes a compile: its default options, the probe, the source transforms and the
/// stand-in headers. The build derives it, so a release that changes any of them never serves an older one's entries.
std::uint64_t build_revision();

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
  /// Empty if the module has two variables of this symbol, as linked programs can.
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
  /// It uses an `extern __shared__` array, whose size the launch must give.
  bool uses_dynamic_shared = false;
  /// Every store to global memory goes through a parameter that `is_written`, or to one of `variables`. It is false for
  /// a kernel that stores through a pointer which it has read from memory.
  bool has_known_writes = false;
  /// It may make the address of a device function or a virtual table known outside its own threads.
  bool exports_code_addresses = false;
  /// It calls through a function pointer or a virtual table that it did not make itself.
  bool calls_foreign_code = false;

  /// Whether it matters which module it runs from. Each module has its own variables, and its own addresses of code.
  [[nodiscard]] bool has_state() const { return !variables.empty() || exports_code_addresses || calls_foreign_code; }
};

void fields(Is<KernelRecord> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("symbol", self.symbol);
  visit("parameters", self.parameters);
  visit("resources", self.resources);
  visit("variables", self.variables);
  visit("uses_dynamic_shared", self.uses_dynamic_shared);
  visit("has_known_writes", self.has_known_writes);
  visit("exports_code_addresses", self.exports_code_addresses);
  visit("calls_foreign_code", self.calls_foreign_code);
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

/// The inputs that are not the user's, such as CUDA's headers, in the short form that a bundle keeps. They only decide
/// whether a later bundle may take a module over in place of compiling it.
struct FoldedInputs {
  std::vector<std::string> paths;
  /// Of all those inputs; empty if they are not known.
  std::string digest;
};

void fields(Is<FoldedInputs> auto& self, auto&& visit) {
  visit("paths", self.paths);
  visit("digest", self.digest);
}

/// It leaves out the user's.
FoldedInputs fold_inputs(std::vector<Input> inputs);

struct Entry {
  ProgramKey program;
  Target target;
  CompilerRecord compiler;
  /// The `build_revision` of the cukiln that made it.
  std::uint64_t revision = 0;
  /// What the compile was asked for.
  SymbolSet requested;
  /// Every place that the compiler looked at, sorted.
  std::vector<Input> inputs;
  /// The compiler gave the same code for the target's `a` form, so the entry may stand in for a build with that suffix.
  bool equals_specific_build = false;
  /// Sorted by name.
  std::vector<KernelRecord> kernels;
  std::vector<ConstantRecord> constants;
  /// With virtual paths.
  std::string log;
  std::string data;

  /// "sm_90a.cubin-" and a digest of all that determines the rest. It is derived, and not stored.
  std::string name;
  /// Only for an entry from a bundle, whose `inputs` are the user's alone.
  std::optional<FoldedInputs> folded_inputs;

  [[nodiscard]] const KernelRecord* kernel(std::string_view expression) const;
  [[nodiscard]] const ConstantRecord* constant(std::string_view expression) const;
  [[nodiscard]] bool holds(const SymbolSet& symbol_set) const;
  /// The names of the kernels that every module of the program has.
  [[nodiscard]] std::vector<std::string> non_templates() const;
  /// Whether any of its kernels has state.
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
  visit("equals_specific_build", self.equals_specific_build);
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
