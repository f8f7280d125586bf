"""StyleGAN2's operators against float64 references."""

import math
import random

import cukiln
import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near
from stylegan_formulas import bias_act_reference, leaky_reference, upfirdn_reference

DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_bias_act_in_every_mode_and_layout(dtype):
    for shape in [(5,), (32, 512), (7, 3), (2, 5, 3), (3, 8, 4, 4), (2, 3, 33, 65), (0, 4, 2)]:
        x, refer = torch.randn(2, *shape, device="cuda").to(dtype)
        bias = torch.randn(shape[min(1, len(shape) - 1)], device="cuda").to(dtype)
        views = [x.clone(), torch.cat([x.flatten()[:1], x.flatten()])[1:].view(shape), torch.stack([x, x], -1)[..., 0]]
        for view in views + ([x.to(memory_format=torch.channels_last)] if x.ndim == 4 else []):
            for case in [
                (bias, None, 3, 0),
                (None, refer, 3, 1),
                (bias, refer, 3, 1),
                (bias, None, 3, 1),
                (bias, None, 1, 1),
                (bias, None, 3, 2),
                (bias, None, 2, 2),
            ]:
                expected = bias_act_reference(x, *case, 0.2, 1.5).to(dtype)
                torch.testing.assert_close(ops.fused_bias_act(view, *case, 0.2, 1.5), expected)


def test_an_empty_bias_or_refer_is_absent():
    x, empty = torch.randn(4, 8, device="cuda"), torch.empty(0)
    assert torch.equal(ops.fused_bias_act(x, empty, empty, 3, 0, 0.5, 2), torch.nn.functional.leaky_relu(x, 0.5) * 2)


def test_a_wrong_argument_is_named():
    x = torch.randn(4, 8, device="cuda")
    for input, bias, refer, name in [
        (x.cpu(), x[0], None, "bias"),
        (x, x[0].cpu(), None, "bias"),
        (x.int(), None, None, "input"),
        (x, x[0].half(), None, "bias"),
        (x, x[0, :7], None, "bias"),
        (x, None, x[:2], "refer"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=f"`{name}`"):
            ops.fused_bias_act(input, bias, refer, 3, 1, 0.2, 1)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_gradients_of_fused_leaky_relu(dtype):
    for shape in [
        (32, 512),
        (128, 24),
        (65, 7),
        (1000, 3),
        (7, 5, 3),
        (2, 3, 64, 96),
        (3, 2, 67, 69),
        (2, 24, 9, 9),
        (2, 5, 32, 32),
        (5, 256, 48, 40),
        (300, 3, 4, 8),
        (0, 4, 2),
    ]:
        for layout in [torch.contiguous_format] + [torch.channels_last] * (len(shape) == 4):
            x, bias, dy = (torch.randn(size, device="cuda").to(dtype) for size in (shape, shape[1], shape))
            ours = [x.to(memory_format=layout).requires_grad_(), bias.requires_grad_()]
            exact = [tensor.detach().double().requires_grad_() for tensor in ours]
            y, expected = ops.fused_leaky_relu(*ours), leaky_reference(*exact)
            assert y.is_contiguous(memory_format=layout)
            assert_near(
                [y, *torch.autograd.grad(y, ours, dy)], [expected, *torch.autograd.grad(expected, exact, dy.double())]
            )


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_gradient_follows_the_signs_whatever_the_layouts_and_whatever_becomes_of_the_output(dtype):
    for shape in [(2, 8, 4, 4), (3, 5, 7, 3)]:
        x, dy = torch.randn(2, *shape, device="cuda").to(dtype)
        unaligned = torch.cat([x.flatten()[:1], x.flatten()])[1:].view(shape)
        for view in (x.clone(), unaligned, x.mT.contiguous().mT, x.to(memory_format=torch.channels_last)):
            y = ops.fused_leaky_relu(view.requires_grad_(), None, 0.25, 2).neg_()
            assert torch.equal(torch.autograd.grad(y, view, dy)[0], torch.where(x > 0, -2 * dy, -0.5 * dy))


@pytest.mark.parametrize("factors", [(0.2, 2**0.5), (-0.5, 1), (0.25, -2)])
@pytest.mark.unsanitized
def test_fused_leaky_relu_passes_gradgradcheck(factors):
    inputs = [torch.randn(size, device="cuda", dtype=torch.float64, requires_grad=True) for size in ((2, 3, 2, 3), 3)]
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda x, bias: ops.fused_leaky_relu(x, bias, *factors), inputs)
        assert check(lambda x: ops.fused_leaky_relu(x, None, *factors), inputs[:1])


