"""What the benchmarks share."""

import concurrent.futures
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


def in_parallel(function, items, cores_for_each=1):
    """The results of `function` for each item, of which as many run at once as the machine has cores for."""
    with concurrent.futures.ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // cores_for_each)) as pool:
        return list(pool.map(function, items))


def table(rows):
    """In Markdown."""
    columns = list(dict.fromkeys(column for row in rows for column in row))

    def cell(value):
        if not isinstance(value, float):
            return str(value)
        return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"

    lines = [columns, ["---"] * len(columns), *([cell(row.get(column, "")) for column in columns] for row in rows)]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)
