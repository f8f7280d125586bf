"""flash-attn's unchanged `layer_norm`, of 57 files, from an empty cache to its first result.

torch's builder takes too long, so nvcc builds a few of the files with its flags, side by side. Its time is estimated as
if all the files were like those and all the cores were busy to the end, with no link.
"""

import concurrent.futures
import os
import statistics
import tempfile
import time

import torch
from common import run
from cpu_time import cpu_seconds
from cukiln import extension
from sources import fetch_whole
from torch.utils import cpp_extension

# Those of its setup.py.
NAMES = ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_OPERATORS", "BFLOAT16_CONVERSIONS", "BFLOAT162_OPERATORS")
FLAGS = ["-O3", *(f"-U__CUDA_NO_{name}__" for name in (*NAMES, "BFLOAT162_CONVERSIONS"))]
FLAGS += ["--expt-relaxed-constexpr", "--expt-extended-lambda", "--use_fast_math"]
SAMPLE = ["ln_fwd_1024.cu", "ln_bwd_1024.cu", "ln_parallel_fwd_1024.cu", "ln_parallel_bwd_1024.cu"]


def nvcc_seconds(path, folder):
    includes = [f"-I{path}" for path in [*cpp_extension.include_paths(), path.parent]]
    arch = "-arch=sm_{}{}".format(*torch.cuda.get_device_capability())
    start = time.perf_counter()
    run(
        "nvcc",
        "-std=c++17",
        arch,
        *includes,
        *cpp_extension.COMMON_NVCC_FLAGS,
        *FLAGS,
        "-c",
        path,
        "-o",
        f"{folder}/{path.stem}.o",
    )
    return time.perf_counter() - start


def measure():
    folder = fetch_whole("flash_attn-2.8.3.post2") / "csrc" / "layer_norm"
    sources = [folder / "ln_api.cpp", *sorted(folder.glob("*.cu"))]
    x, weight = torch.randn(64, 1024, device="cuda", dtype=torch.bfloat16), torch.randn(1024, device="cuda")
    expected = torch.nn.functional.layer_norm(x.float(), [1024], weight).bfloat16()
    with tempfile.TemporaryDirectory() as scratch:
        cpu_start, start = cpu_seconds(), time.perf_counter()
        module = extension.load(
            "layer_norm", sources, ["-O3"], FLAGS, extra_include_paths=[folder], build_directory=scratch
        )
        found = module.dropout_add_ln_fwd(x, None, weight, None, None, None, None, None, 0.0, 1e-5, 1.0, 0, None)[
            0
        ].cpu()
        seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
        torch.testing.assert_close(found, expected.cpu())
        with concurrent.futures.ThreadPoolExecutor(len(SAMPLE)) as pool:
            each = statistics.mean(pool.map(lambda name: nvcc_seconds(folder / name, scratch), SAMPLE))
    theirs = each * (len(sources) - 1) / len(os.sched_getaffinity(0))
    row = {"headers": extension.explain(module).headers, "cukiln s": seconds, "CPU s": cpu, "nvcc s for a file": each}
    return [row | {"torch's build s, estimated": theirs, "ratio": theirs / seconds}]
