// torch's grid-stride loops.
#pragma once

#include <cukiln/torch.h>

// The count is kept in 64 bits, so that the last step cannot wrap.
#define CUDA_KERNEL_LOOP_TYPE(__i, __n, _Index)                                               \
  int64_t __cukiln_count_##__i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; \
  for (_Index __i = __cukiln_count_##__i; __cukiln_count_##__i < (__n);                       \
       __i = __cukiln_count_##__i += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(__i, __n) CUDA_KERNEL_LOOP_TYPE(__i, __n, int)

namespace at::cuda::detail {
constexpr int CUDA_NUM_THREADS = 1024;
}
