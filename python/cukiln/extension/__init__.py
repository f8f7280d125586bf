"""A drop-in for `torch.utils.cpp_extension`, which builds an extension's host code at once and each kernel at its first launch."""

from cukiln.extension._import import Explanation, FileRoute, explain
from cukiln.extension._load import BuildError, load, load_inline

__all__ = ["BuildError", "Explanation", "FileRoute", "explain", "load", "load_inline"]
