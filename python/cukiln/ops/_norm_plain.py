"""LayerNorm and RMSNorm with nothing fused into them.

A small call is all host time, so these have operators of their own, with few arguments and results. They run the
kernels that the operators of _norm_raw.py would.
"""

from typing import Any

import torch
from torch import Tensor

from cukiln._core import ops as raw
from cukiln.ops._define import Workspace, define, empty_contiguous

_PARAMETERS = "Tensor x, Tensor weight, Tensor? bias, float epsilon, bool is_rms"


def _run(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Tensor:
    x = x.contiguous()
    z = torch.empty_like(x)
    raw.layer_norm(z, x, weight.contiguous(), bias if bias is None else bias.contiguous(), epsilon, is_rms)
    return z


def _allocate_with_statistics(x: Tensor, *others: Any) -> tuple[Tensor, Tensor, Tensor]:
    """The result z, and mu and rsigma for each row."""
    mu = x.new_empty(x.shape[:-1].numel(), dtype=torch.float32)
    return empty_contiguous(x), mu, torch.empty_like(mu)


def _run_with_statistics(
    x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool
) -> tuple[Tensor, Tensor, Tensor]:
    x = x.contiguous()
    z, mu, rsigma = _allocate_with_statistics(x)
    results = (z, None, None, None, None, mu, rsigma)
    inputs = (x, None, None, bias if bias is None else bias.contiguous(), None, epsilon)
    options, philox = _options(weight, is_rms), (0, 0, 0, 0)
    raw.norm_forward(*results, *inputs, *options, *philox)
    return z, mu, rsigma


def _options(weight: Tensor, is_rms: bool) -> tuple[Any, ...]:
    """The members of the C++ `NormOptions`, with no scales, subsets or dropout."""
    return weight.contiguous(), None, None, None, None, None, 1.0, 0.0, is_rms


def _allocate_gradients(dz: Tensor, x: Tensor, mu: Tensor, rsigma: Tensor, weight: Tensor, is_rms: bool) -> Any:
    """The gradients of x, the weight and the bias."""
    return empty_contiguous(dz), empty_contiguous(weight), empty_contiguous(weight)


def _run_backward(dz: Tensor, x: Tensor, mu: Tensor, rsigma: Tensor, weight: Tensor, is_rms: bool) -> Any:
    dz = dz.contiguous()
    dx, dweight, dbias = _allocate_gradients(dz, x, mu, rsigma, weight, is_rms)
    gradients = (dx, None, None, dweight, dbias, None, None, None)
    cotangents = (dz, None, None, None)
    state = (x.contiguous(), None, None, mu.contiguous(), rsigma.contiguous())
    raw.norm_backward(*gradients, *cotangents, *state, *_options(weight, is_rms), Workspace(x))
    return dx, dweight, dbias


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor, Tensor]) -> None:
    x, weight, bias, _, ctx.is_rms = inputs
    _, mu, rsigma = output
    ctx.has_bias = bias is not None
    ctx.save_for_backward(x, mu, rsigma, weight)
    ctx.mark_non_differentiable(mu, rsigma)
    ctx.set_materialize_grads(False)


def _save_recomputed(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    """For a graph that was traced for inference, and is differentiated after all."""
    _save(ctx, inputs, _with_statistics(*inputs))


def _differentiate(ctx: Any, dz: Tensor | None, *unused: Any) -> tuple[Tensor | None, ...]:
    if dz is None:
        return (None,) * 5
    dx, dweight, dbias = _backward(dz, *ctx.saved_tensors, ctx.is_rms)
    return dx, dweight, dbias if ctx.has_bias else None, None, None


_for_inference = define(
    f"layer_norm({_PARAMETERS}) -> Tensor",
    _run,
    lambda x, *others: empty_contiguous(x),
    _save_recomputed,
    _differentiate,
)
_with_statistics = define(
    f"layer_norm_with_statistics({_PARAMETERS}) -> (Tensor, Tensor, Tensor)",
    _run_with_statistics,
    _allocate_with_statistics,
    _save,
    _differentiate,
)
_backward = define(
    "layer_norm_backward(Tensor dz, Tensor x, Tensor mu, Tensor rsigma, Tensor weight, bool is_rms)"
    " -> (Tensor, Tensor, Tensor)",
    _run_backward,
    _allocate_gradients,
)


def _norm(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Tensor:
    values = (x, weight, bias, epsilon, is_rms)
    is_recorded = torch.is_grad_enabled() and (
        x.requires_grad or weight.requires_grad or (bias is not None and bias.requires_grad)
    )
    z: Tensor = _with_statistics(*values)[0] if is_recorded else _for_inference(*values)
    return z


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float) -> Tensor:
    """LayerNorm over the last dimension."""
    return _norm(x, weight, bias, epsilon, False)


def rms_norm(x: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    """RMSNorm over the last dimension."""
    return _norm(x, weight, None, epsilon, True)
