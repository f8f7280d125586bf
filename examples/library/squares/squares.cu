#include <cuda_fp16.h>

template <class T>
__global__ void square(const T* x, T* y, long long n) {
  const long long i = blockIdx.x * 256LL + threadIdx.x;
  if (i < n) y[i] = x[i] * x[i];
}
