"""The arrays and streams of CuPy, Numba and JAX."""

import cukiln
import numpy as np
import pytest
import torch
from support import ROOT, python

PROGRAM = cukiln.Program("""
#include <cuda_bf16.h>
__global__ void slowly_fill(float* out, float value) {
  for (long long start = clock64(); clock64() - start < 20000000;) {}
  out[threadIdx.x] = value;
}
__global__ void copy(const float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void widen(const __nv_bfloat16* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
""")


def run(name, *arguments, **config):
    PROGRAM.kernel(name)(*arguments, grid=1, block=32, **config)


def test_cupy_arrays_launch_on_cupys_current_stream_and_stay_in_order_with_torchs():
    cupy = pytest.importorskip("cupy")
    x, y, tensor = cupy.asarray(np.zeros(32, "f")), cupy.asarray(np.zeros(32, "f")), torch.zeros(32, device="cuda")
    other = torch.cuda.Stream()
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        run("slowly_fill", x, 1)
        assert x.get().tolist() == [1] * 32
        run("slowly_fill", x, 2)
        run("copy", x, tensor)
        assert tensor.tolist() == [2] * 32
        run("slowly_fill", tensor, 3)
        run("copy", tensor, y)
        assert y.get().tolist() == [3] * 32
        run("slowly_fill", x, 4)
        run("copy", x, y, stream=other)
        other.synchronize()
        assert y.get().tolist() == [4] * 32
    run("slowly_fill", tensor, 5, stream=stream)
    stream.synchronize()
    assert tensor.tolist() == [5] * 32
    with pytest.raises(cukiln.ArgumentError, match="not contiguous"):
        run("copy", x[::2], y)


def test_numba_arrays_launch_on_the_stream_that_they_name():
    cuda = pytest.importorskip("numba.cuda")
    stream = cuda.stream()
    x, tensor = cuda.to_device(np.zeros(32, "f"), stream=stream), torch.zeros(32, device="cuda")
    run("slowly_fill", x, 1)
    with torch.cuda.stream(torch.cuda.Stream()):
        run("copy", x, tensor)
        assert tensor.tolist() == [1] * 32
    run("slowly_fill", x, 2, stream=stream)
    found = x.copy_to_host(stream=stream)
    stream.synchronize()
    assert found.tolist() == [2] * 32


def check_jax_arrays():
    import jax

    out = torch.zeros(32, device="cuda")
    for name, dtype in (("copy", np.float32), ("widen", jax.numpy.bfloat16)):
        array = jax.device_put(np.arange(32).astype(dtype))
        run(name, array, out.zero_())
        assert out.tolist() == list(range(32))
        with pytest.raises(cukiln.ArgumentError, match="read-only"):
            run("copy", out, cukiln.pointer(array, reinterpret=True))


def test_jax_arrays_are_for_const_pointers_only():
    pytest.importorskip("jax")
    # Seconds later, a thread of JAX's synchronises its streams, which would spoil another test's capture.
    python(
        "from gpu.test_other_arrays import check_jax_arrays; check_jax_arrays()",
        cwd=ROOT / "tests",
        env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
    )
