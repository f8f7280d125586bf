"""The size of a cubin beside nvcc's, for the kernels of reuse.py and a whole CUTLASS GEMM. It needs nvcc, and no GPU.

Run by itself, it takes a pattern for the cases.
"""

import dataclasses
import re
import sys
import tempfile
from pathlib import Path

import cukiln
import reuse
from common import HERE, in_parallel, run, table

CASES = {
    "saxpy": lambda folder: reuse.Case(HERE.parent / "examples" / "saxpy.cu", "saxpy<float>"),
    **reuse.CASES,
    "a CUTLASS GEMM": lambda folder: dataclasses.replace(
        reuse.cutlass_kernel(folder, "gemm.cu"), kernel="cutlass::device_kernel<Gemm<{}>>"
    ),
}


def cases_in(scratch, only):
    """For each case whose name matches: that name, the case, its kernel, and its folder in `scratch`."""
    for name in filter(re.compile(only).search, CASES):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        case = CASES[name](folder)
        yield name, case, case.kernel.format(reuse.SIZES[0]), folder


def size_from_nvcc(case, kernel, folder):
    """nvcc would build every instance that a file's host code launches, so it is given the device code alone."""
    text = (case.bare_source or case.source).read_text().removeprefix(reuse.STD_FOR_NVRTC)
    (folder / "nvcc.cu").write_text(f"#include <algorithm>\n#include <cstdint>\n{text}\nauto* instance = {kernel};\n")
    flags = [
        f"-arch={reuse.ARCH}",
        "-std=c++17",
        "--expt-relaxed-constexpr",
        *(f"-I{path}" for path in case.include_dirs),
    ]
    run("nvcc", "-cubin", *flags, "-o", folder / "nvcc.cubin", folder / "nvcc.cu")
    return (folder / "nvcc.cubin").stat().st_size


def measure_sizes(name, case, kernel, folder):
    program = cukiln.Program.from_file(case.source, include_dirs=case.include_dirs, options=["-std=c++17"])
    future = program.kernel(kernel).compile_async(reuse.ARCH)
    theirs = size_from_nvcc(case, kernel, folder)
    ours = len(future.result().data)
    return {"kernel": name, "cukiln bytes": float(ours), "nvcc bytes": float(theirs), "of nvcc": ours / theirs}


def measure(only=""):
    with tempfile.TemporaryDirectory() as scratch:
        return in_parallel(lambda case: measure_sizes(*case), cases_in(scratch, only), cores_for_each=2)


if __name__ == "__main__":
    print(table(measure(*sys.argv[1:])))
