"""Compiles the kernels of real projects, unchanged, from their packages on PyPI. It needs no GPU.

corpus_packages.py lists the packages, and corpus_kernels.json the kernels of each file. A file passes if all of them
compile, and their parameters have the sizes that nvcc gives them. Run by itself, it takes a pattern for the files.
"""

import concurrent.futures
import dataclasses
import json
import os
import re
import statistics
import sys
import time

import cukiln
from common import table
from corpus_kernels import LIST
from corpus_packages import GROUPS, Package

ARCH = "sm_90a"


@dataclasses.dataclass
class File:
    #: Its release, and its path there.
    name: str
    group: str
    package: Package
    #: The sizes of each kernel's parameters, where nvcc was asked, by the kernel's expression.
    kernels: dict[str, list[int] | None]

    def program(self):
        source = self.package.folder / self.name.partition("/")[2]
        return cukiln.Program.from_file(
            source, include_dirs=self.package.include_dirs(source), options=self.package.flags.split()
        )


def files(only=""):
    """Those whose name or group matches the pattern. Only their packages are fetched."""
    listed = json.loads(LIST.read_text())
    for group, packages in GROUPS.items():
        wanted = {name for name in listed if re.search(only, name) or only == group}
        for package in packages:
            if not any(name.startswith(f"{package.release}/") for name in wanted):
                continue
            for source in package.files():
                name = f"{package.release}/{source.relative_to(package.folder)}"
                if name in wanted:
                    yield File(name, group, package, listed[name])


def find_problem(file):
    program = file.program()
    kernels = [program.kernel(name) for name in file.kernels]
    cukiln.precompile(kernels, [ARCH], load=False)
    for kernel, expected in zip(kernels, file.kernels.values(), strict=True):
        sizes = [parameter.size for parameter in kernel.compile(ARCH).parameters]
        if expected not in (None, sizes):
            return f"the parameters of {kernel.name} have the sizes {sizes}, and under nvcc {expected}"
    return None


def try_file(file):
    """The seconds that it took, or None if it failed."""
    start = time.perf_counter()
    try:
        problem = find_problem(file)
    except cukiln.Error as error:
        problem = str(error)
    seconds = time.perf_counter() - start
    if problem is None:
        print(f"{file.name}: ok {seconds:.2f} s", flush=True)
        return seconds
    print(f"{file.name}: FAILED", *(line[:400] for line in problem.splitlines()[:12]), sep="\n    ", flush=True)
    return None


def measure(only=""):
    cukiln.configure(cache="memory")
    chosen = list(files(only))
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        times = list(pool.map(try_file, chosen))
    rows = {}
    for file, seconds in zip(chosen, times, strict=True):
        rows.setdefault((file.group, file.package.release), []).append(seconds)
    rows["all", ""] = times
    return [
        {
            "group": group,
            "package": release,
            "files": len(results),
            "compile": len(results) - results.count(None),
            "median s": statistics.median([seconds for seconds in results if seconds is not None] or [0.0]),
        }
        for (group, release), results in rows.items()
    ]


if __name__ == "__main__":
    print(table(measure(*sys.argv[1:])))
