// The state of torch that extensions ask for or set: the current device, the modes, and the checks of arguments.
#pragma once

namespace cukiln::light {

/// Makes a device the current one, until it ends.
class DeviceScope {
 public:
  DeviceScope() = default;
  explicit DeviceScope(c10::Device device) { enter(device); }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 protected:
  void enter(c10::Device device);

 private:
  /// The GPU to go back to, or -1.
  c10::DeviceIndex original_ = -1;
};

bool is_grad_enabled();
void set_grad_enabled(bool is_enabled);
bool wants_determinism();
void alert_not_deterministic(std::string_view caller);
bool has_small_offsets(const at::Tensor& tensor, int64_t limit);

}  // namespace cukiln::light

namespace c10 {

struct DeviceGuard : ::cukiln::light::DeviceScope {
  explicit DeviceGuard(Device device) : DeviceScope(device) {}
};

struct OptionalDeviceGuard : ::cukiln::light::DeviceScope {
  explicit OptionalDeviceGuard(std::optional<Device> device = std::nullopt) {
    if (device) enter(*device);
  }
};

struct GradMode {
  [[gnu::abi_tag("light")]] static bool is_enabled() { return ::cukiln::light::is_grad_enabled(); }
  [[gnu::abi_tag("light")]] static void set_enabled(bool is_enabled) { ::cukiln::light::set_grad_enabled(is_enabled); }
};

class AutoGradMode {
 public:
  AutoGradMode(bool is_enabled) { GradMode::set_enabled(is_enabled); }
  AutoGradMode(const AutoGradMode&) = delete;
  ~AutoGradMode() { GradMode::set_enabled(was_enabled_); }

 private:
  bool was_enabled_ = GradMode::is_enabled();
};

struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

}  // namespace c10

namespace at {

struct LightContext {
  static bool deterministicAlgorithms() { return ::cukiln::light::wants_determinism(); }
  static void alertNotDeterministic(std::string_view caller) { ::cukiln::light::alert_not_deterministic(caller); }
};
[[gnu::abi_tag("light")]] inline LightContext globalContext() { return {}; }

namespace cuda::detail {
inline bool canUse32BitIndexMath(const Tensor& tensor, int64_t limit = INT32_MAX) {
  return ::cukiln::light::has_small_offsets(tensor, limit);
}
}  // namespace cuda::detail

using CheckedFrom = const char*;

/// An argument with its name and position, for the message of a check.
struct TensorArg {
  TensorArg(const Tensor& tensor, const char* name, int pos) : tensor(tensor), name(name), pos(pos) {}
  const Tensor* operator->() const { return &tensor; }
  const Tensor& operator*() const { return tensor; }

  const Tensor& tensor;
  const char* name;
  int pos;
};

[[gnu::abi_tag("light")]] void checkAllSameGPU(CheckedFrom caller, ArrayRef<TensorArg> arguments);
[[gnu::abi_tag("light")]] void checkAllSameType(CheckedFrom caller, ArrayRef<TensorArg> arguments);

}  // namespace at
