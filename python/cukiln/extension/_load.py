"""`load` and `load_inline`, with the arguments of torch's. Neither imports torch's builder, which is slow to import."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from typing import Any

from cukiln import _core
from cukiln.extension._import import import_extension, locked, write_if_changed

Path = str | os.PathLike[str]


class BuildError(_core.CompileError, RuntimeError):
    """An extension's code does not compile or link. It is a `RuntimeError` too, as that of torch's builder is."""


def torch_platform() -> dict[str, Any]:
    """The headers and the libraries of this process's torch and Python."""
    import torch

    root = os.path.dirname(torch.__file__)
    schemas = os.path.join(os.path.dirname(root), "torchgen", "packaged", "ATen", "native", "native_functions.yaml")
    major, minor = (torch.version.cuda or "0.0").split(".")[:2]
    return {
        "include_dirs": [
            os.path.join(root, "include"),
            os.path.join(root, "include", "torch", "csrc", "api", "include"),
            sysconfig.get_path("include", scheme="posix_prefix"),
        ],
        "library_dirs": [os.path.join(root, "lib")],
        "libraries": [],
        "cuda_version": int(major) * 1000 + int(minor) * 10,
        "versions": {"torch": str(torch.__version__), "Python": f"{sys.implementation.cache_tag}{sys.abiflags}"},
        "cflags": abi_flags(),
        # The light headers need Python's limited API, which a build with no GIL lacks.
        "operator_schemas": "" if "t" in sys.abiflags else schemas,
    }


def environment_fields(archs: str = "") -> dict[str, Any]:
    """The fields of a build that torch's builder takes from environment variables. `archs` win over their list."""
    jobs = os.environ.get("MAX_JOBS", "")
    return {
        "compiler": os.environ.get("CXX") or "c++",
        "arch_list": archs or os.environ.get("TORCH_CUDA_ARCH_LIST", ""),
        "jobs": int(jobs) if jobs.isdigit() else 0,
    }


def build(**fields: Any) -> _core.Extension:
    """`_core.build_extension`, with a `BuildError` for code that does not compile."""
    try:
        return _core.build_extension(**fields)
    except _core.CompileError as error:
        failure = BuildError(*error.args)
        failure.log = error.log
        raise failure from None


def default_build_directory(name: str) -> str:
    """The folder that torch's builder would use."""
    import torch

    root = os.environ.get("TORCH_EXTENSIONS_DIR")
    if root is None:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        python = f"py{sys.version_info.major}{sys.version_info.minor}{sys.abiflags}"
        cuda = "cu" + torch.version.cuda.replace(".", "") if torch.version.cuda else "cpu"
        root = os.path.join(cache, "torch_extensions", f"{python}_{cuda}")
    return os.path.join(root, name)


def abi_flags() -> list[str]:
    """What older releases of torch's builder add, so that an extension has the ABI of torch's own code."""
    import torch

    names = ("COMPILER_TYPE", "STDLIB", "BUILD_ABI")
    values = {name: getattr(torch._C, f"_PYBIND11_{name}", None) for name in names}
    flags = [f'-DPYBIND11_{name}=\\"{value}\\"' for name, value in values.items() if value is not None]
    return flags if torch._C._GLIBCXX_USE_CXX11_ABI else [*flags, "-D_GLIBCXX_USE_CXX11_ABI=0"]


def load_fields(
    name: str,
    sources: Sequence[str],
    extra_cflags: Sequence[str] | None,
    extra_cuda_cflags: Sequence[str] | None,
    extra_ldflags: Sequence[str] | None,
    extra_include_paths: Sequence[Path] | None,
    with_cuda: bool | None,
) -> dict[str, Any]:
    """The fields of a build for those arguments of `load`."""
    host_compiler = ["-ccbin", os.environ["CC"]] if os.environ.get("CC") else []
    return {
        "name": name,
        "sources": [os.path.abspath(path) for path in sources],
        "include_dirs": [os.path.abspath(os.fspath(path).strip()) for path in extra_include_paths or ()],
        "cflags": extra_cflags,
        "cuda_cflags": [*host_compiler, *(extra_cuda_cflags or ())],
        "ldflags": extra_ldflags,
        "platform": torch_platform(),
        "with_cuda": any(path.endswith((".cu", ".cuh")) for path in sources) if with_cuda is None else bool(with_cuda),
        "torch_defaults": True,
    }


