// The runtime's functions for torch's CUDA state. They name no type of CUDA's, so one runtime serves each release of
// it.
#pragma once

namespace cukiln::light {

/// Laid out as torch's streams are.
struct StreamId {
  c10::DeviceType device_type;
  c10::DeviceIndex device_index;
  int64_t number;
};

StreamId current_stream(c10::DeviceIndex device);
StreamId default_stream(c10::DeviceIndex device);
StreamId pooled_stream(bool is_urgent, c10::DeviceIndex device);
void set_current_stream(StreamId stream);
/// Its `cudaStream_t`.
void* handle_of(StreamId stream);

c10::DeviceIndex current_gpu();
c10::DeviceIndex gpu_count();
/// Returns `device`, or throws if it is not a GPU.
c10::Device required_gpu(c10::Device device);
/// Its `cudaDeviceProp`.
void* gpu_properties(c10::DeviceIndex device);
void* blas_handle();
at::Tensor gpu_bytes(size_t count);

/// Throws torch's error for a `cudaError_t` other than success.
void check_cuda(int status, const char* file, const char* function, int line);

}  // namespace cukiln::light
