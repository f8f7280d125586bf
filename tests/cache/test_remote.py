"""The remote cache, on a real Redis."""

import math
import shutil
import signal
import socket
import sys
import textwrap
import threading

import pytest
from servers import PASSWORD, Redis, Relay
from support import (
    build,
    entry_files,
    finish,
    python,
    python_command,
    start,
    tool,
    with_driver,
    with_fault,
    write,
)


@pytest.fixture
def server(monkeypatch):
    with Redis() as running:
        monkeypatch.setenv("CUKILN_REMOTE", running.url)
        yield running


def test_a_compile_is_pushed_and_a_remote_hit_is_kept_locally(server, source, cache):
    assert build(source) == ("compiled", 1001, "")
    assert (server.ask("dbsize"), server.ask("dbsize", database=0)) == ("3", "0")
    shutil.rmtree(cache)
    assert [build(source, env={"CUKILN_NVRTC": "none"}) for _ in range(2)] == [("remote", 1001, ""), ("disk", 1001, "")]
    write(source.with_name("value.cuh"), "#define VALUE 1002\n")
    assert build(source) == ("compiled", 1002, "")


def test_read_only_mode_takes_hits_and_pushes_nothing(server, source, cache):
    build(source)
    shutil.rmtree(cache)
    env = {"CUKILN_REMOTE_MODE": "read-only"}
    assert (build(source, env=env)[0], build(source, "-DOTHER", env=env)[0]) == ("remote", "compiled")
    assert server.ask("dbsize") == "3"


def test_a_damaged_remote_entry_is_rebuilt_and_replaced(server, source, cache):
    build(source)
    server.ask("setrange", f"cukiln:2:entry:{entry_files(cache)[0].name}", "200", "junk")
    for origin, warning in (("compiled", True), ("remote", False)):
        shutil.rmtree(cache)
        found, value, log = build(source)
        assert (found, value, "damaged" in log) == (origin, 1001, warning)


def test_a_full_server_still_serves_hits(server, source, cache):
    build(source)
    shutil.rmtree(cache)
    server.ask("config", "set", "maxmemory", "1")
    code = "print(*(cukiln.Program.from_file('src/k.cu').compile(arch)[0].origin for arch in ('sm_80', 'compute_80')))"
    assert python(code).stdout == "compiled remote\n"


THREE_COMPILES = "print(*(cukiln.Program(f'__global__ void k{n}() {{}}').compile('sm_80')[0].origin for n in range(3)))"


@pytest.mark.parametrize("trouble", ["down", "frozen", "wrong password"])
def test_a_server_in_trouble_costs_one_notice_that_has_no_password(server, trouble):
    env = {"CUKILN_LOG": 0}
    if trouble == "wrong password":
        env["CUKILN_REMOTE"] = server.url.replace("%40ss", "%40ssx")
    else:
        server.process.send_signal(signal.SIGKILL if trouble == "down" else signal.SIGSTOP)
    result = python(THREE_COMPILES, env=env)
    assert (result.stdout, result.stderr.count("\n")) == ("compiled compiled compiled\n", 1)
    doctor = tool("doctor", status=1, env=env)
    assert "s3cr3t" not in result.stderr + doctor.stdout + doctor.stderr


#: Signals arrive far more often than the timeout, as under a sampling profiler.
TIMER = """
import atexit, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)
"""
THREE_LOOKUPS = TIMER + "print(*(cukiln.Program(f'// {n}').explain('sm_80').hit for n in range(3)))"

#: Its entry has 16 MB, which is more than the buffers of a socket hold.
LARGE = (
    "print(cukiln.Program('__device__ int table[1 << 22] = {1}; __global__ void k(int* i) { *i = table[*i]++; }')"
    ".compile('sm_80')[0].origin)"
)


