"""The host time of one launch with 3 arrays and an int, in microseconds, beside a bare `cuLaunchKernel` loop."""

import ctypes
import time

import cukiln
import cupy
import numpy as np
import torch
import triton
import triton.language as tl
from common import HERE, PROGRAMS, interleaved_medians
from cuda import core

SOURCE = HERE / "add.cu"
LAUNCHES, SETS, ROUNDS = 300, 8, 101


@triton.jit
def triton_add(a, b, out, n):
    i = tl.arange(0, 32)
    tl.store(out + i, tl.load(a + i, i < n) + tl.load(b + i, i < n), i < n)


def loops():
    """Each takes a list of (a, b, out), and launches once for each."""
    ours = cukiln.Program.from_file(SOURCE).kernel("add")
    raw = cupy.RawKernel(SOURCE.read_text(), "add")
    builtin = torch.cuda._compile_kernel(SOURCE.read_text(), "add")
    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    core_kernel = core.Program(SOURCE.read_text(), "c++", options).compile("cubin").get_kernel("add")
    config, stream, count = core.LaunchConfig(grid=1, block=32), device.default_stream, np.int32(32)

    def with_cukiln(sets):
        for a, b, out in sets:
            ours(a, b, out, 32, grid=1, block=32)

    def with_cupy(sets):
        for a, b, out in sets:
            raw((1,), (32,), (a, b, out, count))

    def with_core(sets):
        for a, b, out in sets:
            core.launch(stream, config, core_kernel, a.data_ptr(), b.data_ptr(), out.data_ptr(), count)

    def with_triton(sets):
        for a, b, out in sets:
            triton_add[(1,)](a, b, out, 32, num_warps=1)

    def with_torch(sets):
        for a, b, out in sets:
            builtin(grid=(1, 1, 1), block=(32, 1, 1), args=[a, b, out, 32])

    tensors = [tuple(torch.randn(32, device="cuda") for _ in range(3)) for _ in range(SETS)]
    arrays = [tuple(cupy.asarray(tensor) for tensor in group) for group in tensors]
    native = ctypes.CDLL(PROGRAMS / "liblaunch_loops.so")
    assert native.prepare(bytes(SOURCE)) & 1
    addresses = (ctypes.c_void_p * (3 * LAUNCHES))(
        *(tensor.data_ptr() for i in range(LAUNCHES) for tensor in tensors[i % SETS])
    )
    return {
        "bare cuLaunchKernel": (lambda sets: native.launch_bare(addresses, len(sets)), tensors),
        "cukiln, C++": (lambda sets: native.launch_with_cukiln(addresses, len(sets)), tensors),
        "cukiln, Python": (with_cukiln, tensors),
        "cukiln, Python, CuPy arrays": (with_cukiln, arrays),
        "CuPy RawKernel": (with_cupy, arrays),
        "cuda.core": (with_core, tensors),
        "Triton": (with_triton, tensors),
        "torch.cuda._compile_kernel": (with_torch, tensors),
    }


def measure_of(loop, groups):
    sets = [groups[i % SETS] for i in range(LAUNCHES)]
    a, b, out = groups[0]
    out[:] = 0
    loop(groups)
    torch.cuda.synchronize()
    assert (out == a + b).all()

    def measure():
        loop(sets[:100])
        torch.cuda.synchronize()
        start = time.perf_counter()
        loop(sets)
        elapsed = time.perf_counter() - start
        torch.cuda.synchronize()
        return elapsed / LAUNCHES * 1e6

    return measure


def measure():
    times = interleaved_medians({name: measure_of(*loop) for name, loop in loops().items()}, ROUNDS)
    return [
        {"launcher": name, "µs": value, "of bare": value / times["bare cuLaunchKernel"]}
        for name, value in times.items()
    ]