@pytest.mark.parametrize("seed", range(8))
def test_upfirdn2d_and_its_gradient(seed):
    rng = random.Random(seed)
    usual = [
        ((2, 2), (1, 1), (2, 1) * 2),
        ((1, 1), (2, 2), (1, 1) * 2),
        ((1, 1), (1, 1), (2, 1) * 2),
        ((1, 1), (1, 1), (2, 2) * 2),
    ]
    cases = [((2, 8, 32, 48), (4, 4), *usual[seed % 4])]
    for _ in range(3):
        up, down = (tuple(rng.choice([1, 1, 2, 2, 3, 5]) for _ in "xy") for _ in range(2))
        shape = (2, rng.choice([1, 3, 8]), rng.randint(17, 40), rng.choice([17, 18, 20, 32, 40]))
        cases.append(
            (
                shape,
                (rng.randint(1, 6), rng.choice([1, 3, 4, 12])),
                up,
                down,
                tuple(rng.randint(-2, 9) for _ in range(4)),
            )
        )
    for shape, taps, *steps in cases:
        x, kernel = torch.randn(shape, device="cuda").to(rng.choice(DTYPES)), torch.randn(taps, device="cuda")
        for layout in (torch.contiguous_format, torch.channels_last):
            ours, exact = (
                x.to(memory_format=layout, copy=True).requires_grad_(),
                x.to(torch.float64, copy=True).requires_grad_(),
            )
            y, expected = ops.upfirdn2d(ours, kernel, *steps), upfirdn_reference(exact, kernel.double(), *steps)
            dy = torch.randn_like(y)
            assert_near(
                [y, *torch.autograd.grad(y, ours, dy)], [expected, *torch.autograd.grad(expected, exact, dy.double())]
            )


def check_upfirdn2d(x, taps, up, down, pad, kernel_dtype=torch.float32):
    kernel, steps = torch.randn(taps, device="cuda").to(kernel_dtype), ((up, up), (down, down), pad)
    assert_near([ops.upfirdn2d(x, kernel, *steps)], [upfirdn_reference(x.double(), kernel.double(), *steps)])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("up", "down"), [(1, 1), (2, 1), (1, 2)])
def test_upfirdn2d_on_rows_that_packs_do_not_fit(dtype, up, down):
    # Many planes in a block, many blocks in a plane, and rows too wide for a block.
    for shape in [(1, 1, 9, 9), (7, 43, 9, 9), (2, 3, 65, 65), (1, 3, 64, 64), (1, 2, 19, 2051), (1, 3, 300, 7)]:
        x = torch.randn(shape, device="cuda").to(dtype)
        for pad in [(1, 1, 1, 1), (2, 2, 2, 2), (-2, 41, 40, -3), (40, -2, -3, 41)]:
            check_upfirdn2d(x, (4, 4), up, down, pad)


@pytest.mark.parametrize("dtype", DTYPES[:3])
@pytest.mark.parametrize(("up", "down"), [(1, 1), (2, 1), (1, 2)])
def test_upfirdn2d_in_strips_from_any_address(dtype, up, down):
    # The input ends with its allocation.
    for skipped, shape in [(1, (1, 1, 1, 67)), (3, (3, 5, 30, 67)), (0, (1, 2, 9, 1025))]:
        x = torch.randn(skipped + torch.Size(shape).numel(), device="cuda").to(dtype)[skipped:].view(shape)
        for pad in [(2, 1, 2, 1), (0, 3, 4, 4), (3, 0, 0, 3)]:
            check_upfirdn2d(x, (4, 4), up, down, pad, dtype)


