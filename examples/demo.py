"""The main job, in four processes: a first call, a warm start, making a bundle, and using it with no compiler."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cukiln

SOURCE = Path(__file__).with_name("saxpy.cu")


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


def workload(has_gpu: bool) -> None:
    outcome = launch() if has_gpu else only_compile()
    stats = cukiln.stats()
    origin = "compiled" if stats["compiles"] else "from " + max(stats["hits"], key=stats["hits"].get)
    print(f"saxpy<__half>: {origin}; {outcome}")


def main() -> None:
    command = [sys.executable, "-m", "cukiln"]
    has_gpu = bool(json.loads(subprocess.check_output([*command, "doctor", "--json"]))["devices"])
    with tempfile.TemporaryDirectory() as folder:

        def step(title: str, words: list[str], **settings: str) -> None:
            print(f"\n== {title}", flush=True)
            subprocess.run(words, env={**os.environ, "CUKILN_CACHE_DIR": "cache", **settings}, cwd=folder, check=True)

        run = [sys.executable, os.path.abspath(__file__), "gpu" if has_gpu else "no-gpu"]
        step("A first process, with an empty cache", run)
        step("A second process, which also records what it uses", run, CUKILN_RECORD="used.jsonl")
        step("A bundle from that recording", [*command, "bundle", "create", "used.jsonl", "-o", "app.kiln"])
        step(
            "A process with that bundle, no cache and no compiler",
            run,
            CUKILN_BUNDLES="app.kiln",
            CUKILN_CACHE="memory",
            CUKILN_NVRTC="none",
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        workload(sys.argv[1] == "gpu")
    else:
        main()
