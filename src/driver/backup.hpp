// Saves and restores the memory that kernels write, so that autotuning can run them many times on the caller's tensors.
#pragma once

#include <map>
#include <span>

#include "driver/function.hpp"
#include "driver/region.hpp"

namespace cukiln {

/// Copies of all the memory that some launches may write. It needs their device's context to be current.
class Backup {
 public:
  explicit Backup(CUstream stream) : stream_(stream) {}
  /// Puts the memory back, and waits for that.
  ~Backup();
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;

  /// What a kernel may write through `arguments`. Memory whose place or size cannot be known is an `ArgumentError`.
  void add_written(const KernelRecord& record, std::span<const Argument> arguments);

  /// What it may write through the parameter of this name.
  void add_parameter(const KernelRecord& record, std::span<const Argument> arguments, const std::string& name);

  void add_tensor(const Tensor& tensor);

  /// The variables that it may write.
  void add_variables(const Function& function);

  /// Copies all that has been added. Returns false if the device has no room for the copies.
  [[nodiscard]] bool save();

  /// Puts the memory back, in the order of the stream.
  void restore() const;

 private:
  void note(const Parameter& parameter, const Argument& argument, const std::string& kernel);

  CUstream stream_;
  /// Where each region is saved; 0 until it is.
  std::map<Region, CUdeviceptr> copies_;
};

}  // namespace cukiln
