"""Kernels inside PyTorch: as operators, under the compiler, and with its random state."""

from concurrent.futures import ThreadPoolExecutor

import cukiln
import pytest
import torch
from cukiln import ops
from torch.utils.checkpoint import checkpoint

SOURCE = """
template <class T> __global__ void axpy(const T* x, T* y, float a, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void square(const float* x, float* y, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[i] = x[i] * x[i];
}
"""


def shape(x, *_):
    return {"grid": (x.numel() + 255) // 256, "block": 256}


@pytest.fixture
def program(salt):
    torch.compiler.reset()
    return cukiln.Program(SOURCE + salt)


@pytest.fixture
def axpy(program):
    return cukiln.torch.op(
        "tests::axpy",
        program.kernel("axpy<float>"),
        lambda x, *_: {**shape(x), "kernel": program.kernel("axpy", x.dtype)},
    )


@pytest.fixture
def square(program):
    outputs, derived = {"y": torch.empty_like}, {"n": torch.numel}
    return cukiln.torch.op(
        "tests::square",
        program.kernel("square"),
        shape,
        outputs=outputs,
        derived=derived,
        backward=lambda dy, x: 2 * x * dy,
    )


def test_operators_pass_opcheck(axpy, square):
    x, y = (torch.randn(1000, device="cuda") for _ in range(2))
    results = [torch.library.opcheck(axpy, (x, y, 2.0, 1000)), torch.library.opcheck(square, (x.requires_grad_(),))]
    assert {outcome for result in results for outcome in result.values()} == {"SUCCESS"}
    torch.testing.assert_close(torch.autograd.grad(square(x).sum(), x)[0], 2 * x)


@pytest.mark.parametrize("options", [{"dynamic": True}, {"mode": "reduce-overhead"}])
def test_a_cold_call_under_the_compiler_breaks_no_graph(axpy, square, options):
    @torch.compile(fullgraph=True, **options)
    def model(x):
        y = square(x + 1).double()
        axpy(x.double(), y, 3.0, x.numel())
        return y

    for size in (1000, 1000, 1000, 300, 1000):
        x = torch.randn(size, device="cuda")
        torch.testing.assert_close(model(x).float(), (x + 1) ** 2 + 3 * x)


@pytest.mark.filterwarnings("ignore")
def test_a_bare_kernel_in_a_compiled_function_gives_the_right_result(program):
    known = program.kernel("axpy<float>")

    @torch.compile(backend="aot_eager")
    def model(x):
        y = x * 2
        program.kernel("axpy", x.dtype)(x, y, 3.0, x.numel(), **shape(x))
        known(cukiln.pointer(x), y, 1.0, x.numel(), **shape(x))
        return y + 1

    for _ in range(2):
        x = torch.randn(1000, device="cuda")
        torch.testing.assert_close(model(x), 6 * x + 1)


RANDOM = """
#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <curand_kernel.h>
__global__ void uniform(at::PhiloxCudaState philox, float* out) {
  auto [seed, offset] = at::cuda::philox::unpack(philox);
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, offset, &state);
  out[threadIdx.x] = curand_uniform4(&state).x;
}"""


def test_philox_state_gives_torchs_own_numbers_eagerly_and_at_each_replay():
    uniform, out, graph = (
        cukiln.Program(RANDOM).kernel("uniform"),
        torch.empty(2, 256, device="cuda"),
        torch.cuda.CUDAGraph(),
    )

    def draw():
        for row in out:
            uniform(cukiln.torch.philox_state(4), row, grid=1, block=256)

    with torch.cuda.graph(graph):
        draw()
    torch.manual_seed(5)
    expected = torch.stack([torch.rand(256, device="cuda") for _ in range(6)]).view(3, 2, 256)
    torch.manual_seed(5)
    for step, wanted in zip((draw, graph.replay, graph.replay), expected, strict=True):
        step()
        assert torch.equal(out, wanted)
    uniform(cukiln.torch.philox_state(4, torch.Generator("cuda").manual_seed(5)), out, grid=1, block=256)
    assert torch.equal(out[0], expected[0, 0])


MASK = """
#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <curand_kernel.h>
__global__ void mask(const float* like, float* out, at::PhiloxCudaState philox) {
  auto [seed, offset] = at::cuda::philox::unpack(philox);
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, offset, &state);
  out[threadIdx.x] = curand_uniform4(&state).x < 0.5f;
}"""


@pytest.mark.parametrize("mode", ["eager", "default", "reduce-overhead"])
@pytest.mark.parametrize("is_checkpointed", [False, True])
@pytest.mark.parametrize("mutates", [False, True])
def test_an_operator_with_philox_state_is_random_as_torchs_own_are(mode, is_checkpointed, mutates):
    operator = cukiln.torch.op(
        "tests::mask",
        cukiln.Program(MASK).kernel("mask"),
        lambda *_: {"grid": 1, "block": 512},
        outputs={} if mutates else {"out": torch.empty_like},
        derived={"philox": lambda *_: cukiln.torch.philox_state(4)},
    )

    def mask_for(x):
        if not mutates:
            return operator(x)
        out = torch.zeros_like(x)
        operator(x, out)
        return out

    def block(x):
        same = x.detach()
        return x * mask_for(same) + 2 * x * mask_for(same)

    def model(x):
        return checkpoint(block, x, use_reentrant=False) if is_checkpointed else block(x)

    torch.compiler.reset()
    x = torch.ones(512, device="cuda", requires_grad=True)
    run, results = model if mode == "eager" else torch.compile(model, fullgraph=True, mode=mode), []
    for _ in range(4):
        y = run(x)
        results.append(y.detach().clone())
        assert y.unique().tolist() == [0, 1, 2, 3]
        assert torch.equal(torch.autograd.grad(y.sum(), x)[0], results[-1])
    assert not torch.equal(*results[-2:])


def test_threads_lose_none_of_the_generators_offsets():
    x, generator, calls = torch.ones(1, 8, device="cuda"), torch.Generator("cuda"), 20000
    jobs = [
        lambda: cukiln.torch.philox_state(4, generator),
        lambda: ops.dropout_add_ln_fwd(x, None, x[0], *[None] * 5, 0.5, 1e-5, 1.0, 0, generator),
        *[lambda: torch.empty_like(x).uniform_(generator=generator)] * 4,
    ]
    for job in jobs:
        job()
    one_round = generator.get_offset()

    def repeat(job):
        for _ in range(calls):
            job()

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(repeat, jobs))
    assert generator.get_offset() == (calls + 1) * one_round


