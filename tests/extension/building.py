"""Builds small extensions that need neither torch nor Python, and calls their functions by ctypes."""

import ctypes
import subprocess
import uuid
from pathlib import Path

from cukiln.extension import _load
from support import BUILD

CONSTRUCTS = Path(__file__).with_name("constructs")

#: Defines `CALL`, for a function that the test can call.
CALL = f'#include "{CONSTRUCTS}/call.h"\n'


def compile_runtime(folder):
    """The flags that link the stand-in for the CUDA runtime into an extension."""
    source = Path(__file__).with_name("runtime.cc")
    subprocess.run(["c++", "-fPIC", "-fvisibility=hidden", "-c", source, "-o", folder / "runtime.o"], check=True)
    return [f"'{folder}/runtime.o'", f"'{BUILD}/standin/libcuda.so.1'"]


def build(sources, ldflags=(), cuda_cflags=(), **fields):
    fields = {"name": "sample", "cflags": ["-fPIC"], "arch_list": "9.0", **fields}
    return _load.build(sources=sources, ldflags=ldflags, cuda_cflags=["-Xcompiler", "-fPIC", *cuda_cflags], **fields)


def routes(extension):
    return [route for _, route, *_ in extension.files()]


def reasons(extension):
    return [reason for _, _, reason, *_ in extension.files()]


def kernels(extension):
    return [kernel for *_, names, _ in extension.files() for kernel in names]


def cached(extension):
    return [is_cached for *_, is_cached in extension.files()]


class Loaded:
    """A new copy of an extension's library, whose `CALL` functions are its methods."""

    def __init__(self, extension, folder):
        self.extension = extension
        path = folder / f"{uuid.uuid4()}.so"
        path.write_bytes(extension.library())
        extension.load(path)
        self.library = ctypes.CDLL(str(path))

    def __getattr__(self, name):
        def call():
            error = ctypes.c_char_p()
            result = getattr(self.library, name)(ctypes.byref(error))
            if error.value is not None:
                raise RuntimeError(error.value.decode())
            return result

        return call
