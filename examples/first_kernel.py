"""A kernel from text: it is compiled at its first call, and found in the cache by the next process."""

import cukiln
import torch

program = cukiln.Program("""
__global__ void add(const float* a, const float* b, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}""")

a, b, out = torch.randn(3, 1000, device="cuda")
program.kernel("add")(a, b, out, 1000, grid=4, block=256)
assert torch.equal(out, a + b)
