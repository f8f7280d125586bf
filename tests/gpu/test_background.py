"""Kernels that were compiled in the background, and cubins without their ballast, give the right values."""

import concurrent.futures
import struct

import cukiln
import pytest
import torch


def test_launches_join_and_follow_compiles_in_the_background(salt, compiles):
    program = cukiln.Program("template <int N> __global__ void k(int* out) { out[N] = N * N; }" + salt)
    kernels = [program.kernel("k", n) for n in range(24)]
    assert not any(kernel.is_ready() for kernel in kernels)
    futures = [kernel.compile_async() for kernel in kernels]
    out = torch.zeros(len(kernels), dtype=torch.int32, device="cuda")
    for kernel in kernels[0], kernels[-1]:
        kernel(out, grid=1, block=1)
    assert not concurrent.futures.wait(futures, timeout=120).not_done
    assert all(kernel.is_ready() for kernel in kernels)
    for kernel in kernels:
        kernel(out, grid=1, block=1)
    assert out.tolist() == [n * n for n in range(len(kernels))]
    assert compiles() == len(kernels)


def test_a_compile_in_the_background_does_not_spoil_a_capture(salt):
    program = cukiln.Program("template <int N> __global__ void k(int* out) { *out += N; }" + salt)
    out = torch.zeros(1, dtype=torch.int32, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        program.kernel("k", 5).compile_async().result(60)
        program.kernel("k", 5)(out, grid=1, block=1)
    graph.replay()
    assert out.item() == 5


@pytest.mark.parametrize("options", [[], ["-lineinfo"], ["-G"], ["-rdc=true"]], ids=str)
def test_constants_that_code_reaches_outlast_the_removal_of_the_others(options):
    source = """
        #include <cuda/std/type_traits>
        template <int N> struct Trait { static constexpr int unused = N; };
        constexpr int values[3] = {10, 20, 30};
        struct Row { const int* item; };
        constexpr Row rows[2] = {{values + 2}, {values}};
        __device__ int offset = 1;
        __global__ void k(int* out) { out[threadIdx.x] = *rows[threadIdx.x].item + offset + Trait<100>::unused; }"""
    program = cukiln.Program(source, options=options)
    program.write_variable("offset", struct.pack("i", 2))
    out = torch.zeros(2, dtype=torch.int32, device="cuda")
    program.kernel("k")(out, grid=1, block=2)
    assert out.tolist() == [132, 112]
