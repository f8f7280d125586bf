// torch's assertions that can report to the host. As in its builds without `TORCH_USE_CUDA_DSA`, they are plain ones.
#pragma once

#include <cukiln/torch.h>

#ifdef TORCH_USE_CUDA_DSA
#error cukiln does not support TORCH_USE_CUDA_DSA; use compiler="nvcc"
#endif

namespace c10::cuda {
struct DeviceAssertionsData;
}

#define TORCH_DSA_KERNEL_ARGS \
  [[maybe_unused]] c10::cuda::DeviceAssertionsData *const assertions_data, [[maybe_unused]] uint32_t assertion_caller_id
#define TORCH_DSA_KERNEL_ARGS_PASS assertions_data, assertion_caller_id
#define CUDA_KERNEL_ASSERT2(__condition) assert(__condition)
