"""StyleGAN2's operators."""

import torch
from torch import Tensor

from cukiln._core import ops as raw


def fused_bias_act(
    input: Tensor, bias: Tensor | None, refer: Tensor | None, act: int, grad: int, alpha: float, scale: float
) -> Tensor:
    """Returns `scale * f(input + bias)`, with `bias` along dimension 1. An empty `bias` or `refer` is absent."""
    output = torch.empty_like(input)
    if input.stride() != output.stride():
        input = torch.empty_like(output).copy_(input)
    if refer is not None and refer.shape == output.shape and refer.stride() != output.stride():
        refer = torch.empty_like(output, dtype=refer.dtype, device=refer.device).copy_(refer)
    raw.fused_bias_act(output, input, bias if bias is None else bias.contiguous(), refer, act, grad, alpha, scale)
    return output
