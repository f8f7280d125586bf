"""The norms as modules."""

from typing import Any

import torch
from torch import Tensor

from cukiln.ops._norm import dropout_add_layer_norm, dropout_add_rms_norm
from cukiln.ops._norm_plain import rms_norm


class _Weighted(torch.nn.Module):
    bias: torch.nn.Parameter | None

    def __init__(self, hidden_size: int, eps: float, has_bias: bool, device: Any, dtype: torch.dtype | None) -> None:
        super().__init__()
        self.eps = eps
        self.weight = torch.nn.Parameter(torch.empty(hidden_size, device=device, dtype=dtype))
        self.register_parameter("bias", torch.nn.Parameter(torch.empty_like(self.weight)) if has_bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.ones_(self.weight)
        if self.bias is not None:
            torch.nn.init.zeros_(self.bias)


class RMSNorm(_Weighted):
    """`rms_norm` with a weight of its own."""

    def __init__(
        self, hidden_size: int, eps: float = 1e-5, device: Any = None, dtype: torch.dtype | None = None
    ) -> None:
        super().__init__(hidden_size, eps, False, device, dtype)

    def forward(self, x: Tensor) -> Tensor:
        """The norm of `x`."""
        return rms_norm(x, self.weight, self.eps)


class _DropoutAdd(_Weighted):
    is_rms: bool

    def __init__(
        self,
        hidden_size: int,
        prenorm: bool = False,
        p: float = 0.0,
        eps: float = 1e-5,
        residual_in_fp32: bool = False,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(hidden_size, eps, not self.is_rms, device, dtype)
        self.prenorm = prenorm
        self.p = p
        self.residual_in_fp32 = residual_in_fp32

    def forward(self, x0: Tensor, residual: Tensor | None = None) -> Any:
        """The norm of `dropout(x0) + residual`; under `prenorm`, that sum too."""
        function = dropout_add_rms_norm if self.is_rms else dropout_add_layer_norm
        p = self.p if self.training else 0.0
        return function(
            x0, residual, self.weight, self.bias, p, self.eps, None, None, self.prenorm, self.residual_in_fp32
        )


class DropoutAddLayerNorm(_DropoutAdd):
    """`dropout_add_layer_norm` with a weight and a bias of its own, and no dropout in evaluation."""

    is_rms = False


class DropoutAddRMSNorm(_DropoutAdd):
    """`dropout_add_rms_norm` with a weight of its own, and no dropout in evaluation."""

    is_rms = True
