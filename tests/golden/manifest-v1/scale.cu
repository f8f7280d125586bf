#include "factor.cuh"

struct Range {
  float* data;
  int count;
};

template <class T, int N>
__global__ void scale(T* x) {
  x[threadIdx.x] *= N * FACTOR;
}

__global__ void fill(Range range) {
  if (threadIdx.x < range.count) range.data[threadIdx.x] = FACTOR;
}
