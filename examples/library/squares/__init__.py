"""Squares a tensor. What the bundle lacks, such as float64, is compiled at its first call where NVRTC is installed."""

from pathlib import Path
from typing import Any

import cukiln

_HERE = Path(__file__).parent
_PROGRAM = cukiln.Manifest(_HERE / "cukiln.toml").program("squares", bundles=[_HERE / "squares.kiln"])


def kernel(dtype: Any) -> cukiln.Kernel:
    return _PROGRAM.kernel("square", cukiln.type_name(dtype))


def square(x: Any) -> Any:
    y = x.new_empty(x.shape)
    kernel(x.dtype)(x.contiguous(), y, x.numel(), grid=(x.numel() + 255) // 256, block=256)
    return y
