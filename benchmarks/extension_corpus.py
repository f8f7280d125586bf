"""Builds real extensions from their source packages on PyPI, by their own unchanged setup.py or loader.

For each, it reports whether it builds and imports, how many of its .cu files are lazy, and its times. With a GPU it then
calls the extension and runs the tests of its package. Without one, it compiles every kernel for sm_90 instead.
With `--builder torch` it does the same through torch, and the next run compares the bits of the results.
"""

import argparse
import concurrent.futures
import contextlib
import functools
import hashlib
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from cpu_time import cpu_seconds
from extension_cases import CASES
from sources import FOLDER, fetch_whole

RESULTS = FOLDER / "extension-results"
#: Where the packages go that the cases import and this Python lacks.
REQUIREMENTS = FOLDER / "extension-requirements"
HAS_GPU = Path("/dev/nvidiactl").exists()


class BuildClock:
    """Adds up the time inside `load`, and so leaves out the import of the package around them."""

    def __init__(self):
        from torch.utils import cpp_extension

        self.seconds = self.cpu_seconds = 0.0
        cpp_extension._jit_compile = functools.partial(self.timed, cpp_extension._jit_compile)

    def timed(self, build, *args, **kwargs):
        cpu_start, start = cpu_seconds(), time.perf_counter()
        try:
            return build(*args, **kwargs)
        finally:
            self.seconds += time.perf_counter() - start
            self.cpu_seconds += cpu_seconds() - cpu_start


def start_torch():
    """torch imports much of itself at the first use of autograd and of an optimiser, which takes seconds."""
    import torch

    weights = torch.ones(2, device="cuda", requires_grad=True)
    halves = weights.half()
    halves.backward(torch.ones_like(halves))
    torch.optim.SGD([weights]).step()


def run_case(name, builder):
    """In the process of one case. It prints each fact as soon as it is known, in case the process dies."""
    import torch

    def report(**facts):
        print("\nFACTS", json.dumps(facts), flush=True)

    clock = BuildClock()
    if HAS_GPU:
        start_torch()
    torch.manual_seed(0)
    steps = CASES[name].run()
    loaded = next(steps)
    report(imports=True, load_seconds=clock.seconds, load_cpu_seconds=clock.cpu_seconds)
    modules = loaded if isinstance(loaded, list) else [loaded]
    if builder == "cukiln":
        import cukiln.extension

        explanations = [cukiln.extension.explain(module) for module in modules]
        report(real_headers=[one.reason for one in explanations if one.headers == "real"])
        files = [file for one in explanations for file in one]
        report(lazy=sum(file.route == "lazy" for file in files))
        report(by_nvcc=[f"{Path(file.path).name}: {file.reason}" for file in files if file.route == "nvcc"])
    if HAS_GPU:
        cpu_start, start = cpu_seconds(), time.perf_counter()
        first = next(steps).cpu()
        report(first_seconds=time.perf_counter() - start, first_cpu_seconds=cpu_seconds() - cpu_start)
        digest = hashlib.sha256()
        for tensor in [first, *steps]:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())
        report(digest=digest.hexdigest())
    elif builder == "cukiln":
        for module in modules:
            cukiln.precompile(module, archs="sm_90")
    report(works=True)


