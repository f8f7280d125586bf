"""The two things that cukiln does: it builds an unchanged torch extension, and it launches a kernel from its source.

Each step is a new process, so that it shows what the cache saves. With no GPU, everything is compiled and nothing is launched.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cukiln

SOURCE = Path(__file__).with_name("saxpy.cu")
EXTENSION = Path(__file__).with_name("axpy.cu")


def run_extension(has_gpu: bool) -> None:
    import torch
    from cukiln.extension import explain, load  # in place of torch.utils.cpp_extension

    start = time.perf_counter()
    module = load("axpy", [EXTENSION])
    origin = "from disk" if explain(module)[0].cached else "compiled"
    print(f"host code of {EXTENSION.name}: {origin}, in {time.perf_counter() - start:.2f} s")

    if has_gpu:
        x, y = torch.ones(2, 1000, device="cuda")
        module.axpy(y, x, 2.0)
        assert (y == 3).all()
        print(f"its kernel for float32: {kernel_origin()}; module.axpy gave the right result")
    else:
        cukiln.precompile(module, archs="sm_90a")
        print(f"its kernels: {kernel_origin()}; with no GPU, module.axpy is not called")


def kernel_origin() -> str:
    stats = cukiln.stats()
    if stats["compiles"]:
        return "compiled"
    # A hit in memory only repeats what this process has already found elsewhere.
    return "from " + next(store for store, hits in stats["hits"].items() if hits and store != "memory")


def launch() -> str:
    import torch

    x, y = torch.randn(2, 1 << 20, device="cuda", dtype=torch.float16)
    expected = (2.0 * x.float() + y.float()).half()
    torch.cuda.synchronize()
    start = time.perf_counter()
    saxpy = cukiln.Program.from_file(SOURCE).kernel("saxpy", x.dtype)
    saxpy(x, y, 2.0, x.numel(), grid=x.numel() // 256, block=256)
    torch.cuda.synchronize()
    elapsed = time.perf_counter() - start
    assert torch.equal(y, expected)
    return f"launched on {torch.cuda.get_device_name()} and checked, in {elapsed * 1e3:.1f} ms"


def only_compile() -> str:
    start = time.perf_counter()
    cukiln.Program.from_file(SOURCE).kernel("saxpy<__half>").compile(arch="sm_90")
    return f"built for sm_90 in {(time.perf_counter() - start) * 1e3:.1f} ms; not launched, since there is no GPU"


def run_kernel(has_gpu: bool) -> None:
    outcome = launch() if has_gpu else only_compile()
    print(f"saxpy<__half>: {kernel_origin()}; {outcome}")


def main() -> None:
    command = [sys.executable, "-m", "cukiln"]
    has_gpu = bool(json.loads(subprocess.check_output([*command, "doctor", "--json"]))["devices"])
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "CUKILN_CACHE_DIR": "cache", "TORCH_EXTENSIONS_DIR": "extensions"}

        def step(title: str, words: list[str], **settings: str) -> None:
            print(f"\n== {title}", flush=True)
            subprocess.run(words, env={**environment, **settings}, cwd=folder, check=True)

        this_script = [sys.executable, os.path.abspath(__file__), "gpu" if has_gpu else "no-gpu"]
        extension, kernel = [*this_script, "extension"], [*this_script, "kernel"]
        step("A torch extension, with an empty cache", extension)
        step("The same extension, in a second process", extension)
        step("A kernel from its source, with no host code", kernel)
        step("The same kernel, in a second process that records what it uses", kernel, CUKILN_RECORD="used.jsonl")
        step("A bundle from that recording", [*command, "bundle", "create", "used.jsonl", "-o", "app.kiln"])
        step(
            "The same kernel, with that bundle, no cache and no compiler",
            kernel,
            CUKILN_BUNDLES="app.kiln",
            CUKILN_CACHE="memory",
            CUKILN_NVRTC="none",
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        {"extension": run_extension, "kernel": run_kernel}[sys.argv[2]](has_gpu=sys.argv[1] == "gpu")
    else:
        main()
