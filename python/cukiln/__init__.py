"""Compiles CUDA kernels from .cu text at their first call, caches them, and launches them at the driver's own cost."""

from __future__ import annotations

import os
import sys

from cukiln._autotune import autotune
from cukiln._core import (
    ArgumentError,
    Attributes,
    Binary,
    Bundle,
    CompileError,
    Error,
    Explanation,
    FormatError,
    Kernel,
    LaunchError,
    Manifest,
    NotCachedError,
    Parameter,
    PrecompileReport,
    Program,
    Resources,
    ToolchainError,
    __version__,
    add_listener,
    add_store,
    configure,
    flush_stores,
    pointer,
    precompile,
    remove_listener,
    remove_store,
    stats,
    tensor_map,
    type_name,
)
from cukiln._store import Store

# Importing `typing` would take longer than all of cukiln does.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cukiln import extension as extension
    from cukiln import jax as jax
    from cukiln import ops as ops
    from cukiln import torch as torch

__all__ = [
    "ArgumentError",
    "Attributes",
    "Binary",
    "Bundle",
    "CompileError",
    "Error",
    "Explanation",
    "FormatError",
    "Kernel",
    "LaunchError",
    "Manifest",
    "NotCachedError",
    "Parameter",
    "PrecompileReport",
    "Program",
    "Resources",
    "Store",
    "ToolchainError",
    "__version__",
    "add_listener",
    "add_store",
    "autotune",
    "cmake_prefix_path",
    "configure",
    "flush_stores",
    "pointer",
    "precompile",
    "remove_listener",
    "remove_store",
    "stats",
    "tensor_map",
    "type_name",
]

#: For CMAKE_PREFIX_PATH, so that `find_package(cukiln)` finds the C++ library in this package.
cmake_prefix_path: str = os.path.dirname(__file__)


def _package_dirs() -> str:
    """Where NVIDIA's wheels may be: wherever Python would import them from."""
    return os.environ.get("CUKILN_PACKAGE_DIRS") or ":".join(str(path) for path in sys.path if os.path.isabs(path))


def _restore_kernel(program: Program, name: str, constants: dict[str, str]) -> Kernel:
    """Unpickles a kernel. Stored pickles name this function, so it keeps its name and its parameters."""
    return program.kernel(name, constants=constants)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports the parts that need torch or JAX only when they are used."""
        if name not in ("extension", "jax", "ops", "torch"):
            raise AttributeError(f"module 'cukiln' has no attribute {name!r}")
        __import__(f"cukiln.{name}")
        return sys.modules[f"cukiln.{name}"]


configure(package_dirs=_package_dirs())
