"""The stand-ins compile with each minor release of NVRTC and of CCCL."""

import sys
from pathlib import Path

import pytest
from support import ROOT, finish, python, start

RELEASES = ["12.0", "12.1", "12.2", "12.3", "12.4", "12.5", "12.6", "12.8", "12.9", "13.1", "13.2", "13.3", "13.4"]
SOURCES = {
    "plain": "__global__ void k(float* x) { *x = isnan(*x) + signbit(*x); }",
    "cmath": """#include <cmath>
        #include <cuda_fp16.h>
        __global__ void k(float* x) { *x = std::copysign(std::ceil(*x), x[1]) + std::fabs(x[2]) + std::isinf(x[3]); }""",
    "constants": """#include <cmath>
        static_assert(std::copysign(2., -1.) == -2 && std::fabs(-3.f) == 3 && std::ceil(1.5) == 2, "");
        static_assert(std::signbit(-1.) && !std::isnan(1.) && std::isfinite(1.f), "");
        __global__ void k() {}""",
    "CUB": """#include <cub/block/block_reduce.cuh>
        __global__ void k(float* x) {
          __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
          *x = cub::BlockReduce<float, 128>(storage).Sum(x[threadIdx.x]);
        }""",
    "both tuples": """#include <cuda/std/tuple>
        #include <tuple>
        __global__ void k(int* x) { const auto [a, b] = cuda::std::make_tuple(1, 2); const auto [c] = std::make_tuple(3); *x = a + b + c; }""",
    "infinity": """#include <cuda/std/cmath>
        __global__ void k() { static_assert(sizeof(INFINITY) == 4 && sizeof(NAN) == 4, ""); }""",
    "trials": """#include <tuple>
        namespace { struct Empty {}; __device__ int count; __noinline__ __device__ int next() { return ++count; } }
        template <class F> __device__ float apply(F function, float x) { return function(x); }
        __global__ void k(float* x) { *x = apply(sinf, *x) + sizeof(std::tuple<Empty, int>) + sizeof(&malloc) + next(); }""",
    "host code": """#include <torch/extension.h>
        #include <vector>
        __global__ void k(c10::Half* x) { *x = std::max<float>(*x, 0); }
        void launch(torch::Tensor x) { std::vector<int> v; k<<<1, 1>>>(x.data_ptr<c10::Half>()); }""",
}


def installed(release):
    folder = ROOT / "build" / "toolchains" / "releases" / release
    if release.startswith("13"):
        packages = [f"cuda-toolkit[nvrtc,cudart,crt,cccl]=={release}.*"]
    else:
        packages = [f"nvidia-cuda-{part}-cu12=={release}.*" for part in ("nvrtc", "runtime", "nvcc")]
        # Earlier wheels of CCCL lack headers.
        packages.append(f"nvidia-cuda-cccl-cu12=={max(release, '12.3')}.*")
    if not folder.exists():
        uv = Path(sys.executable).with_name("uv")
        finish(start([uv, "pip", "install", "--python", sys.executable, "--target", folder, *packages]))
    return next(folder.glob("nvidia/*/lib/libnvrtc.so.*"))


@pytest.mark.full
@pytest.mark.parametrize("release", RELEASES)
def test_the_usual_headers_compile(release):
    code = f"""
        for name, source in {SOURCES!r}.items():
            try:
                cukiln.Program(source, name=name).kernel("k").compile("sm_80")
            except cukiln.CompileError as error:
                print(*str(error).splitlines()[:4], sep="\\n")
    """
    assert python(code, env={"CUKILN_NVRTC": installed(release)}).stdout == ""
