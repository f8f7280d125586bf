#include <cuda_fp16.h>

// y = a * x + y
template <class T>
__global__ void saxpy(const T* x, T* y, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * static_cast<float>(x[i]) + static_cast<float>(y[i]);
}
