"""The launch features, each with a kernel whose values show that it worked."""

import gc
import struct
import threading

import cukiln
import pytest
import torch
from support import python

FILL = "__global__ void fill(int* out, int value) { out[threadIdx.x] += value; }\n"


def zeros(*shape):
    return torch.zeros(*shape, device="cuda", dtype=torch.int32)


def test_a_grid_and_a_block_of_three_dimensions():
    source = """__global__ void k(int* out) {
      const int block = (blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x, thread = (threadIdx.z * 5 + threadIdx.y) * 4 + threadIdx.x;
      out[block * 120 + thread] = block * 120 + thread;
    }"""
    out = zeros(24 * 120)
    cukiln.Program(source).kernel("k")(out, grid=(2, 3, 4), block=(4, 5, 6))
    assert out.tolist() == list(range(24 * 120))


def test_static_and_dynamic_shared_memory_past_48_kb():
    source = """
    constexpr int kDynamic = 16384;
    __global__ void __launch_bounds__(128) k(int* out) {
      __shared__ int fixed[10000];
      extern __shared__ int more[];
      fixed[9999 - threadIdx.x] = more[kDynamic / 4 - 1 - threadIdx.x] = threadIdx.x;
      __syncthreads();
      out[threadIdx.x] = fixed[9968 + threadIdx.x] + more[kDynamic / 4 - 32 + threadIdx.x];
    }"""
    kernel, out = cukiln.Program(source).kernel("k", constants={"bytes": "kDynamic"}), zeros(32)
    kernel(out, grid=1, block=32, shared_bytes=kernel.constants["bytes"])
    assert out.tolist() == list(range(62, -1, -2))
    attributes = kernel.attributes()
    assert (attributes.static_shared_bytes, attributes.max_threads_per_block) == (40000, 128)
    assert kernel.occupancy(32) > kernel.occupancy(32, attributes.max_dynamic_shared_bytes) == 1
    kernel(out, grid=1, block=32, shared_bytes=attributes.max_dynamic_shared_bytes)
    with pytest.raises(cukiln.LaunchError, match="40000 bytes of static and 300000"):
        kernel(out, grid=1, block=32, shared_bytes=300000)


@pytest.mark.unsanitized
def test_a_shape_that_the_driver_refuses_is_explained(hopper):
    kernel = cukiln.Program("__global__ void __launch_bounds__(128) k() {}").kernel("k")
    blocks = kernel.occupancy(128) * torch.cuda.get_device_properties().multi_processor_count
    for config, cause in (
        ({"grid": 1, "block": 256}, "__launch_bounds__ allow at most 128"),
        ({"grid": 31, "block": 1, "cluster": 2}, "whole number of clusters"),
        ({"grid": blocks + 1, "block": 128, "cooperative": True}, f"only {blocks} are resident"),
    ):
        with pytest.raises(cukiln.LaunchError, match=cause):
            kernel(**config)


@pytest.mark.parametrize("state", ["cold", "disk", "loaded"])
@pytest.mark.unsanitized
def test_a_first_call_inside_a_capture_replays_after_the_kernel_is_dropped(salt, state):
    if state == "disk":
        python(f"cukiln.Program({FILL + salt!r}).compile()")
    kernel, out, graph = cukiln.Program(FILL + salt).kernel("fill"), zeros(32), torch.cuda.CUDAGraph()
    if state == "loaded":
        kernel(zeros(32), 1, grid=1, block=32)
    with torch.cuda.graph(graph):
        kernel(out, 5, grid=1, block=32, shared_bytes=60000)
        kernel(cukiln.pointer(out.data_ptr()), 2, grid=1, block=32)
    del kernel
    gc.collect()
    assert out.sum() == 0
    graph.replay()
    graph.replay()
    assert (out == 14).all()


