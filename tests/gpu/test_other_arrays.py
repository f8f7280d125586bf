"""The arrays and streams of CuPy, Numba and JAX."""

import weakref

import cukiln
import numpy as np
import pytest
import torch
from support import ROOT, python, wait_for

PROGRAM = cukiln.Program("""
#include <cuda_bf16.h>
__global__ void slowly_fill(float* out, float value) {
  for (long long start = clock64(); clock64() - start < 20000000;) {}
  out[threadIdx.x] = value;
}
__global__ void copy(const float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void slowly_copy(const float* from, float* to) {
  for (long long start = clock64(); clock64() - start < 400000000;) {}
  to[threadIdx.x] = __ldcv(from + threadIdx.x);
}
struct Point { float x; int y; };
__global__ void add_up(const Point* points, float* to) { to[threadIdx.x] = points[threadIdx.x].x + points[threadIdx.x].y; }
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


@pytest.mark.parametrize("name", ["cupy", "numba.cuda"])
def test_views_of_arrays_have_their_own_address_shape_and_dtype(name):
    library = pytest.importorskip(name)
    upload = library.asarray if name == "cupy" else library.to_device
    matrix, out = upload(np.arange(128, dtype="f").reshape(4, 32)), torch.zeros(32, device="cuda")
    for view, first in [(matrix, 0), (matrix[2], 64), (matrix[1:3], 32), (matrix.reshape(128)[5:], 5)]:
        run("copy", view, out)
        assert out.tolist() == list(range(first, first + 32))
    assert bytes(cukiln.tensor_map(matrix, [2, 8])) == bytes(
        cukiln.tensor_map(torch.as_tensor(matrix, device="cuda"), [2, 8])
    )
    for wrong, fault in [
        (matrix[:, :16], "not contiguous"),
        (upload(np.zeros((32, 4), "f", order="F")), "not contiguous"),
        (upload(np.zeros(32, "i")), "int32"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=fault):
            run("copy", wrong, out)
    PROGRAM.kernel("copy")(upload(np.zeros(0, "f")), out, grid=0, block=32)


def test_a_dropped_numba_array_keeps_its_memory_until_its_kernel_has_ended():
    cuda = pytest.importorskip("numba.cuda")
    out = torch.zeros(32, device="cuda")
    for make in (
        lambda: cuda.to_device(np.full(32, 7, "f")),
        lambda: cuda.as_cuda_array(torch.full([32], 7.0, device="cuda")),
    ):
        array, stream = make(), torch.cuda.Stream()
        out.zero_()
        torch.cuda.synchronize()
        run("slowly_copy", array, out, stream=stream)
        del array
        cuda.current_context().memory_manager.deallocations.clear()
        others = [(cuda.to_device(np.zeros(32, "f")), torch.zeros(32, device="cuda")) for _ in range(20)]
        stream.synchronize()
        assert out.tolist() == [7] * 32
        del others


def test_cupy_arrays_alone_are_captured_by_torch_and_ordered_with_its_stream():
    cupy = pytest.importorskip("cupy")
    tensor = torch.zeros(32, device="cuda")
    x, graph = cupy.asarray(tensor), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run("slowly_fill", x, 1)
    torch.cuda.synchronize()
    assert not tensor.any()
    graph.replay()
    assert tensor.tolist() == [1] * 32
    with torch.cuda.stream(torch.cuda.Stream()):
        run("slowly_fill", x, 2)
        assert tensor.tolist() == [2] * 32


def test_a_tensor_beside_a_cupy_array_is_captured_by_cupy():
    cupy = pytest.importorskip("cupy")
    x, tensor = cupy.asarray(np.ones(32, "f")), torch.zeros(32, device="cuda")
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        run("copy", x, tensor)
        graph = stream.end_capture()
        assert not tensor.any()
        graph.launch()
    stream.synchronize()
    assert tensor.all()


def test_a_numba_array_on_the_default_stream_stays_in_order_inside_a_stream_of_torch():
    cuda = pytest.importorskip("numba.cuda")
    x, tensor = cuda.to_device(np.zeros(32, "f")), torch.zeros(32, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        run("slowly_fill", x, 1)
        assert x.copy_to_host().tolist() == [1] * 32
        run("slowly_fill", x, 2, stream=0)
        run("copy", x, tensor)
        assert tensor.tolist() == [2] * 32
        run("slowly_copy", tensor.add_(1), x)
        assert x.copy_to_host().tolist() == [3] * 32


@pytest.mark.parametrize("name", ["cupy", "numba.cuda"])
def test_device_arrays_of_records_are_checked_by_their_fields(name):
    library = pytest.importorskip(name)

    def upload(array):
        return library.asarray(array.view("u1")).view(array.dtype) if name == "cupy" else library.to_device(array)

    out = torch.zeros(32, device="cuda")
    run("add_up", upload(np.array([(0.5, i) for i in range(32)], [("x", "f4"), ("y", "i4")])), out)
    assert out.tolist() == [i + 0.5 for i in range(32)]
    for dtype in ([("y", "i4"), ("x", "f4")], "f4,i4,i4"):
        with pytest.raises(cukiln.ArgumentError, match="array of records"):
            run("add_up", upload(np.zeros(32, dtype)), out)


def check_jax_arrays_in_flight():
    import jax

    @jax.jit
    def slowly(matrix, value):
        product = jax.lax.fori_loop(0, 4000, lambda _, m: jax.numpy.sin(m.T), matrix, unroll=4)
        return product[0, :32] + value

    matrix, out = jax.device_put(np.zeros((2048, 2048), "f")), torch.zeros(32, device="cuda")
    for value in range(1, 6):
        run("copy", slowly(matrix, np.float32(value)), out)
        assert out.tolist() == [value] * 32

    add = jax.jit(lambda x, value: x + value)
    zeros = jax.device_put(np.zeros(32, "f"))
    array = add(zeros, 7.0).block_until_ready()
    alive = weakref.ref(array)
    run("slowly_copy", array, out)
    del array
    jax.block_until_ready([add(zeros, 9.0) for _ in range(20)])
    assert out.tolist() == [7] * 32
    wait_for(lambda: alive() is None, timeout=10)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        run("copy", zeros, out)
    graph.replay()
    assert not out.any()


def check_jax_arrays():
    import jax

    out = torch.zeros(32, device="cuda")
    for name, dtype in (("copy", np.float32), ("widen", jax.numpy.bfloat16)):
        array = jax.device_put(np.arange(32).astype(dtype))
        run(name, array, out.zero_())
        assert out.tolist() == list(range(32))
        with pytest.raises(cukiln.ArgumentError, match="read-only"):
            run("copy", out, cukiln.pointer(array, reinterpret=True))


@pytest.mark.parametrize("check", ["check_jax_arrays", "check_jax_arrays_in_flight"])
def test_jax_arrays_are_read_only_waited_for_and_kept(check):
    pytest.importorskip("jax")
    # Seconds later, a thread of JAX's synchronises its streams, which would spoil another test's capture.
    python(
        f"from gpu.test_other_arrays import {check}; {check}()",
        cwd=ROOT / "tests",
        env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
    )
