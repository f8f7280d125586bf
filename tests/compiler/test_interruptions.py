"""A compile survives what happens to its process, or names the true cause."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support import (
    ENDLESS,
    busy_workers,
    children_of,
    finish,
    is_running,
    python,
    python_command,
    start,
    wait_for,
    with_driver,
    write,
)

TRIVIAL = "__global__ void k() {}\n"
#: Takes the compiler a few tenths of a second.
SLOW = ENDLESS.partition("Z6\n")[0] + "Z5\n" * 40 + "__global__ void k(int* out) {}\n"


@pytest.mark.parametrize(
    "action",
    [
        "launch()",
        "cukiln.precompile([kernel], ['sm_90a'])",
        "thread = threading.Thread(target=launch); thread.start(); thread.join()",
    ],
)
def test_a_signal_handler_may_use_the_kernel_that_is_being_compiled(tmp_path, action):
    write(tmp_path / "slow.cu", SLOW)
    code = f"""
        import signal, threading
        kernel = cukiln.Program.from_file("slow.cu").kernel("k")
        launch = lambda: kernel(None, grid=1, block=1)
        def handler(*_):
            print("compiles before the handler:", cukiln.stats()["compiles"])
            {action}
        signal.signal(signal.SIGUSR1, handler)
        launch()
        print("launched")
    """
    process = start(python_command(code), env={**with_driver(), "CUKILN_RECORD": "used"})
    (worker,) = wait_for(lambda: children_of(process.pid))
    os.kill(worker, signal.SIGSTOP)
    process.send_signal(signal.SIGUSR1)
    try:
        wait_for(lambda: len(children_of(process.pid)) > 1, timeout=20)
    finally:
        os.kill(worker, signal.SIGCONT)
        result = finish(process, timeout=30)
    assert result.stdout == "compiles before the handler: 0\nlaunched\n"


def test_a_timer_whose_handler_launches_does_not_start_compiles_without_end(tmp_path):
    write(tmp_path / "slow.cu", SLOW)
    code = """
        import signal
        kernel = cukiln.Program.from_file("slow.cu").kernel("k")
        signal.signal(signal.SIGALRM, lambda *_: kernel(None, grid=1, block=1))
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        kernel(None, grid=1, block=1)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(cukiln.stats()["compiles"])
    """
    assert 1 <= int(finish(start(python_command(code), env=with_driver()), timeout=60).stdout) <= 3


@pytest.mark.parametrize("seconds", [2.5, pytest.param(12, marks=pytest.mark.full)])
def test_time_spent_suspended_does_not_count_against_the_limit(tmp_path, seconds):
    # The host code makes it several jobs for one worker, which ends itself if the next is long in coming.
    write(tmp_path / "k.cu", "int main() {}\n" + TRIVIAL)
    code = 'print(cukiln.Program.from_file("k.cu").kernel("k").compile("sm_80").origin)'
    process = start(python_command(code), env={"CUKILN_COMPILE_TIMEOUT": 2})
    wait_for(lambda: children_of(process.pid))
    process.send_signal(signal.SIGSTOP)
    time.sleep(seconds)
    process.send_signal(signal.SIGCONT)
    assert finish(process).stdout == "compiled\n"


@pytest.mark.parametrize("closed", [(1, 2), (0, 1, 2), (0,), (2,)])
def test_closed_standard_streams_are_not_mistaken_for_cukilns_own_files(tmp_path, closed):
    code = f"""
        import contextlib
        for stream in {closed}:
            os.close(stream)
        for number in range(2):
            cukiln.Program({TRIVIAL!r}, defines={{"N": number}}).compile("sm_80")
            for stream in {closed}:
                with contextlib.suppress(OSError):
                    os.write(stream, b"what a library prints")
                    os._exit(3)
        os._exit(0 if cukiln.stats()["compiles"] == 2 else 4)
    """
    python(code, env={"CUKILN_LOG": 1, "CUKILN_COMPILE": "warn"})


def test_a_preloaded_library_that_needs_python_keeps_no_helper_from_starting(tmp_path):
    text = 'extern "C" int Py_IsInitialized();\nint state = Py_IsInitialized();\n'
    subprocess.run(["g++", "-shared", "-fPIC", "-o", "needs_python.so", write(tmp_path / "p.cpp", text)], check=True)
    code = f'print(cukiln.Program({TRIVIAL!r}).kernel("k").compile().arch)'
    assert python(code, env={**with_driver(), "LD_PRELOAD": tmp_path / "needs_python.so"}).stdout == "sm_90a\n"


def test_a_worker_that_cannot_start_is_reported_in_the_loaders_words(tmp_path, monkeypatch):
    write(tmp_path / "lib" / "libstdc++.so.6", "not a library")
    code = f"""
        os.environ["LD_LIBRARY_PATH"] = {str(tmp_path / "lib")!r}
        cukiln.Program({TRIVIAL!r}).compile("sm_80")
    """
    error = python(code, status=1).stderr.splitlines()[-1]
    assert "ToolchainError" in error
    assert "libstdc++.so.6" in error


def test_a_worker_that_is_killed_is_not_blamed_on_the_code(tmp_path):
    write(tmp_path / "endless.cu", ENDLESS)
    process = start(python_command('cukiln.Program.from_file("endless.cu").compile("sm_80")'))
    (worker,) = wait_for(lambda: busy_workers(process.pid))
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: not is_running(worker))
    error = finish(process, status=1).stderr
    assert "ended with signal 9" in error
    assert "nested" not in error


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("plain.compile('sm_80')", "ToolchainError"),
        ("plain.compile()", "LaunchError"),
        ("plain(grid=1, block=1)", "LaunchError"),
        ("cukiln.Program.from_file('k.cu')", "CompileError"),
        pytest.param(
            "with_nvcc.compile('compute_80')",
            "ToolchainError",
            marks=pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc"),
        ),
    ],
)
def test_a_lack_of_descriptors_is_named_and_not_remembered(tmp_path, call, error):
    write(tmp_path / "k.cu", TRIVIAL)
    code = f"""
        import contextlib, resource
        plain, with_nvcc = (cukiln.Program({TRIVIAL!r}, compiler=name).kernel("k") for name in ("nvrtc", "nvcc"))
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        taken = []
        with contextlib.suppress(OSError):
            while True:
                taken.append(os.open("/dev/null", os.O_RDONLY))
        # Each further descriptor lets it get a step further.
        while True:
            try:
                {call}
                break
            except cukiln.Error as error:
                print(type(error).__name__, error)
                os.close(taken.pop())
    """
    failures = python(code, env=with_driver()).stdout.splitlines()
    assert failures[0].startswith(error)
    assert [line for line in failures if "Too many open files" not in line] == []
