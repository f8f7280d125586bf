"""When autotuning times, and when it must not. The stand-in's times are all equal, so the first candidate that runs wins."""

import itertools
import random
from copy import deepcopy

import cukiln
import pytest
from driver.arrays import Array, address
from support import python, tool, with_driver

SOURCE = 'template <int N> __global__ void k(const float* x, float* y) { static_assert(N != 1, "not this one"); if (y) *y = *x; }\n'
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


PACKED = "struct __attribute__((packed)) Packed { int n; float* out; };"
ALIGNED = "struct alignas(16) Aligned { float* out; int n, m; };"
STAGE = "__shared__ Aligned staged; __shared__ float* other; other = b"
USE_STAGED = "__syncthreads(); staged.out[staged.n + staged.m] += 1; *other = 1"


def restored_bytes(events):
    """The offsets of the bytes that copies wrote, among the addresses that `Array` gives."""
    copies = [event for event in events if event["event"] == "copy" and event["to"] < address(offset=1 << 39)]
    return {
        copy["to"] - address() + row * copy["pitch"] + byte
        for copy in copies
        for row in range(copy["rows"])
        for byte in range(copy["bytes"])
    }


def bytes_of(offset, shape, strides):
    return {
        offset + 4 * sum(i * stride for i, stride in zip(index, strides, strict=True)) + byte
        for index in itertools.product(*map(range, shape))
        for byte in range(4)
    }


def tuning(source, **options):
    program = cukiln.Program(source, **options)
    return cukiln.autotune(
        lambda n: program.kernel("k", n),
        {"n": [1, 2]},
        key=lambda *arguments: "one",
        default={"n": 1},
        launch=lambda choice, *arguments: {"grid": 1, "block": choice["n"]},
    )


@pytest.fixture
def tuned(salt):
    return eval(TUNED, {"cukiln": cukiln, "program": cukiln.Program(SOURCE + salt)})


def test_candidates_that_fail_drop_out_and_only_what_may_be_written_is_saved(driver, tuned):
    tuned(Array(shape=(5,)), cukiln.pointer(Array(strides=(16, 2), offset=64), strided=True))
    events = driver.events()
    assert restored_bytes(events) == bytes_of(64, (4, 8), (16, 2))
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


def test_only_the_elements_of_a_view_are_put_back(driver, salt):
    kernels = [cukiln.Program(SOURCE + salt).kernel("k", n) for n in (2, 3)]
    numbers = random.Random(1)
    for round_number in range(60):
        shape = tuple(numbers.randint(1, 4) for _ in range(numbers.randint(1, 4)))
        strides = tuple(numbers.choice([0, 1, 1, 2, 3, 4, 8, 12, 50, -2, -1, 1 << 30]) for _ in shape)
        tuned = cukiln.autotune(
            lambda n: kernels[n],
            {"n": [0, 1]},
            key=lambda x, y, key=round_number: key,
            default={"n": 0},
            launch=lambda choice, x, y: {"grid": 1, "block": 1},
        )
        tuned(None, cukiln.pointer(Array(shape=shape, strides=strides, offset=4096), strided=True))
        assert restored_bytes(driver.events()) == bytes_of(4096, shape, strides), (shape, strides)


