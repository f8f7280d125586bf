"""`stats`, and the listeners that are told of compiles and loads."""

import cukiln
import pytest
from support import python, write


@pytest.fixture
def events():
    heard = []
    cukiln.add_listener(heard.append)
    yield heard
    cukiln.remove_listener(heard.append)


@pytest.fixture
def change():
    """Gives how far a count of `stats` has risen since the test began."""
    before = cukiln.stats()
    return lambda name: cukiln.stats()[name] - before[name]


def outline(events):
    return [(event["kind"], event["kernels"], event["origin"]) for event in events]


def test_a_first_launch_is_a_compile_and_a_load_and_later_ones_are_nothing(source, driver, events, change):
    for _ in range(2):
        kernel = cukiln.Program.from_file(source).kernel("k")
        for _ in range(3):
            kernel(None, grid=1, block=1)
    assert outline(events) == [("compile", ["k"], "compiled"), ("load", ["k"], "compiled"), ("load", ["k"], "memory")]
    assert {(event["program"], event["arch"], event["error"]) for event in events} == {("k.cu", "sm_90a", None)}
    compiling, first, second = (event["seconds"] for event in events)
    assert 0 < compiling < first
    assert change("compile_seconds") == pytest.approx(compiling)
    assert change("load_seconds") == pytest.approx(first + second)
    assert [change(name) for name in ("modules", "failures", "store_errors")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("use", "kinds"),
    [
        (lambda kernel: kernel.compile("sm_80"), ["compile", "load"]),
        (lambda kernel: kernel.compile_async("sm_80").result(), ["compile", "load"]),
        (lambda kernel: cukiln.precompile([kernel], archs="sm_80"), ["compile"]),
    ],
)
def test_a_failure_is_counted_once_and_told_with_its_error(salt, events, change, use, kinds):
    with pytest.raises(cukiln.CompileError):
        use(cukiln.Program("__global__ void k() { misspelt; }" + salt).kernel("k"))
    assert outline(events) == [(kind, ["k"], None) for kind in kinds]
    assert all("misspelt" in event["error"] for event in events)
    assert change("failures") == 1


def test_a_store_that_fails_and_a_damaged_bundle_are_counted(source, tmp_path, change):
    cukiln.Program.from_file(source, bundles=[write(tmp_path / "cut.kiln", "PK")]).kernel("k").compile("sm_80")
    assert change("store_errors") == 1

    class Broken(cukiln.Store):
        def list(self, request):
            raise OSError("unreachable")

        def get(self, name):
            return None

        def put(self, name, requests, entry):
            pass

    cukiln.add_store(store := Broken())
    try:
        cukiln.Program.from_file(source).kernel("k").compile("sm_86")
    finally:
        cukiln.remove_store(store)
    assert (change("store_errors"), change("failures")) == (2, 0)


def test_a_listener_that_raises_is_logged_and_one_that_is_removed_hears_nothing(source):
    code = f"""
        def listener(event):
            print(event["kind"])
            raise ValueError("no metrics today")
        kernel = cukiln.Program.from_file({str(source)!r}).kernel("k")
        cukiln.add_listener(listener)
        cukiln.add_listener(listener)
        kernel.compile("sm_80")
        cukiln.remove_listener(listener)
        kernel.compile("sm_86")
        cukiln.add_listener(lambda event: None)
        kernel.compile_async("sm_89")
    """
    result = python(code)
    assert result.stdout.split() == ["compile", "load"]
    assert result.stderr.count("no metrics today") == 1
