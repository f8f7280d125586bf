"""`install`, which makes torch's builder build through cukiln, for code that imports it from torch."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from cukiln.extension._load import load, load_inline

#: Arguments that ask for what only torch builds.
_FOR_TORCH = ("with_sycl", "sycl_sources")


def _redirect(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    """The positions of torch's arguments change between its releases, so they are passed on by name."""
    signature, known = inspect.signature(theirs), inspect.signature(ours).parameters

    @functools.wraps(theirs)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        try:
            arguments = signature.bind(*args, **kwargs).arguments
        except TypeError:
            # Some loaders tell torch's release by the text of its own error.
            return theirs(*args, **kwargs)
        has_sycl_file = any(str(path).endswith(".sycl") for path in arguments.get("sources") or ())
        if has_sycl_file or any(arguments.get(name) for name in _FOR_TORCH):
            return theirs(*args, **kwargs)
        return ours(**{name: value for name, value in arguments.items() if name in known})

    return redirected


def install() -> None:
    """From now on, `torch.utils.cpp_extension` builds through cukiln in this process, with no toolkit and no ninja.

    That holds also for its functions and classes that have been imported already.
    """
    import torch
    from torch.utils import cpp_extension

    from cukiln.extension._build_ext import CukilnSteps
    from cukiln.extension._cuda_home import provide_cuda_home

    builder = cpp_extension.BuildExtension
    if torch.version.hip is not None or builder.build_extensions is CukilnSteps.build_extensions:
        return
    provide_cuda_home()
    for name, method in vars(CukilnSteps).items():
        if inspect.isfunction(method):
            setattr(builder, name, method)
    # torch's `load` and `load_inline` both end in `_jit_compile`.
    cpp_extension._jit_compile = _redirect(cpp_extension._jit_compile, load)
    cpp_extension.load_inline = _redirect(cpp_extension.load_inline, load_inline)
    cpp_extension.is_ninja_available = lambda: True
