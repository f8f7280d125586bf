"""The seconds from an unchanged extension's .cu file to its first result, and whether all its kernels give the same bits."""

import tempfile
import time

import cukiln
import torch
from common import HERE
from torch.utils import cpp_extension

SOURCE = HERE.parent / "tests" / "gpu" / "extension" / "kernels.cu"
NAMES = ["arithmetic", "functions", "warp_sums", "block_reductions", "atomics", "eight_bits", "complex_numbers"]
DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


def built_by_torch(folder):
    major, minor = torch.cuda.get_device_capability()
    return cpp_extension.load(
        "extension", [str(SOURCE)], build_directory=str(folder), extra_cuda_cflags=[f"-arch=sm_{major}{minor}"]
    )


def differing_kernels(program, extension):
    """The instances whose results differ in any bit, on values from tiny to past the range of half."""
    cukiln.precompile([program.kernel(name, dtype) for name in [*NAMES, "transposed"] for dtype in DTYPES])
    differing = []
    for dtype in DTYPES:
        x, y = (torch.randn(2, 256, 256, device="cuda") * torch.logspace(-7, 5, 256, device="cuda")).to(dtype)
        y = y.T.contiguous()
        for name in [*NAMES, "transposed"]:
            ours, theirs = torch.ones_like(x), torch.ones_like(x)
            arguments = (x.T, ours) if name == "transposed" else (x, y, ours, x.numel())
            program.kernel(name, dtype)(*arguments, grid=256 if name == "transposed" else 64, block=256)
            getattr(extension, name)(*((x.T,) if name == "transposed" else (x, y)), theirs)
            if not torch.equal(ours.view(torch.uint8), theirs.view(torch.uint8)):
                differing.append(program.kernel(name, dtype).name)
    return differing


def measure():
    x, y, out = torch.randn(3, 1024, device="cuda", dtype=torch.float16)
    torch.cuda.synchronize()
    start = time.perf_counter()
    program = cukiln.Program.from_file(SOURCE, torch_types=True)
    program.kernel("arithmetic", x.dtype)(x, y, out, x.numel(), grid=64, block=256)
    torch.cuda.synchronize()
    ours = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        extension = built_by_torch(folder)
        extension.arithmetic(x, y, out)
        torch.cuda.synchronize()
        theirs = time.perf_counter() - start
    differing = differing_kernels(program, extension)
    total = len(DTYPES) * (len(NAMES) + 1)
    return [
        {
            "cukiln s": ours,
            "`cpp_extension.load` s": theirs,
            "ratio": theirs / ours,
            "kernels with the same bits": f"{total - len(differing)} of {total}",
            "differing": ", ".join(differing) or "none",
        }
    ]
