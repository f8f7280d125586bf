"""The first call in a new process, from making the program to the launch finished, in milliseconds.

The kernel includes the fp16 and bf16 headers. CUDA is initialised and the arrays exist before the clock starts. The bare
process only loads NVRTC and compiles, with `--no-cache`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import COMMAND, PROGRAMS, run, run_python

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>
extern "C" __global__ void widen(const __half* x, float* y) { y[threadIdx.x] = __bfloat162float(__float2bfloat16(__half2float(x[threadIdx.x]))); }
"""
TORCH = "import torch; x = torch.ones(32, device='cuda').half(); y = x.float() * 0; wait = torch.cuda.synchronize"
CUPY = "import cupy, numpy; x, y = (cupy.asarray(numpy.ones(32, t)) for t in 'ef'); wait = cupy.cuda.runtime.deviceSynchronize"
TRITON = """
import triton, triton.language as tl
@triton.jit
def widen(x, y):
    tl.store(y + tl.arange(0, 32), tl.load(x + tl.arange(0, 32)).to(tl.bfloat16))
"""
CUDA_CORE_SETUP = """
import os
from cuda import core, pathfinder
from cuda.core.utils import FileStreamProgramCache, make_program_cache_key
device = core.Device()
device.set_current()
"""
#: Its cache leaves the headers to the caller. A constant digest, which never notices an edit, is its best case.
CUDA_CORE = """
options = core.ProgramOptions(arch=f"sm_{device.arch}", include_path=pathfinder.find_nvidia_header_directory("cudart"))
cache = FileStreamProgramCache(os.environ["CUDA_CORE_CACHE"])
key = make_program_cache_key(code=SOURCE, code_type="c++", options=options, target_type="cubin", extra_digest=b"same")
if (cubin := cache.get(key)) is None:
    cache[key] = binary = core.Program(SOURCE, "c++", options).compile("cubin")
else:
    binary = core.ObjectCode.from_cubin(cubin)
config = core.LaunchConfig(grid=1, block=32)
core.launch(device.default_stream, config, binary.get_kernel("widen"), x.data_ptr(), y.data_ptr())
"""
CACHE_VARIABLES = ["CUKILN_CACHE_DIR", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CORE_CACHE", "CUDA_CACHE_PATH"]
LOADERS = {
    "cukiln": (TORCH + "; import cukiln", "cukiln.Program(SOURCE).kernel('widen')(x, y, grid=1, block=32)"),
    "CuPy": (CUPY, "cupy.RawKernel(SOURCE, 'widen')((1,), (32,), (x, y))"),
    "cuda.core, with its cache": (f"{TORCH}\n{CUDA_CORE_SETUP}", CUDA_CORE),
    "Triton": (TORCH + TRITON, "widen[(1,)](x, y)"),
    "torch.cuda._compile_kernel": (
        TORCH,
        "torch.cuda._compile_kernel(SOURCE, 'widen')(grid=(1, 1, 1), block=(32, 1, 1), args=[x, y])",
    ),
}
ROUNDS = 5

# Importing takes seconds, so the processes get ready side by side, and are then timed one at a time.
SCRIPT = """
import sys, time
SOURCE = {source!r}
{setup}
wait()
print(flush=True)
sys.stdin.readline()
start = time.perf_counter()
{call}
wait()
print((time.perf_counter() - start) * 1e3, flush=True)
sys.stdin.read()
assert y.sum() == 32
"""


def first_calls(folder, bare):
    """The cold and the warm time of each loader, and the time of `bare`, which takes its turn before each cold start."""

    def begin(name, turn):
        script = folder / f"{list(LOADERS).index(name)}.py"
        cache = str(folder / f"cache-{script.stem}-{turn}")
        caches = dict.fromkeys(CACHE_VARIABLES, cache)
        return subprocess.Popen(
            [sys.executable, script],
            env={**os.environ, **caches},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    for index, (setup, call) in enumerate(LOADERS.values()):
        (folder / f"{index}.py").write_text(SCRIPT.format(source=SOURCE, setup=setup, call=call))
    order = [(name, turn) for _ in ("cold", "warm") for turn in range(ROUNDS) for name in LOADERS]
    processes = [begin(*key) for key in order]
    for process in processes:
        process.stdout.readline()
    times = {name: [] for name in LOADERS}
    bare_times = []
    for (name, _), process in zip(order, processes, strict=True):
        if len(times[name]) < ROUNDS:
            bare_times.append(bare())
        print(file=process.stdin, flush=True)
        times[name].append(float(process.stdout.readline()))
    for process in processes:
        process.stdin.close()
    assert all(process.wait() == 0 for process in processes)
    medians = {name: (median(values[:ROUNDS]), median(values[ROUNDS:])) for name, values in times.items()}
    return medians, median(bare_times)


def bare_compile(folder):
    report = json.loads(run(COMMAND, "doctor", "--json"))
    library = Path(report["toolchain"]["library"])
    (folder / "widen.cu").write_text(SOURCE)
    arch = report["devices"][0]["arch"]
    options = [f"-arch={arch}", "--no-cache", *(f"-I{path}" for path in report["toolchain"]["include_dirs"])]

    def measure():
        start = time.perf_counter()
        run(
            PROGRAMS / "bare_nvrtc",
            library,
            next(library.parent.glob("libnvrtc-builtins.so.*")),
            folder / "widen.cu",
            "widen",
            *options,
        )
        return (time.perf_counter() - start) * 1e3

    return measure


def measure():
    with tempfile.TemporaryDirectory() as name:
        times, bare = first_calls(Path(name), bare_compile(Path(name)))
    importing = "import time; start = time.perf_counter(); import cukiln; print((time.perf_counter() - start) * 1e3)"
    rows = [
        {
            "loader": name,
            "cold ms": cold,
            "of bare": cold / bare,
            "warm ms": warm,
            "of CuPy": warm / times["CuPy"][1],
        }
        for name, (cold, warm) in times.items()
    ]
    return [
        {"loader": "bare NVRTC process", "cold ms": bare, "of bare": 1.0},
        *rows,
        {"loader": "`import cukiln`", "warm ms": median(float(run_python(importing)) for _ in range(9))},
    ]
