"""The stand-ins of torch and of <cmath> give the same bits as nvcc does with the real headers."""

from pathlib import Path

import cukiln
import torch
from oracle import INPUTS, OUTPUT_COUNT, needs_nvcc
from support import ROOT

pytestmark = needs_nvcc

MATH = """#include <cmath>
template <class T> __device__ void put(double*& o, T x, T y, int n) {
  const double values[] = {pow(x, n), pow(x, y), pow(n, y), std::pow(x, 2), fmax(x, n), std::fmod(x, 0.3), std::sqrt(n),
      std::fma(x, y, n), std::hypot(x, n), std::ceil(x), std::abs(x), std::copysign(x, y), __builtin_powi(x, n)};
  for (const double value : values) *o++ = value;
  const int tests[] = {isnan(x), isinf(x), isfinite(x), signbit(x), isnan(n), signbit(n),
      __builtin_clz(n), __builtin_ffsll(n), __builtin_popcount(n)};
  for (const int test : tests) *o++ = test;
}
extern "C" __global__ void k(double* o, const float* x) {
  for (int i = 0; i < 10; ++i) {
    put<float>(o, x[i], x[9 - i], i * int(x[1]) - 6);
    put<float>(o, -x[i] * 1e-39f, x[0], 3);
    put<double>(o, -x[i], x[9 - i], 30);
  }
}
"""


def stored_bits(kernel, inputs):
    out = torch.zeros(OUTPUT_COUNT, dtype=torch.float64, device="cuda")
    kernel(out, inputs, grid=1, block=1)
    return torch.where(out.isnan(), torch.nan, out).view(torch.int64)


def assert_same_bits(programs, name):
    ours, theirs = (program.kernel(name) for program in programs)
    for inputs in (torch.tensor(INPUTS), *torch.randn(20, 10), *torch.randn(5, 10) * 100):
        inputs[1] = inputs[1].abs() % 4
        expected, found = stored_bits(theirs, inputs.cuda()), stored_bits(ours, inputs.cuda())
        assert expected.any()
        assert (found != expected).nonzero().flatten().tolist() == [], inputs


def test_math():
    options = ["--expt-relaxed-constexpr"]
    assert_same_bits([cukiln.Program(MATH, compiler=compiler, options=options) for compiler in ("nvrtc", "nvcc")], "k")


def test_torchs_device_code():
    include = Path(torch.__file__).parent / "include"
    options = ["--expt-relaxed-constexpr", "-std=c++20", f"-I{include}", f"-I{include}/torch/csrc/api/include"]
    path = ROOT / "tests" / "source" / "torch_device_code.cu"
    programs = [cukiln.Program.from_file(path, compiler=compiler, options=options) for compiler in ("nvrtc", "nvcc")]
    assert_same_bits(programs, "k")
    assert_same_bits(programs, "functions")
