"""A template for each dtype, a struct filled by its fields, and a constant that the host needs."""

import cukiln
import torch

program = cukiln.Program("""
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T, int kWidth>
struct Rows {
  static constexpr int kSharedBytes = kWidth * sizeof(T);
  const T* input;
  T* output;
};

template <class T, int kWidth>
__global__ void reverse(Rows<T, kWidth> rows) {
  extern __shared__ char shared[];
  T* row = reinterpret_cast<T*>(shared);
  for (int i = threadIdx.x; i < kWidth; i += blockDim.x) row[i] = rows.input[blockIdx.x * kWidth + i];
  __syncthreads();
  for (int i = threadIdx.x; i < kWidth; i += blockDim.x) rows.output[blockIdx.x * kWidth + i] = row[kWidth - 1 - i];
}""")


def reverse(x: torch.Tensor) -> torch.Tensor:
    rows, width = x.shape
    kernel = program.kernel(
        "reverse", x.dtype, width, constants={"shared": f"Rows<{cukiln.type_name(x.dtype)}, {width}>::kSharedBytes"}
    )
    output = torch.empty_like(x)
    kernel({"input": x, "output": output}, grid=rows, block=256, shared_bytes=kernel.constants["shared"])
    return output


for dtype in (torch.bfloat16, torch.float32):
    x = torch.randn(8, 20000, device="cuda", dtype=dtype)
    assert torch.equal(reverse(x), x.flip(1))
