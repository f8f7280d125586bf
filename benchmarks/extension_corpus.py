"""Builds real extensions from their source packages on PyPI, by their own unchanged setup.py or loader.

For each, it reports whether it builds and imports, how many of its .cu files are lazy, and its times. With a GPU it then
calls the extension and runs the tests of its package. Without one, it compiles every kernel for sm_90 instead.
With `--builder torch` it does the same through torch, and the next run compares the bits of the results.
"""

import argparse
import concurrent.futures
import contextlib
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from extension_cases import CASES
from sources import FOLDER, fetch_whole

RESULTS = FOLDER / "extension-results"
#: Where the packages go that the cases import and this Python lacks.
REQUIREMENTS = FOLDER / "extension-requirements"
HAS_GPU = Path("/dev/nvidiactl").exists()


def run_case(name, builder):
    """In the process of one case. It prints each fact as soon as it is known, in case the process dies."""
    import torch

    def report(**facts):
        print("\nFACTS", json.dumps(facts), flush=True)

    torch.manual_seed(0)
    start = time.perf_counter()
    steps = CASES[name].run()
    loaded = next(steps)
    report(imports=True, import_seconds=time.perf_counter() - start)
    modules = loaded if isinstance(loaded, list) else [loaded]
    if builder == "cukiln":
        import cukiln.extension

        files = [file for module in modules for file in cukiln.extension.explain(module)]
        report(lazy=sum(file.route == "lazy" for file in files))
        report(by_nvcc=[f"{Path(file.path).name}: {file.reason}" for file in files if file.route == "nvcc"])
    start = time.perf_counter()
    if HAS_GPU:
        digest = hashlib.sha256()
        for tensor in steps:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().tobytes())
        report(digest=digest.hexdigest())
    elif builder == "cukiln":
        for module in modules:
            cukiln.precompile(module, archs="sm_90")
    report(works=True, kernel_seconds=time.perf_counter() - start)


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
            "MAX_JOBS": str(jobs),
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
        self.facts["install_seconds"] = time.perf_counter() - start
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


def build_seconds(facts):
    return facts.get("install_seconds", 0.0) + facts.get("import_seconds", 0.0)


def row_of(name, facts):
    lazy, by_nvcc = facts.get("lazy", 0), facts.get("by_nvcc", [])
    row = {"extension": name, "outcome": outcome_of(facts), "lazy .cu files": f"{lazy} of {lazy + len(by_nvcc)}"}
    row |= {"build s": build_seconds(facts), "kernels s": facts.get("kernel_seconds", 0.0)}
    if (path := RESULTS / f"{name}.torch.json").exists():
        torchs = json.loads(path.read_text())
        row["torch's build s"] = build_seconds(torchs) if torchs.get("imports") else "fails"
        if "digest" in facts and "digest" in torchs:
            row["bits"] = "same" if facts["digest"] == torchs["digest"] else "DIFFER"
    return row | ({"its tests": facts["tests"]} if "tests" in facts else {})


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
        # Half as many cores as files keep the most of them busy, since the files differ much in their times.
        with cores.take(-(-CASES[name].files // 2)) as count, tempfile.TemporaryDirectory() as folder:
            facts = Trial(name, builder, Path(folder), count).run()
        cells = [f"{value:.1f}" if isinstance(value, float) else value for value in row_of(name, facts).values()]
        print(*cells, f"{facts['cpu_seconds']:.0f} CPU s", *facts.get("by_nvcc", []), sep=" | ", flush=True)
        return facts

    with concurrent.futures.ThreadPoolExecutor(cores.count) as pool:
        results = dict(zip(names, pool.map(attempt, names), strict=True))
    lazy = sum(facts.get("lazy", 0) for facts in results.values())
    by_nvcc = sum(len(facts.get("by_nvcc", [])) for facts in results.values())
    working = sum(bool(facts.get("works")) for facts in results.values())
    total = {
        "extension": "all",
        "outcome": f"{working} of {len(names)}",
        "lazy .cu files": f"{lazy} of {lazy + by_nvcc}",
    }
    return [*(row_of(name, facts) for name, facts in results.items()), total]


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
