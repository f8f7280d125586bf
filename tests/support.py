"""What the Python tests share."""

import json
import os
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import cukiln

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "cmake"
GOLDEN = ROOT / "tests" / "golden"
PACKAGE = Path(cukiln.__file__).parent
COMMAND = PACKAGE / "bin" / "cukiln"

#: A kernel whose PTX shows the value of the macro VALUE.
STORE_VALUE = "__global__ void k(int* out) { *out = VALUE; }\n"

#: Keeps the compiler busy for many minutes, in little memory.
ENDLESS = "#define Z0\n" + "".join(f"#define Z{i + 1}{f' Z{i}' * 10}\n" for i in range(6)) + "Z6\n" * 20000


def stored_value(ptx):
    """The number that STORE_VALUE was compiled with."""
    text = ptx.decode() if isinstance(ptx, bytes) else ptx
    return int(re.search(r"mov\.[ub]32\s+%r\d+, (\d+);", text).group(1))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def environment(changes):
    """The test's environment with `changes`, of which None removes a variable."""
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def start(command, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "errors": "replace", **options}
    return subprocess.Popen([str(word) for word in command], env=environment(env), **options)


def finish(process, status=0, timeout=300):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert status is None or process.returncode == status, f"status {process.returncode}\n{out}\n{err}"
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def tool(*arguments, status=0, command=COMMAND, **options):
    """Runs the `cukiln` command."""
    return finish(start([command, *arguments], **options), status)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def tool_json(*arguments, **options):
    return json_lines(tool(*arguments, "--json", **options))


def python_command(code):
    return [sys.executable, "-c", "import cukiln, os, sys\n" + textwrap.dedent(code)]


def python(code, status=0, **options):
    """Runs code in a new interpreter that has imported cukiln."""
    return finish(start(python_command(code), **options), status)


def build(source, *arguments, **options):
    """Compiles a file with STORE_VALUE in a new process. Returns the origin, the value, and what went to stderr."""
    result = tool("compile", source, "--arch", "compute_80", "--json", "-o", "/dev/stdout", *arguments, **options)
    return json.loads(result.stdout.splitlines()[-1])["origin"], stored_value(result.stdout), result.stderr


def with_driver(devices="90,80", version=13000):
    """The environment of a process that gets the stand-in driver."""
    return {"LD_LIBRARY_PATH": BUILD / "standin", "STANDIN_DEVICES": devices, "STANDIN_VERSION": version}


def with_fault(folder, fault):
    """The environment of a process whose files under `folder` misbehave."""
    return {"LD_PRELOAD": BUILD / "standin" / "libstandin_filesystem.so", "STANDIN_DIR": folder, "STANDIN_FAULT": fault}


def entry_files(cache):
    return sorted(cache.glob("cukiln-v*/entries/*/*"))


def files_in(folder):
    """Every file under a folder with its time, to show that none changed."""
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def status_of(pid):
    """The fields of /proc/PID/stat that follow the name; none if the process has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [] if fields[0] == "Z" else fields


def is_running(pid):
    return bool(status_of(pid))


def children_of(pid):
    """The processes that `pid` has started and that still run."""
    everyone = [int(folder.name) for folder in Path("/proc").glob("[0-9]*")]
    return [other for other in everyone if status_of(other)[1:2] == [str(pid)]]


def busy_workers(pid):
    """The workers of `pid` that are well into a compile. One that has just started may still be waiting for its job."""

    def user_seconds(worker):
        return sum(map(int, status_of(worker)[11:12])) / os.sysconf("SC_CLK_TCK")

    return [worker for worker in children_of(pid) if user_seconds(worker) > 0.3]


def wait_for(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.005)
    return result