@pytest.mark.parametrize("reply", [b"", b"not the protocol\r\n", b"drip"])
@pytest.mark.parametrize(
    ("code", "output"),
    [(THREE_COMPILES, "compiled compiled compiled\n"), (THREE_LOOKUPS, "False False False\n")],
    ids=["compiles", "lookups"],
)
def test_a_server_that_misbehaves_is_left_alone_for_a_while(reply, code, output):
    connections = []

    def serve():
        connection = listener.accept()[0]
        connections.append(connection)
        connection.sendall(b"$1000000\r\n" if reply == b"drip" else reply)
        try:
            while reply == b"drip" and not threading.Event().wait(0.05):
                connection.sendall(b"x")
        except OSError:
            return

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        result = python(code, env={"CUKILN_REMOTE": f"redis://127.0.0.1:{listener.getsockname()[1]}"})
        thread.join()
        connections[0].close()
        assert result.stdout == output
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_an_interval_timer_does_not_renew_the_wait_for_a_frozen_server(server):
    server.process.send_signal(signal.SIGSTOP)
    result = finish(start(python_command(THREE_LOOKUPS)), timeout=30)
    assert (result.stdout, result.stderr.count("within 500 ms")) == ("False False False\n", 1)


def test_a_name_lookup_that_hangs_is_within_the_deadline(server):
    env = with_fault("127.0.0.1", "getaddrinfo:hang@1")
    assert "within 500 ms" in finish(start(python_command(THREE_LOOKUPS), env=env), timeout=30).stderr


@pytest.mark.parametrize(("budget", "origin", "notices"), [(math.inf, "remote", 0), (100_000, "compiled", 1)])
def test_a_large_entry_may_outlast_the_timeout_unless_the_server_stops_reading(server, budget, origin, notices):
    with Relay(server, budget) as relay:
        env = {"CUKILN_REMOTE": relay.url, "CUKILN_CACHE": "memory"}
        first, second = (python(TIMER + LARGE, env=env) for _ in range(2))
    assert (first.stderr.count("within 500 ms"), second.stdout) == (notices, f"{origin}\n")


def test_the_connection_does_not_take_the_place_of_a_closed_stream(server):
    code = """
        os.close(2)
        cukiln.Program("").explain("sm_80")
        print(os.path.exists("/proc/self/fd/2"))
    """
    assert python(code).stdout == "False\n"
    assert "cmdstat_zrevrange" in server.ask("info", "commandstats")


def test_a_server_that_comes_back_is_used_again(server, source):
    build(source)
    code = f"""
        import signal, time
        program = cukiln.Program.from_file("src/k.cu")
        os.kill({server.process.pid}, signal.SIGSTOP)
        assert not program.explain("compute_80").hit
        os.kill({server.process.pid}, signal.SIGCONT)
        while not program.explain("compute_80").hit:
            time.sleep(0.1)
    """
    assert finish(start(python_command(code), env={"CUKILN_CACHE": "memory"}), timeout=30).stderr.count("\n") == 1


@pytest.fixture
def manifest(tmp_path):
    """Of three instances, which are in the disk cache and on no server."""
    write(tmp_path / "k.cu", "template <int N> __global__ void k() {}")
    path = write(tmp_path / "cukiln.toml", '[[program]]\nsource = "k.cu"\nkernels = ["k<1>", "k<2>", "k<3>"]\n')
    tool("warm", path, "--arch=sm_80", "-j1", env={"CUKILN_REMOTE": None})
    return path


def test_warm_pushes_what_only_the_disk_has_and_only_once(server, manifest):
    node = {"CUKILN_CACHE": "memory", "CUKILN_COMPILE": "never"}
    tool("warm", manifest, "--arch=sm_80", env={"CUKILN_REMOTE_MODE": "read-only"})
    assert server.ask("dbsize") == "0"
    for lost in ("*", "*:entry:*", "*:index:*"):
        server.ask("del", "nothing", *server.ask("keys", lost).split())
        assert "0 compiled, 3 cached" in tool("warm", manifest, "--arch=sm_80", "-j1").stdout
        tool("warm", manifest, "--arch=sm_80", env=node)
    tool("warm", manifest, "--arch=sm_80", "-j1")
    assert "cmdstat_set:calls=3," in server.ask("info", "commandstats")


def test_warm_says_what_it_could_not_push_and_fails_if_nothing_keeps_it(server, manifest):
    server.ask("config", "set", "maxmemory", "1")
    assert "3 of the kernels could not be pushed" in tool("warm", manifest, "--arch=sm_80").stderr
    assert "could not keep" in tool("warm", manifest, "--arch=sm_80", status=1, env={"CUKILN_CACHE": "memory"}).stderr


