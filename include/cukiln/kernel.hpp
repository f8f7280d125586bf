// A kernel: launching it, compiling it ahead of its launch, and asking what it needs.
#pragma once

#include <array>
#include <cukiln/argument.hpp>
#include <cukiln/binary.hpp>
#include <cukiln/future.hpp>
#include <cukiln/launch.hpp>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln {

class Program;
struct KernelState;

/// Whether a request would be a hit, and why not.
struct Explanation {
  bool hit = false;
  /// The store that has it, on a hit.
  Origin origin = Origin::compiled;
  /// The entry that is hit, or else the nearest one; empty if there is none.
  std::string key;
  /// On a miss: what differs from the nearest entry.
  std::vector<std::string> reasons;
};

/// What the driver reports of a kernel on a device.
struct Attributes {
  int registers = 0;
  int static_shared_bytes = 0;
  /// The most that `shared_bytes` may be.
  int max_dynamic_shared_bytes = 0;
  /// For each thread.
  int local_bytes = 0;
  int constant_bytes = 0;
  int max_threads_per_block = 0;
};

/// One kernel of a `Program`. Copies are cheap, share their state, and may be used from any thread.
class CUKILN_API Kernel {
 public:
  /// Checks the arguments and launches. The first launch on a device compiles or loads the kernel.
  void launch(const Launch& config, std::span<const Argument> arguments) const;

  /// `launch`, with the arguments spelled out: `saxpy({.grid = 4, .block = 256}, x, y, 2.0, n)`.
  template <class... Values>
  void operator()(const Launch& config, const Values&... values) const {
    const std::array<Argument, sizeof...(Values)> arguments{Argument(values)...};
    launch(config, arguments);
  }

  /// Compiles the kernel or finds it in a store. With `arch` it needs no GPU; without, it is for the current device.
  [[nodiscard]] Binary compile(std::string_view arch = {}, Output output = Output::cubin) const;

  /// Starts `compile` in the background, and returns at once. A call that needs the kernel meanwhile joins that
  /// compile.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the compile goes on without its future.
  CompileFuture compile_async(std::string_view arch = {}, Output output = Output::cubin) const;

  /// Whether a launch on `device` would find the kernel compiled. It may still have to load it.
  [[nodiscard]] bool is_ready(int device = kAnyDevice) const;

  /// What `compile` would find, without compiling.
  [[nodiscard]] Explanation explain(std::string_view arch = {}, Output output = Output::cubin) const;

  /// Does all that the first launch on `device` would do, except launch.
  void load(int device = kAnyDevice) const;

  /// The values of the `constants` that the kernel was declared with, as compiled for `device`.
  [[nodiscard]] const std::map<std::string, Constant>& constants(int device = kAnyDevice) const;

  /// The parameters, as compiled for `device`.
  [[nodiscard]] const std::vector<Parameter>& parameters(int device = kAnyDevice) const;

  /// What the driver reports of the kernel on `device`.
  [[nodiscard]] Attributes attributes(int device = kAnyDevice) const;

  /// How many blocks of this shape one multiprocessor of `device` runs at once.
  [[nodiscard]] int occupancy(Dim3 block, std::int64_t shared_bytes = 0, int device = kAnyDevice) const;

  /// How many clusters of this shape the whole of `device` runs at once. With no `cluster`, it is the kernel's own
  /// `__cluster_dims__`.
  [[nodiscard]] int cluster_occupancy(Dim3 block, std::optional<Dim3> cluster = {}, std::int64_t shared_bytes = 0,
                                      int device = kAnyDevice) const;

  /// Asks `device` to run the kernel with this percentage of its largest shared memory, and the rest as L1 cache. It is
  /// a hint, which changes no result. With no value, the driver chooses.
  void set_shared_carveout(std::optional<int> percent, int device = kAnyDevice) const;

  /// The name expression, with its spacing normalised.
  [[nodiscard]] const std::string& name() const;

  /// The expressions of its constants, by name.
  [[nodiscard]] const std::map<std::string, std::string>& constant_expressions() const;

  /// The program that it belongs to.
  [[nodiscard]] Program program() const;

  /// For cukiln's own use; `Program::kernel` makes kernels.
  explicit Kernel(std::shared_ptr<KernelState> state) : state_(std::move(state)) {}
  /// For cukiln's own use.
  [[nodiscard]] KernelState& state() const { return *state_; }

 private:
  std::shared_ptr<KernelState> state_;
};

}  // namespace cukiln
