"""When autotuning times, and when it must not. The stand-in's times are all equal, so the first candidate that runs wins."""

import cukiln
import pytest
from driver.arrays import Array
from support import python, tool, with_driver

SOURCE = 'template <int N> __global__ void k(const float* x, float* y) { static_assert(N != 1, "not this one"); }\n'
TUNED = """cukiln.autotune(
    lambda n: program.kernel("k", n), {"n": [1, 2, 3, 4]}, key=lambda x, y: "one", default={"n": 4},
    launch=lambda choice, x, y: {"grid": 1, "block": 2000 if choice["n"] == 2 else choice["n"]},
)"""
PROCESS = f"""
import ctypes
program = cukiln.Program({SOURCE!r})
{TUNED}(None, None)
events = ctypes.CDLL("libcuda.so.1").standin_take_events
events.restype = ctypes.c_char_p
print([line.split('"block":[')[1][0] for line in events().decode().splitlines() if "launch" in line][-2:])
"""


@pytest.fixture
def tuned(salt):
    return eval(TUNED, {"cukiln": cukiln, "program": cukiln.Program(SOURCE + salt)})


def test_candidates_that_fail_drop_out_and_only_what_may_be_written_is_saved(driver, tuned):
    tuned(Array(shape=(5,)), cukiln.pointer(Array(strides=(16, 2), offset=64), strided=True))
    events = driver.events()
    assert {event["bytes"] for event in events if event["event"] == "copy"} == {(3 * 16 + 7 * 2 + 1) * 4}
    assert [event["event"] for event in events[-2:]] == ["copy", "launch"]
    tuned(None, None)
    assert [event["block"][0] for event in driver.events()] == [3]


def test_a_capture_gets_the_default_and_a_later_call_still_tunes(driver, tuned):
    driver.capture(9)
    assert tuned.choice(None, None, stream=9) == {"n": 4}
    driver.capture(0)
    assert tuned.choice(None, None, stream=9) == {"n": 3}
    driver.capture(9)
    assert tuned.choice(None, None, stream=9) == {"n": 3}


def test_memory_of_unknown_size_is_never_written_by_a_trial(driver, tuned):
    with pytest.raises(cukiln.ArgumentError, match=r"float\* y"):
        tuned(None, cukiln.pointer(4096))
    assert driver.events("launch") == []


def test_a_later_process_and_a_bundle_use_the_winner_with_no_timing(tmp_path):
    assert python(PROCESS, env={**with_driver(), "CUKILN_RECORD": "used"}).stdout == "['4', '3']\n"
    assert python(PROCESS, env=with_driver()).stdout == "['3']\n"
    tool("bundle", "create", "used", "--arch=9.0a;8.0", "-o", "app.kiln")
    node = {"CUKILN_BUNDLES": "app.kiln", "CUKILN_CACHE": "memory", "CUKILN_COMPILE": "never"}
    assert python(PROCESS, env={**with_driver(), **node}).stdout == "['3']\n"
    assert python(PROCESS, env={**with_driver("80"), **node}).stdout == "['4']\n"
