"""A kernel as a torch operator with a backward, inside a compiled model."""

import cukiln
import torch

program = cukiln.Program("""
__global__ void cube(const float* x, float* y, long n) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) y[i] = x[i] * x[i] * x[i];
}""")

cube = cukiln.torch.op(
    "example::cube",
    program.kernel("cube"),
    launch=lambda x: {"grid": (x.numel() + 255) // 256, "block": 256},
    outputs={"y": torch.empty_like},
    derived={"n": lambda x: x.numel()},
    backward=lambda dy, x: 3 * x * x * dy,
)

layer = torch.nn.Linear(64, 64, device="cuda")
model = torch.compile(lambda x: cube(layer(x)).sum(), fullgraph=True)

x = torch.randn(32, 64, device="cuda")
(found,) = torch.autograd.grad(model(x), layer.weight)
(expected,) = torch.autograd.grad(layer(x).pow(3).sum(), layer.weight)
torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
