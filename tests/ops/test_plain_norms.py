"""The operators of the plain norms against torch's. Formulas on the CPU take the kernels' place.

They find their arguments by the names that C++ declares, so an argument in the wrong place gives a wrong result.
"""

import pytest
import torch
from cukiln import ops
from cukiln._core import ops as raw
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

EPSILON = 0.25


def normalise(z, x, weight, bias, epsilon, is_rms):
    assert all(tensor.is_contiguous() for tensor in (z, x, weight))
    mu = x.mean(-1, keepdim=True)
    centred = x if is_rms else x - mu
    rsigma = (centred.square().mean(-1, keepdim=True) + epsilon).rsqrt()
    z.copy_(centred * rsigma * weight + (0 if bias is None else bias))
    return mu.flatten(), rsigma.flatten()


def by_name(operator, values):
    """The arguments that are given, each under the first word of its name."""
    names = [argument.name.split()[0] for argument in raw.ARGUMENTS[operator] if argument.name != "stream"]
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def forward(*values):
    given = by_name("norm_forward", values)
    assert given["dropout_p"] == 0
    mu, rsigma = normalise(
        given["z"], given["x0"], given["gamma"], given.get("beta"), given["epsilon"], given["is_rms"]
    )
    if not given["is_rms"]:
        given["mu"].view(-1).copy_(mu)
    given["rsigma"].view(-1).copy_(rsigma)


def backward(*values):
    given = by_name("norm_backward", values)
    assert all(value.is_contiguous() for value in given.values() if isinstance(value, torch.Tensor))
    x, dz, dx = (given[name].flatten(0, -2) for name in ("x", "dz", "dx0"))
    mu, rsigma = 0 if given["is_rms"] else given["mu"].view(-1, 1), given["rsigma"].view(-1, 1)
    y, dy = (x - mu) * rsigma, dz * given["gamma"]
    shift = 0 if given["is_rms"] else dy.mean(1, keepdim=True)
    dx.copy_(rsigma * (dy - shift - y * (dy * y).mean(1, keepdim=True)))
    given["dgamma"].copy_((dz * y).sum(0))
    if "dbeta" in given:
        given["dbeta"].copy_(dz.sum(0))


@pytest.fixture(autouse=True)
def formulas(monkeypatch):
    for name, formula in [("layer_norm", normalise), ("norm_forward", forward), ("norm_backward", backward)]:
        monkeypatch.setattr(raw, name, formula)
    torch.compiler.reset()


def ours(x, weight, bias):
    return ops.rms_norm(ops.layer_norm(x.transpose(0, 1), weight, bias, EPSILON), weight, EPSILON)


def exported_for_inference(x, weight, bias):
    z = torch.ops.cukiln.layer_norm(x.transpose(0, 1), weight, bias, EPSILON, False)
    return torch.ops.cukiln.layer_norm(z, weight, None, EPSILON, True)


def torchs(x, weight, bias):
    return functional.rms_norm(
        functional.layer_norm(x.transpose(0, 1), [8], weight, bias, EPSILON), [8], weight, EPSILON
    )


def step(model, trained):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=place in trained) for place, shape in enumerate([(2, 3, 8), 8, 8])]
    z = model(*inputs)
    dz = torch.randn(8, 2, 3).permute(2, 1, 0)
    return z, torch.autograd.grad(z, [inputs[place] for place in trained], dz) if trained else ()


@pytest.mark.parametrize("trained", [(), (0,), (1,), (2,), (0, 1, 2)])
@pytest.mark.parametrize("model", [ours, exported_for_inference])
def test_they_give_torchs_results_and_gradients(model, trained):
    torch.testing.assert_close(step(model, trained), step(torchs, trained))


@pytest.mark.parametrize("trained", [(), (0, 1, 2)])
@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.full)])
def test_compiled_they_give_torchs_results_and_gradients(backend, trained):
    model = torch.compile(ours, fullgraph=True, backend=backend, dynamic=True)
    torch.testing.assert_close(step(model, trained), step(torchs, trained))


@pytest.mark.parametrize("name", ["layer_norm", "layer_norm_with_statistics"])
@pytest.mark.parametrize("is_rms", [False, True])
def test_they_pass_opcheck(name, is_rms):
    x, weight = torch.randn(8, 3).t().requires_grad_(), torch.randn(8, requires_grad=True)
    outcomes = torch.library.opcheck(getattr(torch.ops.cukiln, name), (x, weight, None, EPSILON, is_rms))
    assert set(outcomes.values()) == {"SUCCESS"}


def test_under_a_mode_a_call_that_needs_grad_runs_one_forward_and_shows_what_it_saves():
    seen = []

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, values=(), keywords=None):
            seen.append(function.name())
            return function(*values, **(keywords or {}))

    with Watcher():
        results = step(ours, (0, 1, 2))
    torch.testing.assert_close(results, step(torchs, (0, 1, 2)))
    operators = [name.removeprefix("cukiln::") for name in seen if name.startswith("cukiln::")]
    assert operators == ["layer_norm_with_statistics"] * 2 + ["layer_norm_backward"] * 2


def test_a_second_derivative_is_refused():
    x = torch.randn(3, 8, requires_grad=True)
    (dx,) = torch.autograd.grad(ops.rms_norm(x, torch.ones(8), EPSILON).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="no derivative"):
        dx.sum().backward()