@pytest.mark.parametrize(
    ("declarations", "parameter", "statement", "argument"),
    [
        ("", "float* const* rows", "*rows[0] += 1", Array("int64")),
        ("", "float** rows", "*rows[0] += 1", Array("int64")),
        ("struct Rows { float* first; };", "const Rows* rows", "*rows->first += 1", Array("uint8")),
        ("class View { float* p; public: __device__ void add() { *p += 1; } };", "View v", "v.add()", bytes(8)),
        (PACKED, "const Packed* all, float* b", "Packed p = *all; (p.out ? p.out : b)[p.n] += 1", Array("uint8")),
        (ALIGNED, "const Aligned* all, float* b", f"{STAGE}; staged = *all; {USE_STAGED}", Array("uint8")),
        ("", "void* block", "free(block)", Array()),
        ("", "long long where", "*(float*)where += 1", address()),
        ("", "const long long* where", "*(float*)*where += 1", Array("int64")),
        ("__constant__ float* out;", "int", "*out += 1", 0),
        ("", "void (*update)()", "update()", cukiln.pointer(4096)),
        ("", "cudaSurfaceObject_t surface", "surf1Dwrite(1.0f, surface, 0)", 1),
    ],
)
def test_a_kernel_that_writes_where_no_argument_points_is_never_tried(
    driver, salt, declarations, parameter, statement, argument
):
    tuned = tuning(f"{declarations} template <int N> __global__ void k({parameter}) {{ {statement}; }} {salt}")
    with pytest.raises(cukiln.ArgumentError, match="not one of its arguments"):
        tuned(argument, *[Array()] * parameter.count(","))
    assert driver.events("launch") == []


def test_what_is_saved_follows_the_code_and_not_the_types(driver, salt):
    source = (
        "template <int N> __global__ void k(float** rows, float* in, const float* out) { *(float*)out = **rows + *in; }"
    )
    tuning(source + salt)(Array("int64"), cukiln.pointer(4096), Array(shape=(2,), offset=256))
    assert restored_bytes(driver.events()) == set(range(256, 264))


def test_a_winner_that_can_no_longer_be_launched_is_tuned_again(driver, salt):
    program = cukiln.Program("template <int N> __global__ void k(int threads) {}" + salt)

    def make():
        return cukiln.autotune(
            lambda n: program.kernel("k", n),
            {"n": [4, 2, 1]},
            key=lambda threads: "one",
            default={"n": 1},
            launch=lambda choice, threads: {"grid": 1, "block": choice["n"] * threads},
        )

    assert make().choice(1) == {"n": 4}
    # The winner comes from the store, and then from the object's own memory.
    tuned = make()
    for threads, block in [(500, 1000), (1000, 1000)]:
        tuned(threads)
        assert driver.events("launch")[-1]["block"][0] == block
    with pytest.raises(cukiln.LaunchError, match="block"):
        tuned(2000)


def test_keys_are_compared_by_equality_and_printed_only_for_the_stores(driver, salt):
    printed, asked = [], []

    class Key(int):
        def __repr__(self):
            printed.append(int(self))
            return "the same for all"

    def launch(choice, number):
        asked.append(choice["n"])
        return {"grid": 1, "block": 1}

    program = cukiln.Program("template <int N> __global__ void k(int) {}" + salt)
    tuned = cukiln.autotune(lambda n: program.kernel("k", n), {"n": [1, 2]}, key=Key, default={"n": 1}, launch=launch)
    for number in (7, 7, 8, 7, 8):
        tuned(number)
    assert printed == [7, 8]
    assert asked == [1, 2, 1, 1, 1, 2, 1, 1, 1]


def test_a_copy_finds_the_winner_with_no_timing(driver, tuned):
    tuned(None, None)
    driver.events()
    deepcopy(tuned)(None, None)
    assert [event["block"][0] for event in driver.events("launch")] == [3]


def test_a_keyword_from_both_the_call_and_launch_is_refused(driver, tuned):
    with pytest.raises(TypeError, match="grid"):
        tuned(None, None, grid=2)