def _refuse_sycl(*arguments: object) -> None:
    if any(arguments):
        raise _core.ArgumentError("cukiln does not build SYCL; use torch.utils.cpp_extension for this extension")


def load(
    name: str,
    sources: Path | Sequence[Path],
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[Path] | None = None,
    build_directory: Path | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """Builds an extension, or finds it in the cache, and loads it, as `torch.utils.cpp_extension.load` does.

    Returns the module. With `is_python_module=False` it returns the path of the library, which it has loaded, or with
    `is_standalone` that of the program.
    """
    if is_python_module and is_standalone:
        raise ValueError("`is_python_module` and `is_standalone` are mutually exclusive.")
    paths = [os.fspath(path) for path in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    _refuse_sycl(with_sycl, *(path.endswith(".sycl") for path in paths))
    directory = os.path.abspath(build_directory or default_build_directory(name))
    os.makedirs(directory, exist_ok=True)
    extension = build(
        **load_fields(name, paths, extra_cflags, extra_cuda_cflags, extra_ldflags, extra_include_paths, with_cuda),
        **environment_fields(),
        working_dir=directory,
        output="executable" if is_standalone else "local_library",
        verbose=bool(verbose),
    )
    if is_standalone:
        return write_if_changed(os.path.join(directory, "cukiln", name), extension.library(), mode=0o777)
    return import_extension(name, extension, directory, is_python_module)


def _as_list(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _module_definition(functions: str | Sequence[str] | Mapping[str, str], handles_errors: bool) -> list[str]:
    """The lines that bind `functions`, which are names, or names with their docstrings."""
    if not isinstance(functions, str | list | dict):
        raise ValueError(f"Expected 'functions' to be a list or dict, but was {type(functions)}")
    docs = functions if isinstance(functions, dict) else {name: name for name in _as_list(functions)}
    wrap = "torch::wrap_pybind_function({})" if handles_errors else "{}"
    bindings = [f'm.def("{name}", {wrap.format(name)}, "{doc}");' for name, doc in docs.items()]
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", *bindings, "}"]


def load_inline(
    name: str,
    cpp_sources: str | Sequence[str],
    cuda_sources: str | Sequence[str] | None = None,
    sycl_sources: str | Sequence[str] | None = None,
    functions: str | Sequence[str] | Mapping[str, str] | None = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_sycl_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[Path] | None = None,
    build_directory: Path | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
) -> Any:
    """`load`, for sources that are given as text, as `torch.utils.cpp_extension.load_inline` takes them.

    They are written to main.cpp and cuda.cu in the build directory, which is where errors point.
    """
    _refuse_sycl(sycl_sources)
    files = {"main.cpp": _as_list(cpp_sources)}
    if cuda_sources:
        files["cuda.cu"] = _as_list(cuda_sources)
    if not no_implicit_headers:
        headers = {"main.cpp": ["torch/extension.h"], "cuda.cu": ["torch/types.h", "cuda.h", "cuda_runtime.h"]}
        files = {file: [*(f"#include <{header}>" for header in headers[file]), *files[file]] for file in files}
    if functions is not None:
        files["main.cpp"] += _module_definition(functions, with_pytorch_error_handling)

    directory = os.path.abspath(build_directory or default_build_directory(name))
    # Another process may be loading other text under the same name.
    with locked(directory, "sources"):
        return load(
            name,
            [write_if_changed(os.path.join(directory, file), "\n".join(files[file]).encode()) for file in files],
            extra_cflags=extra_cflags,
            extra_cuda_cflags=extra_cuda_cflags,
            extra_ldflags=extra_ldflags,
            extra_include_paths=extra_include_paths,
            build_directory=directory,
            verbose=verbose,
            with_cuda=with_cuda,
            with_sycl=with_sycl,
            is_python_module=is_python_module,
        )
