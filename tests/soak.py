"""Many processes on one small cache, with kills, header edits, damaged entries and prunes. Every binary is checked.

Each edit gives a header a higher number, and a kernel stores the numbers that it was built from. A process reads the
headers before and after it makes a Program, so the numbers in its binary must lie between the two readings.

Half of the programs have host code, and so a device view. The headers are costly enough to be kept once parsed, and a
comment that changes has the outputs of earlier compiles reused.
"""

import argparse
import collections
import os
import random
import re
import selectors
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cukiln
from reuse_support import COSTLY

HEADERS = ["near.cuh", "include/far.cuh"]
SOURCE = """
#include "near.cuh"
#include "costly.cuh"
template <int N> __global__ void k(volatile int* out) { *out = NEAR; *out = FAR; *out = VARIANT; *out = N; }
"""
HOST_CODE = "void launch() { k<200><<<1, 1>>>(nullptr); }\n"
# Device code that names each struct keeps them in the view.
USES = (
    "struct All {" + "".join(f"S{i} s{i};" for i in range(700)) + "};\n__device__ int size() { return sizeof(All); }\n"
)
HUNG_AFTER = 90


def edit(folder, header, number):
    text = f"#define NEAR {number}\n#include <far.cuh>\n" if header == "near.cuh" else f"#define FAR {number}\n"
    (folder / "next").write_text(text)
    # An old time, so that nothing can go by times.
    os.utime(folder / "next", (0, 0))
    os.replace(folder / "next", folder / header)


def numbers(folder):
    return [int((folder / header).read_text().split()[2]) for header in HEADERS]


def work(folder, seed):
    chance = random.Random(seed)
    while True:
        variant, n = chance.randrange(100, 102), chance.randrange(200, 204)
        before = numbers(folder)
        text = "//\n" * chance.randrange(2) + SOURCE + USES + chance.choice(["", HOST_CODE])
        program = cukiln.Program(text, include_dirs=[folder, folder / "include"], defines={"VARIANT": variant})
        after = numbers(folder)
        binary = program.kernel("k", n).compile("compute_80")
        found = [int(text) for text in re.findall(r"mov\.[ub]32\s+%r\d+, (\d+);", binary.data.decode())]
        bounds = zip([*before, variant, n], found, [*after, variant, n], strict=True)
        print(binary.origin if all(low <= value <= high for low, value, high in bounds) else "wrong", flush=True)
        time.sleep(chance.random() / 20)


def damage(cache, chance):
    try:
        path = chance.choice(
            [*cache.glob("*/entries/*/*"), *cache.glob("*/reuse/*/*"), *cache.glob("*/usage")] or [cache / "none"]
        )
        data = bytearray(path.read_bytes() or b"x")
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        path.write_bytes(data[: chance.choice([0, len(data) // 2, len(data), len(data)])])
    except FileNotFoundError:
        return


def soak(folder, processes, seconds):
    chance = random.Random(1)
    (folder / "include").mkdir()
    (folder / "costly.cuh").write_text(COSTLY)
    for number, header in enumerate(HEADERS):
        edit(folder, header, 1000 + number * 10**6)
    os.environ.update(
        CUKILN_CACHE_DIR=str(folder / "cache"), CUKILN_MAX_ENTRIES="12", CUKILN_MAX_SIZE="24M", CUKILN_LOG="1"
    )
    counts = collections.Counter()
    selector = selectors.DefaultSelector()
    heard = {}

    def begin():
        command = [sys.executable, __file__, "--work", str(folder), str(chance.random())]
        with (folder / "log").open("a") as log:
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, bufsize=0)
        selector.register(process.stdout, selectors.EVENT_READ, process)
        heard[process] = time.monotonic()

    def end(process, why):
        counts[why if process.poll() is None else "failed"] += 1
        process.kill()
        selector.unregister(process.stdout)
        counts.update(process.communicate()[0].decode().split())
        del heard[process]

    def disturb():
        action = chance.choices(["kill", "edit", "damage", "prune"], [4, 1, 4, 1])[0]
        if action == "kill":
            # Not one that has been silent for long, since that would hide a hang.
            lively = [process for process, last in heard.items() if time.monotonic() - last < 5]
            for process in chance.sample(lively, min(len(lively), 1)):
                end(process, "kills")
            return
        counts[action + "s"] += 1
        if action == "edit":
            index = chance.randrange(len(HEADERS))
            edit(folder, HEADERS[index], numbers(folder)[index] + 1)
        elif action == "damage":
            damage(folder / "cache", chance)
        else:
            words = chance.choice([["prune"], ["prune", "--max-entries=3"], ["clear"]])
            counts["failed"] += (
                subprocess.run([sys.executable, "-m", "cukiln", "cache", *words], stdout=subprocess.DEVNULL).returncode
                != 0
            )

    deadline = next_disturbance = time.monotonic()
    deadline += seconds
    while time.monotonic() < deadline:
        for _ in range(processes - len(heard)):
            begin()
        for key, _ in selector.select(0.05):
            words = os.read(key.fd, 1 << 16).decode().split()
            counts.update(words)
            heard[key.data] = time.monotonic()
            if not words and key.data.poll() is not None:
                end(key.data, "failed")
        for process in [process for process, last in heard.items() if time.monotonic() - last > HUNG_AFTER]:
            end(process, "hung")
        if time.monotonic() > next_disturbance:
            disturb()
            next_disturbance = time.monotonic() + chance.random() / 2
    for process in list(heard):
        end(process, "stopped")
    print(
        ", ".join(
            f"{counts[name]} {name}" for name in ("compiled", "disk", "memory", "kills", "edits", "damages", "prunes")
        )
    )
    log = (folder / "log").read_text()
    parsed, outputs = log.count("headers already parsed"), log.count("need not run")
    print(f"{parsed} runs reused parsed headers, and {outputs} outputs were reused")
    print(f"{counts['wrong']} wrong, {counts['failed']} failed, {counts['hung']} hung")
    if counts["failed"]:
        print(*[line for line in log.splitlines() if not line.startswith("cukiln: ")][-60:], sep="\n")
    return parsed > 0 and outputs > 0 and counts["wrong"] + counts["failed"] + counts["hung"] == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        work(Path(arguments.work[0]), arguments.work[1])
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if soak(Path(folder), arguments.processes, arguments.seconds) else 1)


if __name__ == "__main__":
    main()
