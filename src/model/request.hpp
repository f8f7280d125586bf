// The parts of a request: which program, which of its kernels and constants, and where the code has to run.
#pragma once

#include <array>
#include <cstdint>
#include <cukiln/program.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "model/target.hpp"

namespace cukiln {

/// A place that the compiler looked at, and what it found.
struct Input {
  /// A virtual path, such as "/<include1>/util.cuh", or the name of a header in memory.
  std::string path;
  /// Of the file's text; empty if there was no file.
  std::string digest;

  auto operator<=>(const Input&) const = default;
};

void fields(Is<Input> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("digest", self.digest);
}

template <>
struct EnumNames<Compiler> {
  static constexpr auto values = std::to_array<std::string_view>({"nvrtc", "nvcc"});
};

/// All that is known of a program without following its includes. It holds no path of the machine.
struct ProgramKey {
  std::string name;
  /// The digest of the source.
  std::string source;
  /// The headers in memory, by name.
  std::vector<Input> headers;
  Compiler compiler = Compiler::nvrtc;
  /// The effective options, with include folders as virtual roots.
  std::vector<std::string> options;
  /// The programs that it is linked with, which have none of their own.
  std::vector<ProgramKey> links = {};

  bool operator==(const ProgramKey&) const = default;
};

void fields(Is<ProgramKey> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("source", self.source);
  visit("headers", self.headers);
  visit("compiler", self.compiler);
  visit("options", self.options);
  visit("links", self.links);
}

/// Whether both are the same program of cukiln's operators, with the text of different releases.
bool is_of_other_release(const ProgramKey& stored, const ProgramKey& ours);

/// What one module must hold.
struct SymbolSet {
  /// Name expressions, sorted. A module has every kernel that is not a template besides.
  std::vector<std::string> kernels = {};
  /// The expressions of constants, sorted.
  std::vector<std::string> constants = {};

  bool operator==(const SymbolSet&) const = default;

  /// Adds what `other` holds.
  void merge(const SymbolSet& other);
};

void fields(Is<SymbolSet> auto& self, auto&& visit) {
  visit("kernels", self.kernels);
  visit("constants", self.constants);
}

/// What has chosen the target for a device.
enum class TargetChoice : std::uint8_t {
  /// Nothing: the compiler takes the best that it has.
  automatic,
  /// The program's `archs`.
  archs,
  /// Flags such as `-arch`, which name one architecture.
  flag,
  /// Flags such as a list of `-gencode`, which name several. It gives way where the compiler or the driver lacks it.
  flag_list,
};

/// Where a binary has to run.
struct Destination {
  /// The target that was named, or the best one for the device.
  Target target;
  /// Of the driver that is to load the binary; 0 if it is built for no device in particular.
  std::uint32_t driver_version = 0;
  TargetChoice choice = TargetChoice::automatic;
  /// The device's compute capability, where flags chose `target`; otherwise 0.
  std::uint32_t device_sm = 0;

  /// Whether the target follows from the device and the compiler alone.
  [[nodiscard]] bool is_device() const { return driver_version != 0 && choice == TargetChoice::automatic; }

  /// The target that a compiler of this version, with these architectures, builds for it; nothing if it has none.
  [[nodiscard]] std::optional<Target> target_for(std::uint32_t compiler_version,
                                                 std::span<const std::uint32_t> supported) const;
};

/// A program's name in keys, where "saxpy" and "saxpy.cu" are one.
std::string logical_name(const std::string& name);

/// Whether a name expression is only a name, with or without namespaces. All such kernels of a program are in each of
/// its modules.
bool is_plain_name(std::string_view expression);

}  // namespace cukiln
