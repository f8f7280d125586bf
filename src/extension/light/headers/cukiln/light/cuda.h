// What host code gets from torch's headers for CUDA: streams, guards, checks, handles and scratch memory.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "cuda_state.h"

namespace c10::cuda {

class CUDAStream {
 public:
  explicit CUDAStream(::cukiln::light::StreamId id) : id_(id) {}

  [[gnu::abi_tag("light")]] cudaStream_t stream() const {
    return static_cast<cudaStream_t>(::cukiln::light::handle_of(id_));
  }
  operator cudaStream_t() const { return stream(); }
  DeviceIndex device_index() const { return id_.device_index; }
  Device device() const { return Device(kCUDA, id_.device_index); }
  int64_t id() const { return id_.number; }
  ::cukiln::light::StreamId identity() const { return id_; }

  void synchronize() const {
    const DeviceGuard guard(device());
    ::cukiln::light::check_cuda(cudaStreamSynchronize(stream()), __FILE__, __func__, 0);
  }

  bool operator==(const CUDAStream& other) const { return id() == other.id() && device() == other.device(); }
  bool operator!=(const CUDAStream& other) const { return !(*this == other); }

 private:
  ::cukiln::light::StreamId id_;
};

// Their symbols differ from those of torch's own, which the runtime calls.
inline namespace light {

inline CUDAStream getCurrentCUDAStream(DeviceIndex device = -1) {
  return CUDAStream(::cukiln::light::current_stream(device));
}
inline CUDAStream getDefaultCUDAStream(DeviceIndex device = -1) {
  return CUDAStream(::cukiln::light::default_stream(device));
}
inline CUDAStream getStreamFromPool(bool isHighPriority = false, DeviceIndex device = -1) {
  return CUDAStream(::cukiln::light::pooled_stream(isHighPriority, device));
}
void getStreamFromPool(int priority, DeviceIndex device = -1) = delete;
inline void setCurrentCUDAStream(CUDAStream stream) { ::cukiln::light::set_current_stream(stream.identity()); }
inline DeviceIndex current_device() { return ::cukiln::light::current_gpu(); }
inline DeviceIndex device_count() { return ::cukiln::light::gpu_count(); }

}  // namespace light

struct CUDAGuard : ::cukiln::light::DeviceScope {
  explicit CUDAGuard(DeviceIndex device) { set_index(device); }
  explicit CUDAGuard(Device device) { set_device(device); }

  void set_index(DeviceIndex device) { enter(Device(kCUDA, device)); }
  void set_device(Device device) { enter(::cukiln::light::required_gpu(device)); }
};

struct OptionalCUDAGuard : ::cukiln::light::DeviceScope {
  explicit OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device) set_device(*device);
  }
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> device) {
    if (device) set_index(*device);
  }

  void set_index(DeviceIndex device) { enter(Device(kCUDA, device)); }
  void set_device(Device device) { enter(::cukiln::light::required_gpu(device)); }
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream)
      : device_(stream.device()), original_(getCurrentCUDAStream(stream.device_index())) {
    setCurrentCUDAStream(stream);
  }
  ~CUDAStreamGuard() { setCurrentCUDAStream(original_); }

 private:
  CUDAGuard device_;
  CUDAStream original_;
};

namespace CUDACachingAllocator {

/// Memory from torch's allocator, for as long as this lives.
struct LightBlock {
  void* get() const { return bytes.data_ptr(); }
  at::Tensor bytes;
};

struct LightAllocator {
  LightBlock allocate(size_t count) const { return {::cukiln::light::gpu_bytes(count)}; }
};

[[gnu::abi_tag("light")]] inline LightAllocator* get() {
  static LightAllocator allocator;
  return &allocator;
}

}  // namespace CUDACachingAllocator

}  // namespace c10::cuda

struct cublasContext;

namespace at::cuda {
inline namespace light {

inline cudaDeviceProp* getDeviceProperties(DeviceIndex device) {
  return static_cast<cudaDeviceProp*>(::cukiln::light::gpu_properties(device));
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(c10::cuda::current_device()); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }
inline bool is_available() { return c10::cuda::device_count() > 0; }
inline cublasContext* getCurrentCUDABlasHandle() { return static_cast<cublasContext*>(::cukiln::light::blas_handle()); }

}  // namespace light
}  // namespace at::cuda

#define C10_CUDA_CHECK(...)                                                     \
  do {                                                                          \
    const cudaError_t __cukiln_status = __VA_ARGS__;                            \
    ::cukiln::light::check_cuda(__cukiln_status, __FILE__, __func__, __LINE__); \
  } while (false)
#define AT_CUDA_CHECK(...) C10_CUDA_CHECK(__VA_ARGS__)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

#define TORCH_CUDABLAS_CHECK(...)                                                                               \
  do {                                                                                                          \
    const cublasStatus_t __cukiln_status = __VA_ARGS__;                                                         \
    TORCH_CHECK(__cukiln_status == CUBLAS_STATUS_SUCCESS, "CUDA error: ", cublasGetStatusName(__cukiln_status), \
                " when calling `" #__VA_ARGS__ "`")                                                             \
  } while (false)
