"""What reusing headers and device views saves, beside a bare NVRTC compile and NVRTC's own `--pch`. It needs no GPU.

CUTLASS and causal-conv1d come from PyPI, unless build/corpus has them. Run by itself, it takes a pattern for the cases,
and a number of rounds.
"""

import ctypes
import dataclasses
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, HERE, in_parallel, run, table
from sources import fetch, unpack_wheel

ARCH = "sm_90a"
SIZES = [128, 32, 64, 256]
ROUNDS = 3
#: One for the compiler, and the rest for the threads that pack and unpack parsed headers.
CORES_FOR_A_CASE = 5

STD_FOR_NVRTC = """#include <cuda/std/__algorithm/max.h>
#include <cuda/std/__algorithm/min.h>
#include <cuda/std/cstdint>
#include "std_names.h"
"""
STD_NAMES = "using cuda::std::uint32_t, cuda::std::uint64_t;\nnamespace std { using cuda::std::max, cuda::std::min; }\n"


@dataclasses.dataclass
class Case:
    source: Path
    #: A name expression, with `{}` for the size.
    kernel: str = "k<{}>"
    include_dirs: tuple[Path, ...] = ()
    #: A piece of the kernel, and what the edit makes of it.
    edit: tuple[str, str] = ("1.0f", "2.0f")
    #: What NVRTC is given, where it cannot compile the source.
    bare_source: Path | None = None


def own_kernel(folder, name, *include_dirs):
    return Case(Path(shutil.copy(HERE / "reuse_kernels" / name, folder)), include_dirs=include_dirs)


def cutlass_kernel(folder, name):
    return own_kernel(folder, name, fetch("nvidia-cutlass-4.2.0.0", unpack_wheel) / "cutlass_library/source/include")


def causal_conv1d(folder):
    """NVRTC gets what a port by hand would leave: the file up to its first host function, without torch's headers."""
    shutil.copytree(fetch("causal_conv1d-1.7.0") / "csrc", folder, dirs_exist_ok=True)
    source = folder / "causal_conv1d_fwd.cu"
    text = source.read_text()
    kernel = text[: text.rindex("template", 0, text.index("causal_conv1d_fwd_launch"))]
    (folder / "std_names.h").write_text(STD_NAMES)
    (folder / "bare.cu").write_text(re.sub(r"#include <c10/.*", "", STD_FOR_NVRTC + kernel))
    name = "causal_conv1d_fwd_kernel<Causal_conv1d_fwd_kernel_traits<{}, 4, true, float, float>>"
    return Case(source, name, edit=("nullptr ? 0.f", "nullptr ? 1.f"), bare_source=folder / "bare.cu")


CASES = {
    "CUB": lambda folder: own_kernel(folder, "cub.cu"),
    "CuTe": lambda folder: cutlass_kernel(folder, "cute.cu"),
    "causal-conv1d, with its host code": causal_conv1d,
    "CUTLASS's arrays": lambda folder: cutlass_kernel(folder, "cutlass.cu"),
    "cooperative groups and libcu++": lambda folder: own_kernel(folder, "groups.cu"),
    "a small kernel": lambda folder: own_kernel(folder, "small.cu"),
}


def time_bare(library, source, options, kernels):
    """Yields the seconds of each compile. Those of the first include loading NVRTC."""
    start = time.perf_counter()
    ctypes.CDLL(next(Path(library).parent.glob("libnvrtc-builtins.so.*")))
    nvrtc = ctypes.CDLL(library)
    if "--pch" in options:
        # CuTe does not fit in the default heap, and would get no precompiled header.
        nvrtc.nvrtcSetPCHHeapSize(ctypes.c_size_t(1 << 30))
    words = (ctypes.c_char_p * len(options))(*[option.encode() for option in options])
    for kernel in kernels:
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), Path(source).read_bytes(), source.encode(), 0, None, None)
        nvrtc.nvrtcAddNameExpression(program, kernel.encode())
        if nvrtc.nvrtcCompileProgram(program, len(options), words) != 0:
            log = ctypes.create_string_buffer(1 << 24)
            nvrtc.nvrtcGetProgramLog(program, log)
            sys.exit(log.value.decode())
        yield time.perf_counter() - start
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        start = time.perf_counter()


def time_cukiln(source, include_dirs, kernels):
    """Yields the seconds of each compile. Those of the first include making the program."""
    import cukiln

    start = time.perf_counter()
    program = cukiln.Program.from_file(source, include_dirs=include_dirs, options=["-std=c++17"])
    for kernel in kernels:
        assert program.kernel(kernel).compile(ARCH).origin == "compiled"
        yield time.perf_counter() - start
        start = time.perf_counter()


def in_new_process(function, *arguments, **env):
    return json.loads(run(sys.executable, __file__, "--time", json.dumps([function, *arguments], default=str), **env))


def measure_once(make_case, toolchain, folder):
    case = make_case(folder)
    kernels = [case.kernel.format(size) for size in SIZES]
    includes = [f"-I{path}" for path in [*case.include_dirs, *toolchain["include_dirs"]]]
    options = [f"-arch={ARCH}", "-std=c++17", "--no-cache", "-default-device", *includes]

    def bare(*more):
        source = case.bare_source or case.source
        return in_new_process("time_bare", toolchain["library"], source, [*options, *more], kernels, TMPDIR=folder)

    def ours(kernels):
        return in_new_process("time_cukiln", case.source, case.include_dirs, kernels, CUKILN_CACHE_DIR=folder / "cache")

    def after_edit(text):
        case.source.write_text(text)
        return ours(kernels[:1])[0]

    bare_first, *bare_further = bare()
    _, *pch_further = bare("--pch")
    first, *further = ours(kernels)
    edited = case.source.read_text().replace(*case.edit)
    return {
        "bare": bare_first,
        "bare further": statistics.median(bare_further),
        "pch further": statistics.median(pch_further),
        "first": first,
        "further": statistics.median(further),
        "edit": after_edit(edited),
        "comment": after_edit(edited + "// A comment.\n"),
    }


def measure(only="", rounds=ROUNDS):
    toolchain = json.loads(run(COMMAND, "doctor", "--json"))["toolchain"]

    def measure_case(name):
        samples = []
        for _ in range(int(rounds)):
            with tempfile.TemporaryDirectory() as folder:
                samples.append(measure_once(CASES[name], toolchain, Path(folder)))
        times = {key: statistics.median(sample[key] for sample in samples) for key in samples[0]}
        return {
            "kernel": name,
            "bare ms": times["bare"] * 1000,
            "first compile": times["first"] / times["bare"],
            "further instance": times["further"] / times["bare further"],
            "with `--pch`": times["pch further"] / times["bare further"],
            "kernel edited": times["edit"] / times["bare"],
            "comment added": times["comment"] / times["bare"],
        }

    return in_parallel(measure_case, [name for name in CASES if re.search(only, name)], CORES_FOR_A_CASE)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        function, *arguments = json.loads(sys.argv[2])
        print(json.dumps(list({"time_bare": time_bare, "time_cukiln": time_cukiln}[function](*arguments))))
    else:
        print(table(measure(*sys.argv[1:])))
