"""A warm start with real headers, beside CuPy's, for the kernels of cubins.py. Run by itself, it takes a pattern for them.

The clock runs in a new process, from making the program until its kernel is loaded and a launch has finished. The launch
is of an empty kernel in the same module, since the others need real data. CuPy does not use its cache for a name
expression, so it is given a source that names the instance. Its key covers no header, where cukiln hashes every one.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, in_parallel, run, table
from cubins import cases_in

ROUNDS = 3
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


LOADERS = {"cukiln": start_cukiln, "CuPy": start_cupy}


def time_here(loader, *arguments):
    """The milliseconds until the program is made, and until the launch has finished."""
    import cupy

    wait = cupy.cuda.runtime.deviceSynchronize
    wait()
    start, times = time.perf_counter(), []
    for _ in LOADERS[loader](*arguments):
        times.append(time.perf_counter() - start)
    wait()
    return [seconds * 1e3 for seconds in [*times, time.perf_counter() - start]]


def starter(loader, case, kernel, folder, cuda_dirs):
    """A function that times one start in a new process. All its calls share a cache."""
    original = case.source if loader == "cukiln" else case.bare_source or case.source
    source = folder / f"for_{loader}.cu"
    source.write_text(original.read_text() + EMPTY_KERNEL)
    # CUTLASS looks for CCCL by the path that it has in CUDA's folder, which CuPy does not search.
    include_dirs = [*case.include_dirs, *(cuda_dirs if loader == "CuPy" else [])]
    arguments = json.dumps([loader, source, include_dirs, kernel], default=str)
    caches = dict.fromkeys(["CUKILN_CACHE_DIR", "CUPY_CACHE_DIR"], folder / f"cache_of_{loader}")
    return lambda: json.loads(run(sys.executable, __file__, "--time", arguments, **caches))


def succeeds(start):
    try:
        start()
    except RuntimeError as error:
        print(error, file=sys.stderr)
        return False
    return True


def warm_times(start):
    return [statistics.median(column) for column in zip(*[start() for _ in range(ROUNDS)], strict=True)]


def measure(only=""):
    cuda_dirs = json.loads(run(COMMAND, "doctor", "--json"))["toolchain"]["include_dirs"]
    with tempfile.TemporaryDirectory() as scratch:
        cases = {name: case for name, *case in cases_in(scratch, only)}
        starts = {(name, loader): starter(loader, *cases[name], cuda_dirs) for name in cases for loader in LOADERS}
        # The caches are filled side by side, and the warm starts are timed one at a time.
        is_warm = dict(zip(starts, in_parallel(succeeds, starts.values()), strict=True))

        def measure_case(name):
            if not is_warm[name, "cukiln"]:
                raise RuntimeError(f"cukiln could not start {name}")
            made, launched = warm_times(starts[name, "cukiln"])
            row = {"kernel": name, "`Program()` ms": made, "first launch ms": launched}
            if not is_warm[name, "CuPy"]:
                return {**row, "CuPy ms": "does not compile"}
            _, theirs = warm_times(starts[name, "CuPy"])
            return {**row, "CuPy ms": theirs, "of CuPy": launched / theirs}

        return [measure_case(name) for name in cases]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        print(json.dumps(time_here(*json.loads(sys.argv[2]))))
    else:
        print(table(measure(*sys.argv[1:])))