class Trial:
    """One case with one builder, in a folder of its own, with empty caches."""

    def __init__(self, name, builder, folder, jobs):
        self.name, self.case, self.builder = name, CASES[name], builder
        self.tree, self.site = folder / "tree", folder / "site"
        self.facts = {"cpu_seconds": 0.0}
        paths = [self.site, *([self.tree / self.case.path] if self.case.path else []), REQUIREMENTS]
        self.env = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join([*map(str, paths), *filter(None, [os.environ.get("PYTHONPATH")])]),
            "CUKILN_CACHE_DIR": str(folder / "cache"),
            "TORCH_EXTENSIONS_DIR": str(folder / "torch"),
            "TORCH_CUDA_ARCH_LIST": os.environ.get("TORCH_CUDA_ARCH_LIST", "" if HAS_GPU else "9.0"),
            "FORCE_CUDA": "1",
            **({"MAX_JOBS": str(jobs)} if jobs < self.case.files else {}),
            **self.case.env,
        }

    def python(self, *arguments):
        """Returns the status and the output, and counts the CPU time."""
        launcher = [sys.executable, "-m", "cukiln", "run"] if self.builder == "cukiln" else []
        command = [*launcher, sys.executable, *map(str, arguments)]
        process = subprocess.Popen(
            command, env=self.env, cwd=self.site, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        self.facts["cpu_seconds"] += usage.ru_utime + usage.ru_stime
        with open(RESULTS / f"{self.name}.{self.builder}.log", "a") as log:
            log.write(f"{output}\nIt ended with status {os.waitstatus_to_exitcode(status)}.\n")
        return status, output

    def install(self):
        start = time.perf_counter()
        flags = ["--no-build-isolation", "--no-deps", "--no-index", "--no-compile", "--verbose", "--target", self.site]
        status, _ = self.python("-m", "pip", "install", *flags, self.tree / self.case.setup)
        self.facts |= {"install_seconds": time.perf_counter() - start, "install_cpu_seconds": self.facts["cpu_seconds"]}
        # What is installed must work without its sources.
        for source in [*self.tree.rglob("*.cu"), *self.tree.rglob("*.cuh"), *self.tree.rglob("*.h")]:
            source.unlink()
        return status == 0

    def call(self):
        _, output = self.python(Path(__file__).resolve(), "--here", "--builder", self.builder, self.name)
        for line in output.splitlines():
            if line.startswith("FACTS "):
                self.facts.update(json.loads(line.removeprefix("FACTS ")))

    def run_tests(self):
        # A copy keeps pytest from importing the package out of its source tree.
        for test in (self.tree / word for word in self.case.tests if word.endswith(".py")):
            for file in test.parent.glob("*.py"):
                if file.name != "__init__.py":
                    shutil.copy(file, self.site)
        arguments = [Path(word).name if word.endswith(".py") else word for word in self.case.tests]
        _, output = self.python("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)
        self.facts["tests"] = output.strip().splitlines()[-1]

    def run(self):
        shutil.copytree(fetch_whole(self.case.release), self.tree)
        self.site.mkdir()
        (RESULTS / f"{self.name}.{self.builder}.log").write_text("")
        if self.case.setup is None or self.install():
            self.call()
        if HAS_GPU and self.builder == "cukiln" and self.facts.get("works") and self.case.tests:
            self.run_tests()
        (RESULTS / f"{self.name}.{self.builder}.json").write_text(json.dumps(self.facts))
        return self.facts


def outcome_of(facts):
    if facts.get("works"):
        return "works"
    return "its kernels FAIL" if facts.get("imports") else "FAILS to build or import"


def first_result(facts, kind="seconds"):
    """From the start of the build, which for a setup.py is that of pip. With no GPU, it ends with the build."""
    return sum(facts.get(f"{stage}_{kind}", 0.0) for stage in ("install", "load", "first"))


def row_of(name, facts):
    lazy, by_nvcc = facts.get("lazy", 0), facts.get("by_nvcc", [])
    row = {"extension": name, "by": "`load`" if CASES[name].setup is None else "pip", "outcome": outcome_of(facts)}
    row["lazy .cu files"] = f"{lazy} of {lazy + len(by_nvcc)}"
    row["headers"] = "" if "real_headers" not in facts else "real" if facts["real_headers"] else "light"
    row["first result s"] = first_result(facts)
    if (path := RESULTS / f"{name}.torch.json").exists():
        torchs = json.loads(path.read_text())
        if "digest" in facts and "digest" in torchs:
            row["times sooner"] = first_result(torchs) / first_result(facts)
            row["in CPU s"] = first_result(torchs, "cpu_seconds") / first_result(facts, "cpu_seconds")
            row["bits"] = "same" if facts["digest"] == torchs["digest"] else "DIFFER"
    return row | ({"its tests": facts["tests"]} if "tests" in facts else {})


def total_of(results, rows):
    lazy = sum(facts.get("lazy", 0) for facts in results)
    by_nvcc = sum(len(facts.get("by_nvcc", [])) for facts in results)
    total = {
        "extension": "all, with medians of the light ones by `load`",
        "outcome": f"{sum(row['outcome'] == 'works' for row in rows)} of {len(rows)}",
        "lazy .cu files": f"{lazy} of {lazy + by_nvcc}",
        "headers": f"{sum(row['headers'] == 'light' for row in rows)} light",
    }
    compared = [row for row in rows if "bits" in row and (row["headers"], row["by"]) == ("light", "`load`")]
    columns = ["first result s", "times sooner", "in CPU s"] if compared else []
    return total | {column: statistics.median(row[column] for row in compared) for column in columns}


class Cores:
    """Hands out the cores, in the order of the requests."""

    def __init__(self, count):
        self.count, self.free, self.turn = count, threading.Semaphore(count), threading.Lock()

    @contextlib.contextmanager
    def take(self, wanted):
        count = min(wanted, self.count)
        with self.turn:
            for _ in range(count):
                self.free.acquire()
        try:
            yield count
        finally:
            self.free.release(count)


def install_requirements(names):
    wanted = {package for name in names for package in CASES[name].needs.split()}
    sys.path.append(str(REQUIREMENTS))
    if missing := [name for name in wanted if importlib.util.find_spec(name.removeprefix("py-")) is None]:
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", REQUIREMENTS, *missing], check=True)


def measure(names=tuple(CASES), builder="cukiln", jobs=None):
    names = [name for name in names if HAS_GPU or not CASES[name].needs_gpu]
    RESULTS.mkdir(parents=True, exist_ok=True)
    install_requirements(names)
    for name in names:
        fetch_whole(CASES[name].release)
    cores = Cores(jobs or len(os.sched_getaffinity(0)))

    def attempt(name):
        # The files of a large extension differ much in their times, so half as many cores keep the most of them busy.
        files = CASES[name].files
        with cores.take(max(min(files, 3), files // 2)) as count, tempfile.TemporaryDirectory() as folder:
            facts = Trial(name, builder, Path(folder), count).run()
        cells = [f"{value:.1f}" if isinstance(value, float) else value for value in row_of(name, facts).values()]
        print(
            *cells,
            f"{facts['cpu_seconds']:.0f} CPU s",
            *facts.get("by_nvcc", []),
            *facts.get("real_headers", []),
            sep=" | ",
            flush=True,
        )
        return facts

    with concurrent.futures.ThreadPoolExecutor(cores.count) as pool:
        results = dict(zip(names, pool.map(attempt, names), strict=True))
    rows = [row_of(name, facts) for name, facts in results.items()]
    return [*rows, total_of(results.values(), rows)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Each case's log is kept in {RESULTS}.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--builder", choices=["cukiln", "torch"], default="cukiln")
    parser.add_argument("-j", "--jobs", type=int, help="compilers at once; the default is the number of cores")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    if arguments.here:
        return run_case(arguments.names[0], arguments.builder)
    from common import table

    print(table(measure(arguments.names or CASES, arguments.builder, arguments.jobs)))


if __name__ == "__main__":
    main()
