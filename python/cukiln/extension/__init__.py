"""A drop-in for `torch.utils.cpp_extension`, which compiles each kernel at its first launch."""

import importlib.util
from typing import TYPE_CHECKING, Any

from cukiln.extension._import import Explanation, FileRoute, explain
from cukiln.extension._install import install
from cukiln.extension._load import BuildError, load, load_inline

__all__ = [
    "BuildError",
    "BuildExtension",
    "CUDAExtension",
    "CppExtension",
    "Explanation",
    "FileRoute",
    "explain",
    "install",
    "load",
    "load_inline",
]

if TYPE_CHECKING:
    from cukiln.extension._setuptools import BuildExtension, CppExtension, CUDAExtension


def __getattr__(name: str) -> Any:
    """Imports what a setup.py needs only when it is used. Any other name, such as `CUDA_HOME`, is that of torch's builder."""
    if name.startswith("__") or importlib.util.find_spec(f"{__name__}.{name}") is not None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    builder = importlib.import_module("cukiln.extension._setuptools")
    return builder.BuildExtension if name == "BuildExtension" else getattr(builder.cpp_extension, name)
