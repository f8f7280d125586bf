"""A cubin holds no variable that nothing can use, and is about as large as nvcc's."""

import shutil
import subprocess

import cukiln
import pytest
from support import write

ARCH = "sm_90a"
SAXPY = "__global__ void k(float a, const float* x, float* y) { y[threadIdx.x] += a * x[threadIdx.x]; }"
CUB = """#include <cub/block/block_reduce.cuh>
__global__ void k(float* x) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  x[threadIdx.x] = cub::BlockReduce<float, 128>(storage).Sum(x[threadIdx.x]);
}"""
VARIABLES = """
template <int N> struct Trait { static constexpr int unused_member = N; };
template <int N> struct Namesake { static constexpr int plain = N; };
template <int N> __device__ int templated = N;
template __device__ int templated<2>;
constexpr int unused_constant = Namesake<5>::plain;
constexpr int pointed_to[2] = {1, 2};
struct Table { const int* items; };
constexpr Table read_by_code[2] = {{pointed_to}, {pointed_to + 1}};
#define VARIABLE(name) __device__ int name
VARIABLE(made_by_macro);
__device__ int plain = 1, second[2] = {1, 2};
__device__ int twice(int n) { return 2 * n; }
namespace space { __device__ int (*functions[1])(int) = {twice}; static __device__ const int version = 3; }
__constant__ float weights[4];
__global__ void k(int* out) { *out = Trait<1>::unused_member + unused_constant + *read_by_code[*out].items; }
"""


@pytest.mark.parametrize("output", ["cubin", "ptx"])
def test_only_constants_that_nothing_refers_to_are_removed(output):
    data = cukiln.Program(VARIABLES).kernel("k").compile(ARCH, output).data
    assert b"unused_" not in data and b"Namesake" not in data and b"__cukiln" not in data
    for name in [
        "pointed_to",
        "read_by_code",
        "made_by_macro",
        "plain",
        "second",
        "functions",
        "version",
        "weights",
        "templated",
    ]:
        assert name.encode() in data


@pytest.mark.parametrize("option", ["-lineinfo", "-G", "-rdc=true"])
def test_other_kinds_of_build_keep_the_variables_of_the_host(option):
    assert b"second" in cukiln.Program(VARIABLES, options=[option]).kernel("k").compile(ARCH).data


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("source", [SAXPY, pytest.param(CUB, marks=pytest.mark.full)], ids=["saxpy", "cub"])
def test_a_cubin_is_at_most_half_as_large_again_as_nvccs(tmp_path, source):
    path = write(tmp_path / "k.cu", source)
    subprocess.run(["nvcc", "-cubin", f"-arch={ARCH}", "-o", "k.cubin", path], check=True)
    binary = cukiln.Program.from_file(path).kernel("k").compile(ARCH)
    assert len(binary.data) <= 1.5 * (tmp_path / "k.cubin").stat().st_size
