// A kernel whose headers are too cheap to be worth keeping.
#include <cuda_fp16.h>

template <int N>
__global__ void k(const __half* x, float* y) {
  y[threadIdx.x] = __half2float(x[threadIdx.x]) * N + 1.0f;
}
