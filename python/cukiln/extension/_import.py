"""Brings a built extension into the process, and remembers it for `explain` and for the next load of its name."""

from __future__ import annotations

import contextlib
import fcntl
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

from cukiln import _core
from cukiln.extension._operators import replacing_operators


class _Version(NamedTuple):
    name: str
    extension: _core.Extension
    path: str
    #: None for a library that is not a Python module, or whose import has failed.
    module: ModuleType | None


#: Every library that has been loaded, oldest first. None is ever unloaded.
_versions: list[_Version] = []
_loading = threading.RLock()


@contextlib.contextmanager
def locked(directory: str, subject: str) -> Iterator[None]:
    """Keeps other threads and processes from `subject` in a build directory. The lock ends with its process."""
    os.makedirs(os.path.join(directory, "cukiln"), exist_ok=True)
    with open(os.path.join(directory, "cukiln", f"{subject}.lock"), "ab") as file:
        try:
            # Some network filesystems have no locks.
            with contextlib.suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield
        finally:
            # A child of `fork` would keep the lock if the file were only closed.
            with contextlib.suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_UN)


def write_if_changed(path: str, data: bytes, mode: int = 0o666) -> str:
    """Makes `path` hold `data` in one step, so a process that runs the old file is not disturbed. Returns `path`."""
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as old:
        if old.read() == data:
            return path
    os.makedirs(os.path.dirname(path), exist_ok=True)
    scratch = f"{path}.{os.urandom(8).hex()}.tmp"
    try:
        with open(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        os.replace(scratch, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(scratch)
    return path


def _import_module(name: str, path: str, number: int) -> ModuleType:
    # Python and pybind11 each remember a module by its full name, while its init function goes by the last part.
    full_name = f"cukiln_v{number}.{name}" if number > 0 or name in sys.modules else name
    spec = importlib.machinery.ModuleSpec(
        full_name, importlib.machinery.ExtensionFileLoader(full_name, path), origin=path
    )
    spec.has_location = True
    module = importlib.util.module_from_spec(spec)
    assert spec.loader is not None
    spec.loader.exec_module(module)
    # Loaders that were written for older releases of pybind11 import the module by its name.
    if name not in sys.modules or any(sys.modules[name] is version.module for version in _versions):
        sys.modules[name] = module
    sys.modules[full_name] = module
    return module


def import_extension(name: str, extension: _core.Extension, directory: str, is_python_module: bool) -> ModuleType | str:
    """Returns the module, or the path of a library that is not one. An unchanged extension is not loaded again."""
    with _loading:
        earlier = [version for version in _versions if version.name == name]
        if earlier and earlier[-1].extension.fingerprint() == extension.fingerprint():
            if not is_python_module:
                return earlier[-1].path
            if earlier[-1].module is not None:
                return earlier[-1].module

        # torch's builder would take a library in the directory itself for its own.
        path = os.path.join(directory, "cukiln", f"{name}_v{len(earlier)}.so" if earlier else f"{name}.so")
        with locked(directory, "library"):
            write_if_changed(path, extension.library_for_reload(len(earlier)), mode=0o777)
            try:
                with replacing_operators(name, extension):
                    extension.load(path)
            except _core.Error as error:
                raise (ImportError if is_python_module else OSError)(str(error)) from None
        position = len(_versions)
        _versions.append(_Version(name, extension, path, None))
        if not is_python_module:
            if "torch" in sys.modules:
                sys.modules["torch"].ops.load_library(path)
            return path
        module = _import_module(name, path, len(earlier))
        _versions[position] = _Version(name, extension, path, module)
        return module


def extension_of(loaded: object) -> _core.Extension:
    """The extension behind what `load` has returned, the latest of a name, or one that a setup.py has built."""
    if isinstance(loaded, os.PathLike):
        loaded = os.fspath(loaded)
    for version in reversed(_versions):
        if loaded is version.module is not None or (isinstance(loaded, str) and loaded in (version.path, version.name)):
            return version.extension
    path = getattr(loaded, "__file__", loaded)
    if isinstance(path, str) and path.endswith(".so"):
        return _core.packaged_extension(path)
    raise _core.ArgumentError(f"{loaded!r} is not an extension that cukiln has loaded")


class FileRoute(NamedTuple):
    """How one source of an extension is built."""

    path: str
    #: "host" for a file that is not CUDA, "lazy", or "nvcc".
    route: str
    #: Why nvcc is needed; empty on the other routes.
    reason: str
    #: The lazy kernels that its host code can launch.
    kernels: list[str]
    #: Whether its host code came from a cache.
    cached: bool


class Explanation(list[FileRoute]):
    """The routes of an extension's sources, which print as a line each."""

    #: The headers of its host code, which are "light" or "real", and why it needs the real ones. A wheel's library
    #: with no CUDA keeps no record of its sources, and then both are empty.
    headers: str
    reason: str

    def __str__(self) -> str:
        def line(file: FileRoute) -> str:
            kernels = f", {len(file.kernels)} kernel{'s' * (len(file.kernels) != 1)}" if file.route == "lazy" else ""
            return f"{os.path.basename(file.path)}: {file.route}{kernels}{file.reason and ', since ' + file.reason}"

        headers = [f"torch's real headers, since {self.reason}"] if self.reason else []
        return "\n".join([*map(line, self), *headers])

    __repr__ = __str__


def explain(extension: ModuleType | str | os.PathLike[str]) -> Explanation:
    """Each source's route, and the reason for a slow one. It takes a module, a library's path or a name."""
    built = extension_of(extension)
    explanation = Explanation(FileRoute(*file) for file in built.files())
    explanation.headers, explanation.reason = built.host_headers() if explanation else ("", "")
    return explanation
