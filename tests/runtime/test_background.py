"""Compiles in the background, and failures that are remembered."""

import asyncio
import concurrent.futures
import gc
import os
import signal
import time

import cukiln
import pytest
from support import (
    ENDLESS,
    STORE_VALUE,
    busy_workers,
    children_of,
    finish,
    is_running,
    python,
    python_command,
    start,
    stored_value,
    wait_for,
    write,
)

ARCH = "sm_90a"
CORES = len(os.sched_getaffinity(0))
TEMPLATE = "template <int N> __global__ void k(int* out) { *out = N; }\n"


@pytest.fixture(autouse=True)
def endless_file(cache):
    write(cache.parent / "endless.cu", ENDLESS + TEMPLATE)


@pytest.fixture
def blockers(salt):
    """Futures that keep every thread of the background busy for the length of the test."""
    program = cukiln.Program(ENDLESS + TEMPLATE + salt)
    futures = [program.kernel("k", n).compile_async(ARCH) for n in range(CORES)]
    wait_for(futures[0].running)
    yield futures
    assert all(future.cancel() for future in futures)


def test_a_future_gives_the_binary_that_a_launch_then_uses(driver, salt, compiles):
    kernel = cukiln.Program(TEMPLATE + salt).kernel("k", 7, constants={"twice": "7 * 2"})
    assert not kernel.is_ready()
    future = kernel.compile_async()
    assert isinstance(future, concurrent.futures.Future)
    assert concurrent.futures.wait([future], timeout=60).done == {future}
    binary = future.result()
    assert (binary.origin, binary.constants) == ("compiled", {"twice": 14})
    assert kernel.is_ready() and not kernel.is_ready(device=1) and not future.cancel()
    assert driver.events("launch") == []
    driver.launch(kernel, None)
    assert kernel.is_ready() and compiles() == 1


def test_futures_can_be_awaited_and_outlive_their_program(salt):
    async def compile_all():
        program = cukiln.Program(TEMPLATE + salt)
        futures = [program.kernel("k", n).compile_async("compute_80", "ptx") for n in (11, 12, 13)]
        del program
        gc.collect()
        return await asyncio.gather(*futures)

    assert [stored_value(binary.data) for binary in asyncio.run(compile_all())] == [11, 12, 13]


def test_a_dropped_future_still_fills_the_cache(salt):
    kernel = cukiln.Program(TEMPLATE + salt).kernel("k", 1)
    kernel.compile_async(ARCH)
    gc.collect()
    wait_for(lambda: kernel.explain(ARCH).hit)


def test_errors_come_from_the_future_but_bad_arguments_at_once(salt, monkeypatch):
    broken = cukiln.Program("__global__ void k() { missing(); }" + salt).kernel("k")
    error = broken.compile_async(ARCH).exception()
    assert isinstance(error, cukiln.CompileError) and "missing" in error.log
    with pytest.raises(cukiln.ArgumentError):
        broken.compile_async("pentium")
    monkeypatch.setenv("CUKILN_COMPILE", "never")
    future = cukiln.Program(TEMPLATE + salt).kernel("k", 1).compile_async(ARCH)
    monkeypatch.delenv("CUKILN_COMPILE")
    with pytest.raises(cukiln.NotCachedError):
        future.result()


def test_cancelling_a_running_compile_ends_its_worker():
    code = f"""
        import concurrent.futures
        future = cukiln.Program.from_file("endless.cu").kernel("k", 1).compile_async("{ARCH}")
        future.add_done_callback(lambda done: print("callback", done.cancelled()))
        sys.stdin.readline()
        print(future.running(), future.cancel(), concurrent.futures.wait([future], 0).done == {{future}}, flush=True)
        sys.stdin.readline()
    """
    process = start(python_command(code), stdin=-1)
    (worker,) = wait_for(lambda: busy_workers(process.pid))
    print(file=process.stdin, flush=True)
    wait_for(lambda: not is_running(worker))
    assert finish(process).stdout == "callback True\nTrue True True\n"


def test_callers_go_ahead_of_the_queue_and_thousands_of_futures_need_no_threads(blockers, salt, compiles):
    program = cukiln.Program(TEMPLATE + salt)
    futures = [program.kernel("k", n).compile_async(ARCH) for n in range(2000)]
    assert len(os.listdir("/proc/self/task")) < 500 + CORES
    assert program.kernel("k", 1500).compile(ARCH).origin == "compiled"
    assert futures[1500].done()
    assert futures[1999].result().origin == "compiled"
    with pytest.raises(concurrent.futures.TimeoutError):
        futures[0].result(0.01)
    assert sum(future.cancel() for future in futures) == 1998
    with pytest.raises(concurrent.futures.CancelledError):
        futures[0].result()
    assert compiles() == 2


def test_a_callback_may_wait_for_another_future(salt):
    program = cukiln.Program(TEMPLATE + salt)
    results = []
    for n in range(CORES):
        follow = lambda _, n=n: results.append(program.kernel("k", -n - 1).compile_async(ARCH).result())  # noqa: E731
        program.kernel("k", n).compile_async(ARCH).add_done_callback(follow)
    wait_for(lambda: len(results) == CORES)


