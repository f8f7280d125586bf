"""Extension sources, linked programs, nvcc and line info, on the GPU."""

import shutil
import sys

import cukiln
import pytest
import torch
from support import ROOT, finish, python_command, start

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


@needs_nvcc
@pytest.mark.full
def test_an_extensions_kernels_give_the_bits_that_torchs_own_build_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "benchmarks"), *sys.path])
    from kernel_file import SOURCE, built_by_torch, differing_kernels

    assert differing_kernels(cukiln.Program.from_file(SOURCE, torch_types=True), built_by_torch(tmp_path)) == []


def result_of(kernel):
    out = torch.zeros(1, device="cuda", dtype=torch.int32)
    kernel(out, grid=1, block=1)
    return out.item()


@pytest.mark.parametrize("options", [{}, {"options": ["-dlto"]}, pytest.param({"compiler": "nvcc"}, marks=needs_nvcc)])
def test_linked_programs_call_each_other(options):
    base = cukiln.Program("__device__ int offset = 40;", **options)
    library = cukiln.Program(
        "extern __device__ int offset;\n__device__ int add(int n) { return offset += n; }", link=[base], **options
    )
    kernel = cukiln.Program(
        "__device__ int add(int);\n__global__ void k(int* out) { *out = add(2); }", link=[library], **options
    ).kernel("k")
    assert [result_of(kernel), result_of(kernel)] == [42, 44]


def test_a_kernel_launches_another():
    source = "__global__ void child(int* out) { atomicAdd(out, 1); }\n__global__ void parent(int* out) { child<<<2, 3>>>(out); }"
    assert result_of(cukiln.Program(source, options=["-rdc=true"]).kernel("parent")) == 6


@needs_nvcc
def test_nvcc_builds_a_template_with_the_real_standard_library():
    source = "#include <array>\ntemplate <int N> static __global__ void k(int* out) { constexpr std::array<int, 2> a{3, N}; *out = a[0] * a[1]; }"
    assert result_of(cukiln.Program(source, compiler="nvcc").kernel("k", 5)) == 15


@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
def test_compute_sanitizer_points_into_generated_text(cache):
    code = "cukiln.Program('\\n\\n__global__ void k(int* p) { *p = 1; }', name='made.cu').kernel('k')(cukiln.pointer(4096), grid=1, block=1)"
    code += "; cukiln.Program('__device__ int n; __global__ void k() { ++n; }').read_variable('n')"
    report = finish(
        start(["compute-sanitizer", "--strip-paths", "no", *python_command(code)], env={"CUKILN_DEBUG": 1}), status=None
    ).stdout
    (path,) = cache.glob("*/sources/*/*/made.cu")
    assert f"{path}:3" in report
