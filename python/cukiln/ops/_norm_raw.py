"""The two operators behind the fused norms, and the four functions of FlashAttention's raw module.

x0 is the input, x is the sum that is normalised, and z is the result. The forward returns z0, z1, x, mask0, mask1, mu
and rsigma. The backward returns dx0, dx1, dresidual, dgamma0, dbeta0, dgamma1, dbeta1 and dcolscale. A result that a
call does not have is None.
"""

from typing import Any

import torch
from torch import Tensor

from cukiln._core import new_empty
from cukiln._core import ops as raw
from cukiln._torch_random import reserve_random_numbers
from cukiln.ops._define import Workspace, all_contiguous, define, empty_contiguous, in_shape

Results = tuple[Any, ...]

#: The forward and the backward take this many tensors, before their numbers.
_FORWARD_TENSORS, _BACKWARD_TENSORS = 11, 15
#: Places among the forward's arguments.
_BETA1, _ROWSCALE = 6, 7
#: Places among the backward's results.
_DGAMMA0, _DBETA0, _DGAMMA1, _DBETA1, _DCOLSCALE = range(3, 8)


def _with_rows(x0: Tensor, rows: int) -> tuple[int, ...]:
    """The shape of `rows` rows like those of x0: whole samples if they are, with only the first dimension changed."""
    sample = x0.shape[1:-1].numel()
    return (rows // sample, *x0.shape[1:]) if sample and rows % sample == 0 else (rows, x0.shape[-1])


def _stores_x(x0: Tensor, p: float, residual_in_fp32: bool, *terms: Tensor | None) -> bool:
    """Whether x differs from x0, given x1, the residual, the scales and a subset."""
    for term in terms:
        if term is not None:
            return True
    return p > 0 or (residual_in_fp32 and x0.dtype != torch.float32)


def _dtype_of_x(x0: Tensor, residual: Tensor | None, residual_in_fp32: bool) -> torch.dtype:
    if residual is not None:
        return residual.dtype
    return torch.float32 if residual_in_fp32 else x0.dtype


def _allocate_forward(*values: Any) -> Results:
    x0, x1, residual, _, _, gamma1, _, rowscale, colscale, x0_subset, _, p, _, _, z_rows, in_fp32, _, _ = values
    has_subsets = x0_subset is not None
    rows = x0_subset.numel() if has_subsets else x0.shape[:-1].numel()
    z0 = new_empty(x0, _with_rows(x0, z_rows) if has_subsets else None)
    z1 = None if gamma1 is None else new_empty(z0)
    x = mask0 = mask1 = None
    if _stores_x(x0, p, in_fp32, residual, x1, rowscale, colscale, x0_subset):
        x = new_empty(x0, _with_rows(x0, rows) if has_subsets else None, _dtype_of_x(x0, residual, in_fp32))
    if p > 0:
        mask0 = new_empty(x0, None, torch.uint8)
        mask1 = None if x1 is None else new_empty(mask0)
    if has_subsets:
        # The kernel does not write the rows that no subset names. It takes no second input or output with subsets.
        z0.zero_()
        if mask0 is not None:
            mask0.zero_()
    mu = new_empty(x0, rows, torch.float32)
    return z0, z1, x, mask0, mask1, mu, new_empty(mu)


def _run_forward(*values: Any) -> Results:
    x0, x1, residual, gamma0, beta0, gamma1, beta1, *scales = all_contiguous(values[:_FORWARD_TENSORS])
    p, epsilon, rowscale_const, _, _, is_rms, generator = values[_FORWARD_TENSORS:]
    results = _allocate_forward(*values)
    # The seed and the offset, and then their addresses, which stand in for them during a capture.
    philox = (0, 0, 0, 0)
    if p > 0 and x0.is_cuda:
        seed, offset, in_graph, is_captured = reserve_random_numbers(raw.PHILOX_INCREMENT, generator, x0.device.index)
        philox = (0, in_graph, seed, offset) if is_captured else (seed, offset, 0, 0)
    raw.norm_forward(
        *results, x0, x1, residual, beta0, beta1, epsilon, gamma0, gamma1, *scales, rowscale_const, p, is_rms, *philox
    )
    return results


def _save(ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
    x0, x1, residual, gamma0, beta0, gamma1, _, rowscale, colscale, x0_subset, z_subset = inputs[:_FORWARD_TENSORS]
    p, _, rowscale_const, _, _, is_rms, _ = inputs[_FORWARD_TENSORS:]
    z0, _, x, mask0, mask1, mu, rsigma = output
    ctx.has_x = x is not None
    ctx.save_for_backward(
        x if ctx.has_x else x0,
        None if colscale is None else x0,
        *(mask0, mask1, mu, rsigma, gamma0, gamma1, rowscale, colscale, x0_subset, z_subset),
    )
    flags = (x1 is not None, residual is not None, beta0 is not None, is_rms)
    ctx.numbers = (p, rowscale_const, x0.shape[:-1].numel(), *flags)
    # The inputs need only have the same rows, so each gradient is given the shape of its own.
    ctx.shapes = (x0.shape, None if x1 is None else x1.shape, None if residual is None else residual.shape)
    ctx.z_shape, ctx.dtype, ctx.has_z1 = z0.shape, z0.dtype, gamma1 is not None
    ctx.mark_non_differentiable(mu, rsigma)
    ctx.set_materialize_grads(False)


def _differentiate(ctx: Any, dz0: Tensor | None, dz1: Tensor | None, dx: Tensor | None, *unused: Any) -> Results:
    is_needed = ctx.needs_input_grad
    if is_needed[_ROWSCALE]:
        raise RuntimeError("cukiln::norm has no derivative with respect to `rowscale`; detach that tensor")
    saved = ctx.saved_tensors
    if dz0 is None:
        dz0 = saved[0].new_zeros(ctx.z_shape, dtype=ctx.dtype)
    if dz1 is None and ctx.has_z1:
        dz1 = torch.zeros_like(dz0)
    dx0, dx1, dresidual, dgamma0, dbeta0, dgamma1, dbeta1, dcolscale = _backward(
        dz0, dz1 if ctx.has_z1 else None, dx if ctx.has_x else None, *saved, *ctx.numbers
    )
    x0_shape, x1_shape, residual_shape = ctx.shapes
    gradients = (
        in_shape(dx0, x0_shape),
        None if x1_shape is None else in_shape(dx1, x1_shape),
        None if residual_shape is None else in_shape(dresidual, residual_shape),
        dgamma0,
        dbeta0,
        dgamma1,
        dbeta1 if is_needed[_BETA1] else None,
        None,
        dcolscale,
    )
    return gradients + (None,) * (len(is_needed) - len(gradients))


forward = define(
    "norm(Tensor x0, Tensor? x1, Tensor? residual, Tensor gamma0, Tensor? beta0, Tensor? gamma1, Tensor? beta1,"
    " Tensor? rowscale, Tensor? colscale, Tensor? x0_subset, Tensor? z_subset, float p, float epsilon,"
    " float rowscale_const, SymInt z_rows, bool residual_in_fp32, bool is_rms, Generator? generator)"
    " -> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
    _run_forward,
    _allocate_forward,
    _save,
    _differentiate,
    is_random=True,
)


def _allocate_backward(*values: Any) -> Results:
    dz0, _, _, x, *_, gamma0, gamma1, _, colscale, x0_subset, _ = values[:_BACKWARD_TENSORS]
    _, _, x0_rows, has_x1, has_residual, has_beta0, _ = values[_BACKWARD_TENSORS:]
    weights = (gamma0, gamma0 if has_beta0 else None, gamma1, gamma1, colscale)
    return (
        new_empty(dz0, x.shape) if x0_subset is None else dz0.new_zeros(_with_rows(x, x0_rows)),
        new_empty(dz0, x.shape) if has_x1 else None,
        empty_contiguous(x) if has_residual else None,
        *[None if like is None else empty_contiguous(gamma0) for like in weights],
    )


def _run_backward(*values: Any) -> Results:
    """Returns the gradients, the memory that holds their partial sums, and the count of partial sums for each."""
    dz0, dz1, dx, x, x0, *others = all_contiguous(values[:_BACKWARD_TENSORS])
    p, rowscale_const, *_, is_rms = values[_BACKWARD_TENSORS:]
    results, workspace = _allocate_backward(*values), Workspace(x)
    parts = raw.norm_backward(*results, dz0, dz1, dx, x0, x, *others, rowscale_const, p, is_rms, workspace)
    return results, workspace.memory, parts


_backward = define(
    "norm_backward(Tensor dz0, Tensor? dz1, Tensor? dx, Tensor x, Tensor? x0, Tensor? mask0, Tensor? mask1, Tensor mu,"
    " Tensor rsigma, Tensor gamma0, Tensor? gamma1, Tensor? rowscale, Tensor? colscale, Tensor? x0_subset,"
    " Tensor? z_subset, float p, float rowscale_const, SymInt x0_rows, bool has_x1, bool has_residual,"
    " bool has_beta0, bool is_rms) -> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
    lambda *values: _run_backward(*values)[0],
    _allocate_backward,
)


def _backward_with_partials(sums: tuple[int, ...], *values: Any) -> tuple[Results, list[Tensor]]:
    """The gradients, and the partial sums of those whose places are in `sums`.

    The torch operator does not return partial sums, so where it must be used, each whole sum is its only part.
    """
    if not _backward.would_only_run(values):
        results = _backward(*values)
        return results, [results[index].to(torch.float32, copy=True)[None] for index in sums]
    results, memory, parts = _run_backward(*values)
    width = results[_DGAMMA0].numel()
    partials = memory.view(torch.float32).as_strided((len(sums), parts, width), (parts * width, width, 1))
    return results, list(partials.unbind())


def dropout_add_ln_fwd(
    x0: Tensor,
    residual: Tensor | None,
    gamma: Tensor,
    beta: Tensor | None,
    rowscale: Tensor | None,
    colscale: Tensor | None,
    x0_subset: Tensor | None,
    z_subset: Tensor | None,
    p: float,
    eps: float,
    rowscale_const: float,
    z_numrows: int,
    gen: torch.Generator | None,
    residual_in_fp32: bool = False,
    is_rms_norm: bool = False,
) -> Results:
    """Returns z, x or None, the mask or None, mu and rsigma."""
    scales = (rowscale, colscale, x0_subset, z_subset)
    z, _, x, mask, _, mu, rsigma = forward(
        x0,
        None,
        residual,
        gamma,
        beta,
        None,
        None,
        *scales,
        p,
        eps,
        rowscale_const,
        z_numrows,
        residual_in_fp32,
        is_rms_norm,
        gen,
    )
    return z, x, mask, mu, rsigma


def dropout_add_ln_bwd(
    dz: Tensor,
    dx: Tensor | None,
    x: Tensor,
    x0: Tensor | None,
    dmask: Tensor | None,
    mu: Tensor,
    rsigma: Tensor,
    gamma: Tensor,
    rowscale: Tensor | None,
    colscale: Tensor | None,
    x0_subset: Tensor | None,
    z_subset: Tensor | None,
    p: float,
    rowscale_const: float,
    x0_numrows: int,
    has_residual: bool,
    is_rms_norm: bool = False,
) -> Results:
    """Returns dx0, dresidual or None, dgamma, dbeta and their partial sums; with `colscale`, its gradient and partials."""
    (dx0, _, dresidual, dgamma, dbeta, _, _, dcolscale), partials = _backward_with_partials(
        (_DGAMMA0, _DBETA0) if colscale is None else (_DGAMMA0, _DBETA0, _DCOLSCALE),
        *(dz, None, dx, x, x0, dmask, None, mu, rsigma, gamma, None, rowscale, colscale, x0_subset, z_subset),
        *(p, rowscale_const, x0_numrows, False, has_residual, True, is_rms_norm),
    )
    results = (dx0, dresidual, dgamma, dbeta, *partials[:2])
    return results if colscale is None else (*results, dcolscale, partials[2])


def dropout_add_ln_parallel_residual_fwd(
    x0: Tensor,
    x1: Tensor | None,
    residual: Tensor | None,
    gamma0: Tensor,
    beta0: Tensor | None,
    gamma1: Tensor | None,
    beta1: Tensor | None,
    p: float,
    eps: float,
    gen: torch.Generator | None,
    residual_in_fp32: bool = False,
    is_rms_norm: bool = False,
) -> Results:
    """Returns z0, z1, x, the two masks, mu and rsigma, with None for each that there is none of."""
    results: Results = forward(
        x0, x1, residual, gamma0, beta0, gamma1, beta1, *(None,) * 4, p, eps, 1.0, 0, residual_in_fp32, is_rms_norm, gen
    )
    return results


def dropout_add_ln_parallel_residual_bwd(
    dz0: Tensor,
    dz1: Tensor | None,
    dx: Tensor | None,
    x: Tensor,
    dmask0: Tensor | None,
    dmask1: Tensor | None,
    mu: Tensor,
    rsigma: Tensor,
    gamma0: Tensor,
    gamma1: Tensor | None,
    p: float,
    has_x1: bool,
    has_residual: bool,
    is_rms_norm: bool = False,
) -> Results:
    """Returns dx0, dx1, dresidual, dgamma0, dbeta0, dgamma1, dbeta1 and the partial sums of the last four, or None."""
    (dx0, dx1, dresidual, *sums, _), partials = _backward_with_partials(
        (_DGAMMA0, _DBETA0) if gamma1 is None else (_DGAMMA0, _DBETA0, _DGAMMA1, _DBETA1),
        *(dz0, dz1, dx, x, None, dmask0, dmask1, mu, rsigma, gamma0, gamma1, None, None, None, None),
        *(p, 1.0, 0, has_x1, has_residual, True, is_rms_norm),
    )
    absent = (None,) * (4 - len(partials))
    return dx0, dx1, dresidual, *sums, *partials, *absent
