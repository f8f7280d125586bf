"""The norms against float64 references."""

import random

import cukiln
import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near, captured
from gpu.norm_formula import normalised
from torch.utils.checkpoint import checkpoint

WIDTHS = [1, 2, 7, 24, 100, 256, 768, 1000, 1024, 1023, 4096, 5120, 8192, 8193, 12288, 20002, 65535, 65536]


class Case:
    """Random inputs, each with a float64 twin."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.width = WIDTHS[seed % len(WIDTHS)]
        self.rows = rng.choice([1, 5, 67, 1100] if self.width < 9000 else [3, 140])
        self.input = rng.choice([torch.float16, torch.bfloat16, torch.float32])
        self.residual, self.weight = (rng.choice([self.input, torch.float32]) for _ in range(2))
        self.is_rms, self.p = rng.random() < 0.5, rng.choice([0, 0.25])
        self.ours, self.exact = [], []

    def tensor(self, dtype, *rows, chance=1):
        if self.rng.random() >= chance:
            return None, None
        size = (*rows, self.width)
        skipped = int(self.rng.random() < 0.05)
        memory = torch.randn(torch.Size(size).numel() + skipped, device="cuda").to(dtype)
        self.ours.append(memory[skipped:].view(size).requires_grad_())
        self.exact.append(self.ours[-1].detach().double().requires_grad_())
        return self.ours[-1], self.exact[-1]

    def function(self, suffix=""):
        return getattr(ops, f"dropout_add_{'rms' if self.is_rms else 'layer'}_norm{suffix}")

    def tail(self):
        return {"prenorm": True, "residual_in_fp32": self.residual == torch.float32, "return_dropout_mask": True}

    def check(self, results, references):
        assert results[-1].dtype == self.residual
        assert_near(results, references, torch.float32, roundings=8 if self.width < 8 else 1)
        # A row of one or two has a gradient of nearly nothing over nearly nothing, which rounding x turns to noise.
        if self.width > 2:
            count = len(results) - (self.rng.random() < 0.5)
            cotangents = [torch.randn_like(result) for result in results[:count]]
            expected = torch.autograd.grad(references[:count], self.exact, [dz.double() for dz in cotangents])
            assert_near(torch.autograd.grad(results[:count], self.ours, cotangents), expected, self.input, roundings=3)


@pytest.mark.parametrize("seed", range(2 * len(WIDTHS)))
def test_dropout_add_norm(seed):
    case = Case(seed)
    (x0, x0_), (residual, residual_) = (
        case.tensor(case.input, 1, case.rows),
        case.tensor(case.residual, 1, case.rows, chance=0.6),
    )
    (gamma, gamma_), (beta, beta_), (colscale, colscale_) = (
        case.tensor(case.weight, chance=chance) for chance in (1, 0.6, 0.3)
    )
    rowscale = torch.rand(1, case.rows, device="cuda").to(case.input) + 0.5 if case.rng.random() < 0.3 else None
    z, x, mask = case.function()(x0, residual, gamma, beta, case.p, 1e-5, rowscale, colscale, **case.tail())
    x_ = (
        x0_
        * mask
        / (1 - case.p)
        * (1 if rowscale is None else rowscale[..., None])
        * (1 if colscale is None else colscale_)
    )
    x_ = x_ + (0 if residual is None else residual_)
    case.check([z, x], [normalised(x_, gamma_, beta_, case.is_rms), x_])


@pytest.mark.parametrize("seed", range(101, 119, 2))
def test_subsets(seed):
    case = Case(seed)
    kept, wanted = torch.rand(2, case.rows, device="cuda") < 0.7
    kept[0] = wanted[0] = True
    x0_subset, z_subset = ((flags.cumsum(0) * flags).int() for flags in (kept, wanted))
    (x0, x0_), (residual, residual_) = case.tensor(case.input, int(kept.sum())), case.tensor(case.residual, case.rows)
    (gamma, gamma_), (beta, beta_), (colscale, colscale_) = (
        case.tensor(case.weight, chance=chance) for chance in (1, 0.6, 0.5)
    )
    z, x, mask = case.function("_subset")(
        x0, residual, gamma, beta, case.p, 1e-5, colscale, x0_subset, z_subset, 1.5, int(wanted.sum()), **case.tail()
    )
    x_ = residual_.index_add(
        0, kept.nonzero()[:, 0], x0_ * mask / (1 - case.p) * 1.5 * (1 if colscale is None else colscale_)
    )
    case.check([z, x], [normalised(x_, gamma_, beta_, case.is_rms)[wanted], x_])


@pytest.mark.parametrize("seed", range(200, 218, 2))
def test_the_parallel_residual(seed):
    case = Case(seed)
    (x0, x0_), (x1, x1_) = case.tensor(case.input, case.rows), case.tensor(case.input, case.rows, chance=0.8)
    residual, residual_ = case.tensor(case.residual, case.rows, chance=0.7)
    second = int(case.rng.random() < 0.8)
    weights, exact = zip(
        *(case.tensor(case.weight, chance=chance) for chance in (1, 0.6, second, 0.6 * second)), strict=True
    )
    z0, z1, x, mask0, mask1 = case.function("_parallel_residual")(
        x0, x1, residual, *weights, case.p, 1e-5, **case.tail()
    )
    x_ = (x0_ * mask0 + (0 if x1 is None else x1_ * mask1)) / (1 - case.p) + (0 if residual is None else residual_)
    assert (z1 is not None) == second
    zs = [normalised(x_, *exact[2 * i : 2 * i + 2], case.is_rms) for i in range(1 + second)]
    case.check([*(z0, z1)[: 1 + second], x], [*zs, x_])


@pytest.mark.parametrize("width", [1024, 65536])
def test_a_large_mean_does_not_spoil_the_variance(width):
    x, ones = torch.randn(16, width, device="cuda") + 1e4, torch.ones(width, device="cuda")
    torch.testing.assert_close(
        ops.layer_norm(x, ones, None, 1e-5).double(), normalised(x.double(), 1, None, False), atol=1e-3, rtol=0
    )


@pytest.mark.parametrize("width", [24, 256, 1024, 4096])
def test_a_row_does_not_depend_on_its_neighbours(width):
    # Only the rows with a large mean need a second sum, and several rows share a block.
    x, ones = torch.randn(37, width, device="cuda"), torch.ones(width, device="cuda")
    x[::3] += 100
    together = ops.layer_norm(x, ones, None, 1e-5)
    assert torch.equal(together, torch.cat([ops.layer_norm(row[None], ones, None, 1e-5) for row in x]))
    many = ops.layer_norm(x.repeat(2**23 // x.numel(), 1), ones, None, 1e-5)
    assert torch.equal(many[-len(x) :], together)
    torch.testing.assert_close(together.double(), normalised(x.double(), 1, None, False), atol=1e-4, rtol=0)


@pytest.mark.parametrize("width", [1001, 12690, 14769, 18004, 24575, 30001])
def test_the_forward_of_odd_rows_is_right_for_few_and_the_same_for_many(width):
    x0, residual = torch.randn(2, 3, width, device="cuda").bfloat16()
    gamma, beta = (torch.randn(width, device="cuda").bfloat16() for _ in range(2))
    z, x = ops.dropout_add_layer_norm(x0, residual, gamma, beta, 0, 1e-5, prenorm=True)
    exact = x0.double() + residual
    assert_near([z, x], [normalised(exact, gamma.double(), beta.double(), False), exact])
    few = ops.rms_norm(x0, gamma, 1e-5)
    assert_near([few], [normalised(x0.double(), gamma.double(), None, True)])
    assert torch.equal(ops.rms_norm(x0.repeat(2**23 // x0.numel(), 1), gamma, 1e-5)[-3:], few)


@pytest.mark.parametrize("width", [4100, 4099, 12288, 16384, 20480, 65536, 65544])
@pytest.mark.parametrize("rows", [1, 300])
def test_the_backward_of_wide_and_odd_rows_is_right_and_deterministic(width, rows):
    inputs = [torch.randn(size, device="cuda").bfloat16().requires_grad_() for size in ((rows, width), width, width)]
    exact = [tensor.detach().double().requires_grad_() for tensor in inputs]
    dz = torch.randn_like(inputs[0])
    first, second = (torch.autograd.grad(ops.layer_norm(*inputs, 1e-5), inputs, dz) for _ in range(2))
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert_near(first, torch.autograd.grad(normalised(*exact, False), exact, dz.double()))


def test_the_raw_functions_give_statistics_and_deterministic_partial_sums():
    x0, dz = torch.randn(2, 3000, 512, device="cuda") + 1
    gamma = torch.randn(512, device="cuda")
    _, x, mask, mu, rsigma = ops.dropout_add_ln_fwd(x0, None, gamma, *[None] * 5, 0.0, 1e-5, 1.0, 0, None, False, True)
    assert (x, mask) == (None, None)
    assert_near([mu, rsigma], [x0.double().mean(1), (x0.double().square().mean(1) + 1e-5).rsqrt()])
    first, second = (
        ops.dropout_add_ln_bwd(dz, None, x0, None, None, mu, rsigma, gamma, *[None] * 4, 0.0, 1.0, 0, False, True)
        for _ in range(2)
    )
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    assert_near(first[2:4], [partials.double().sum(0) for partials in first[4:]])
    both = ops.dropout_add_ln_parallel_residual_bwd(
        dz, dz, None, x0, None, None, mu, rsigma, gamma, gamma, 0.0, True, False, True
    )
    assert_near([both[1], both[5], both[9].sum(0)], [2 * first[0], first[2], first[2]])


@pytest.mark.unsanitized
def test_dropout_follows_the_generator_and_is_new_at_each_replay():
    x, gamma = torch.randn(4096, 1024, device="cuda"), torch.ones(1024, device="cuda")

    def masks(generator=None):
        return torch.stack(
            ops.dropout_add_ln_parallel_residual_fwd(x, x, None, gamma, None, None, None, 0.1, 1e-5, generator)[3:5]
        )

    torch.manual_seed(3)
    first, second = masks(), masks()
    assert torch.equal(masks(torch.Generator("cuda").manual_seed(3)), first)
    assert abs(first.float().mean() - 0.9) < 5e-4
    for one, other in [(first, second), first, (first[:, 1:], first[:, :-1]), (first[..., 1:], first[..., :-1])]:
        assert abs((one * other).float().mean() - 0.81) < 1e-3
    graph, replayed = captured(masks)
    torch.manual_seed(3)
    for expected in (first, second):
        graph.replay()
        assert torch.equal(replayed, expected)


@pytest.mark.unsanitized
def test_they_are_torch_operators():
    x, residual = (torch.randn(2, 9, 256, device="cuda", requires_grad=True) for _ in range(2))
    first, last = (
        ops.DropoutAddLayerNorm(256, True, 0.1, residual_in_fp32=True, device="cuda"),
        ops.RMSNorm(256, device="cuda"),
    )
    torch.library.opcheck(
        torch.ops.cukiln.norm,
        (x, None, residual, first.weight, first.bias, *[None] * 6, 0.1, 1e-5, 1.0, 0, False, False, None),
    )

    def model(x):
        z, stream = first(x.half(), residual)
        return last(z) + stream

    def step(run):
        torch.manual_seed(1)
        with torch.autocast("cuda"):
            y = run(x)
        return [y, *torch.autograd.grad(y.square().sum(), [x, residual, *first.parameters(), last.weight])]

    assert_near(step(torch.compile(model, fullgraph=True, dynamic=True)), step(model), torch.float16, roundings=2)
    (dx,) = torch.autograd.grad(last(x).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="no derivative"):
        dx.sum().backward()


@pytest.mark.parametrize("mode", ["eager", "default", "reduce-overhead"])
@pytest.mark.parametrize("is_checkpointed", [False, True])
@pytest.mark.unsanitized
def test_two_calls_on_one_input_have_two_masks_that_the_backward_shares(mode, is_checkpointed):
    x, weight = torch.ones(8, 256, device="cuda", requires_grad=True), torch.ones(256, device="cuda")

    def block(x):
        first, second = (ops.dropout_add_layer_norm(x, None, weight, None, 0.5, 1e-5, prenorm=True)[1] for _ in "ab")
        return first / 2 + second

    def model(x):
        return checkpoint(block, x, use_reentrant=False) if is_checkpointed else block(x)

    torch.compiler.reset()
    run, results = model if mode == "eager" else torch.compile(model, fullgraph=True, mode=mode), []
    for _ in range(4):
        y = run(x)
        results.append(y.detach().clone())
        assert y.unique().tolist() == [0, 1, 2, 3]
        assert torch.equal(torch.autograd.grad(y.sum(), x)[0], results[-1])
    assert not torch.equal(*results[-2:])


def test_empty_strided_and_wrong_inputs():
    x, gamma = torch.randn(8, 8, device="cuda"), torch.randn(8, device="cuda", requires_grad=True)
    assert_near([ops.rms_norm(x.t(), gamma.detach(), 1e-5)], [normalised(x.t().double(), gamma, None, True)])
    assert torch.equal(torch.autograd.grad(ops.rms_norm(x[:0], gamma, 1e-5).sum(), gamma)[0], torch.zeros_like(gamma))
    for arguments, name in [
        ((x.cpu(), None, gamma, None, 0.0), "x0"),
        ((x.double(), None, gamma, None, 0.0), "x0"),
        ((x, x[:4], gamma, None, 0.0), "residual"),
        ((x, None, gamma[:4], None, 0.0), "weight"),
        ((x, None, gamma, gamma.half(), 0.0), "bias"),
        ((x, None, gamma, None, 1.0), "dropout_p"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=name):
            ops.dropout_add_layer_norm(*arguments, 1e-5)


@pytest.mark.large
def test_more_than_2_to_the_31_elements():
    x = torch.randn(64, 4096, device="cuda", dtype=torch.bfloat16).repeat(8193, 1).requires_grad_()
    z = ops.layer_norm(x, x[0].detach(), None, 1e-5)
    (dx,) = torch.autograd.grad(z, x, x.detach())
    assert torch.equal(z[-64:], z[:64])
    assert torch.equal(dx[-64:], dx[:64])
