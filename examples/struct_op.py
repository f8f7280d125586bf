"""A kernel with a struct parameter as a torch operator, with a backward, inside a compiled model.

The kernels take strided matrices, and have an instance for each dtype. The backward is an operator too, and uses the output.
"""

import cukiln
import torch
from torch import Tensor

program = cukiln.Program("""
#include <cuda_bf16.h>

template <class T> struct Matrix {
  T* data;
  long row_stride, column_stride;
  __device__ T& at(long row, long column) const { return data[row * row_stride + column * column_stride]; }
};

template <class T> struct Forward { Matrix<T> x, y; float cap; int columns; };
template <class T> struct Backward { Matrix<T> dy, y, dx; float cap; int columns; };

template <class T> __global__ void soft_cap(Forward<T> p) {
  for (int i = threadIdx.x; i < p.columns; i += blockDim.x)
    p.y.at(blockIdx.x, i) = T(p.cap * tanhf(float(p.x.at(blockIdx.x, i)) / p.cap));
}

template <class T> __global__ void soft_cap_backward(Backward<T> p) {
  for (int i = threadIdx.x; i < p.columns; i += blockDim.x) {
    const float t = float(p.y.at(blockIdx.x, i)) / p.cap;
    p.dx.at(blockIdx.x, i) = T(float(p.dy.at(blockIdx.x, i)) * (1 - t * t));
  }
}""")


def launch(name: str, cap: float, **tensors: Tensor) -> None:
    """Launches the instance of a kernel for the tensors' dtype, with one block for each row."""
    fields = {
        key: {"data": cukiln.pointer(x, strided=True), "row_stride": x.stride(0), "column_stride": x.stride(1)}
        for key, x in tensors.items()
    }
    rows, columns = tensors["y"].shape
    program.kernel(name, tensors["y"].dtype)({**fields, "cap": cap, "columns": columns}, grid=rows, block=128)


def allocate(like: Tensor, *others: object) -> Tensor:
    return like.new_empty(like.shape)


def run_forward(x: Tensor, cap: float = 30.0) -> Tensor:
    y = allocate(x)
    launch("soft_cap", cap, x=x, y=y)
    return y


def run_backward(dy: Tensor, y: Tensor, cap: float) -> Tensor:
    dx = allocate(dy)
    launch("soft_cap_backward", cap, dy=dy, y=y, dx=dx)
    return dx


soft_cap_backward = cukiln.torch.op("example::soft_cap_backward", run_backward, fake=allocate)
soft_cap = cukiln.torch.op(
    "example::soft_cap",
    run_forward,
    fake=allocate,
    backward=lambda dy, x, cap, y: (soft_cap_backward(dy, y, cap), None),
    save_outputs=True,
)

layer = torch.nn.Linear(64, 48, device="cuda")
model = torch.compile(lambda x: soft_cap(layer(x).t(), cap=0.5).square().sum(), fullgraph=True)

x = torch.randn(32, 64, device="cuda")
(found,) = torch.autograd.grad(model(x), layer.weight)
(expected,) = torch.autograd.grad((0.5 * torch.tanh(layer(x) / 0.5)).square().sum(), layer.weight)
torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)

halves = x.bfloat16()[:, ::2]
torch.testing.assert_close(soft_cap(halves), (30 * torch.tanh(halves.float() / 30)).bfloat16())
