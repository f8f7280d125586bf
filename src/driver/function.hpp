// The last step of a launch: a loaded kernel, and the call to the driver.
#pragma once

#include <atomic>
#include <cukiln/kernel.hpp>
#include <span>

#include "driver/module.hpp"
#include "driver/signature.hpp"

namespace cukiln {

/// A kernel that is loaded on one device. Any thread may launch it.
class Function {
 public:
  /// `record` is one of the module's, and the module must outlive this.
  Function(const Module& module, const KernelRecord& record, int device);

  /// Checks the arguments and launches; it allocates nothing unless it fails.
  void launch(const Launch& config, std::span<const Argument> arguments) const;

  /// Throws what `launch` would, as far as that can be known without launching.
  void check_launch(const Launch& config, std::span<const Argument> arguments) const;

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] const KernelRecord& record() const { return record_; }
  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] Attributes attributes() const;
  [[nodiscard]] int occupancy(Dim3 block, std::int64_t shared_bytes) const;
  [[nodiscard]] int cluster_occupancy(Dim3 block, std::optional<Dim3> cluster, std::int64_t shared_bytes) const;
  void set_shared_carveout(std::optional<int> percent) const;

  /// The kernel's `__cluster_dims__`; zeros if it has none.
  [[nodiscard]] Dim3 required_cluster() const;

 private:
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  void allow_large_clusters() const;
  [[nodiscard]] bool allows_shared(std::int64_t bytes) const;
  void allow_shared(std::int64_t bytes) const;
  [[nodiscard]] bool is_own_context_current() const;
  void launch_in_general(const Launch& config, void** addresses) const;
  [[nodiscard]] CUresult launch_with_attributes(const Launch& config, void** addresses) const;

  // What every launch reads comes first, so that it takes few cache lines.
  const Driver& api_;
  /// `kernel_` in the context that was current at the load. Launching it saves the driver a lookup.
  CUfunction function_ = nullptr;
  /// The id of that context. The driver never gives an id to a second context.
  unsigned long long context_id_ = 0;
  /// The dynamic shared memory that the driver allows without being asked for more.
  mutable std::atomic<std::uint64_t> shared_allowed_ = 0;
  int device_;
  bool needs_shared_bytes_;
  Signature signature_;

  const Module& module_;
  const KernelRecord& record_;
  /// The kernel for any context of the device.
  CUkernel kernel_;
};

}  // namespace cukiln
