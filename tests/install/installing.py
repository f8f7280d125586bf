"""What the tests of fresh installs share."""

import sys
from pathlib import Path

from support import ROOT, finish, start, write

UV = Path(sys.executable).with_name("uv")
SOURCE = """
#include <cuda_fp16.h>
#include <cub/block/block_reduce.cuh>
__global__ void total(__half* p) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  *p = cub::BlockReduce<float, 128>(storage).Sum(__half2float(p[threadIdx.x]));
}
"""
PRINT_ORIGIN = (
    "import cukiln, sys; print(cukiln.Program.from_file(sys.argv[1]).kernel('total').compile('sm_80').origin)"
)
EXTENSION = """
#include <torch/extension.h>
template <class T> __global__ void double_each(T* x) { x[threadIdx.x] *= 2; }
torch::Tensor twice(torch::Tensor x) {
  if (x.is_cuda()) double_each<<<1, x.numel()>>>(x.data_ptr<float>());
  return x.is_cuda() ? x : x.select(0, 1) * 2;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("twice", twice); }
"""
LOAD_EXTENSION = """
import sys, torch, cukiln.extension
module = cukiln.extension.load("fresh", sys.argv[1])
cukiln.precompile(module, archs="8.0")
print(cukiln.extension.explain(module))
print(module.twice(torch.tensor([1, 21])).item())
try:
    module.twice(torch.tensor([1]))
except IndexError:
    print("out of range")
"""
NO_TOOLKIT = dict.fromkeys(
    ["CUKILN_PACKAGE_DIRS", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH", "PYTHONPATH"]
)


def run(*command, status=0, **env):
    return finish(start(command, env=env), status, timeout=3000)


def built_wheel():
    """The wheel that `./dev wheel` has made for the Python that runs the tests."""
    (wheel,) = (ROOT / "dist").glob(f"*-cp3{sys.version_info.minor}-*.whl")
    return wheel


def check_compile_cache_and_bundle(folder, user, command, **env):
    source = write(folder / "total.cu", SOURCE)
    assert [run(*user, source, **env).stdout for _ in range(2)] == ["compiled\n", "disk\n"]
    manifest = write(folder / "cukiln.toml", 'archs = ["sm_80"]\n[[program]]\nsource = "total.cu"\n')
    run(*command, "bundle", "create", manifest, "-o", folder / "total.kiln", **env)
    bare = {"CUKILN_BUNDLES": folder / "total.kiln", "CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": folder / "empty"}
    assert run(*user, source, **env, **bare).stdout == "bundle\n"


def check_extension(folder, python, route="lazy, 1 kernel", **env):
    """Loads an extension with the light headers, compiles its kernel, and calls it for a result and for an error."""
    env |= {"CUKILN_HOST_HEADERS": "light", "TORCH_EXTENSIONS_DIR": folder / "built", "TORCH_CUDA_ARCH_LIST": "8.0"}
    printed = run(*python, "-c", LOAD_EXTENSION, write(folder / "twice.cu", EXTENSION), **env).stdout
    assert f"twice.cu: {route}" in printed
    assert printed.endswith("42\nout of range\n")