@pytest.mark.parametrize("other", ["kernel.compile(ARCH)", "kernel.compile_async(ARCH).result()"])
def test_another_waiter_joins_a_compile_and_keeps_it_when_its_future_is_cancelled(other):
    slow = ENDLESS.partition("Z6\n")[0] + "Z5\n" * 10 + TEMPLATE
    code = f"""
        import threading, time
        ARCH, kernel = "{ARCH}", cukiln.Program({slow!r}).kernel("k", 1)
        future = kernel.compile_async(ARCH)
        sys.stdin.readline()
        waiter = threading.Thread(target=lambda: print(({other}).kernel))
        waiter.start()
        time.sleep(0.3)
        print(future.cancel(), flush=True)
        waiter.join()
        print(cukiln.stats()["compiles"])
    """
    process = start(python_command(code), stdin=-1)
    (worker,) = wait_for(lambda: children_of(process.pid))
    os.kill(worker, signal.SIGSTOP)
    try:
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "True\n"
        time.sleep(0.1)
        assert children_of(process.pid) == [worker]
    finally:
        os.kill(worker, signal.SIGCONT)
    assert finish(process).stdout == "k<1>\n1\n"


def test_exit_cancels_what_is_left(cache):
    code = f"""
        program = cukiln.Program.from_file("endless.cu")
        futures = [program.kernel("k", n).compile_async("{ARCH}") for n in range(50)]
        sys.stdin.readline()
    """
    process = start(python_command(code), stdin=-1)
    workers = wait_for(lambda: busy_workers(process.pid))
    assert finish(process, timeout=60).stderr == ""
    assert not any(is_running(worker) for worker in workers)
    assert list(cache.glob("*/locks/*")) == []


def test_ctrl_c_ends_the_wait_and_not_the_future():
    code = f"""
        import signal, threading
        program = cukiln.Program.from_file("endless.cu")
        futures = [program.kernel("k", n).compile_async("{ARCH}") for n in range({CORES + 1})]
        for future in futures[0], futures[-1]:
            try:
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                future.result()
            except KeyboardInterrupt:
                print(future.done(), future.cancel())
    """
    assert python(code).stdout == "False True\n" * 2


def test_a_fork_child_compiles_only_what_it_waits_for():
    code = f"""
        endless = cukiln.Program.from_file("endless.cu")
        blockers = [endless.kernel("k", n).compile_async("{ARCH}") for n in range({CORES})]
        future = cukiln.Program({TEMPLATE!r}).kernel("k", 1).compile_async("{ARCH}")
        if os.fork() == 0:
            print(future.result(60).origin, blockers[0].running())
            sys.exit()
        print(os.wait()[1], future.result().origin, blockers[0].running())
    """
    assert python(code).stdout == "compiled False\n0 disk True\n"


def test_a_fork_child_can_await_what_its_parent_began():
    code = f"""
        import asyncio
        endless = cukiln.Program.from_file("endless.cu")
        blockers = [endless.kernel("k", n).compile_async("{ARCH}") for n in range({CORES})]
        future = cukiln.Program({TEMPLATE!r}).kernel("k", 1).compile_async("{ARCH}")
        if os.fork() == 0:
            print(asyncio.run(asyncio.wait_for(future, 60)).origin)
            sys.exit()
        os.wait()
    """
    assert python(code).stdout == "compiled\n"


def test_a_compile_that_a_callback_asks_for_at_exit_does_not_start():
    code = f"""
        import atexit
        later = []
        atexit.register(lambda: print(len(later), later[0].done(), later[0].running()))
        future = cukiln.Program.from_file("endless.cu").kernel("k", 1).compile_async("{ARCH}")
        quick = cukiln.Program({TEMPLATE!r}).kernel("k", 1)
        future.add_done_callback(lambda _: later.append(quick.compile_async("{ARCH}")))
    """
    assert python(code).stdout == "1 False False\n"


def runs_in(capfd):
    return capfd.readouterr().err.count("NVRTC ran")


def test_a_failure_is_remembered_while_its_inputs_hold(tmp_path, salt, monkeypatch, capfd):
    monkeypatch.setenv("CUKILN_LOG", "1")
    source = write(tmp_path / "k.cu", '#include "value.cuh"\n' + STORE_VALUE + salt)

    def message():
        with pytest.raises(cukiln.CompileError) as caught:
            cukiln.Program.from_file(source).kernel("k").compile(ARCH)
        return str(caught.value), caught.value.log

    first = message()
    assert runs_in(capfd) > 0
    assert message() == first and runs_in(capfd) == 0
    write(tmp_path / "value.cuh", "#define VALUE undeclared\n")
    assert "undeclared" in message()[0]
    write(tmp_path / "value.cuh", "#define VALUE 5\n")
    assert stored_value(cukiln.Program.from_file(source).kernel("k").compile("compute_80", "ptx").data) == 5


def test_a_killed_compile_is_not_remembered():
    slow = ENDLESS.partition("Z6\n")[0] + "Z5\n" * 10 + TEMPLATE
    code = f"""
        kernel = cukiln.Program({slow!r}).kernel("k", 1)
        print("ended with" in str(kernel.compile_async("{ARCH}").exception()), kernel.compile("{ARCH}").origin)
    """
    process = start(python_command(code))
    (worker,) = wait_for(lambda: children_of(process.pid))
    os.kill(worker, signal.SIGKILL)
    assert finish(process).stdout == "True compiled\n"


def test_kernels_that_another_batch_has_compiled_do_not_count_as_cached(salt):
    names = [f"k{number}" for number in range(40)]
    text = "".join(f"__global__ void {name}() {{}}\n" for name in names) + salt
    kernels = list(map(cukiln.Program(text).kernel, names))
    reports = [cukiln.precompile(kernels, archs=["compute_80"], jobs=2, load=False) for _ in range(2)]
    assert [(report.compiled, report.cached) for report in reports] == [(40, 0), (0, 40)]
