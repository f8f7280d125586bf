"""StyleGAN2's operators on CPU tensors, against float64 references."""

import itertools
import random

import cukiln
import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near
from stylegan_formulas import bias_act_reference, leaky_reference, upfirdn_reference

DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
LAYOUTS = [torch.contiguous_format, torch.channels_last]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_bias_act_in_every_mode(dtype):
    for shape in [(5,), (7, 3), (2, 5, 3, 3), (0, 4, 2)]:
        x, refer = torch.randn(2, *shape).to(dtype)
        bias = torch.randn(shape[min(1, len(shape) - 1)]).to(dtype)
        for case in itertools.product([bias, None], [refer, None], [1, 2, 3], [0, 1, 2]):
            expected = bias_act_reference(x, *case, 0.3, 1.5).to(dtype)
            torch.testing.assert_close(ops.fused_bias_act(x, *case, 0.3, 1.5), expected)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_every_half_is_read_and_rounded_as_torch_does(dtype):
    x = torch.arange(-(2**15), 2**15).short().view(dtype)
    expected = (x.double() * 1.5).to(dtype)
    torch.testing.assert_close(ops.fused_leaky_relu(x, None, 1.0, 1.5), expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_fused_leaky_relu_has_the_slope_that_was_asked_for_and_its_gradients(dtype, layout):
    for shape in [(2, 5, 3, 7), (0, 5, 2, 2)]:
        ours = [
            torch.randn(shape).to(dtype, memory_format=layout).requires_grad_(),
            torch.randn(5).to(dtype).requires_grad_(),
        ]
        exact = [tensor.detach().double().requires_grad_() for tensor in ours]
        y, expected = ops.fused_leaky_relu(*ours, 0.05, 2), leaky_reference(*exact, 0.05, 2)
        dy = torch.randn_like(y)
        assert_near(
            [y, *torch.autograd.grad(y, ours, dy)], [expected, *torch.autograd.grad(expected, exact, dy.double())]
        )


def test_upfirdn2d_and_its_gradient():
    rng = random.Random(0)
    for _ in range(100):
        up, down = (tuple(rng.choice([1, 1, 2, 3, 4]) for _ in "xy") for _ in range(2))
        steps = (up, down, tuple(rng.randint(-2, 9) for _ in range(4)))
        x = torch.randn(2, 3, rng.randint(12, 20), rng.randint(12, 20))
        ours = x.to(rng.choice(DTYPES), memory_format=rng.choice(LAYOUTS)).requires_grad_()
        exact, kernel = ours.detach().double().requires_grad_(), torch.randn(rng.randint(1, 6), rng.randint(1, 6))
        y, expected = ops.upfirdn2d(ours, kernel, *steps), upfirdn_reference(exact, kernel.double(), *steps)
        dy = torch.randn_like(y)
        assert_near(
            [y, *torch.autograd.grad(y, ours, dy)], [expected, *torch.autograd.grad(expected, exact, dy.double())]
        )


def test_a_layer_has_gradients_of_the_second_order_and_compiles():
    kernel = torch.randn(4, 3, dtype=torch.float64)

    def layer(x, bias):
        return ops.fused_leaky_relu(ops.upfirdn2d(x, kernel, up=(2, 1), down=(1, 2), pad=(2, 1)), bias, 0.1)

    inputs = [torch.randn(size, dtype=torch.float64, requires_grad=True) for size in ((1, 2, 4, 3), 2)]
    assert torch.autograd.gradcheck(layer, inputs)
    assert torch.autograd.gradgradcheck(layer, inputs)
    assert torch.equal(torch.compile(layer, fullgraph=True, backend="aot_eager")(*inputs), layer(*inputs))


def test_a_wrong_argument_is_named():
    with pytest.raises(cukiln.ArgumentError, match="`bias` has 3 elements"):
        ops.fused_leaky_relu(torch.ones(2, 4), torch.ones(3))
    with pytest.raises(cukiln.ArgumentError, match="`kernel` is larger"):
        ops.upfirdn2d(torch.ones(1, 1, 2, 2), torch.ones(4, 4))
