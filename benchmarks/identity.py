"""Compiles the corpus with and without reuse, and counts the files whose results differ in any byte. It needs no GPU.

With reuse, each file is first compiled with one more kernel, which leaves its headers behind. It is then compiled as it
is, and with a comment at its top. Run by itself, it takes a pattern for the files, and a number of processes.
"""

import concurrent.futures
import hashlib
import json
import os
import subprocess
import sys
import tempfile

import corpus
import cukiln
from common import table

EDITS = ["{}\n__global__ void one_more_kernel() {{}}\n", "{}", "// A comment.\n{}"]
SIGNS_OF_REUSE = {
    "headers parsed": "already parsed",
    "output": "need not run",
}


def print_results(source, include_dirs, flags, kernel, edits):
    with open(source, errors="replace") as file:
        text = file.read()
    for edit in edits:
        name = os.path.basename(source)
        program = cukiln.Program(edit.format(text), name=name, include_dirs=include_dirs, options=flags)
        try:
            binary = program.kernel(kernel).compile(corpus.ARCH)
            print(json.dumps([hashlib.sha256(binary.data).hexdigest(), binary.key, binary.log]))
        except cukiln.CompileError as error:
            print(json.dumps(["failed", str(error)]))


def compile_in_new_process(file, edits, **settings):
    source = file.package.folder / file.name.partition("/")[2]
    folders = [source.parent, *file.package.include_dirs(source)]
    arguments = json.dumps([source, folders, file.package.flags.split(), next(iter(file.kernels)), edits], default=str)
    command = [sys.executable, __file__, "--compile", arguments]
    result = subprocess.run(command, env={**os.environ, **settings}, capture_output=True, text=True, check=True)
    return result.stdout.splitlines(), result.stderr


def compare(file):
    with tempfile.TemporaryDirectory() as cache:
        reused, log = compile_in_new_process(file, EDITS, CUKILN_CACHE_DIR=cache, CUKILN_LOG="1")
    plain, _ = compile_in_new_process(file, EDITS[1:], CUKILN_CACHE="memory", CUKILN_REUSE="0")
    counts = {"files": 1, "that compile": json.loads(plain[0])[0] != "failed"}
    counts |= {f"reused {what}": sign in log for what, sign in SIGNS_OF_REUSE.items()}
    counts["that differ"] = reused[1:] != plain
    print(file.name, *(name for name, count in counts.items() if count is True), sep=", ", flush=True)
    if counts["that differ"]:
        print(*(line[:600] for line in reused[1:] + plain), sep="\n", flush=True)
    return counts


def measure(only="", processes=None):
    files = [file for file in corpus.files(only) if file.kernels]
    with concurrent.futures.ThreadPoolExecutor(int(processes or len(os.sched_getaffinity(0)))) as pool:
        counts = list(pool.map(compare, files))
    return [{name: sum(row[name] for row in counts) for name in counts[0]}]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--compile"]:
        print_results(*json.loads(sys.argv[2]))
    else:
        print(table(measure(*sys.argv[1:])))
