"""A compile that is cancelled, hangs, crashes, fails or is too large ends in a clear error, and the next one works."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import cukiln
import pytest
from support import (
    ENDLESS,
    ROOT,
    busy_workers,
    children_of,
    finish,
    is_running,
    python,
    python_command,
    start,
    wait_for,
    write,
)

TRIVIAL = "__global__ void k() {}\n"
FOR_NVCC = "#include <vector>\nvoid host() { std::vector<int> list; }\n"
# They stop the preprocessor, the front end or the assembler, some with state left half changed.
FAILING = [
    "#define LEAK\n#pragma pack(push, 1)\n#pragma nv_diag_suppress 177\n#error stop\n",
    '#include "absent.h"\n',
    "#if\n#endif\n" * 300,
    "/* open",
    "namespace a { struct B { void f() {\n#error stop\n",
    "template <int N> struct R : R<N + 1> {};\n__device__ R<0> r;\n",
    '__global__ void k() { asm("bogus;"); }\n',
]


@pytest.fixture
def then_compiles(salt, monkeypatch):
    yield
    for name in ("CUKILN_COMPILE_TIMEOUT", "CUKILN_WORKER_MEMORY"):
        monkeypatch.delenv(name, raising=False)
    assert cukiln.Program(TRIVIAL + salt).kernel("k").compile("sm_80").origin == "compiled"


@pytest.mark.parametrize("call", ["kernel.compile('sm_80')", "cukiln.precompile([kernel], ['sm_80'])"])
def test_ctrl_c_raises_keyboard_interrupt_and_ends_the_worker(tmp_path, call):
    write(tmp_path / "endless.cu", ENDLESS)
    code = f"""
        kernel = cukiln.Program.from_file("endless.cu").kernel("k")
        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted", cukiln.Program({TRIVIAL!r}).kernel("k").compile("sm_80").origin, flush=True)
        sys.stdin.readline()
    """
    process = start(python_command(code), stdin=-1, start_new_session=True)
    (worker,) = wait_for(lambda: busy_workers(process.pid))
    os.killpg(process.pid, signal.SIGINT)
    wait_for(lambda: not is_running(worker), timeout=30)
    assert process.stdout.readline() == "interrupted compiled\n"
    finish(process)


def test_signals_meant_for_the_caller_do_not_end_its_worker():
    code = f"""
        print(cukiln.Program({TRIVIAL!r}).kernel("k").compile("sm_80").origin)
        sys.stdin.readline()
    """
    process = start(python_command(code), stdin=-1)
    (worker,) = wait_for(lambda: children_of(process.pid))
    # A signal to the caller's process group reaches a worker that is being started.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        os.kill(worker, number)
    assert finish(process).stdout == "compiled\n"


def test_a_worker_ends_with_its_caller_even_if_a_fork_child_lives_on(tmp_path):
    write(tmp_path / "endless.cu", ENDLESS)
    code = """
        import threading
        threading.Thread(target=cukiln.Program.from_file("endless.cu").compile, args=["sm_80"]).start()
        sys.stdin.readline()
        if os.fork() == 0:
            print(flush=True)
            sys.stdin.readline()
            os._exit(0)
    """
    process = start(python_command(code), stdin=-1)
    (worker,) = wait_for(lambda: busy_workers(process.pid))
    print(file=process.stdin, flush=True)
    process.stdout.readline()
    process.kill()
    wait_for(lambda: not is_running(worker))
    finish(process, status=-signal.SIGKILL)


def test_other_threads_run_during_a_compile_and_a_killed_worker_is_an_error(then_compiles, monkeypatch):
    # A limit of its own keeps idle workers out of it.
    monkeypatch.setenv("CUKILN_WORKER_MEMORY", "15G")
    others = set(children_of(os.getpid()))
    killer = threading.Thread(
        target=lambda: os.kill(wait_for(lambda: set(busy_workers(os.getpid())) - others).pop(), signal.SIGSEGV)
    )
    killer.start()
    with pytest.raises(cukiln.CompileError, match=r"ended with signal 11.*endless\.cu"):
        cukiln.Program(ENDLESS, name="endless.cu").compile("sm_80")
    killer.join()


@pytest.mark.parametrize("nvrtc", ["", ROOT / "build/toolchains/12.4/nvidia/cuda_nvrtc/lib"])
def test_a_failed_build_leaves_no_trace_in_the_next_ones_of_its_worker(tmp_path, nvrtc):
    good = "struct S { char c; int i; };\n#ifndef LEAK\n__global__ void k(S* s) { int unused; s[1].i = 7; }\n#endif\n"

    def results(failing):
        code = f"""
            for index, bad in enumerate({FAILING!r}):
                for start in ("", {FOR_NVCC!r}):
                    if {failing}:
                        try:
                            cukiln.Program(start + bad, options=["--use_fast_math", "-G"]).compile("sm_90")
                        except cukiln.CompileError:
                            print("failed", file=sys.stderr)
                    binary = cukiln.Program(start + {good!r} + f"// {{index}}").kernel("k").compile("sm_80")
                    print(binary.origin, binary.data.hex(), binary.log)
        """
        return python(code, env={"CUKILN_NVRTC": nvrtc, "CUKILN_CACHE_DIR": tmp_path / str(failing)})

    after_failures = results(True)
    assert after_failures.stderr.count("failed") == after_failures.stdout.count("compiled") == 2 * len(FAILING)
    assert after_failures.stdout == results(False).stdout


def test_a_debug_build_does_not_change_the_code_of_later_builds():
    def build_after(code):
        # A small kernel comes out the same either way.
        code += """
