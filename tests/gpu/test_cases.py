"""Each file of tests/cases stores the same on a GPU, whether cukiln builds it or nvcc does."""

import ctypes

import cukiln
import pytest
import torch
from oracle import (
    CASES,
    INPUTS,
    OUTPUT_COUNT,
    REFUSED,
    by_index,
    flags_of,
    needs_nvcc,
    nvcc_ptx,
    skip_if_host_differs,
)

# One reads the clock, and the other can run only inside a graph.
RUNNABLE = [path for path in CASES if path.stem not in ("clocks_per_sec", "graph_set_conditional")]


def stored_by(launch):
    out = torch.zeros(OUTPUT_COUNT, dtype=torch.float64, device="cuda")
    launch(out, torch.tensor(INPUTS, device="cuda"))
    return by_index(out.tolist())


def launch_with_the_driver(ptx, *tensors):
    driver = ctypes.CDLL("libcuda.so.1")
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuModuleLoadData(ctypes.byref(module), ptx.encode()) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(function), module, b"k") == 0
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in tensors]
    arguments = (ctypes.c_void_p * len(pointers))(*map(ctypes.addressof, pointers))
    assert driver.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0
    torch.cuda.synchronize()
    assert driver.cuModuleUnload(module) == 0


@needs_nvcc
@pytest.mark.parametrize("path", RUNNABLE, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_kernel_stores_what_nvccs_does(path):
    skip_if_host_differs(path)
    flags = flags_of(path) + ([REFUSED[path.stem][1]] if path.stem in REFUSED else [])
    kernel = cukiln.Program.from_file(path, options=flags).kernel("k")
    # Some files store `__CUDA_ARCH__`.
    ptx = nvcc_ptx(path, flags, arch="compute_{}{}".format(*torch.cuda.get_device_capability()))
    ours = stored_by(lambda *tensors: kernel(*tensors, grid=1, block=1))
    assert ours == stored_by(lambda *tensors: launch_with_the_driver(ptx, *tensors))
