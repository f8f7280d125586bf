"""Compares what a kernel `k(double* o, const float* x)` stores when cukiln builds it and when nvcc does.

nvcc is called directly, so nothing of cukiln's is in its result. With no GPU, ptx_interpreter.py runs both.
"""

import functools
import math
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import cukiln
import pytest
from ptx_interpreter import run_kernel
from support import ROOT, finish, start, write

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")


@functools.cache
def host_releases():
    """Those of libstdc++ and glibc with which nvcc builds here."""
    with tempfile.TemporaryDirectory() as folder:
        macros = finish(start(["nvcc", "-E", "-Xcompiler", "-dM", write(Path(folder, "empty.cu"), "")])).stdout
    found = dict(re.findall(r"#define (_GLIBCXX_RELEASE|__GLIBC_MINOR__) (\d+)", macros))
    return int(found["_GLIBCXX_RELEASE"]), int(found["__GLIBC_MINOR__"])


#: The stand-ins are those of libstdc++ 12 and glibc 2.36.
OUR_RELEASES = (12, 36)

CASES = sorted((ROOT / "tests" / "cases").glob("*/*.cu"))
#: The cases whose difference cannot be closed, each with its error and the flag that this advises.
REFUSED = {"layouts_host": (r"no_unique_address.*-std=c\+\+20", "-std=c++20")}
INPUTS = [1.1, 2.5, -3.7, math.nan, math.inf, 1e20, 0.1, 500, -0.0, 16777216]
OUTPUT_COUNT = 1024
ARCH = "compute_80"

HOST = "\nint main() { k<<<1, 1>>>(nullptr, nullptr); }\n"
ROUTES = pytest.mark.parametrize("host", ["", HOST], ids=["as written", "with host code"])


def kernel(body):
    return f'extern "C" __global__ void k(double* o, const float* x) {{\n{body}\n}}\n'


def stores(*values):
    return kernel("\n".join(f"o[{i}] = {value};" for i, value in enumerate(values)))


def stores_whether_defined(macros):
    return kernel("\n".join(f"#ifdef {macro}\no[{i}] = 1;\n#endif" for i, macro in enumerate(macros.split())))


def ptx_of(source, *flags):
    return cukiln.Program(source, options=list(flags)).kernel("k").compile(ARCH).data.decode()


def torch_include_flag():
    import torch

    return f"-I{Path(torch.__file__).parent / 'include'}"


def flags_of(path):
    """The flags that the first line of a case lists."""
    flags = shlex.split(path.read_text().partition("\n")[0].removeprefix("// flags:"))
    if "TORCH" not in flags:
        return flags
    return [flag for flag in flags if flag != "TORCH"] + [torch_include_flag()]


def skip_if_host_differs(path):
    if path.stem == "has_include" and host_releases()[0] != OUR_RELEASES[0]:
        pytest.skip("it asks for headers that libstdc++ 12 lacks")
    if "<GL/gl.h>" in path.read_text() and not Path("/usr/include/GL/gl.h").exists():
        pytest.skip("needs /usr/include/GL/gl.h")


def run_nvcc(path, flags=(), arch=ARCH):
    """The finished process, with the PTX in place of its standard output."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "k.ptx")
        result = finish(start(["nvcc", "-ptx", f"-arch={arch}", *flags, path, "-o", output]), status=None)
        result.stdout = output.read_text() if output.exists() else ""
    return result


def nvcc_ptx(path, flags=(), arch=ARCH):
    result = run_nvcc(path, flags, arch)
    assert result.returncode == 0, f"nvcc refuses it:\n{result.stderr}"
    return result.stdout


def cukiln_ptx(path, flags=()):
    return cukiln.Program.from_file(path, options=list(flags)).kernel("k").compile(ARCH).data.decode()


def by_index(numbers):
    """The numbers other than 0, as text, so that NaN equals NaN and -0 differs from 0."""
    return {f"o[{i}]": repr(number) for i, number in enumerate(numbers) if repr(number) != "0.0"}


def outcome(ptx, name="k"):
    """What a kernel stores, and its calls of functions that the PTX only declares."""
    numbers, external_calls = run_kernel(ptx, name, INPUTS, OUTPUT_COUNT)
    return by_index(numbers) | {f"call {i}": call for i, call in enumerate(external_calls)}


def assert_agrees(source, flags=()):
    """`source` is a path, or a text, which is saved in the working directory. Returns the outcome."""
    path = write(Path("k.cu").absolute(), source) if isinstance(source, str) else source
    ours, theirs = outcome(cukiln_ptx(path, flags)), outcome(nvcc_ptx(path, flags))
    differences = {key: (ours.get(key), theirs.get(key)) for key in ours | theirs if ours.get(key) != theirs.get(key)}
    assert not differences, f"(cukiln, nvcc) differ in {differences}"
    return ours
