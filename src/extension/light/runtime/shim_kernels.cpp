// The shim takes a kernel as a bare function, with no room for its state. So there is a fixed number of functions, each
// of which calls the kernel at its own place in a table.
#include "shim_kernels.hpp"

#include <bit>
#include <stdexcept>

// pybind11 knows this class by its name, in any library. It calls `set_error` when one is about to reach Python.
namespace pybind11 {
class [[gnu::visibility("default")]] builtin_exception : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  virtual void set_error() const = 0;
};
}  // namespace pybind11

namespace cukiln::light {
namespace {

// The release whose form of the stack this file uses.
constexpr uint64_t kTorch2_10 = (uint64_t{2} << 56) | (uint64_t{10} << 48);

constexpr size_t kMostKernels = 512;

struct ShimKernel {
  void* function;
  StackInvoke invoke;
  /// The registration lasts as long as this does.
  void* library;
};

std::array<ShimKernel, kMostKernels> kernels;
size_t kernel_count = 0;

/// Carries an exception that torch does not know through the dispatcher, and gives it its type in Python.
template <class Original>
class InTransit : public pybind11::builtin_exception {
 public:
  explicit InTransit(const Original& original)
      : builtin_exception(original.what()), original_(std::make_shared<Original>(original)) {}

  void set_error() const override {
    guarded_for_python([this]() -> Object { throw Original(*original_); });
  }

 private:
  std::shared_ptr<const Original> original_;
};

[[gnu::noinline]] void call_kernel(const ShimKernel& kernel, Slot* stack) {
  try {
    kernel.invoke(kernel.function, stack);
  } catch (const Error& error) {
    throw InTransit(error);
  } catch (const BindingError& error) {
    throw InTransit(error);
  } catch (const PythonError& error) {
    throw InTransit(error);
  }
}

template <size_t kPlace>
void call_kernel_at(Slot* stack, uint64_t /*argument_count*/, uint64_t /*result_count*/) {
  call_kernel(kernels[kPlace], stack);
}

template <size_t... kPlaces>
constexpr auto callers_of(std::index_sequence<kPlaces...> /*places*/) {
  return std::array{call_kernel_at<kPlaces>...};
}

}  // namespace

void take(Slot slot, at::Tensor& value) {
  auto* const handle = std::bit_cast<at::Tensor*>(slot);
  value = std::move(*handle);
  aoti_torch_delete_tensor_object(handle);
}

void take(Slot slot, int64_t& value) { value = std::bit_cast<int64_t>(slot); }
void take(Slot slot, double& value) { value = std::bit_cast<double>(slot); }
// Only the first byte is set.
void take(Slot slot, bool& value) { value = static_cast<uint8_t>(slot) != 0; }

Slot take_content(Slot optional) {
  const std::unique_ptr<Slot> content(std::bit_cast<Slot*>(optional));
  return *content;
}

void give(Slot* slot, at::Tensor value) { *slot = std::bit_cast<Slot>(new at::Tensor(std::move(value))); }
void give(Slot* slot, int64_t value) { *slot = std::bit_cast<Slot>(value); }
void give(Slot* slot, double value) { *slot = std::bit_cast<Slot>(value); }
void give(Slot* slot, bool value) { *slot = value ? 1 : 0; }

bool register_with_shim(const char* space, const char* name, const char* key, const Kernel& kernel) {
  static constexpr auto kCallers = callers_of(std::make_index_sequence<kMostKernels>());
  if (torch_library_impl == nullptr || kernel_count == kMostKernels) return false;
  const size_t place = kernel_count++;
  ShimKernel& entry = kernels[place];
  entry = {.function = kernel.overload->function, .invoke = kernel.invoke_on_stack, .library = nullptr};
  // The shim prints the cause of a failure.
  const bool is_registered = aoti_torch_library_init_impl(space, key, "an extension", 0, &entry.library) == 0 &&
                             torch_library_impl(entry.library, name, kCallers[place], kTorch2_10) == 0;
  TORCH_CHECK(is_registered, "cannot register the ", key, " kernel of ", space, "::", name)
  return true;
}

void withdraw_from_shim() {
  for (ShimKernel& kernel : kernels) {
    if (kernel.library != nullptr) aoti_torch_delete_library_object(std::exchange(kernel.library, nullptr));
  }
}

}  // namespace cukiln::light
