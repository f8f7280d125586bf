// Too small to fill the queue, so that a loop of launches measures the host alone.
extern "C" __global__ void add(const float* a, const float* b, float* out, int n) {
  if (threadIdx.x < n) out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