@pytest.mark.parametrize("options", [[], ["-G"]], ids=["optimised", "debug"])
@pytest.mark.parametrize(
    "body",
    [
        f"{STAGE}; staged = p; {USE_STAGED}",
        f"{STAGE}; if (threadIdx.x < 4) ((int*)&staged)[threadIdx.x] = ((const int*)&p)[threadIdx.x]; {USE_STAGED}",
        "Aligned copy = p; copy.out[copy.n] += copy.m; *b = 1",
        "float* scratch = new float[p.n]; scratch[p.m] = *b; *b = *p.out = scratch[1]; delete[] scratch",
        "float sums[8]; for (int i = 0; i < p.n; ++i) sums[i] = b[i]; Aligned copy = p; *b = *copy.out = sums[p.m]",
    ],
)
def test_a_pointer_that_is_copied_in_pieces_is_still_followed(driver, salt, options, body):
    source = f"{ALIGNED} template <int N> __global__ void k(const __grid_constant__ Aligned p, float* b) {{ {body}; }}"
    tuning(source + salt, options=options)({"out": Array(shape=(1,), offset=64)}, Array(shape=(1,), offset=128))
    assert restored_bytes(driver.events()) == {*range(64, 68), *range(128, 132)}


def test_trials_give_each_candidates_time_or_why_it_dropped_out(driver, tuned, monkeypatch, capfd):
    trials = tuned.trials(Array(), Array())
    assert [(trial["choice"]["n"], trial["seconds"]) for trial in trials] == [
        (1, None),
        (2, None),
        (3, 1e-3),
        (4, 1e-3),
    ]
    assert "not this one" in trials[0]["dropped"]
    assert "2000" in trials[1]["dropped"]
    assert trials[2]["dropped"] is None
    monkeypatch.setenv("CUKILN_LOG", "1")
    tuned(Array(), Array())
    assert "autotuning k<3> as [('n', 3)]: 1000.0 µs" in capfd.readouterr().err
    driver.capture(9)
    with pytest.raises(cukiln.LaunchError, match="captured"):
        tuned.trials(Array(), Array(), stream=9)


def test_each_choice_computes_its_own_arguments_and_drops_out_if_it_cannot(driver, salt):
    source = "struct alignas(64) Map { char bytes[128]; };\ntemplate <int N> __global__ void k(const __grid_constant__ Map m, int n) {}"
    program = cukiln.Program(source + salt)
    tuned = cukiln.autotune(
        lambda tile: program.kernel("k", tile),
        {"tile": [3, 4, 8]},
        arguments=lambda choice, x: (cukiln.tensor_map(x, (1, choice["tile"])), 100 + choice["tile"]),
        launch=lambda choice, x: {"grid": 1, "block": 1},
        key=lambda x: 0,
        default={"tile": 8},
    )
    assert "multiple of 16" in tuned.trials(Array())[0]["dropped"]
    driver.events()
    driver.expect([128, 4])
    tuned(Array())
    numbers = [bytes.fromhex(event["parameters"][1])[0] for event in driver.events("launch")]
    assert (set(numbers), numbers[-1], tuned.choice(Array())) == ({104, 108}, 104, {"tile": 4})


def test_restore_lists_what_is_put_back_also_for_a_kernel_whose_writes_are_not_known(driver, salt):
    source = (
        "template <int N> __global__ void k(float* out, float* cache, float** more) { *out = *cache = **more = N; }"
    )
    program = cukiln.Program(source + salt)
    arrays = Array(shape=(2,)), Array(shape=(1000,), offset=1024), Array("int64", (1,), offset=8192)

    def restored(restore):
        shape = {"grid": 1, "block": 1}
        options = {"launch": lambda *_: shape, "key": lambda *_: 0, "default": {"n": 1}, "restore": restore}
        cukiln.autotune(lambda n: program.kernel("k", n), {"n": [1, 2]}, **options).trials(*arrays)
        return restored_bytes(driver.events())

    assert restored([]) == set()
    assert restored(["out"]) == set(range(8))
    assert restored(lambda *_: ["out", Array(shape=(1,), offset=2048)]) == {*range(8), *range(2048, 2052)}
    for restore, cause in [(None, "`restore`"), (["outs"], "no such parameter"), ([7], "got a value of type int")]:
        with pytest.raises(cukiln.ArgumentError, match=cause):
            restored(restore)
    with pytest.raises(TypeError, match="a list or a tuple"):
        restored("out")
