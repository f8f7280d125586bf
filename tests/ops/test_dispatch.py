"""Eager and compiled calls reach the same kernels, with their backward. Stand-ins take the kernels' place, on the CPU."""

import cukiln
import pytest
import torch
from cukiln import ops
from cukiln._core import ops as raw
from torch.utils.checkpoint import checkpoint

#: How many of each one's first arguments are its results.
RESULTS = {
    "norm_forward": 7,
    "norm_backward": 8,
    "layer_norm": 1,
    "fused_bias_act": 2,
    "fused_leaky_relu_backward": 2,
    "upfirdn2d": 1,
    "flash_attn_by_atoms": 1,
    "gdn_forward": 2,
}


@pytest.fixture
def calls(monkeypatch):
    """The names of the kernels that were called. Each fills its results with 3."""
    names = []

    def stand_in(name):
        def run(*values):
            names.append(name)
            for result in values[: RESULTS[name]]:
                if result is not None:
                    result.data.fill_(3)
            if callable(workspace := values[-1]):
                workspace(1 << 16)

        return run

    for name in RESULTS:
        monkeypatch.setattr(raw, name, stand_in(name))
    return names


def norm(x, weight):
    return ops.dropout_add_layer_norm(x, x, weight, weight, 0.1, 1e-5, prenorm=True)


def stylegan(x, bias):
    return (ops.fused_leaky_relu(ops.upfirdn2d(x, torch.ones(4, 4), up=2, pad=(2, 1)), bias),)


def attention(q, cache):
    out = torch.zeros_like(q)
    ops.flash_attn_by_atoms(out[:4], q[:4], *cache.unbind(2), torch.zeros(1, 8, dtype=torch.int32), 0.125, True)
    return (out,)


def delta_rule(q, g):
    output, state = ops.chunk_gated_delta_rule_fwd_sm70(q, q, q, g, g)
    return state, ops.chunk_gated_delta_rule_fwd_sm70(output, q, q, g, g, output_final_state=False)[0]


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.full)])
@pytest.mark.parametrize(
    ("model", "shapes", "trains", "kernels"),
    [
        (norm, [(4, 5, 16), (16,)], True, ["norm_forward", "norm_backward"]),
        (
            stylegan,
            [(2, 3, 5, 8), (3,)],
            True,
            ["upfirdn2d", "fused_bias_act", "fused_leaky_relu_backward", "upfirdn2d"],
        ),
        (stylegan, [(2, 3, 5, 8), (3,)], False, ["upfirdn2d", "fused_bias_act"]),
        (attention, [(8, 256), (4, 16, 2, 2, 64)], False, ["flash_attn_by_atoms"]),
        (delta_rule, [(2, 5, 2, 128), (2, 5, 2)], False, ["gdn_forward"] * 2),
    ],
)
def test_compiling_changes_neither_the_kernels_nor_the_results(calls, model, shapes, trains, kernels, backend):
    torch.compiler.reset()

    def step(run):
        inputs = [torch.ones(shape, requires_grad=trains) for shape in shapes]
        results = run(*inputs)
        return [*results, *(torch.autograd.grad(sum(map(torch.sum, results)), inputs) if trains else [])]

    torch.testing.assert_close(step(torch.compile(model, fullgraph=True, backend=backend)), step(model))
    assert calls == kernels * 2


def test_operators_with_absent_results_pass_opcheck(calls):
    x, weight = torch.ones(2, 16, requires_grad=True), torch.ones(16, requires_grad=True)
    results = [
        torch.library.opcheck(
            torch.ops.cukiln.norm, (x, None, 2 * x.detach(), weight, *[None] * 7, 0.1, 1e-5, 1.0, 0, False, False, None)
        ),
        torch.library.opcheck(torch.ops.cukiln.fused_bias_act, (x, weight, None, 3, 0, 0.2, 1.5, False)),
    ]
    assert {outcome for result in results for outcome in result.values()} == {"SUCCESS"}


@pytest.mark.parametrize("trained", [None, 0, 1, 2])
@pytest.mark.parametrize("is_enabled", [False, True])
def test_autograd_takes_part_only_if_an_input_needs_it(calls, trained, is_enabled):
    inputs = [torch.ones(16, requires_grad=index == trained) for index in range(3)]
    with torch.set_grad_enabled(is_enabled):
        z = ops.layer_norm(*inputs, 1e-5)
    assert (z.requires_grad, calls) == (
        (True, ["norm_forward"]) if is_enabled and trained is not None else (False, ["layer_norm"])
    )


def test_the_row_scale_refuses_to_go_without_its_gradient(calls):
    x, weight, rowscale = torch.ones(4, 16), torch.ones(16), torch.ones(4, requires_grad=True)
    z = ops.dropout_add_layer_norm(x, None, weight, None, 0.0, 1e-5, rowscale)
    with pytest.raises(RuntimeError, match="no derivative with respect to `rowscale`"):
        z.sum().backward()


def test_forward_mode_is_refused_and_not_taken_for_zero(calls):
    with pytest.raises(cukiln.ArgumentError, match="no forward-mode derivative"):
        torch.func.jvp(ops.fused_leaky_relu, (torch.ones(2, 3),), (torch.ones(2, 3),))


@pytest.fixture
def dropout(monkeypatch):
    """A norm whose stand-in kernels only drop out, with masks from the CPU's generator."""

    def forward(z0, z1, x, mask0, mask1, mu, rsigma, x0, *others):
        z0.copy_(x0 * mask0.bernoulli_(0.5))

    def backward(dx0, *values):
        dz0, mask0, workspace = values[7], values[12], values[-1]
        dx0.copy_(dz0 * mask0)
        workspace(16)

    monkeypatch.setattr(raw, "norm_forward", forward)
    monkeypatch.setattr(raw, "norm_backward", backward)
    torch.compiler.reset()
    return lambda x: ops.dropout_add_layer_norm(x, None, x.detach()[0], None, 0.5, 1e-5)


def test_two_compiled_calls_on_one_input_get_two_masks(dropout):
    weight = torch.ones(256)

    def model(x):
        first, second = (ops.dropout_add_layer_norm(x, None, weight, None, 0.5, 1e-5) for _ in range(2))
        return first + 2 * second

    x = torch.ones(4, 256, requires_grad=True)
    y = torch.compile(model, fullgraph=True, backend="aot_eager")(x)
    assert y.unique().tolist() == [0, 1, 2, 3]
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_checkpointing_recomputes_the_masks_of_the_forward(dropout, is_compiled):
    def model(x):
        return checkpoint(lambda x: dropout(x) + 2 * dropout(x), x, use_reentrant=False)

    x = torch.ones(4, 256, requires_grad=True)
    y = (torch.compile(model, fullgraph=True, backend="aot_eager") if is_compiled else model)(x)
    assert y.unique().tolist() == [0, 1, 2, 3]
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)
