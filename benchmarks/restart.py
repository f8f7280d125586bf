"""A warm start with real headers, beside CuPy's, for the kernels of cubins.py. Run by itself, it takes a pattern for them.

The clock runs in a new process, from making the program until its kernel is loaded and a launch has finished. The launch
is of an empty kernel in the same module, since the others need real data. CuPy does not use its cache for a name
expression, so it is given a source that names the instance. Its key covers no header, where cukiln hashes every one.
"""

import json
import statistics
import sys
import time
from pathlib import Path

from common import COMMAND, run, table
from cubins import for_each_case

ROUNDS = 5
EMPTY_KERNEL = '\nextern "C" __global__ void empty() {}\n'


def start_cukiln(source, include_dirs, kernel):
    import cukiln

    program = cukiln.Program.from_file(source, include_dirs=include_dirs, options=["-std=c++17"])
    yield
    program.kernel(kernel).load()
    program.kernel("empty")(grid=1, block=1)


def start_cupy(source, include_dirs, kernel):
    import cupy

    text = f"{Path(source).read_text()}\n__device__ auto instance = &{kernel};"
    options = ["-std=c++17", *(f"-I{path}" for path in [Path(source).parent, *include_dirs])]
    module = cupy.RawModule(code=text, options=tuple(options))
    yield
    module.get_function("empty")((1,), (1,), ())


def time_here(loader, *arguments):
    """The milliseconds until the program is made, and until the launch has finished."""
    import cupy

    wait = cupy.cuda.runtime.deviceSynchronize
    wait()
    start, times = time.perf_counter(), []
    for _ in {"cukiln": start_cukiln, "CuPy": start_cupy}[loader](*arguments):
        times.append(time.perf_counter() - start)
    wait()
    return [seconds * 1e3 for seconds in [*times, time.perf_counter() - start]]


def measure_starts(case, kernel, folder):
    sources = {"cukiln": case.source, "CuPy": case.bare_source or case.source}
    for loader, source in list(sources.items()):
        sources[loader] = folder / f"for_{loader}.cu"
        sources[loader].write_text(source.read_text() + EMPTY_KERNEL)

    # CUTLASS looks for CCCL by the path that it has in CUDA's folder, which CuPy does not search.
    cuda_dirs = json.loads(run(COMMAND, "doctor", "--json"))["toolchain"]["include_dirs"]
    include_dirs = {"cukiln": case.include_dirs, "CuPy": [*case.include_dirs, *cuda_dirs]}

    def warm_times(loader):
        arguments = json.dumps([loader, sources[loader], include_dirs[loader], kernel], default=str)
        caches = dict.fromkeys(["CUKILN_CACHE_DIR", "CUPY_CACHE_DIR"], folder / f"cache_of_{loader}")
        _, *warm = [json.loads(run(sys.executable, __file__, "--time", arguments, **caches)) for _ in range(1 + ROUNDS)]
        return [statistics.median(column) for column in zip(*warm, strict=True)]

    made, launched = warm_times("cukiln")
    row = {"`Program()` ms": made, "first launch ms": launched}
    try:
        _, theirs = warm_times("CuPy")
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return {**row, "CuPy ms": "does not compile"}
    return {**row, "CuPy ms": theirs, "of CuPy": launched / theirs}


def measure(only=""):
    return for_each_case(measure_starts, only)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        print(json.dumps(time_here(*json.loads(sys.argv[2]))))
    else:
        print(table(measure(*sys.argv[1:])))
