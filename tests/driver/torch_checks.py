"""Checks of torch's tensors on the stand-in driver. They run in a process of their own, for each way to read a tensor."""

import cukiln
import pytest
import torch
from driver.arrays import address

ADDRESS = address()
POINTERS = {
    "signed char": "int8",
    "unsigned char": "bool uint8 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2",
    "__nv_fp8_e8m0": "float8_e8m0fnu uint8",
    "__nv_fp4x2_e2m1": "float4_e2m1fn_x2 uint8",
    "__nv_fp8_e4m3": "float8_e4m3fn",
    "__half2": "float16 complex32",
    "Byte": "uint8",
}
PROGRAM = cukiln.Program(
    """
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#include <cuda_fp4.h>
#else
struct __nv_fp8_e8m0 { char bits; };
struct __nv_fp4x2_e2m1 { char bits; };
#endif
struct Byte { char bits; };
struct Accessor { float* data_; long sizes_[1], strides_[1]; };
struct Buffers { float* in; float* out; };
struct alignas(64) Map { char opaque[128]; };
__global__ void move_tile(const __grid_constant__ Map in, const __grid_constant__ Map out) {
  asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%0, {0}], [%1];" ::"l"(&in), "r"(0));
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(&out), "r"(0));
}
__global__ void any(void* x) {}
__global__ void copy(float* in, float* out) { *out = *in; }
__global__ void copy_fields(Buffers b) { *b.out = *b.in; }
__global__ void copy_accessors(Accessor in, Accessor out) { *out.data_ = *in.data_; }
"""
    + "".join(f"__global__ void k{i}({type}* x) {{}}\n" for i, type in enumerate(POINTERS))
)


def on_gpu(dtype=torch.float32, *, data=ADDRESS, storage_bytes=1024, offset=0, stride=1):
    """A CUDA tensor of four elements, which torch makes without asking any driver."""
    device = torch.device("cuda:0")
    storage = torch._C._construct_storage_from_data_pointer(data, device, storage_bytes)
    metadata = {"size": (4,), "stride": (stride,), "dtype": dtype, "device": device, "storage_offset": offset}
    return torch._C._construct_CUDA_Tensor_From_Storage_And_Metadata(metadata, storage)


def launch(name, *arguments, grid=1):
    PROGRAM.kernel(name)(*arguments, grid=grid, block=1, stream=0)


def check_lazy_views_and_cpu_tensors():
    plain = torch.zeros(4)
    for tensor in (plain, torch.nn.Parameter(plain)):
        with pytest.raises(cukiln.ArgumentError, match="on the CPU"):
            launch("any", tensor)
    for tensor in (torch._neg_view(plain), plain.cfloat().conj(), plain.cfloat().conj().imag, plain.chalf().conj()):
        with pytest.raises(cukiln.ArgumentError, match="negative or conjugate"):
            launch("any", tensor)


def check_storage():
    launch("any", on_gpu(storage_bytes=24, offset=2))
    with torch._subclasses.FakeTensorMode():
        fakes = [torch.empty(512, device="cuda"), torch.empty(512, device="cuda").as_strided((4,), (1,), 256)]
    for tensor in (
        on_gpu(data=0, storage_bytes=0, offset=256),
        on_gpu(data=0, storage_bytes=4096, offset=256),
        on_gpu(storage_bytes=23, offset=2),
        on_gpu(storage_bytes=24, stride=2),
        on_gpu(torch.bits16, storage_bytes=7),
        *fakes,
    ):
        for given in (tensor, cukiln.pointer(tensor, strided=True, reinterpret=True)):
            with pytest.raises(cukiln.ArgumentError, match="memory"):
                launch("any", given)
        with pytest.raises(cukiln.ArgumentError, match="memory"):
            cukiln.tensor_map(tensor, [4])


def check_dtypes():
    for dtype in {value for value in vars(torch).values() if isinstance(value, torch.dtype)}:
        tensor = on_gpu(dtype)
        launch("any", tensor)
        for i, accepted in enumerate(POINTERS.values()):
            if str(dtype).removeprefix("torch.") in accepted.split():
                launch(f"k{i}", tensor)
            else:
                with pytest.raises(cukiln.ArgumentError, match="takes a tensor of"):
                    launch(f"k{i}", tensor)


def check_versions():
    for name, arrange in (
        ("copy", lambda x, y: (x, y)),
        ("copy", lambda x, y: (cukiln.pointer(x), cukiln.pointer(y, strided=True))),
        ("copy_fields", lambda x, y: ({"in": x, "out": y},)),
        ("copy_fields", lambda x, y: ([x, y],)),
        ("copy_accessors", lambda x, y: (x, y)),
        ("move_tile", lambda x, y: (cukiln.tensor_map(x, [4]), cukiln.tensor_map(y, [4]))),
    ):
        x, y = on_gpu(), on_gpu()
        launch(name, *arrange(x, y), grid=0)
        with pytest.raises(cukiln.ArgumentError):
            launch(name, *arrange(x, y), None)
        assert (x._version, y._version) == (0, 0)
        launch(name, *arrange(x, y))
        assert (x._version, y._version) == (0, 1)
    with torch.inference_mode():
        inferred = on_gpu()
        launch("copy", inferred, y)
    launch("copy", y, inferred)
    assert (inferred.is_inference(), y._version) == (True, 2)


def check_pinned_tensors():
    class Pinned(torch.Tensor):
        def is_pinned(self):
            return True

    tensor = torch.zeros(4).as_subclass(Pinned)
    launch("copy", on_gpu(), tensor)
    assert tensor._version == 1
    tensor.untyped_storage().resize_(4)
    with pytest.raises(cukiln.ArgumentError, match="too small"):
        launch("any", tensor)


def check_all():
    check_pinned_tensors()
    check_lazy_views_and_cpu_tensors()
    check_storage()
    check_dtypes()
    check_versions()
