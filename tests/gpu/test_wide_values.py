"""Complex and 128-bit numbers, pinned memory, CuPy's textures, and the writes of variables, on a GPU."""

import gc
import struct

import cukiln
import numpy as np
import pytest
import torch

ONE = {"grid": 1, "block": 1}


def test_complex_numbers_wide_integers_and_arrays_arrive():
    source = """
    #include <cuda/std/array>
    #include <cuda/std/complex>
    __global__ void k(cuda::std::complex<float>* out, long* halves, cuda::std::complex<float> z, __int128 n, cuda::std::array<int, 2> a) {
      *out = z * z + float(a[1]);
      halves[0] = n >> 64;
      halves[1] = n;
    }"""
    out, halves = torch.zeros(1, dtype=torch.complex64, device="cuda"), torch.zeros(2, dtype=torch.int64, device="cuda")
    kernel = cukiln.Program(source, options=["--device-int128"]).kernel("k")
    kernel(out, halves, 1 + 2j, -(5 << 64) + 7, np.array([0, 10]), **ONE)
    assert (out.item(), halves.tolist()) == (7 + 4j, [-5, 7])


def test_a_kernel_reads_and_writes_pinned_memory_which_is_kept_until_it_ends():
    kernel = cukiln.Program("__global__ void k(const float* x, float* y) { *y = 2 * *x; }").kernel("k")
    kernel.load()
    y = torch.zeros(1).pin_memory()
    torch.cuda._sleep(10**8)
    kernel(torch.full((1,), 21.0).pin_memory(), y, **ONE)
    others = [torch.zeros(1).pin_memory() for _ in range(8)]
    torch.cuda.synchronize()
    assert (y.item(), len(others)) == (42, 8)


def test_cupys_textures_surfaces_and_memory():
    cupy = pytest.importorskip("cupy")
    texture, runtime = cupy.cuda.texture, cupy.cuda.runtime
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(channel, 4, 2, flags=runtime.cudaArraySurfaceLoadStore)
    array.copy_from(cupy.arange(8, dtype="float32").reshape(2, 4))
    resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
    sampling = texture.TextureDescriptor([runtime.cudaAddressModeClamp] * 2, runtime.cudaFilterModePoint)
    source = """__global__ void k(cudaTextureObject_t t, cudaSurfaceObject_t s, float* out) {
      out[0] = tex2D<float>(t, 2, 1);
      out[1] = surf2Dread<float>(s, 4, 0);
    }"""
    out = cupy.zeros(2, "float32")
    cukiln.Program(source).kernel("k")(
        texture.TextureObject(resource, sampling), texture.SurfaceObject(resource), out.data, **ONE
    )
    gc.collect()
    assert out.tolist() == [6, 1]


TABLE = (
    "__constant__ int table[4]; template <int N> __global__ void k(int* out) { out[threadIdx.x] = table[threadIdx.x]; }"
)


def table_in(program, instance):
    out = torch.zeros(4, dtype=torch.int32, device="cuda")
    program.kernel("k", instance)(out, grid=1, block=4)
    return out


def test_writes_of_a_variable_keep_the_streams_order_and_reach_later_modules(salt):
    program = cukiln.Program(TABLE + salt)
    table_in(program, 1)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        before = table_in(program, 1)
        program.write_variable("table", struct.pack("4i", 1, 2, 3, 4))
        program.write_variable("table", torch.full((2,), 9, dtype=torch.int32, device="cuda"), offset=4)
        results = [before, table_in(program, 1), table_in(program, 2)]
        assert [result.tolist() for result in results] == [[0] * 4, [1, 9, 9, 4], [1, 9, 9, 4]]


def test_a_graph_repeats_the_writes_of_a_variable(salt):
    program = cukiln.Program(TABLE + salt)
    table_in(program, 1)
    value, graph = torch.zeros(1, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        program.write_variable("table", struct.pack("4i", 1, 2, 3, 4))
        program.write_variable("table", value, offset=12)
        out = table_in(program, 1)
    for number in (50, 60):
        program.write_variable("table", bytes(16))
        value.fill_(number)
        graph.replay()
        assert out.tolist() == [1, 2, 3, number]


def test_the_carveout_limits_occupancy_and_clusters_are_counted(salt):
    kernel = cukiln.Program("__global__ void k() {}" + salt).kernel("k")
    usual = kernel.occupancy(32, shared_bytes=8192)
    kernel.set_shared_carveout(0)
    assert kernel.occupancy(32, shared_bytes=8192) < usual
    if torch.cuda.get_device_capability() >= (9, 0):
        blocks = kernel.occupancy(1024) * torch.cuda.get_device_properties(0).multi_processor_count
        assert blocks // 4 <= kernel.cluster_occupancy(1024, 2) <= blocks // 2