@pytest.mark.parametrize("dtype", DTYPES[:3])
@pytest.mark.parametrize(("up", "down"), [(1, 1), (2, 1), (1, 2)])
@pytest.mark.unsanitized
def test_upfirdn2d_in_large_calls(dtype, up, down):
    # The more rows a call has, the taller its strips and its tiles are.
    for shape in [(8, 700, 37, 67), (1, 2, 1500, 1025), (1, 1, 900, 2501), (16, 512, 16, 16), (3, 256, 64, 64)]:
        x = torch.randn(shape, device="cuda").to(dtype)
        for pad in (1, 1, 1, 1), (2, 1, 2, 1):
            check_upfirdn2d(x, (4, 4), up, down, pad)
    check_upfirdn2d(x.contiguous(memory_format=torch.channels_last), (4, 4), up, down, (2, 2, 2, 2))


@pytest.mark.parametrize("dtype", DTYPES[:2])
@pytest.mark.parametrize("size", [1e-7, 1, 1e6])
def test_upfirdn2d_keeps_the_precision_of_float32_taps_of_any_size(dtype, size):
    # The taps cancel but for a part that 16 bits would round away.
    x = torch.full((1, 2, 67, 67), 2**15 if size < 1 else 2**-8, device="cuda", dtype=dtype)
    kernel = torch.tensor([1 + 2**-12, -1] * 8, device="cuda").view(4, 4) * 2 ** round(math.log2(size))
    expected = upfirdn_reference(x.double(), kernel.double(), (1, 1), (1, 1), (0, 0, 0, 0))
    assert expected.to(dtype).all()
    assert torch.equal(ops.upfirdn2d(x, kernel), expected.to(dtype))


