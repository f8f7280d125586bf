"""Torch tensors and scalars reach a real kernel as they should, or not at all."""

import os
import struct
import sys
import threading

import cukiln
import pytest
import torch
from support import finish, start

# Before any tensor is passed, this leaves torch as it was up to 2.9.
if os.environ.get("TEST_OLDER_TORCH"):
    del torch.Tensor.__dlpack_c_exchange_api__

PROGRAM = cukiln.Program("""
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
template <class T> __global__ void copy(const T* from, T* to) { to[threadIdx.x] = from[threadIdx.x]; }
template <class T> __global__ void put(T value, T* to) { *to = value; }
template <int N> __global__ void column(const float* from, long stride, float* to) { to[threadIdx.x] = from ? from[threadIdx.x * stride] : -1; }
struct alignas(64) Wide { double values[3]; };
struct Base { const float* x; };
struct Params : Base { struct { float* out; short count; } inner; __half scale; };
struct Point { float x; int y; };
template <int N> __global__ void by_reference(const Point& point, const float& scale, float& out) { out = point.x * scale + point.y; }
template <int N> __global__ void peek(float* from, float* to) { to[threadIdx.x] = from[threadIdx.x]; }
template <int N> __global__ void mixed(char c, Wide wide, Params p) {
  if (threadIdx.x < p.inner.count) p.inner.out[threadIdx.x] = p.x[threadIdx.x] * float(p.scale) + wide.values[2] + c;
}
""")
DTYPES = [
    torch.bool,
    torch.int8,
    torch.uint8,
    torch.int16,
    torch.int32,
    torch.int64,
    torch.float16,
    torch.bfloat16,
    torch.float32,
    torch.float64,
]


def copy(source, target, dtype=None, **config):
    PROGRAM.kernel("copy", dtype or target.dtype)(source, target, grid=1, block=32, **config)
    return target


def floats(*shape):
    return torch.randn(*shape, device="cuda")


@pytest.mark.parametrize("dtype", [*DTYPES, torch.float8_e4m3fn, torch.uint16])
def test_every_dtype_is_taken_by_its_own_pointer_and_no_other(dtype):
    x = (floats(40).abs() * 20).to(dtype)[8:]
    assert torch.equal(copy(x, torch.empty_like(x)).view(torch.uint8), x.view(torch.uint8))
    with pytest.raises(cukiln.ArgumentError, match="argument 1"):
        copy(x, x, torch.float16 if dtype != torch.float16 else torch.bfloat16)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_scalar_arrives_as_torch_would_convert_it(dtype):
    out = torch.zeros(1, device="cuda", dtype=dtype)
    value = -0.3 if dtype.is_floating_point else True if dtype == torch.bool else torch.iinfo(dtype).max
    PROGRAM.kernel("put", dtype)(value, out, grid=1, block=1)
    assert out.item() == torch.tensor(value, dtype=dtype).item()


def test_parameters_vectors_views_addresses_and_none():
    x, out = floats(32, 4), floats(32)
    assert torch.equal(copy(torch.nn.Parameter(x), torch.empty_like(x), "float4"), x)
    assert torch.equal(copy(cukiln.pointer(x, reinterpret=True), out.int()), x.view(torch.int32).flatten()[:32])
    column = PROGRAM.kernel("column", 0)
    for given, expected in (
        (cukiln.pointer(x[:, 1], strided=True), x[:, 1]),
        (cukiln.pointer(x.data_ptr()), x[:, 0]),
        (None, out * 0 - 1),
    ):
        column(given, 4, out, grid=1, block=32)
        assert torch.equal(out, expected)


def test_structs_by_field_and_over_aligned():
    x, out = floats(32), torch.zeros(32, device="cuda")
    PROGRAM.kernel("mixed", 0)(
        1, {"values": [0, 0, 4]}, {"x": x, "scale": 2, "inner": {"out": out, "count": 30}}, grid=1, block=32
    )
    torch.testing.assert_close(out, torch.cat([x[:30] * 2 + 5, torch.zeros_like(x[30:])]))


def test_references_are_addresses():
    point = torch.frombuffer(bytearray(struct.pack("fi", 1.5, 2)), dtype=torch.uint8).cuda()
    out = floats(1)
    PROGRAM.kernel("by_reference", 0)(point, torch.full((1,), 4.0, device="cuda"), out, grid=1, block=1)
    assert out.item() == 8


def test_overwriting_what_autograd_saved_is_an_error_and_reading_it_is_not():
    x = floats(64).requires_grad_()
    saved = x.exp()
    PROGRAM.kernel("peek", 0)(saved, floats(32), grid=1, block=32)
    assert torch.equal(torch.autograd.grad(saved.sum(), x, retain_graph=True)[0], saved)
    PROGRAM.kernel("peek", 0)(floats(32), saved.detach()[32:], grid=1, block=32)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        torch.autograd.grad(saved.sum(), x)


def test_an_inference_tensor_can_be_written():
    with torch.inference_mode():
        x, out = floats(32), floats(32)
        assert torch.equal(copy(x, out), x)


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.empty(288, device="cuda").as_strided((32,), (1,), 256)


def resized(storage_bytes):
    view = floats(288)[256:]
    view.untyped_storage().resize_(storage_bytes)
    return view


class Wrapper(torch.Tensor):
    @classmethod
    def __torch_dispatch__(cls, *arguments, **keywords):
        raise NotImplementedError


def wrapper():
    return torch.Tensor._make_wrapper_subclass(Wrapper, (32,), (1,), 256, dtype=torch.float32, device="cuda:0")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: torch.zeros(32), "on the CPU"),
        (lambda: torch.zeros(32, device="meta"), "argument 1"),
        (lambda: floats(32, 32).T, "not contiguous"),
        (lambda: floats(64)[::2], "not contiguous"),
        (lambda: floats(1).expand(32), "not contiguous"),
        (lambda: torch._neg_view(floats(32)), "negative or conjugate"),
        (lambda: floats(32).to(torch.complex64).conj(), "negative or conjugate"),
        (lambda: floats(32).to_sparse(), "argument 1"),
        (fake, "memory"),
        (wrapper, "memory"),
        (lambda: resized(0), "memory"),
        (lambda: resized(1024), "memory"),
    ],
)
def test_a_tensor_that_would_give_a_wrong_result_is_refused(make, cause):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        copy(make(), floats(32))


def test_an_empty_tensor_and_an_empty_grid():
    PROGRAM.kernel("copy", "float")(floats(0), floats(0), grid=0, block=32)
    out = floats(32)
    PROGRAM.kernel("column", 0)(floats(0), 0, out, grid=1, block=32)
    assert (out == -1).all()


def test_the_current_stream_is_read_at_each_launch():
    x, out = floats(32), floats(32)
    copy(x, out)
    for stream, given in ((torch.cuda.Stream(), False), (torch.cuda.Stream(), True)):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(20_000_000)
            x.normal_()
            if not given:
                copy(x, out)
        if given:
            copy(x, out, stream=stream)
        torch.cuda.synchronize()
        assert torch.equal(out, x)


def test_a_new_thread_can_launch():
    x, out = floats(32), floats(32)
    thread = threading.Thread(target=copy, args=(x, out))
    thread.start()
    thread.join()
    assert torch.equal(out, x)


@pytest.mark.skipif(bool(os.environ.get("TEST_OLDER_TORCH")), reason="this is that run")
def test_all_of_this_holds_on_the_route_for_older_torch():
    finish(
        start([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__], env={"TEST_OLDER_TORCH": 1})
    )
