"""LayerNorm and RMSNorm with nothing fused into them.

A small call is all host time, so these have operators of their own, with few arguments and results. They run the
kernels that the operators of _norm_raw.py would.
"""

from typing import Any

import torch
from torch import Tensor

from cukiln._core import new_empty
from cukiln._core import ops as raw
from cukiln._torch_autograd import tensors_in
from cukiln.ops._define import Workspace, define, empty_contiguous

Results = tuple[Tensor, Tensor | None, Tensor]

_PARAMETERS = "Tensor x, Tensor weight, Tensor? bias, float epsilon, bool is_rms"
#: The members of the C++ `NormOptions` between the weight and `is_rms`: no second weight, scales, subsets or dropout.
_PLAIN = (None, None, None, None, None, 1.0, 0.0)
_NO_PHILOX = (0, 0, 0, 0)


def _run(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Tensor:
    x = x.contiguous()
    z = empty_contiguous(x)
    raw.layer_norm(z, x, weight.contiguous(), bias if bias is None else bias.contiguous(), epsilon, is_rms)
    return z


def _allocate_with_statistics(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Results:
    """The result z, and mu and rsigma for each row. RMSNorm has no mu."""
    rsigma = new_empty(x, x.shape[:-1], torch.float32)
    return empty_contiguous(x), None if is_rms else empty_contiguous(rsigma), rsigma


def _run_with_statistics(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Results:
    x = x.contiguous()
    z, mu, rsigma = _allocate_with_statistics(x, weight, bias, epsilon, is_rms)
    weight, bias = weight.contiguous(), bias if bias is None else bias.contiguous()
    raw.norm_forward(
        z, None, None, None, None, mu, rsigma, x, None, None, bias, None, epsilon, weight, *_PLAIN, is_rms, *_NO_PHILOX
    )
    return z, mu, rsigma


def _allocate_gradients(
    dz: Tensor, x: Tensor, mu: Tensor | None, rsigma: Tensor, weight: Tensor, has_bias: bool, is_rms: bool
) -> Any:
    """The gradients of x, the weight and the bias."""
    return empty_contiguous(dz), empty_contiguous(weight), empty_contiguous(weight) if has_bias else None


def _run_backward(
    dz: Tensor, x: Tensor, mu: Tensor | None, rsigma: Tensor, weight: Tensor, has_bias: bool, is_rms: bool
) -> Any:
    dz = dz.contiguous()
    dx, dweight, dbias = _allocate_gradients(dz, x, mu, rsigma, weight, has_bias, is_rms)
    gradients = (dx, None, None, dweight, dbias, None, None, None)
    cotangents = (dz, None, None, None)
    state = (x.contiguous(), None, None, mu if mu is None else mu.contiguous(), rsigma.contiguous())
    raw.norm_backward(*gradients, *cotangents, *state, weight.contiguous(), *_PLAIN, is_rms, Workspace(x))
    return dx, dweight, dbias


def _save(ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
    x, weight, bias, _, ctx.is_rms = inputs
    _, mu, rsigma = output
    ctx.has_bias = bias is not None
    ctx.save_for_backward(x, mu, rsigma, weight)
    ctx.mark_non_differentiable(*tensors_in((mu, rsigma)))
    ctx.set_materialize_grads(False)


def _run_and_save(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float, is_rms: bool) -> Tensor:
    z, mu, rsigma = _run_with_statistics(x, weight, bias, epsilon, is_rms)
    ctx.has_bias, ctx.is_rms = bias is not None, is_rms
    ctx.save_for_backward(x, mu, rsigma, weight)
    return z


def _differentiate(ctx: Any, dz: Tensor | None, *unused: Any) -> tuple[Tensor | None, ...]:
    if dz is None:
        return (None,) * 5
    return *_backward(dz, *ctx.saved_tensors, ctx.has_bias, ctx.is_rms), None, None


_norm = define(
    f"layer_norm({_PARAMETERS}) -> Tensor", _run, lambda x, *others: empty_contiguous(x), backward=_differentiate
)
_with_statistics = define(
    f"layer_norm_with_statistics({_PARAMETERS}) -> (Tensor, Tensor, Tensor)",
    _run_with_statistics,
    _allocate_with_statistics,
    _save,
    _differentiate,
)
_norm.register_training(_run_and_save, lambda *values: _with_statistics(*values)[0])
_backward = define(
    "layer_norm_backward(Tensor dz, Tensor x, Tensor? mu, Tensor rsigma, Tensor weight, bool has_bias, bool is_rms)"
    " -> (Tensor, Tensor, Tensor)",
    _run_backward,
    _allocate_gradients,
)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor | None, epsilon: float) -> Tensor:
    """LayerNorm over the last dimension."""
    z: Tensor = _norm(x, weight, bias, epsilon, False)
    return z


def rms_norm(x: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    """RMSNorm over the last dimension."""
    z: Tensor = _norm(x, weight, None, epsilon, True)
    return z
