import ctypes
import json
import os
import signal
import uuid

import cukiln
import pytest
from hypothesis import HealthCheck, settings
from support import BUILD, STORE_VALUE, write

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which the processes of the tests would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Gives each test a cache and a working directory of its own, and none of the caller's settings."""
    for name in list(os.environ):
        if name.startswith("CUKILN_") and name not in ("CUKILN_REQUIRE_GPU", "CUKILN_GPU_PROGRAMS"):
            monkeypatch.delenv(name)
        if name.startswith("AWS_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))
    monkeypatch.setenv("CUKILN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CUKILN_PACKAGE_DIRS", cukiln._package_dirs())
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture
def salt():
    """A comment that keeps a source out of what other tests have left in memory."""
    return f"// {uuid.uuid4()}\n"


@pytest.fixture
def source(tmp_path, salt):
    """A file that stores the VALUE of the header beside it, which is 1001."""
    write(tmp_path / "src" / "value.cuh", "#define VALUE 1001\n")
    return write(tmp_path / "src" / "k.cu", '#include "value.cuh"\n' + STORE_VALUE + salt)


@pytest.fixture
def compiles():
    """Gives the number of compiles since the test began."""
    before = cukiln.stats()["compiles"]
    return lambda: cukiln.stats()["compiles"] - before


class Driver:
    """The stand-in for libcuda, loaded into this process. It has an sm_90 and an sm_80."""

    def __init__(self):
        self.library = ctypes.CDLL(str(BUILD / "standin" / "libcuda.so.1"))
        if not hasattr(ctypes.CDLL("libcuda.so.1"), "standin_take_events"):
            pytest.skip("the real driver is in this process")
        self.library.standin_take_events.restype = ctypes.c_char_p
        self.library.standin_set_kernel(0, 1024)
        self.library.standin_set_device(0)
        self.capture(0)
        self.expect([])
        self.events()

    def expect(self, sizes):
        self.library.standin_expect_parameters((ctypes.c_uint * len(sizes))(*sizes), len(sizes))

    def events(self, kind=None):
        events = [json.loads(line) for line in self.library.standin_take_events().splitlines()]
        return [event for event in events if kind in (None, event["event"])]

    def capture(self, stream):
        self.library.standin_capture(ctypes.c_void_p(stream))

    def current_device(self):
        device = ctypes.c_int()
        return device.value if self.library.cuCtxGetDevice(ctypes.byref(device)) == 0 else None

    def launch(self, kernel, *arguments, **config):
        """Launches, and returns what the driver got, with each parameter as bytes."""
        self.expect([parameter.size for parameter in kernel.parameters])
        try:
            kernel(*arguments, **{"grid": 1, "block": 1, **config})
        finally:
            self.expect([])
        (event,) = self.events("launch")
        return {**event, "parameters": [bytes.fromhex(text) for text in event["parameters"]]}


@pytest.fixture
def driver():
    return Driver()
