"""Many processes share a cache, and some of them die or freeze."""

import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import cukiln
import pytest
from support import (
    COMMAND,
    ENDLESS,
    STORE_VALUE,
    build,
    children_of,
    entry_files,
    finish,
    json_lines,
    start,
    tool,
    tool_json,
    wait_for,
    with_fault,
    write,
)


def start_compile(source, *arguments, **options):
    return start([COMMAND, "compile", source, "--arch", "compute_80", "--json", *arguments], **options)


def origins_of(processes):
    return sorted(json_lines(finish(process))[0]["origin"] for process in processes)


def test_64_cold_processes_make_one_compile(tmp_path):
    source = write(tmp_path / "k.cu", "#include <cuda/std/array>\n__global__ void k() {}\n")
    assert origins_of([start_compile(source) for _ in range(64)]) == ["compiled"] + ["disk"] * 63


@pytest.mark.parametrize("effect", [0, errno.ENOLCK, errno.ENOSYS])
def test_64_cold_processes_succeed_when_locks_are_broken(source, cache, effect):
    assert len(origins_of([start_compile(source, env=with_fault(cache, f"fcntl:{effect}")) for _ in range(64)])) == 64
    assert build(source) == ("disk", 1001, "")
    assert len(entry_files(cache)) == 1


def test_threads_with_programs_of_their_own_make_one_compile(source, compiles):
    with ThreadPoolExecutor(16) as pool:
        keys = set(pool.map(lambda _: cukiln.Program.from_file(source).kernel("k").compile("sm_80").key, range(16)))
    assert (len(keys), compiles()) == (1, 1)


def test_different_keys_compile_side_by_side(tmp_path):
    source = write(tmp_path / "k.cu", f"#if VALUE == 1\n{ENDLESS}\n#endif\n{STORE_VALUE}")
    slow = start_compile(source, "-DVALUE=1")
    try:
        wait_for(lambda: children_of(slow.pid))
        assert build(source, "-DVALUE=2") == ("compiled", 2, "")
    finally:
        slow.kill()
        finish(slow, status=None)


def stopped_holder(source):
    """A process that holds the lock for `source`, with its worker stopped."""
    holder = start_compile(source)
    (worker,) = wait_for(lambda: children_of(holder.pid))
    os.kill(worker, signal.SIGSTOP)
    return holder, worker


@pytest.fixture
def slow_source(tmp_path):
    return write(tmp_path / "k.cu", "#include <cuda/std/array>\n#define VALUE 7\n" + STORE_VALUE)


def test_when_the_compiling_process_is_killed_a_waiter_goes_on_at_once(slow_source):
    holder, _ = stopped_holder(slow_source)
    waiter = start_compile(slow_source)
    holder.kill()
    result = finish(waiter)
    assert (json_lines(result)[0]["origin"], result.stderr) == ("compiled", "")
    finish(holder, status=None)


def test_when_it_is_frozen_a_waiter_goes_on_after_a_logged_wait(slow_source):
    holder, worker = stopped_holder(slow_source)
    holder.send_signal(signal.SIGSTOP)
    origin, value, log = build(slow_source)
    assert (origin, value) == ("compiled", 7)
    assert "has not moved for 10 s" in log
    for pid in (worker, holder.pid):
        os.kill(pid, signal.SIGCONT)
    assert origins_of([holder]) == ["compiled"]


@pytest.mark.full
def test_a_compile_that_is_slow_and_alive_is_waited_for(slow_source):
    holder, worker = stopped_holder(slow_source)
    waiter = start_compile(slow_source)
    with pytest.raises(Exception, match="timed out"):
        waiter.wait(15)
    os.kill(worker, signal.SIGCONT)
    assert origins_of([holder, waiter]) == ["compiled", "disk"]


def test_a_writer_that_dies_at_any_step_leaves_no_partial_entry(source, cache):
    deaths = 0
    for call in ("mkdir", "write", "rename", "pwrite", "unlink"):
        for step in range(1, 12):
            folder = cache / f"{call}-{step}"
            env = {"CUKILN_CACHE_DIR": folder}
            if (
                finish(
                    start_compile(source, env={**env, **with_fault(folder, f"{call}:kill@{step}")}), status=None
                ).returncode
                == 0
            ):
                break
            deaths += 1
            assert tool_json("cache", "verify", env=env)[0]["ok"]
            for leftover in folder.glob("*/tmp/*"):
                os.utime(leftover, (0, 0))
            assert build(source, env=env)[1:] == (1001, "")
            assert build(source, env=env)[0] == "disk"
            assert not list(folder.glob("*/tmp/*"))
    assert deaths > 15


def test_caps_hold_while_many_write(source, cache):
    processes = [start_compile(source, f"-DN={n}", env={"CUKILN_MAX_ENTRIES": 5}) for n in range(24)]
    assert origins_of(processes) == ["compiled"] * 24
    assert 1 <= len(entry_files(cache)) <= 5
    tool("cache", "verify")