def test_a_function_launches_an_autotuned_kernel_and_another_under_autocast(program):
    tuned = cukiln.autotune(
        lambda block: program.kernel("square"),
        {"block": [256]},
        launch=lambda choice, x, y, n: {**shape(x), **choice},
        key=lambda x, y, n: n,
        default={"block": 256},
    )

    def square_plus(x: torch.Tensor, a: float) -> torch.Tensor:
        x, y = x.contiguous(), x.new_empty(x.shape)
        tuned(x, y, x.numel())
        program.kernel("axpy", x.dtype)(x, y, a, x.numel(), **shape(x))
        return y

    operator = cukiln.torch.op(
        "tests::square_plus",
        square_plus,
        fake=lambda x, a: x.new_empty(x.shape),
        backward=lambda dy, x, a: (dy * (2 * x + a), None),
        autocast=torch.float32,
    )

    def step(run):
        with torch.autocast("cuda"):
            y = run(x, 3.0)
        return y, torch.autograd.grad(y.sum(), x)

    x = torch.randn(30, 40, device="cuda", dtype=torch.float16).t().requires_grad_()
    expected = step(lambda x, a: (wide := x.float()) * wide + a * wide)
    for run in (operator, torch.compile(lambda x, a: operator(x, a), fullgraph=True)):
        torch.testing.assert_close(step(run), expected)
    assert set(torch.library.opcheck(operator, (x.detach().float().requires_grad_(), 3.0)).values()) == {"SUCCESS"}


def test_a_call_on_cuda_tensors_skips_the_dispatcher_or_crosses_it_once(square, monkeypatch):
    x = torch.randn(1000, device="cuda")
    assert square.would_only_run((x,))
    monkeypatch.setattr(torch.ops.tests.square.default, "redispatch", lambda *values: pytest.fail("it crossed twice"))
    torch.testing.assert_close(torch.ops.tests.square(x), x * x)


def test_the_profiler_sees_the_operators_of_a_compiled_graph(square):
    model, x = torch.compile(lambda x: square(x), fullgraph=True), torch.randn(1000, device="cuda")
    model(x)
    with torch.autograd.profiler.profile() as profile:
        model(x)
    assert "tests::square" in [event.name for event in profile.function_events]


def test_a_training_step_of_shipped_operators_is_captured_and_leaks_no_memory():
    def step():
        y = ops.dropout_add_rms_norm(ops.layer_norm(x, weight, weight, 1e-5), x, weight, None, 0.0, 1e-5)
        z = ops.fused_leaky_relu(ops.rms_norm(y, weight, 1e-5), weight)
        return z.detach(), *torch.autograd.grad(z, [x, weight], x.detach())

    x, weight = (torch.randn(shape, device="cuda", requires_grad=True) for shape in [(8, 256), 256])
    # The thread that torch runs a backward pass on may still hold the gradients when `grad` has returned.
    with torch.autograd.set_multithreading_enabled(False):
        step()
        allocated = torch.cuda.memory_allocated()
        step()
        assert torch.cuda.memory_allocated() <= allocated

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = step()
    for _ in range(2):
        x.detach().normal_()
        graph.replay()
        torch.testing.assert_close(replayed, step(), rtol=0, atol=0)


def test_a_shipped_operator_takes_a_negative_view_as_torchs_own_do():
    x, weight = torch.randn(8, 256, device="cuda"), torch.randn(256, device="cuda")
    assert torch.equal(ops.rms_norm(x._neg_view(), weight, 1e-5), ops.rms_norm(-x, weight, 1e-5))


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_the_plain_norms_take_a_parameter_subclass_and_compile_to_the_same_results(mode):
    class Sharded(torch.nn.Parameter):
        pass

    def step(run, weight):
        with torch.no_grad():
            inferred = run(x, weight).clone()
        y = run(x, weight)
        return [inferred, y.detach().clone(), *map(torch.clone, torch.autograd.grad(y, [x, weight], x.detach()))]

    def torchs(x, weight):
        z = torch.nn.functional.layer_norm(x, [256], weight, weight, 1e-5)
        return torch.nn.functional.rms_norm(z, [256], weight, 1e-5)

    def ours(x, weight):
        return ops.rms_norm(ops.layer_norm(x, weight, weight, 1e-5), weight, 1e-5)

    torch.compiler.reset()
    x, values = torch.randn(8, 256, device="cuda", requires_grad=True), torch.randn(256, device="cuda")
    weight, compiled = torch.nn.Parameter(values), torch.compile(ours, fullgraph=True, mode=mode)
    for run, given in [(ours, Sharded(values)), *[(compiled, weight)] * 3]:
        torch.testing.assert_close(step(run, given), step(torchs, weight), rtol=1e-4, atol=1e-4)
