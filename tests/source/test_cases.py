"""Each file of tests/cases computes what it does under nvcc. tests/gpu/test_cases.py runs them on a GPU."""

import re

import cukiln
import pytest
from oracle import (
    ARCH,
    CASES,
    REFUSED,
    assert_agrees,
    cukiln_ptx,
    flags_of,
    needs_nvcc,
    nvcc_ptx,
    outcome,
    skip_if_host_differs,
)
from support import ROOT, write

pytestmark = needs_nvcc


def marks_of(path):
    """The quick run has the files in which a difference would be silent, unless their headers are slow."""
    is_slow = re.search(r"#include <(thrust|cub|c10)/", path.read_text())
    return [pytest.mark.full] if is_slow or path.parent.name == "refused" else []


@pytest.mark.parametrize(
    "path", [pytest.param(path, id=f"{path.parent.name}/{path.stem}", marks=marks_of(path)) for path in CASES]
)
def test_a_kernel_stores_what_nvccs_does(path):
    skip_if_host_differs(path)
    if path.stem in REFUSED:
        cause, remedy = REFUSED[path.stem]
        with pytest.raises(cukiln.CompileError, match=cause):
            cukiln_ptx(path, flags_of(path))
        assert_agrees(path, [*flags_of(path), remedy])
    else:
        assert_agrees(path, flags_of(path))


@pytest.mark.full
def test_nvcc_reads_a_header_once_whatever_paths_lead_to_it():
    folder = ROOT / "tests" / "cases" / "refused" / "nvcc_once"
    program = cukiln.Program.from_file(folder / "main.cu", compiler="nvcc", include_dirs=[folder])
    assert b".entry" in program.kernel("k").compile(ARCH).data


def test_the_interpreter_computes_what_python_does(tmp_path):
    source = """
    __constant__ short table[] = {3, -4, 5};
    __device__ __noinline__ double twice(double v) { return 2 * v; }
    extern "C" __global__ void k(double* o, const float* x) {
      o[0] = table[int(x[0])] / int(x[1]) + int(x[2]) % 2;
      for (int i = 0; i < x[7]; ++i) o[1] += i;
      o[2] = twice(x[1]);
      o[3] = pow(double(x[1]), double(x[7]) / 200);
      o[4] = expf(x[1]);
      o[5] = isnan(x[3]) + 2 * isinf(x[4]) + 4 * (x[3] < 1);
    }"""
    stored = outcome(nvcc_ptx(write(tmp_path / "k.cu", source)))
    assert list(map(float, stored.values())) == pytest.approx([-3, 124750, 5, 2.5**2.5, 12.182494, 3], rel=1e-6)
