"""flash-attn's unchanged `layer_norm`, of 57 files, from an empty cache to its first result.

torch's builder takes too long, so it builds only the binding and 16 of the other files, side by side. Its time
is estimated as if all the files were like those and all the cores were busy to the end, with no link. The two builds
must give the same bits, in the forward and the backward pass, with dropout.
"""

import concurrent.futures
import hashlib
import itertools
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

import torch
from cpu_time import cpu_seconds
from cukiln import extension
from sources import fetch_whole
from torch.utils import cpp_extension

# Those of its setup.py.
NAMES = ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_OPERATORS", "BFLOAT16_CONVERSIONS", "BFLOAT162_OPERATORS")
FLAGS = ["-O3", *(f"-U__CUDA_NO_{name}__" for name in (*NAMES, "BFLOAT162_CONVERSIONS"))]
FLAGS += ["--expt-relaxed-constexpr", "--expt-extended-lambda", "--use_fast_math"]
KINDS = ["fwd", "bwd", "parallel_fwd", "parallel_bwd"]
SAMPLE = [f"ln_{kind}_{width}.cu" for kind in KINDS for width in (512, 1024, 3072, 7168)]
ROWS, WIDTH, EPSILON = 64, 1024, 1e-5


def forward(module, x, residual, weight, bias, dropout):
    return module.dropout_add_ln_fwd(x, residual, weight, bias, None, None, None, None, dropout, EPSILON, 1.0, 0, None)


def digest_of_results(module):
    digest = hashlib.sha256()
    torch.manual_seed(0)
    for dtype, dropout in itertools.product([torch.float32, torch.float16, torch.bfloat16], [0.0, 0.1]):
        x, residual, gradient = torch.randn(3, ROWS, WIDTH, device="cuda", dtype=dtype)
        weight, bias = torch.randn(2, WIDTH, device="cuda")
        outputs = forward(module, x, residual, weight, bias, dropout)
        _, total, mask, mean, scale = outputs
        unused = [None] * 4
        gradients = module.dropout_add_ln_bwd(
            gradient, None, total, None, mask, mean, scale, weight, *unused, dropout, 1.0, 0, True
        )
        for tensor in [*outputs, *gradients[:4]]:
            if tensor is not None:
                digest.update(tensor.cpu().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def build_sample_with_torch(folder):
    """The mean of nvcc's seconds for a file, and the digest."""
    # The binding must come first, since the static constructors of the others use its tables.
    sources = [str(folder / name) for name in ["ln_api.cpp", *SAMPLE]]
    with tempfile.TemporaryDirectory() as scratch:
        module = cpp_extension.load(
            "layer_norm", sources, ["-O3"], FLAGS, extra_include_paths=[str(folder)], build_directory=scratch
        )
        steps = [line.split("\t") for line in Path(scratch, ".ninja_log").read_text().splitlines()[1:]]
    times = [(int(end) - int(start)) / 1e3 for start, end, _, output, _ in steps if output.endswith(".cuda.o")]
    return statistics.mean(times), digest_of_results(module)


def measure():
    folder = fetch_whole("flash_attn-2.8.3.post2") / "csrc" / "layer_norm"
    sources = [folder / "ln_api.cpp", *sorted(folder.glob("*.cu"))]
    x, weight = torch.randn(ROWS, WIDTH, device="cuda", dtype=torch.bfloat16), torch.randn(WIDTH, device="cuda")
    expected = torch.nn.functional.layer_norm(x.float(), [WIDTH], weight).bfloat16()
    with tempfile.TemporaryDirectory() as scratch:
        cpu_start, start = cpu_seconds(), time.perf_counter()
        module = extension.load(
            "layer_norm", sources, ["-O3"], FLAGS, extra_include_paths=[folder], build_directory=scratch
        )
        found = forward(module, x, None, weight, None, 0.0)[0].cpu()
        seconds, cpu = time.perf_counter() - start, cpu_seconds() - cpu_start
    torch.testing.assert_close(found, expected.cpu())
    ours = digest_of_results(module)
    # The two libraries have the same symbols, so torch's gets a process of its own.
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        each, torchs = pool.submit(build_sample_with_torch, folder).result()
    estimate = each * (len(sources) - 1) / len(os.sched_getaffinity(0))
    row = {"headers": extension.explain(module).headers, "cukiln s": seconds, "CPU s": cpu, "nvcc s for a file": each}
    row |= {"torch's build s, estimated": estimate, "ratio": estimate / seconds}
    return [row | {"bits": "same" if ours == torchs else "DIFFER"}]