def test_warm_and_precompile_push_a_recordings_winners_and_fill_an_added_store(server):
    tune = """
        program = cukiln.Program("template <int N> __global__ void k() {}")
        launch = lambda choice: {"grid": 1, "block": choice["n"]}
        cukiln.autotune(lambda n: program.kernel("k", n), {"n": [1, 2]}, launch=launch, key=lambda: 0, default={"n": 1})()
    """
    python(tune, env={**with_driver(), "CUKILN_RECORD": "used", "CUKILN_REMOTE": None})
    tool("warm", "used", "--arch=sm_90a")
    on_server = sorted(key.split(":")[-1] for key in server.ask("keys", "*:entry:*").split())
    assert {name.split("-")[0] for name in on_server} == {"sm_90a.cubin", "tuning"}
    fill = """
        class Empty(cukiln.Store):
            list = lambda self, id: []
            get = lambda self, name: None
            put = lambda self, name, ids, entry: os.write(1, f"{name} ".encode())
        cukiln.add_store(Empty())
        assert cukiln.precompile("used", archs="sm_90a").compiled == 0
    """
    assert sorted(set(python(fill, env={"CUKILN_REMOTE": None}).stdout.split())) == on_server


def test_warm_counts_a_fresh_compile_that_the_server_refused(server, manifest):
    server.ask("config", "set", "maxmemory", "1")
    assert "3 of the kernels could not be pushed" in tool("warm", manifest, "--arch=sm_90a").stderr


def test_warm_pushes_a_fresh_compile_once(server, manifest):
    assert "3 compiled" in tool("warm", manifest, "--arch=sm_90a", "-j1").stdout
    assert f"cmdstat_set:calls={len(server.ask('keys', '*:entry:*').split())}," in server.ask("info", "commandstats")


@pytest.fixture
def held_writes(server, monkeypatch):
    """The server answers reads, and holds each write until the code calls `release()`. Returns that code's prelude."""
    monkeypatch.setenv("CUKILN_REMOTE_TIMEOUT", "600000")
    server.ask("client", "pause", "600000", "write")
    return f"""
        import subprocess, time
        def ask(*words):
            command = ["redis-cli", "--no-auth-warning", "-p", "{server.port}", "-a", "{PASSWORD}", "-n", "3", *words]
            return subprocess.run(command, capture_output=True, text=True).stdout.strip()
        def release():
            ask("client", "unpause")
        def compile_three():
            for n in range(3):
                cukiln.Program(f"__global__ void k{{n}}() {{{{}}}}").compile("sm_80")
    """


def test_a_compile_does_not_wait_for_its_push_and_exit_does(server, held_writes):
    code = """
        compile_three()
        print(ask("dbsize"))
        # The writes are still held when this process begins to exit.
        if os.fork() == 0:
            time.sleep(0.5)
            release()
            os._exit(0)
    """
    result = finish(start(python_command(held_writes + code)), timeout=120)
    assert (result.stdout, len(server.ask("keys", "*:entry:*").split())) == ("0\n", 3)


def test_a_fork_child_neither_repeats_nor_awaits_its_parents_pushes(server, held_writes):
    code = """
        compile_three()
        if os.fork() == 0:
            raise SystemExit
        print(os.wait()[1], flush=True)
        if os.fork() == 0:
            release()
            cukiln.Program("__global__ void of_the_child() {}").compile("sm_80")
    """
    assert finish(start(python_command(held_writes + code)), timeout=120).stdout == "0\n"
    assert "cmdstat_set:calls=4," in server.ask("info", "commandstats")


@pytest.mark.parametrize("imports_first", [True, False])
def test_a_fork_child_has_pushed_before_it_ends_abruptly(server, held_writes, imports_first):
    code = f"""
        import os
        if {imports_first}:
            import cukiln
        if os.fork() == 0:
            import cukiln
            compile_three()
            os._exit(0)
        time.sleep(2)
        release()
        os.wait()
    """
    finish(start([sys.executable, "-c", textwrap.dedent(held_writes + code)]), timeout=120)
    assert len(server.ask("keys", "*:entry:*").split()) == 3


def test_the_thread_that_pushes_ends_with_its_work(server, held_writes):
    code = """
        threads = lambda: len(os.listdir("/proc/self/task"))
        before = threads()
        compile_three()
        release()
        while threads() > before:
            time.sleep(0.01)
        print(len(ask("keys", "*:entry:*").split()))
    """
    assert finish(start(python_command(held_writes + code)), timeout=120).stdout == "3\n"
