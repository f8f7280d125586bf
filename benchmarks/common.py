"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import cukiln

HERE = Path(__file__).resolve().parent
COMMAND = Path(cukiln.__file__).parent / "bin" / "cukiln"
PROGRAMS = Path(os.environ.get("CUKILN_GPU_PROGRAMS", HERE.parent / "build" / "cmake" / "bin"))


def run(*command, **env):
    """The output of a command that must succeed, with more variables set."""
    settings = {
        **os.environ,
        "CUKILN_PACKAGE_DIRS": cukiln._package_dirs(),
        **{name: str(value) for name, value in env.items()},
    }
    result = subprocess.run([str(word) for word in command], env=settings, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{result.stdout[-2000:]}{result.stderr[-2000:]}")
    return result.stdout


def run_python(code, **env):
    return run(sys.executable, "-c", code, **env)


def interleaved_medians(measures, rounds):
    """Takes each measure once in each round, in an order that turns, so that drift falls on all alike."""
    names = list(measures)
    samples = {name: [] for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            samples[name].append(measures[name]())
    return {name: statistics.median(values) for name, values in samples.items()}


def device_times(calls, rounds=7):
    """The median microseconds of each call on the GPU.

    Each is captured into a graph, so that no host time counts, and each replay follows a pass over 256 MB that leaves
    none of its data in the L2 cache.
    """
    import torch

    flush = torch.zeros(1 << 26, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True, external=True) for _ in range(2))

    def measure_of(call):
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            call()
            call()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side):
            flush.max()
            start.record()
            call()
            end.record()

        def measure():
            graph.replay()
            end.synchronize()
            return start.elapsed_time(end) * 1e3

        measure()
        return measure

    return interleaved_medians({name: measure_of(call) for name, call in calls.items()}, rounds)


def copy_of(bytes_moved):
    """A device copy that reads and writes this many bytes in all."""
    import torch

    source = torch.randn(max(bytes_moved // 8, 1), device="cuda")
    target = torch.empty_like(source)
    return lambda: target.copy_(source)
