"""One extension through `cukiln.extension.load` and through torch's: a cold build, an edit, a warm load and a call.

Each time is taken in a new process, from after torch has been imported and CUDA started, to the extension's first result.
The builders' cold builds run side by side, which needs 8 cores. All else runs alone. For the calls, a process for each
builder stays alive, and they take turns on one core.
"""

import concurrent.futures
import dataclasses
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import HERE, interleaved_medians

BINDING = """
at::Tensor scale(const at::Tensor& x);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", &scale); }
TORCH_LIBRARY(scale, m) { m.def("scale(Tensor x) -> Tensor"); }
TORCH_LIBRARY_IMPL(scale, CUDA, m) { m.impl("scale", &scale); }
"""
KERNEL = """
template <class T>
__global__ void scale_kernel(const T* x, T* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * T(FACTOR);
}

at::Tensor scale(const at::Tensor& x) {
  at::Tensor y = at::empty_like(x);
  const int n = x.numel();
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "scale", [&] {
    scale_kernel<<<(n + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>(),
                                                                                 y.data_ptr<scalar_t>(), n);
  });
  return y;
}
"""
#: For the binding and for the kernel. The fewest are what a user of `no_implicit_headers` would write.
USUAL_HEADERS = ("torch/extension.h", "torch/types.h ATen/cuda/CUDAContext.h")
FEWEST_HEADERS = (
    "torch/csrc/utils/pybind.h torch/library.h",
    "ATen/Dispatch.h ATen/core/Tensor.h ATen/ops/empty_like.h c10/cuda/CUDAStream.h",
)
PROCESS = """
import json, os, sys, time, timeit, torch
sys.path.insert(0, "{here}")
from cpu_time import cpu_seconds

x = torch.ones(1024, device="cuda")
x.cpu()
cpu_start, start = cpu_seconds(), time.perf_counter()
from {module} import load

module = load("scale", ["{folder}/binding.cpp", "{folder}/kernel.cu"], extra_cflags=["-O2"], extra_cuda_cflags=["-O2"])
assert module.scale(x).cpu()[0] == {factor}
print(json.dumps(dict(first=time.perf_counter() - start, cpu=cpu_seconds() - cpu_start)), flush=True)

os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
for line in sys.stdin:
    function = dict(call=module.scale, operator=torch.ops.scale.scale.default)[line.strip()]
    print(min(timeit.repeat(lambda: function(x), torch.cuda.synchronize, number=200, repeat=5)) / 200, flush=True)
"""
CALL_ROUNDS = 40
WARM_RUNS = 3


@dataclasses.dataclass
class Builder:
    module: str
    headers: tuple[str, str] = USUAL_HEADERS
    setting: str = ""
    folder: Path = Path()
    factor: int = 1

    def write(self, name, headers, text):
        path = self.folder / name
        text = "".join(f"#include <{header}>\n" for header in headers.split()) + text
        # torch's builder goes by the time of a file.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)

    def start(self):
        """Returns the times to the first result, and the process, which then times a call on request."""
        code = PROCESS.format(here=HERE, module=self.module, folder=self.folder, factor=self.factor)
        settings = {
            "CUKILN_HOST_HEADERS": self.setting,
            "CUKILN_CACHE_DIR": str(self.folder / "cache"),
            "TORCH_EXTENSIONS_DIR": str(self.folder / "torch"),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([sys.executable, "-c", code], env=os.environ | settings, **pipes)
        return json.loads(process.stdout.readline()), process

    def times(self):
        times, process = self.start()
        process.communicate()
        return times

    def times_after_edit(self):
        self.factor += 1
        self.write("binding.cpp", self.headers[0], BINDING)
        self.write("kernel.cu", self.headers[1], KERNEL.replace("FACTOR", str(self.factor)))
        return self.times()


BUILDERS = {
    "cukiln": Builder("cukiln.extension"),
    "cukiln, real headers": Builder("cukiln.extension", setting="real"),
    "`cpp_extension.load`": Builder("torch.utils.cpp_extension"),
    "the same, fewest headers": Builder("torch.utils.cpp_extension", FEWEST_HEADERS),
}


def call_times(processes, way):
    def time_in(process):
        print(way, file=process.stdin, flush=True)
        return float(process.stdout.readline()) * 1e6

    measures = {process: functools.partial(time_in, process) for process in processes}
    return list(interleaved_medians(measures, CALL_ROUNDS).values())


def measure():
    with tempfile.TemporaryDirectory() as root, concurrent.futures.ThreadPoolExecutor(len(BUILDERS)) as pool:
        builders = list(BUILDERS.values())
        for builder in builders:
            builder.folder = Path(tempfile.mkdtemp(dir=root))
        cold, edited = (list(pool.map(Builder.times_after_edit, builders)) for _ in range(2))
        warm = [[builder.times() for _ in range(WARM_RUNS - 1)] for builder in builders]
        last_times, processes = zip(*(builder.start() for builder in builders), strict=True)
        calls = {way: call_times(processes, way) for way in ("call", "operator")}
        for process in processes:
            process.communicate()
    warm_loads = [[run["first"] for run in [*runs, last]] for runs, last in zip(warm, last_times, strict=True)]

    measures = {
        "A cold build, s": [times["first"] for times in cold],
        "The same, CPU s": [times["cpu"] for times in cold],
        "An edit inside the kernel, s": [times["first"] for times in edited],
        "A warm load, ms": [statistics.median(seconds) * 1e3 for seconds in warm_loads],
        "A call, µs": calls["call"],
        "A call through `torch.ops`, µs": calls["operator"],
    }
    return [
        {
            "to the result": name,
            **dict(zip(BUILDERS, values, strict=True)),
            "torch's over cukiln's": values[2] / values[0],
        }
        for name, values in measures.items()
    ]
