"""The fastest of a kernel's variants. The first process times them, and later ones find the winner in the cache."""

import cukiln
import torch

program = cukiln.Program("""
template <int kBlock, int kEach>
__global__ void increment(float* x, int n) {
  for (int j = 0; j < kEach; ++j) {
    const int i = (blockIdx.x * kEach + j) * kBlock + threadIdx.x;
    if (i < n) x[i] += 1;
  }
}""")

increment = cukiln.autotune(
    lambda block, each: program.kernel("increment", block, each),
    {"block": [32, 256], "each": [1, 4]},
    launch=lambda choice, x, n: {"grid": -(-n // (choice["block"] * choice["each"])), "block": choice["block"]},
    key=lambda x, n: n.bit_length(),
    default={"block": 256, "each": 1},
)

x = torch.zeros(1 << 24, device="cuda")
increment(x, x.numel())
assert (x == 1).all()
print(increment.choice(x, x.numel()))