@pytest.mark.unsanitized
def test_a_first_call_while_another_thread_captures(salt):
    out, other, graph, stream = zeros(32), zeros(32), torch.cuda.CUDAGraph(), torch.cuda.Stream()
    thread = threading.Thread(
        target=lambda: cukiln.Program(FILL + salt).kernel("fill")(other, 3, grid=1, block=32, stream=stream)
    )
    with torch.cuda.graph(graph):
        out += 1
        thread.start()
        thread.join()
        out += 1
    graph.replay()
    torch.cuda.synchronize()
    assert (out.tolist(), other.tolist()) == ([2] * 32, [3] * 32)


def test_ptx_for_an_older_architecture_runs(salt):
    out = zeros(32)
    cukiln.Program(FILL + salt, archs=["compute_75"]).kernel("fill")(out, 3, grid=1, block=32)
    assert (out == 3).all()


@pytest.mark.parametrize("size", [2, 16])
def test_a_cluster_reads_its_neighbours_shared_memory(hopper, size):
    source = """#include <cooperative_groups.h>
    __global__ void k(int* out) {
      __shared__ int mine;
      auto cluster = cooperative_groups::this_cluster();
      mine = blockIdx.x;
      cluster.sync();
      out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
      cluster.sync();
    }"""
    kernel, out = cukiln.Program(source).kernel("k"), zeros(32)
    kernel(out, grid=32, block=1, cluster=size)
    assert out.tolist() == [i // size * size + (i + 1) % size for i in range(32)]


def test_a_cooperative_grid_synchronises():
    source = """#include <cooperative_groups.h>
    __global__ void k(int* total, int* seen) {
      atomicAdd(total, 1);
      cooperative_groups::this_grid().sync();
      seen[blockIdx.x] = *total;
    }"""
    kernel = cukiln.Program(source).kernel("k")
    blocks = kernel.occupancy(256) * torch.cuda.get_device_properties().multi_processor_count
    seen = zeros(blocks)
    kernel(zeros(1), seen, grid=blocks, block=256, cooperative=True)
    assert (seen == blocks * 256).all()


@pytest.mark.unsanitized
def test_a_dependent_launch_starts_before_the_kernel_ahead_has_ended(hopper):
    source = """
    __global__ void first(volatile int* flag, int* out) {
      asm volatile("griddepcontrol.launch_dependents;");
      for (long long start = clock64(); *flag == 0 && clock64() - start < 2000000000;) {}
      out[0] = *flag;
    }
    __global__ void second(volatile int* flag, int* out) {
      *flag = 7;
      asm volatile("griddepcontrol.wait;" ::: "memory");
      out[1] = out[0] + 1;
    }"""
    program, flag, out = cukiln.Program(source), zeros(1), zeros(2)
    program.kernel("second").load()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        program.kernel("first")(flag, out, grid=1, block=1)
        program.kernel("second")(flag, out, grid=1, block=1, pdl=True)
        assert out.tolist() == [7, 8]


def test_kernels_share_variables_with_each_other_and_with_the_host():
    source = """
    namespace tally { __device__ int total; }
    static __constant__ int gain[2];
    template <int N> __global__ void add() { tally::total += N * gain[1]; }
    template <int N> __global__ void show(int* out) { *out = gain[1] + N; }"""
    program, out = cukiln.Program(source, kernels=["add<1>", "add<10>"]), zeros(1)
    program.write_variable("gain", struct.pack("2i", 0, 3))
    program.write_variable("tally::total", struct.pack("i", 100))
    for n in (1, 10):
        program.kernel("add", n)(grid=1, block=1)
    assert program.read_variable("tally::total") == struct.pack("i", 133)
    program.kernel("show", 1)(out, grid=1, block=1)
    assert out.item() == 4


@pytest.mark.unsanitized
def test_after_import_and_precompile_a_fork_child_can_use_the_gpu():
    code = f"""
        import torch
        kernel = cukiln.Program({FILL!r}).kernel("fill")
        cukiln.precompile([kernel])
        if os.fork() == 0:
            out = torch.zeros(32, device="cuda", dtype=torch.int32)
            kernel(out, 4, grid=1, block=32)
            print(out.sum().item(), cukiln.stats()["compiles"])
        else:
            sys.exit(os.wait()[1])
    """
    result = python(code)
    assert (result.stdout, result.stderr) == ("128 1\n", "")


@pytest.mark.unsanitized
def test_a_launch_after_the_context_is_made_anew():
    code = """
        import ctypes, struct
        driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        program = cukiln.Program("__device__ int n; __global__ void k() { n += 7; }")
        assert driver.cuInit(0) == 0
        for _ in range(2):
            assert driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
            program.kernel("k")(grid=1, block=1)
            print(struct.unpack("i", program.read_variable("n"))[0])
            assert driver.cuCtxDestroy_v2(context) == 0
    """
    assert python(code).stdout == "7\n7\n"


def test_tma_copies_a_tile_of_a_strided_tensor(hopper):
    source = """#include <cuda.h>
    __global__ void k(const __grid_constant__ CUtensorMap map, int row, int column, float* out) {
      __shared__ alignas(128) float tile[8 * 16];
      __shared__ unsigned long long barrier;
      const unsigned to = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
      if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 512;" ::"r"(done) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(to), "l"(&map), "r"(column), "r"(row), "r"(done) : "memory");
      }
      __syncthreads();
      asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(done) : "memory");
      out[threadIdx.x] = tile[threadIdx.x];
    }"""
    x, out = torch.randn(20, 64, device="cuda")[:, :40], torch.empty(8, 16, device="cuda")
    cukiln.Program(source).kernel("k")(cukiln.tensor_map(x, (8, 16)), 4, 32, out, grid=1, block=128)
    assert torch.equal(out, torch.nn.functional.pad(x[4:12, 32:], (0, 8)))


def test_wgmma_runs_on_the_default_target(hopper):
    source = """#include <cuda_fp16.h>
    __device__ unsigned long long describe(const __half* tile) { return __cvta_generic_to_shared(tile) >> 4 | 8ULL << 16 | 16ULL << 32; }
    __device__ int place(int i) { return i / 128 * 128 + i % 16 / 8 * 64 + i / 16 % 8 * 8 + i % 8; }
    __global__ void k(const __half* a, const __half* b, float* out) {
      __shared__ alignas(128) __half left[64 * 16], right[8 * 16];
      for (int i = threadIdx.x; i < 64 * 16; i += 128) left[place(i)] = a[i];
      right[place(threadIdx.x)] = b[threadIdx.x];
      asm volatile("fence.proxy.async;" ::: "memory");
      __syncthreads();
      float d[4] = {};
      asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                   "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(describe(left)), "l"(describe(right)) : "memory");
      const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
      for (int i = 0; i < 4; ++i) out[(row + i / 2 * 8) * 8 + column + i % 2] = d[i];
    }"""
    a, b = (torch.randn(rows, 16, device="cuda", dtype=torch.float16) for rows in (64, 8))
    out = torch.empty(64, 8, device="cuda")
    cukiln.Program(source).kernel("k")(a, b, out, grid=1, block=128)
    torch.testing.assert_close(out.double(), a.double() @ b.double().T, atol=1e-4, rtol=1e-4)


@pytest.mark.unsanitized
def test_autotune_picks_the_faster_define_and_puts_back_what_the_trials_wrote(salt):
    source = """__device__ int calls;
    struct Out { int* at; };
    __global__ void k(Out out) {
      for (long long start = clock64(); clock64() - start < DELAY;) {}
      out.at[2 * threadIdx.x] += ++calls;
    }"""
    tuned = cukiln.autotune(
        lambda delay: cukiln.Program(source + salt, defines={"DELAY": delay}).kernel("k"),
        {"delay": [400000, 1000, 200000]},
        launch=lambda *_: {"grid": 1, "block": 1},
        key=lambda _: 0,
        default={"delay": 400000},
    )
    out = zeros(8) + 10
    arguments = ({"at": cukiln.pointer(out[::2], strided=True)},)
    tuned(*arguments)
    assert (tuned.choice(*arguments), out.tolist()) == ({"delay": 1000}, [11] + [10] * 7)
