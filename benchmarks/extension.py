"""One extension through `cukiln.extension.load` and through torch's: a cold build, an edit, a warm load and a call.

Each time is taken in a new process, from after torch has been imported and CUDA started, to the extension's first result.
"""

import json
import statistics
import tempfile
from pathlib import Path

from common import run_python

BINDING = """
#include <torch/extension.h>

torch::Tensor scale(const torch::Tensor& x);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", &scale); }
"""
KERNEL = """
#include <ATen/cuda/CUDAContext.h>
#include <torch/types.h>

template <class T>
__global__ void scale_kernel(const T* x, T* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * T(FACTOR);
}

torch::Tensor scale(const torch::Tensor& x) {
  torch::Tensor y = torch::empty_like(x);
  const int n = x.numel();
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "scale", [&] {
    scale_kernel<<<(n + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>(),
                                                                                y.data_ptr<scalar_t>(), n);
  });
  return y;
}
"""
PROCESS = """
import json, time, timeit, torch

x = torch.ones(1024, device="cuda")
torch.cuda.synchronize()
start = time.perf_counter()
from {builder} import load

module = load("scale", ["{folder}/binding.cpp", "{folder}/kernel.cu"], extra_cflags=["-O2"], extra_cuda_cflags=["-O2"])
assert module.scale(x).cpu()[0] == {factor}
first = time.perf_counter() - start
call = min(timeit.repeat(lambda: module.scale(x), torch.cuda.synchronize, number=200, repeat=50)) / 200
print(json.dumps([first, call]))
"""
WARM_RUNS = 3


def times_of(builder):
    with tempfile.TemporaryDirectory() as folder:

        def first_result_and_call(factor):
            code = PROCESS.format(builder=builder, folder=folder, factor=factor)
            output = run_python(code, CUKILN_CACHE_DIR=f"{folder}/cache", TORCH_EXTENSIONS_DIR=f"{folder}/torch")
            return json.loads(output.splitlines()[-1])

        def after_writing_kernel(factor):
            Path(folder, "kernel.cu").write_text(KERNEL.replace("FACTOR", str(factor)))
            return first_result_and_call(factor)[0]

        Path(folder, "binding.cpp").write_text(BINDING)
        cold, edited = after_writing_kernel(2), after_writing_kernel(3)
        loads, calls = zip(*(first_result_and_call(3) for _ in range(WARM_RUNS)), strict=True)
    return {
        "A cold build, s": cold,
        "An edit inside the kernel, s": edited,
        "A warm load, ms": 1e3 * statistics.median(loads),
        "A call, µs": 1e6 * statistics.median(calls),
    }


def measure():
    ours, torchs = times_of("cukiln.extension"), times_of("torch.utils.cpp_extension")
    return [
        {
            "to the result": name,
            "cukiln": ours[name],
            "`cpp_extension.load`": torchs[name],
            "ratio": torchs[name] / ours[name],
        }
        for name in ours
    ]
