"""Kernels inside PyTorch: as operators, under the compiler, and with its random state."""

import cukiln
import pytest
import torch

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
