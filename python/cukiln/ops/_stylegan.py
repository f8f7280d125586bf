"""StyleGAN2's operators, with gradients of any order.

The leaky ReLU saves one bit for each element: its sign. Its backward "gates" the gradient, which is to multiply each
element by 1 or by the slope as that bit says. The backward of `upfirdn2d` is another `upfirdn2d`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from cukiln._core import ArgumentError, new_empty
from cukiln._core import ops as raw
from cukiln.ops._define import Workspace, contiguous, define, in_shape

#: The values of `act` and of `grad`, as StyleGAN2 numbers them.
_LINEAR, _LEAKY_RELU = 1, 3
_VALUE, _FIRST_DERIVATIVE, _SECOND_DERIVATIVE = range(3)


def _laid_out_like(model: Tensor, tensor: Any) -> Any:
    """`tensor` with the strides of `model`. One of another shape is left for the operator to refuse."""
    if tensor is None or tensor.stride() == model.stride() or tensor.shape != model.shape:
        return tensor
    return torch.empty_like(model, dtype=tensor.dtype, device=tensor.device).copy_(tensor)


def _is_given(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.numel() > 0


def _allocate_bias_act(input: Tensor, *others: Any) -> tuple[Tensor, Tensor | None]:
    keeps_signs = others[-1]
    signs = new_empty(input, (input.numel() + 7) // 8, torch.uint8) if keeps_signs else None
    return torch.empty_like(input), signs


def _run_bias_act(input: Tensor, bias: Tensor | None, refer: Tensor | None, *mode: Any) -> tuple[Tensor, Tensor | None]:
    output, signs = _allocate_bias_act(input, *mode)
    raw.fused_bias_act(
        output, signs, _laid_out_like(output, input), contiguous(bias), _laid_out_like(output, refer), *mode[:-1]
    )
    return output, signs


def _save_bias_act(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    _, bias, _, act, grad, slope, scale, keeps_signs = inputs
    is_leaky = act == _LEAKY_RELU and grad in (_VALUE, _FIRST_DERIVATIVE)
    is_zero = act in (_LINEAR, _LEAKY_RELU) and grad == _SECOND_DERIVATIVE
    ctx.bias_shape = bias.shape if _is_given(bias) else None
    ctx.strides = output[0].stride()
    ctx.factors = (slope if is_leaky else 1.0, 0.0 if is_zero else scale)
    ctx.set_materialize_grads(False)
    # A graph that was traced for inference has kept no signs. If it is differentiated after all, they are recomputed.
    ctx.save_for_backward(output[1] if keeps_signs else _bias_act(*inputs[:-1], True)[1])


def _gradients_of_input_and_bias(
    ctx: Any, dy: Tensor | None, addend: Tensor | None = None
) -> tuple[Tensor | None, ...]:
    if dy is None:
        return (None,) * len(ctx.needs_input_grad)
    channels = ctx.bias_shape.numel() if ctx.bias_shape is not None and ctx.needs_input_grad[1] else 0
    dx, dbias = _gate(dy, addend, *ctx.saved_tensors, ctx.strides, channels, *ctx.factors)
    return dx, in_shape(dbias, ctx.bias_shape) if channels else None, *(None,) * (len(ctx.needs_input_grad) - 2)


_bias_act: Callable[..., tuple[Tensor, Tensor]] = define(
    "fused_bias_act(Tensor input, Tensor? bias, Tensor? refer, int act, int grad, float alpha, float scale,"
    " bool keeps_signs) -> (Tensor, Tensor)",
    _run_bias_act,
    _allocate_bias_act,
    _save_bias_act,
    lambda ctx, dy, dsigns: _gradients_of_input_and_bias(ctx, dy),
)


def _allocate_gated(
    dy: Tensor, bias: Any, signs: Tensor, strides: Sequence[int], channels: int, *factors: float
) -> tuple[Tensor, Tensor]:
    return new_empty(dy, None, None, strides), new_empty(dy, channels)


def _run_gate(
    dy: Tensor, bias: Tensor | None, signs: Tensor, strides: Sequence[int], channels: int, *factors: float
) -> tuple[Tensor, Tensor]:
    dx, sums = _allocate_gated(dy, bias, signs, strides, channels)
    if channels:
        raw.fused_leaky_relu_backward(dx, sums, _laid_out_like(dx, dy), signs, *factors, Workspace(dx))
    else:
        raw.fused_bias_act(
            dx, None, _laid_out_like(dx, dy), contiguous(bias), signs, _LEAKY_RELU, _FIRST_DERIVATIVE, *factors
        )
    return dx, sums


def _save_gate(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
    _, bias, signs, ctx.strides, _, *ctx.factors = inputs
    ctx.bias_shape = bias.shape if _is_given(bias) else None
    ctx.save_for_backward(signs)


# This operator either adds a bias before the gate or sums the channels after it. Each form is the other's derivative.
_gate: Callable[..., tuple[Tensor, Tensor]] = define(
    "fused_leaky_relu_backward(Tensor dy, Tensor? bias, Tensor signs, SymInt[] strides, SymInt channels, float slope,"
    " float scale) -> (Tensor, Tensor)",
    _run_gate,
    _allocate_gated,
    _save_gate,
    _gradients_of_input_and_bias,
)


def fused_bias_act(
    input: Tensor, bias: Tensor | None, refer: Tensor | None, act: int, grad: int, alpha: float, scale: float
) -> Tensor:
    """Returns `scale * f(input + bias)`, with `bias` along dimension 1. An empty `bias` or `refer` is absent."""
    if bias is not None and bias.dtype != input.dtype and torch.is_autocast_enabled():
        bias = bias.to(input.dtype)
    keeps_signs = torch.is_grad_enabled() and (input.requires_grad or (bias is not None and bias.requires_grad))
    return _bias_act(input, bias, refer, act, grad, alpha, scale, keeps_signs)[0]


def fused_leaky_relu(
    input: Tensor, bias: Tensor | None = None, negative_slope: float = 0.2, scale: float = 2**0.5
) -> Tensor:
    """Returns `scale * leaky_relu(input + bias)`, with `bias` along dimension 1."""
    return fused_bias_act(input, bias, None, _LEAKY_RELU, _VALUE, negative_slope, scale)


class FusedLeakyReLU(torch.nn.Module):
    """`fused_leaky_relu` with a bias of its own, which starts at zero."""

    def __init__(self, channel: int, bias: bool = True, negative_slope: float = 0.2, scale: float = 2**0.5) -> None:
        super().__init__()
        self.bias = torch.nn.Parameter(torch.zeros(channel)) if bias else None
        self.negative_slope = negative_slope
        self.scale = scale

    def forward(self, input: Tensor) -> Tensor:
        """The activation of `input` plus the bias."""
        return fused_leaky_relu(input, self.bias, self.negative_slope, self.scale)


def _allocate_resampled(
    input: Tensor, kernel: Tensor, up_x: int, up_y: int, down_x: int, down_y: int, *pads: int
) -> Tensor:
    major, height, width, minor = input.shape
    # The operator checks all this; the sizes may be symbolic here.
    height = (height * up_y + pads[2] + pads[3] - kernel.shape[0]) // max(down_y, 1) + 1
    width = (width * up_x + pads[0] + pads[1] - kernel.shape[1]) // max(down_x, 1) + 1
    return input.new_empty(major, height if height > 0 else 0, width if width > 0 else 0, minor)


def _run_resample(input: Tensor, kernel: Tensor, *steps: int) -> Tensor:
    up_x, up_y, down_x, down_y, x0, x1, y0, y1 = steps
    output = _allocate_resampled(input, kernel, *steps)
    raw.upfirdn2d(output, input.contiguous(), kernel.contiguous(), up_x, down_x, x0, x1, up_y, down_y, y0, y1)
    return output


def _save_resample(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    input, kernel, up_x, up_y, down_x, down_y, x0, _, y0, _ = inputs
    x1 = input.shape[2] * up_x - output.shape[2] * down_x + x0 - up_x + 1
    y1 = input.shape[1] * up_y - output.shape[1] * down_y + y0 - up_y + 1
    ctx.steps = (down_x, down_y, up_x, up_y, kernel.shape[1] - x0 - 1, x1, kernel.shape[0] - y0 - 1, y1)
    ctx.save_for_backward(kernel)


_resample: Callable[..., Tensor] = define(
    "upfirdn2d(Tensor input, Tensor kernel, int up_x, int up_y, int down_x, int down_y, SymInt pad_x0, SymInt pad_x1,"
    " SymInt pad_y0, SymInt pad_y1) -> Tensor",
    _run_resample,
    _allocate_resampled,
    _save_resample,
    lambda ctx, dy: (_resample(dy, ctx.saved_tensors[0].flip(0, 1), *ctx.steps), *(None,) * 9),
)


def _numbers(name: str, value: int | Sequence[int], count: int) -> tuple[int, ...]:
    """`value` repeated to make `count` numbers."""
    numbers = tuple(value) if isinstance(value, Sequence) else (value,)
    if not numbers or count % len(numbers):
        raise ArgumentError(
            f"upfirdn2d: `{name}` has {len(numbers)} numbers, and may have {'1 or 2' if count == 2 else '2 or 4'}"
        )
    return numbers * (count // len(numbers))


def upfirdn2d(
    input: Tensor,
    kernel: Tensor,
    up: int | Sequence[int] = 1,
    down: int | Sequence[int] = 1,
    pad: int | Sequence[int] = (0, 0),
    *more: int,
) -> Tensor:
    """Upsamples each plane of [N, C, H, W] by inserting zeros, pads it, convolves it with `kernel`, and downsamples it.

    With the eight numbers `up_x, up_y, down_x, down_y, x0, x1, y0, y1`, the input is [major, H, W, minor].
    """
    for name, tensor, rank in (("input", input, 4), ("kernel", kernel, 2)):
        if tensor.ndim != rank:
            raise ArgumentError(f"upfirdn2d: `{name}` must have {rank} dimensions, and has {tensor.ndim}")
    if more:
        if len(more) != 5:
            raise ArgumentError(f"upfirdn2d takes 3 or 8 numbers after `kernel`, and got {3 + len(more)}")
        return _resample(input, kernel.detach(), up, down, pad, *more)
    steps = (*_numbers("up", up, 2), *_numbers("down", down, 2), *_numbers("pad", pad, 4))
    if not input.is_contiguous() and input.is_contiguous(memory_format=torch.channels_last):
        return _resample(input.permute(0, 2, 3, 1), kernel.detach(), *steps).permute(0, 3, 1, 2)
    output = _resample(input.flatten(0, 1).unsqueeze(3), kernel.detach(), *steps)
    return output.view(*input.shape[:2], *output.shape[1:3])
