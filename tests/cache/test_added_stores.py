"""A `cukiln.Store` is written to in the background, and whatever needs those writes waits for them."""

import textwrap

import pytest
from support import finish, python_command, start

#: `Held` keeps each `put` waiting until its `go` is set.
PRELUDE = """
import threading, time

class Held(cukiln.Store):
    def __init__(self):
        self.go, self.names = threading.Event(), []
        cukiln.add_store(self)
    def list(self, id): return []
    def get(self, name): return None
    def put(self, name, ids, entry):
        self.go.wait()
        self.keep(name)
    def keep(self, name): self.names.append(name)
    def go_soon(self):
        timer = threading.Timer(0.2, self.go.set)
        timer.daemon = True
        timer.start()

def compile_two():
    for n in range(2):
        cukiln.Program(f"__global__ void k{n}() {{}}").compile("compute_80")
"""


def run(code):
    return finish(start(python_command(PRELUDE + textwrap.dedent(code))), timeout=120)


@pytest.mark.parametrize(
    "wait", ["assert cukiln.flush_stores()", "cukiln.remove_store(store)", "os.fork() or os._exit(0)"]
)
def test_a_compile_does_not_wait_for_put_and_these_do(wait):
    code = f"""
        store = Held()
        compile_two()
        print(len(store.names))
        store.go_soon()
        {wait}
        print(len(store.names))
    """
    assert run(code).stdout == "0\n2\n"


def test_exit_waits_for_put_while_thread_pools_and_the_applications_resources_still_work():
    code = """
        store = Held()
        import atexit, concurrent.futures
        pool, file = concurrent.futures.ThreadPoolExecutor(), open(1, "w", closefd=False)
        atexit.register(file.close)
        store.keep = lambda name: pool.submit(print, "kept", file=file).result()
        compile_two()
        store.go_soon()
    """
    result = run(code)
    assert (result.stdout, result.stderr) == ("kept\nkept\n", "")


def test_a_compile_during_exit_makes_its_own_put():
    code = """
        import atexit
        atexit.register(lambda: (compile_two(), print(len(store.names))))
        store = Held()
        store.go.set()
    """
    assert run(code).stdout == "2\n"


def test_a_store_that_hangs_holds_up_no_other():
    code = """
        stuck, working = Held(), Held()
        working.go.set()
        compile_two()
        cukiln.remove_store(working)
        print(len(stuck.names), len(working.names))
        stuck.go.set()
    """
    assert run(code).stdout == "0 2\n"


def test_a_put_may_fail_or_call_cukiln_without_stopping_the_next():
    code = """
        store = Held()
        actions = iter([sys.exit, lambda: print(cukiln.flush_stores()) or 1 / 0])
        store.keep = lambda name: next(actions)()
        compile_two()
        store.go.set()
    """
    result = run(code)
    assert (result.stdout, "ZeroDivisionError" in result.stderr) == ("False\n", True)


@pytest.mark.parametrize("is_interrupted", [True, pytest.param(False, marks=pytest.mark.full)])
def test_a_put_that_never_ends_does_not_hang_or_crash_the_exit(is_interrupted):
    code = f"""
        import signal
        def spin(name):
            while True:
                time.sleep(0.0001)
        store = Held()
        store.keep = spin
        store.go.set()
        compile_two()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, {0.5 if is_interrupted else 0})
    """
    assert run(code).stderr.count("giving up 2 unfinished writes") == 1
