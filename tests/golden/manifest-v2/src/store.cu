#include "factor.cuh"

template <int N>
__global__ void store(int* out) {
  *out = N * FACTOR + OFFSET;
}

int launch_store(int n, void* out) {
  (n == 2 ? store<2> : store<3>)<<<1, 1>>>(static_cast<int*>(out));
  return cudaGetLastError();
}
