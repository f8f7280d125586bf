"""The fused LayerNorm and RMSNorm, with the names and the argument order of FlashAttention's `layer_norm`."""

from typing import Any

import torch
from torch import Tensor

from cukiln.ops._norm_raw import dropout_add_ln_parallel_residual_fwd, forward


def _pack(
    zs: tuple[Any, ...], x0: Tensor, x: Tensor | None, masks: tuple[Any, ...], prenorm: bool, with_masks: bool
) -> Any:
    """The results as FlashAttention returns them. An x that was not stored is x0, and a mask with no dropout is ones."""
    results = (*zs, x0 if x is None else x) if prenorm else zs
    if with_masks:
        results += tuple(x0.new_ones(x0.shape, dtype=torch.uint8) if mask is None else mask for mask in masks)
    return results[0] if len(results) == 1 else results


def _one_branch(
    x0: Tensor, values: tuple[Any, ...], prenorm: bool, in_fp32: bool, with_mask: bool, is_rms: bool
) -> Any:
    """`values` are those of `dropout_add_ln_fwd` between x0 and the generator."""
    residual, weight, bias, *others = values
    z, _, x, mask, _, _, _ = forward(x0, None, residual, weight, bias, None, None, *others, in_fp32, is_rms, None)
    return _pack((z,), x0, x, (mask,), prenorm, with_mask) if prenorm or with_mask else z


def dropout_add_layer_norm(
    x0: Tensor,
    residual: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    epsilon: float,
    rowscale: Tensor | None = None,
    layerscale: Tensor | None = None,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """The LayerNorm z of `x = dropout(x0 * rowscale * layerscale) + residual`; then x and the mask, if asked for."""
    values = (residual, weight, bias, rowscale, layerscale, None, None, dropout_p, epsilon, 1.0, 0)
    return _one_branch(x0, values, prenorm, residual_in_fp32, return_dropout_mask, is_rms=False)


def dropout_add_layer_norm_subset(
    x0: Tensor,
    residual: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    epsilon: float,
    layerscale: Tensor | None = None,
    x0_subset: Tensor | None = None,
    out_subset: Tensor | None = None,
    rowscale_const: float = 1.0,
    out_numrows: int = 0,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """`dropout_add_layer_norm` where x0 and z hold only some rows, as under stochastic depth."""
    values = (
        residual,
        weight,
        bias,
        None,
        layerscale,
        x0_subset,
        out_subset,
        dropout_p,
        epsilon,
        rowscale_const,
        out_numrows,
    )
    return _one_branch(x0, values, prenorm, residual_in_fp32, return_dropout_mask, is_rms=False)


def dropout_add_layer_norm_parallel_residual(
    x0: Tensor,
    x1: Tensor | None,
    residual: Tensor | None,
    weight0: Tensor,
    bias0: Tensor | None,
    weight1: Tensor | None,
    bias1: Tensor | None,
    dropout_p: float,
    epsilon: float,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """The LayerNorms z0 and z1 of `x = dropout(x0) + dropout(x1) + residual`; then x and the masks, if asked for."""
    z0, z1, x, mask0, mask1, _, _ = dropout_add_ln_parallel_residual_fwd(
        x0, x1, residual, weight0, bias0, weight1, bias1, dropout_p, epsilon, None, residual_in_fp32, False
    )
    return _pack((z0, z1), x0, x, (mask0, mask1), prenorm, return_dropout_mask)


def dropout_add_rms_norm(
    x0: Tensor,
    residual: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    epsilon: float,
    rowscale: Tensor | None = None,
    layerscale: Tensor | None = None,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """The RMSNorm z of `x = dropout(x0 * rowscale * layerscale) + residual`; then x and the mask, if asked for."""
    values = (residual, weight, bias, rowscale, layerscale, None, None, dropout_p, epsilon, 1.0, 0)
    return _one_branch(x0, values, prenorm, residual_in_fp32, return_dropout_mask, is_rms=True)


def dropout_add_rms_norm_subset(
    x0: Tensor,
    residual: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    epsilon: float,
    layerscale: Tensor | None = None,
    x0_subset: Tensor | None = None,
    out_subset: Tensor | None = None,
    rowscale_const: float = 1.0,
    out_numrows: int = 0,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """`dropout_add_rms_norm` where x0 and z hold only some rows, as under stochastic depth."""
    values = (
        residual,
        weight,
        bias,
        None,
        layerscale,
        x0_subset,
        out_subset,
        dropout_p,
        epsilon,
        rowscale_const,
        out_numrows,
    )
    return _one_branch(x0, values, prenorm, residual_in_fp32, return_dropout_mask, is_rms=True)


def dropout_add_rms_norm_parallel_residual(
    x0: Tensor,
    x1: Tensor | None,
    residual: Tensor | None,
    weight0: Tensor,
    bias0: Tensor | None,
    weight1: Tensor | None,
    bias1: Tensor | None,
    dropout_p: float,
    epsilon: float,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    """The RMSNorms z0 and z1 of `x = dropout(x0) + dropout(x1) + residual`; then x and the masks, if asked for."""
    z0, z1, x, mask0, mask1, _, _ = dropout_add_ln_parallel_residual_fwd(
        x0, x1, residual, weight0, bias0, weight1, bias1, dropout_p, epsilon, None, residual_in_fp32, True
    )
    return _pack((z0, z1), x0, x, (mask0, mask1), prenorm, return_dropout_mask)
