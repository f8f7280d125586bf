// torch's generators of random numbers, as far as operators and kernels need them.
#pragma once

namespace at {

struct Generator {
  Generator() = default;
  Generator(const Generator& other);
  Generator& operator=(const Generator& other);
  ~Generator();

  bool defined() const { return state_ != nullptr; }
  Device device() const;
  /// torch's `GeneratorImpl`.
  void* state() const { return state_; }

 private:
  void* state_ = nullptr;
};

}  // namespace at

namespace cukiln::light {

/// Throws unless `generator` is one for a GPU, and is laid out as `CUDAGeneratorImpl` is here.
void* cuda_generator_state(const at::Generator& generator);
void reserve_philox(void* state, uint64_t increment, void* result, size_t bytes);
const at::Generator& default_cuda_generator(c10::DeviceIndex device);

}  // namespace cukiln::light

#ifdef __cukiln_uses_CUDAGeneratorImpl
#include <cukiln/torch/philox.h>

#include <mutex>

namespace at {

/// The start of torch's class, which only torch makes.
struct CUDAGeneratorImpl {
  CUDAGeneratorImpl() = delete;

  [[gnu::abi_tag("light")]] PhiloxCudaState philox_cuda_state(uint64_t increment) {
    PhiloxCudaState state;
    ::cukiln::light::reserve_philox(this, increment, &state, sizeof(state));
    return state;
  }

  void* reference_counting_[2];
  std::mutex mutex_;
};

template <class Kind>
Kind* check_generator(const std::optional<Generator>& generator) {
  static_assert(std::is_same_v<Kind, CUDAGeneratorImpl>);
  TORCH_CHECK(generator.has_value(), "Expected Generator but received nullopt")
  return static_cast<Kind*>(::cukiln::light::cuda_generator_state(*generator));
}

template <class Kind>
Kind* get_generator_or_default(const std::optional<Generator>& generator, const Generator& otherwise) {
  return check_generator<Kind>(generator.has_value() && generator->defined() ? *generator : otherwise);
}

namespace cuda::detail {

[[gnu::abi_tag("light")]] inline const Generator& getDefaultCUDAGenerator(DeviceIndex device = -1) {
  return ::cukiln::light::default_cuda_generator(device);
}

}  // namespace cuda::detail

}  // namespace at
#endif
