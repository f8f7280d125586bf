// torch's state in this process: devices, streams, generators, threads and modes.
#include <atomic>
#include <mutex>

#include "torch_api.hpp"

namespace libtorch = cukiln::light::libtorch;

namespace {

// The start of torch's `GeneratorImpl`.
struct GeneratorState {
  const void* virtual_table;
  std::atomic<uint32_t> references;
  uint32_t weak_references;
  std::mutex mutex;
  c10::DeviceType device_type;
  c10::DeviceIndex device_index;
};

GeneratorState* state_of(const at::Generator& generator) { return static_cast<GeneratorState*>(generator.state()); }

}  // namespace

namespace at {

Generator::Generator(const Generator& other) : state_(other.state_) {
  if (defined()) ++state_of(*this)->references;
}

Generator& Generator::operator=(
    const Generator& other) {  // NOLINT(bugprone-unhandled-self-assignment): it copies first.
  Generator copy(other);
  std::swap(state_, copy.state_);
  return *this;
}

// Only torch's inline code can end a generator, so one whose last reference is here is left in memory.
Generator::~Generator() {
  if (!defined()) return;
  std::atomic<uint32_t>& references = state_of(*this)->references;
  uint32_t count = references;
  while (count > 1 && !references.compare_exchange_weak(count, count - 1)) {
  }
}

Device Generator::device() const { return {state_of(*this)->device_type, state_of(*this)->device_index}; }

void checkAllSameGPU(CheckedFrom caller, ArrayRef<TensorArg> arguments) {
  const TensorArg* first = nullptr;
  for (const TensorArg& other : arguments) {
    if (!other->defined()) continue;
    if (first == nullptr) {
      first = &other;
      continue;
    }
    TORCH_CHECK(!first->tensor.is_cpu() && !other->is_cpu(), "'", first->name, "' or '", other.name,
                "' is on CPU, but expected to be on GPU (while checking arguments for ", caller, ")")
    TORCH_CHECK(first->tensor.get_device() == other->get_device(), "Expected '", first->name,
                "' to have the same device as '", other.name, "' (while checking arguments for ", caller, ")")
  }
}

void checkAllSameType(CheckedFrom caller, ArrayRef<TensorArg> arguments) {
  const TensorArg* first = nullptr;
  for (const TensorArg& other : arguments) {
    if (!other->defined()) continue;
    if (first == nullptr) first = &other;
    TORCH_CHECK(first->tensor.type() == other->type(), "Expected '", first->name, "' to have the same type as '",
                other.name, "'; but type ", first->tensor.toString(), " does not equal ", other->toString(),
                " (while checking arguments for ", caller, ")")
  }
}

}  // namespace at

namespace cukiln::light {

void* cuda_generator_state(const at::Generator& generator) {
  TORCH_CHECK(generator.defined(), "Generator with undefined implementation is not allowed")
  // The device lies right after the mutex, so finding a GPU there also confirms the layout.
  TORCH_CHECK(generator.device().is_cuda(), "Expected a 'cuda' device type for generator but found '",
              generator.device().type(), "'")
  return generator.state();
}

void reserve_philox(void* state, uint64_t increment, void* result, size_t bytes) {
  const libtorch::PhiloxBytes reserved = required(libtorch::reserve_philox)(state, increment);
  std::memcpy(result, reserved.data(), bytes);
}

const at::Generator& default_cuda_generator(c10::DeviceIndex device) {
  return required(libtorch::default_generator)(device);
}

DeviceScope::~DeviceScope() {
  if (original_ >= 0) libtorch::restore_gpu(original_);
}

void DeviceScope::enter(c10::Device device) {
  if (!device.is_cuda()) {
    TORCH_CHECK(device.is_cpu() || device.is_meta(), "cukiln's light headers cannot make ", device,
                " the current device; build the extension with CUKILN_HOST_HEADERS=real")
    return;
  }
  required(libtorch::restore_gpu);
  const c10::DeviceIndex before = device.has_index() ? required(libtorch::exchange_gpu)(device.index()) : current_gpu();
  if (original_ < 0) original_ = before;
}

bool is_grad_enabled() { return aoti_torch_grad_mode_is_enabled(); }
void set_grad_enabled(bool is_enabled) { aoti_torch_grad_mode_set_enabled(is_enabled); }
bool wants_determinism() { return required(libtorch::wants_determinism)(required(libtorch::context)()); }

void alert_not_deterministic(std::string_view caller) {
  if (libtorch::alert != nullptr) return libtorch::alert(caller);
  required(libtorch::old_alert)({caller.data(), caller.size()});
}

bool has_small_offsets(const at::Tensor& tensor, int64_t limit) {
  return required(libtorch::has_small_offsets)(tensor, limit);
}

int thread_count() { return required(libtorch::thread_count)(); }
int thread_number() { return required(libtorch::thread_number)(); }
void set_thread_number(int number) { required(libtorch::set_thread_number)(number); }
bool is_in_parallel_loop() { return required(libtorch::is_in_parallel_loop)(); }

StreamId current_stream(c10::DeviceIndex device) { return required(libtorch::current_stream)(device); }
StreamId default_stream(c10::DeviceIndex device) { return required(libtorch::default_stream)(device); }
StreamId pooled_stream(bool is_urgent, c10::DeviceIndex device) {
  return required(libtorch::pooled_stream)(is_urgent, device);
}
void set_current_stream(StreamId stream) { required(libtorch::set_current_stream)(stream); }
void* handle_of(StreamId stream) { return required(libtorch::stream_handle)(&stream); }

c10::DeviceIndex current_gpu() { return required(libtorch::current_gpu)(); }
c10::DeviceIndex gpu_count() { return required(libtorch::gpu_count)(); }
void* gpu_properties(c10::DeviceIndex device) { return required(libtorch::gpu_properties)(device); }

c10::Device required_gpu(c10::Device device) {
  TORCH_CHECK(device.is_cuda(), "a guard for CUDA was given the device ", device)
  return device;
}

void* blas_handle() {
  return libtorch::blas_handle != nullptr ? libtorch::blas_handle(true) : required(libtorch::old_blas_handle)();
}

void check_cuda(int status, const char* file, const char* function, int line) {
  if (status == 0) return;
  if (libtorch::check_cuda != nullptr) return libtorch::check_cuda(status, file, function, line, true, nullptr);
  if (libtorch::old_check_cuda != nullptr) return libtorch::old_check_cuda(status, file, function, line, true);
  required(libtorch::oldest_check_cuda)(status, file, function, line, true);
}

}  // namespace cukiln::light
