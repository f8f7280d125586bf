"""`CUDAExtension`, `CppExtension` and `BuildExtension`, for a setup.py. Each is torch's, without its need for a toolkit."""

from __future__ import annotations

from typing import Any

from torch.utils import cpp_extension

from cukiln.extension._build_ext import CukilnSteps
from cukiln.extension._cuda_home import provide_cuda_home

provide_cuda_home()

CppExtension = cpp_extension.CppExtension
CUDAExtension = cpp_extension.CUDAExtension


class BuildExtension(CukilnSteps, cpp_extension.BuildExtension):
    """Builds each extension's host library, and puts the sources of its kernels beside it.

    `BuildExtension.with_options(bundle_archs=["8.0", "9.0"])` adds a bundle of every kernel for those architectures.
    """

    def __init__(self, *args: Any, use_ninja: bool = True, **options: Any) -> None:
        # torch would look for ninja, and warn if there is none.
        super().__init__(*args, use_ninja=False, **options)
        self.use_ninja = use_ninja
