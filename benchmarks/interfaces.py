"""What each feature that is not a launch costs through Python, C++ and the command. It needs no GPU.

Each figure is of one step in a new process. Python and C++ time the step inside that process. The command can only be
timed from outside, so its figures include its start, which the first row gives for all three.
"""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from common import COMMAND, PROGRAMS, interleaved_medians, run, run_python, table

ARCH = "sm_90"
CPP_PROGRAM = PROGRAMS.resolve() / "interfaces"
#: The kernels of a source, which has a header for each. The manifest has as many files, with INSTANCES kernels in each.
SIZES = {"small": 1, "large": 100}
INSTANCES = 4
ROUNDS = 5
#: A step that compiles from an empty cache is too slow to repeat.
COLD_ROUNDS = 1

#: Does what interfaces.cpp does.
TIMED = """
import cukiln, time
file, arch = {file!r}, {arch!r}
start = time.perf_counter()
origin = {step}
print((time.perf_counter() - start) * 1e3, origin)
"""
PYTHON_STEPS = {
    "compile": "cukiln.Program.from_file(file).compile(arch)[0].origin",
    "explain": "cukiln.Program.from_file(file).explain(arch).origin or 'miss'",
    "warm": "'compiled' if cukiln.precompile(file, arch).compiled else 'disk'",
    "bundle": "cukiln.Bundle(file).program('part0.cu').kernel('part<0>').compile(arch).origin",
}
KERNEL = "__global__ void {name}(float* x, int n) {{ if (threadIdx.x < n) x[threadIdx.x] = {value}; }}\n"
HOST_CODE = "void run{n}(std::vector<float*>& arrays) {{ for (float* x : arrays) k{n}<<<1, 32>>>(x, 32); }}\n"
#: A key for this benchmark alone. It is the first test vector of RFC 8032.
PRIVATE_KEY = "MC4CAQAwBQYDK2VwBCIEIJ1hsZ3v/VpguoRK9JLsLMREScVpezJpGXA7rAMcrn9g"


def write_inputs(count):
    """Writes the same sources, manifest and build file on every run, into the current folder."""
    numbers = random.Random(count)
    plain = ""
    for n in range(count):
        terms = " + ".join(f"{numbers.random():.4f}f * {numbers.choice(['v', 'v * v', 'fabsf(v)'])}" for _ in range(4))
        Path(f"f{n}.cuh").write_text(f"__device__ inline float f{n}(float v) {{ return {terms}; }}\n")
        include = f'#include "f{n}.cuh"\n'
        plain += include + KERNEL.format(name=f"k{n}", value=f"f{n}(x[n])")
        Path(f"part{n}.cu").write_text(f"{include}template <int N>\n" + KERNEL.format(name="part", value=f"f{n}(x[N])"))
    Path("plain.cu").write_text(plain)
    Path("host.cu").write_text("#include <vector>\n" + plain + "".join(HOST_CODE.format(n=n) for n in range(count)))
    kernels = json.dumps([f"part<{n}>" for n in range(INSTANCES)])
    parts = [f"part{n}.cu" for n in range(count)]
    Path("cukiln.toml").write_text("".join(f'[[program]]\nsource = "{part}"\nkernels = {kernels}\n' for part in parts))
    commands = [{"file": part, "arguments": ["nvcc", "-O3", f"-arch={ARCH}"]} for part in parts]
    Path("compile_commands.json").write_text(json.dumps(commands))
    Path("key.pem").write_text(f"-----BEGIN PRIVATE KEY-----\n{PRIVATE_KEY}\n-----END PRIVATE KEY-----\n")


def timed_from_outside(*command, **env):
    """The milliseconds of a whole process, and its output."""
    start = time.perf_counter()
    output = run(*command, **env)
    return (time.perf_counter() - start) * 1e3, output


def through_python(step, file, **env):
    return run_python(TIMED.format(step=PYTHON_STEPS[step], file=file, arch=ARCH), **env).split()


def through_cpp(step, file, **env):
    return run(CPP_PROGRAM, step, file, **env).split()


def through_command(step, file, **env):
    words = [step, file]
    if step == "bundle":
        # The command cannot load a kernel by its name alone, so it is given the source too.
        words, env = ["compile", "part0.cu", "-k", "part<0>"], {**env, "CUKILN_BUNDLES": file}
    milliseconds, output = timed_from_outside(COMMAND, *words, "--arch", ARCH, "--json", **env)
    return milliseconds, json.loads(output.splitlines()[0])["origin"] or "miss"


INTERFACES = {"Python ms": through_python, "C++ ms": through_cpp, "command ms": through_command}