@pytest.mark.parametrize(("taps", "up", "down"), [((1, 12), 2, 1), ((3, 3), 3, 2), ((6, 5), 1, 1), ((2, 2), 4, 1)])
def test_upfirdn2d_in_strips_with_other_small_filters(taps, up, down):
    x = torch.randn(3, 20, 41, 67, device="cuda", dtype=torch.float16)
    check_upfirdn2d(x, taps, up, down, (taps[1] // 2, 1, taps[0], 0))


@pytest.mark.parametrize("width", [17, 67])
def test_upfirdn2d_keeps_a_nan_within_the_reach_of_the_filter(width):
    x = torch.randn(1, 4, 17, width, device="cuda", dtype=torch.float16)
    x[0, 1], x[0, 3, :, -1] = torch.nan, torch.inf
    y = ops.upfirdn2d(x, torch.rand(4, 4, device="cuda"), pad=(2, 2))
    assert y[0, ::2].isfinite().all()
    assert y[0, 3, :, :-3].isfinite().all()


@pytest.mark.parametrize(("up", "down"), [(1, 1), (2, 1), (1, 2)])
def test_upfirdn2d_is_right_beside_an_infinity(up, down):
    x, kernel = torch.randn(2, 3, 67, 67, device="cuda").bfloat16(), torch.rand(4, 4, device="cuda") + 0.1
    x[1, 1, 30, 21] = -torch.inf
    steps = (up, up), (down, down), (2, 1, 3, 0)
    y, expected = ops.upfirdn2d(x, kernel, *steps), upfirdn_reference(x.double().cpu(), kernel.double().cpu(), *steps)
    assert torch.equal(y.isneginf().cpu(), expected.isneginf())
    assert_near([y.cpu().nan_to_num(torch.nan, neginf=0)], [expected.nan_to_num(neginf=0)])


@pytest.mark.parametrize(
    ("taps", "up", "down"), [((12, 12), 1, 1), ((12, 12), 2, 1), ((9, 9), 1, 2), ((32, 32), 3, 4), ((3, 33), 1, 1)]
)
def test_upfirdn2d_with_many_taps(taps, up, down):
    pad = (taps[1] // 2, (taps[1] - 1) // 2, 6, 5)
    for dtype, width in [(torch.float16, 64), (torch.float16, 65), (torch.float32, 64)]:
        x = torch.randn(2, 8, 37, width, device="cuda").to(dtype)
        for layout in (torch.contiguous_format, torch.channels_last):
            check_upfirdn2d(x.contiguous(memory_format=layout), taps, up, down, pad)


@pytest.mark.unsanitized
def test_upfirdn2d_passes_gradgradcheck_and_has_a_raw_form():
    x = torch.randn(1, 2, 4, 5, device="cuda", dtype=torch.float64, requires_grad=True)
    kernel = torch.randn(4, 3, device="cuda", dtype=torch.float64)
    for check in (torch.autograd.gradcheck, torch.autograd.gradgradcheck):
        assert check(lambda x: ops.upfirdn2d(x, kernel, up=(2, 1), down=(1, 2), pad=(2, 1)), [x])
    raw = ops.upfirdn2d(x.permute(0, 2, 3, 1), kernel, 2, 1, 1, 2, 2, 1, 2, 1).permute(0, 3, 1, 2)
    assert_near([raw], [upfirdn_reference(x, kernel, (2, 1), (1, 2), (2, 1, 2, 1))])
    assert ops.upfirdn2d(x[:0], kernel, pad=(1, 1)).shape == (0, 2, 3, 5)
    for wrong, name in [({"up": 0}, "up"), ({"pad": (1, 2, 3)}, "pad"), ({"pad": (-3, -3)}, "kernel")]:
        with pytest.raises(cukiln.ArgumentError, match=f"`{name}`"):
            ops.upfirdn2d(x, kernel, **wrong)


@pytest.mark.unsanitized
def test_they_are_torch_operators():
    x = torch.randn(2, 8, 8, 8, device="cuda", requires_grad=True)
    module, kernel = ops.FusedLeakyReLU(8).cuda(), torch.rand(4, 4, device="cuda")
    for keeps_signs in (False, True):
        torch.library.opcheck(torch.ops.cukiln.fused_bias_act, (x, module.bias, None, 3, 0, 0.2, 1.5, keeps_signs))
    signs = torch.randint(256, (x.numel() // 8,), device="cuda", dtype=torch.uint8)
    torch.library.opcheck(torch.ops.cukiln.fused_leaky_relu_backward, (x, None, signs, x.stride(), 8, 0.2, 1.5))
    torch.library.opcheck(torch.ops.cukiln.upfirdn2d, (x, kernel, 2, 2, 1, 1, 2, 1, 2, 1))

    def step(run):
        with torch.autocast("cuda"):
            y = run(x.half())
        return [y, *torch.autograd.grad(y.sum(), [x, module.bias])]

    def model(x):
        return module(ops.upfirdn2d(x, kernel, up=2, pad=(2, 1)))

    torch.testing.assert_close(step(torch.compile(model, fullgraph=True)), step(model))


@pytest.mark.large
def test_more_than_2_to_the_31_elements():
    x = torch.randn(1, 4, 1024, 1024, device="cuda", dtype=torch.float16)
    bias, kernel = torch.randn_like(x[0, :, 0, 0]).requires_grad_(), torch.rand(4, 4, device="cuda")
    large = x.repeat(513, 1, 1, 1).requires_grad_()
    assert torch.equal(ops.upfirdn2d(large.detach(), kernel, pad=(2, 1))[-1:], ops.upfirdn2d(x, kernel, pad=(2, 1)))
    assert torch.equal(ops.upfirdn2d(large.detach(), kernel, pad=(2, 2))[-1:], ops.upfirdn2d(x, kernel, pad=(2, 2)))
    y = ops.fused_leaky_relu(large, bias)
    assert torch.equal(y[-1:], ops.fused_leaky_relu(x, bias))
    dx, _ = torch.autograd.grad(y, [large, bias], large.detach())
    assert torch.equal(dx[-1], dx[0])


@pytest.mark.large
@pytest.mark.parametrize("shape", [(1, 3, 1001, 1001), (1, 1000)])
def test_the_bias_is_found_just_below_2_to_the_31_elements(shape):
    x, bias = (torch.randn(size, device="cuda", dtype=torch.float16) for size in (shape, shape[1]))
    large = x.expand((2**31 - 1) // x.numel(), *shape[1:]).contiguous()
    expected = leaky_reference(x.double(), bias.double()).half()
    torch.testing.assert_close(ops.fused_leaky_relu(large, bias)[-8:], expected.expand(8, *shape[1:]))