import cukiln.ops, hashlib
binary = cukiln.ops.kernels("gdn_forward", dtype="bfloat16")[-1].compile("sm_90a")
print(binary.resources, hashlib.sha256(binary.data).hexdigest())"""
        return python(code, env={"CUKILN_CACHE": "memory"}).stdout

    assert build_after(f"cukiln.Program({TRIVIAL!r}, options=['-G']).compile('sm_90a')") == build_after("")


def test_defines_share_a_worker_and_other_flags_do_not_pile_workers_up():
    code = f"""
        for flag in ("-DN=", "-maxrregcount="):
            for value in range(32, 44):
                cukiln.Program({TRIVIAL!r}, options=[flag + str(value)]).compile("sm_80")
            print(flush=True)
            sys.stdin.readline()
    """
    process = start(python_command(code), stdin=-1)
    counts = []
    for _ in range(2):
        process.stdout.readline()
        counts.append(len(children_of(process.pid)))
        print(file=process.stdin, flush=True)
    finish(process)
    assert counts[0] == 1 < counts[1] <= 5


def test_nesting_that_crashes_the_compiler_is_an_error(then_compiles, monkeypatch):
    # NVRTC lifts the limit on its stack, which then grows until memory ends.
    monkeypatch.setenv("CUKILN_WORKER_MEMORY", "500M")
    with pytest.raises(cukiln.CompileError, match="nested very deeply"):
        cukiln.Program("__global__ void k(int* p) { *p = " + "(" * 10**6 + "1" + ")" * 10**6 + "; }").compile("sm_80")


def test_a_compile_stops_at_its_time_limit(then_compiles, monkeypatch):
    monkeypatch.setenv("CUKILN_COMPILE_TIMEOUT", "1")
    with pytest.raises(cukiln.CompileError, match="limit of 1 s; CUKILN_COMPILE_TIMEOUT"):
        cukiln.Program(ENDLESS).compile("sm_80")


def test_a_compile_stops_at_its_memory_limit(then_compiles, monkeypatch):
    monkeypatch.setenv("CUKILN_WORKER_MEMORY", "500M")
    bomb = ENDLESS.replace("#define Z0", "#define Z0 1,").replace("\nZ6", "\n__device__ int a[] = {Z6", 1) + "};"
    with pytest.raises(cukiln.CompileError, match="CUKILN_WORKER_MEMORY"):
        cukiln.Program(bomb).compile("sm_80")


def test_a_source_past_the_size_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.cu", "wb") as file:
        file.truncate(2**40)
    with pytest.raises(cukiln.CompileError, match=r"huge\.cu is larger than the limit of 64\.0 MiB"):
        cukiln.Program.from_file("huge.cu")


def test_includes_past_the_depth_and_count_limits_are_refused(tmp_path):
    chain = {f"{i}.h": f'#include "{i + 1}.h"' for i in range(300)}
    with pytest.raises(cukiln.CompileError, match="deeper than the limit of 200"):
        cukiln.Program('#include "0.h"', headers=chain)
    assert (
        cukiln.Program('#include "110.h"\n' + TRIVIAL, headers={**chain, "300.h": ""}).kernel("k").compile("sm_80").data
    )
    for i in range(20001):
        (tmp_path / f"{i}.h").touch()
    with pytest.raises(cukiln.CompileError, match="limit of 20000 files"):
        cukiln.Program("".join(f"#include <{i}.h>\n" for i in range(20001)), include_dirs=[tmp_path])


@pytest.mark.parametrize("include", ["/dev/zero", "pipe", "k.cu", "."])
def test_an_include_that_is_no_header_is_an_error_and_no_hang(tmp_path, include):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(cukiln.CompileError):
        cukiln.Program.from_file(write(tmp_path / "k.cu", f'#include "{include}"\n')).compile("sm_80")


def test_a_worker_keeps_neither_the_folder_nor_the_descriptors_of_its_caller(source):
    code = f"""
        os.set_inheritable(os.open({str(source)!r}, os.O_RDONLY), True)
        cukiln.Program.from_file({str(source)!r}).kernel("k").compile("sm_80")
        print(flush=True)
        input()
    """
    with start(python_command(code), stdin=subprocess.PIPE) as caller:
        caller.stdout.readline()
        (worker,) = children_of(caller.pid)
        assert Path(f"/proc/{worker}/cwd").resolve() == Path("/")
        assert source not in [link.resolve() for link in Path(f"/proc/{worker}/fd").iterdir()]