def new_folder():
    return Path(tempfile.mkdtemp(dir="."))


def in_each_interface(step, file, origin, records=False):
    """Times a step that must find its code in `origin`. For "compiled", each process gets an empty cache."""
    is_cold = origin == "compiled"

    def timed(through):
        env = {"CUKILN_CACHE_DIR": new_folder() if is_cold else "cache"}
        if records:
            env["CUKILN_RECORD"] = new_folder() / "used.jsonl"
        milliseconds, found = through(step, file, **env)
        assert found == origin, f"{step} of {file}: {found}"
        return float(milliseconds)

    measures = {column: lambda through=through: timed(through) for column, through in INTERFACES.items()}
    return interleaved_medians(measures, COLD_ROUNDS if is_cold else ROUNDS)


def in_command(line):
    """Times what only the command offers. Each run gets a new path for `{out}`."""

    def timed():
        words = line.format(out=new_folder() / "out").split()
        return timed_from_outside(COMMAND, *words, CUKILN_CACHE_DIR="cache")[0]

    return interleaved_medians({"command ms": timed}, ROUNDS)


def process_starts():
    commands = [[sys.executable, "-c", "import cukiln"], [CPP_PROGRAM], [COMMAND, "--version"]]
    measures = [lambda command=command: timed_from_outside(*command)[0] for command in commands]
    return interleaved_medians(dict(zip(INTERFACES, measures, strict=True)), ROUNDS)


def fill_cache_and_bundles():
    for line in (
        "compile plain.cu",
        "compile host.cu",
        "bundle create cukiln.toml -o parts.kiln",
        "bundle create used.jsonl -o plain.kiln",
    ):
        recording = "used.jsonl" if line == "compile plain.cu" else "none"
        run(COMMAND, *line.split(), "--arch", ARCH, CUKILN_CACHE_DIR="cache", CUKILN_RECORD=recording)


def times_of_features():
    """Yields the name and the times of each feature, for the inputs in the current folder."""
    yield "compile a plain source", in_each_interface("compile", "plain.cu", "compiled")
    yield "compile a source with host code", in_each_interface("compile", "host.cu", "compiled")
    yield "warm a manifest, cold", in_each_interface("warm", "cukiln.toml", "compiled")
    fill_cache_and_bundles()
    yield "warm a manifest, cached", in_each_interface("warm", "cukiln.toml", "disk")
    yield "a hit from disk", in_each_interface("compile", "plain.cu", "disk")
    yield "a hit from disk, with host code", in_each_interface("compile", "host.cu", "disk")
    yield "a hit that is recorded", in_each_interface("compile", "plain.cu", "disk", records=True)
    yield "warm a recording, cached", in_each_interface("warm", "used.jsonl", "disk")
    yield "explain a hit", in_each_interface("explain", "plain.cu", "disk")
    Path("plain.cu").write_text(Path("plain.cu").read_text() + KERNEL.format(name="added", value="0"))
    yield "explain a miss", in_each_interface("explain", "plain.cu", "miss")
    yield "a bundle's first kernel", in_each_interface("bundle", "parts.kiln", "bundle")
    yield "`bundle create`, cached", in_command(f"bundle create cukiln.toml --arch {ARCH} -o {{out}}")
    yield "`bundle list`", in_command("bundle list parts.kiln")
    yield "`bundle verify`", in_command("bundle verify parts.kiln")
    yield "`bundle merge`", in_command("bundle merge parts.kiln plain.kiln -o {out}")
    yield "`bundle diff`", in_command("bundle diff parts.kiln plain.kiln")
    yield "`bundle sign`", in_command("bundle sign parts.kiln --key key.pem -o {out}")
    yield "`bundle extract`", in_command("bundle extract parts.kiln -o {out}")
    yield "`import`", in_command("import compile_commands.json -o {out}")
    for line in ("cache stats", "cache list", "cache verify", "cache prune", "doctor", "run -- true"):
        yield f"`{line}`", in_command(line)


def measure():
    rows_by_size = []
    previous_folder = os.getcwd()
    with tempfile.TemporaryDirectory() as root:
        for size, count in SIZES.items():
            os.chdir(tempfile.mkdtemp(dir=root))
            write_inputs(count)
            rows_by_size.append([{"feature": name, "input": size, **times} for name, times in times_of_features()])
        os.chdir(previous_folder)
    start = {"feature": "a process that only starts", "input": "", **process_starts()}
    return [start, *(row for rows in zip(*rows_by_size, strict=True) for row in rows)]


if __name__ == "__main__":
    print(table(measure()))
