"""Where and how a launch reaches the driver."""

import gc
import threading
import types

import cukiln
import pytest
from driver.arrays import Array
from support import ENDLESS, python, with_driver

SOURCE = "__global__ void k(const float* x, float* y) {}\n"


@pytest.fixture
def kernel(salt):
    return cukiln.Program(SOURCE + salt).kernel("k")


def test_the_shape_reaches_the_driver(driver, kernel):
    launch = driver.launch(
        kernel, None, None, grid=(4, 2, 3), block=[32, 2], shared_bytes=100, cluster=2, cooperative=True, pdl=True
    )
    assert (launch["grid"], launch["block"], launch["shared"]) == ([4, 2, 3], [32, 2, 1], 100)
    assert (launch["cluster"], launch["cooperative"], launch["pdl"]) == ([2, 1, 1], True, True)


def test_code_that_cannot_wait_for_the_kernel_ahead_is_not_started_early(driver, salt):
    kernel = cukiln.Program(SOURCE + salt, archs=["compute_80"]).kernel("k")
    assert "pdl" not in driver.launch(kernel, None, None, pdl=True)


@pytest.mark.parametrize("grid", [0, (4, 0), (1, 1, 0)])
def test_an_empty_grid_launches_nothing_and_still_checks_its_arguments(driver, kernel, grid):
    kernel(None, None, grid=grid, block=256)
    assert driver.events("launch") == []
    with pytest.raises(cukiln.ArgumentError):
        kernel(1.0, None, grid=grid, block=256)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"grid": 2**32 + 1}, "0 to 2147483647 in x"),
        ({"grid": -1}, "0 to 2147483647 in x"),
        ({"grid": (1, 70000)}, "65535 in y"),
        ({"block": 0}, "1 to 1024 in x"),
        ({"block": (1, 1, 65)}, "64 in z"),
        ({"block": (64, 32)}, "2048 threads, and the device takes at most 1024"),
        ({"block": 512}, "__launch_bounds__ allow at most 256"),
        ({"shared_bytes": -1}, "-1 of dynamic"),
        ({"grid": 3, "cluster": 2}, "whole number of clusters"),
        ({"cluster": 0}, "whole number of clusters"),
        ({"grid": 2, "cluster": 2, "device": 1}, "clusters need sm_90"),
        ({"grid": 801, "block": 256, "cooperative": True}, "801 blocks, and only 800"),
        ({"device": 2}, "no device cuda:2"),
    ],
)
def test_a_bad_shape_is_explained(driver, kernel, config, cause):
    driver.library.standin_set_kernel(0, 256)
    with pytest.raises(cukiln.LaunchError, match=cause):
        driver.launch(kernel, None, None, **config)


@pytest.mark.parametrize(
    "config",
    [
        {"grid": 1.0},
        {"grid": (1, 1, 1, 1)},
        {"grid": ()},
        {"block": None},
        {"grid": 2**64},
        {"threads": 1},
        {"stream": "s"},
        {"device": "cpu"},
    ],
)
def test_a_keyword_of_the_wrong_kind_is_named(driver, kernel, config):
    with pytest.raises(cukiln.ArgumentError, match=next(iter(config))):
        driver.launch(kernel, None, None, **config)


def test_shared_memory_past_48_kb_is_opted_into_and_past_the_limit_both_figures_are_given(driver, kernel):
    driver.library.standin_set_kernel(40000, 1024)
    for device in (0, 1):
        assert driver.launch(kernel, None, None, shared_bytes=10000, device=device)["shared"] == 10000
    with pytest.raises(cukiln.LaunchError, match=r"40000 bytes of static and 200000 of dynamic.*232448"):
        driver.launch(kernel, None, None, shared_bytes=200000)
    assert kernel.attributes().max_dynamic_shared_bytes == 232448 - 40000
    assert kernel.occupancy(256) == 8


def test_dynamic_shared_memory_must_be_given_a_size_which_may_be_zero(driver):
    source = "__global__ void k(int* out) { extern __shared__ int staged[]; *out = staged[threadIdx.x]; }"
    kernel = cukiln.Program(source).kernel("k")
    with pytest.raises(cukiln.ArgumentError, match="shared_bytes"):
        driver.launch(kernel, None)
    assert [driver.launch(kernel, None, shared_bytes=size)["shared"] for size in (0, 8)] == [0, 8]


def test_the_device_is_that_of_the_tensors_and_the_callers_context_is_restored(driver, kernel):
    assert driver.launch(kernel, Array(device=1), Array(device=1))["device"] == 1
    assert driver.current_device() == 0
    driver.library.standin_set_device(1)
    assert driver.launch(kernel, None, Array(device=0))["device"] == 0
    assert driver.launch(kernel, None, None)["device"] == 1
    assert driver.launch(kernel, None, None, device="cuda:0")["device"] == 0


def test_each_device_gets_the_code_for_its_own_architecture(driver, kernel):
    libraries = {driver.launch(kernel, None, None, device=device)["library"] for device in (0, 1)}
    assert len(libraries) == 2
    assert [kernel.compile(arch).origin for arch in ("sm_90a", "sm_80")] == ["memory", "memory"]


def test_a_mixture_of_devices_is_refused(driver, kernel):
    with pytest.raises(cukiln.ArgumentError, match=r"argument 2 \(float\* y\) got a tensor on cuda:1"):
        driver.launch(kernel, Array(device=0), Array(device=1))
    with pytest.raises(cukiln.ArgumentError, match="argument 1"):
        driver.launch(kernel, Array(device=0), None, device=1)


def test_a_new_thread_launches_and_is_left_without_a_context(driver, kernel):
    seen = []
    thread = threading.Thread(
        target=lambda: seen.extend([driver.launch(kernel, Array(device=1), None)["device"], driver.current_device()])
    )
    thread.start()
    thread.join()
    assert seen == [1, None]


@pytest.mark.parametrize(
    "stream",
    [
        77,
        types.SimpleNamespace(cuda_stream=77),
        types.SimpleNamespace(__cuda_stream__=lambda: (0, 77)),
        types.SimpleNamespace(ptr=77, wait_event=None),
    ],
)
def test_a_stream_may_be_given_in_any_librarys_form(driver, kernel, stream):
    assert driver.launch(kernel, None, None, stream=stream)["stream"] == 77


def order_of(driver, kernel, *arguments, **config):
    kernel(*arguments, grid=1, block=1, **config)
    return [
        (event["event"], event["stream"], event.get("for")) for event in driver.events() if event["event"] != "load"
    ]


def test_the_stream_is_read_from_the_arrays_at_each_launch(driver, kernel):
    assert order_of(driver, kernel, Array(stream=5), Array(stream=5)) == [("launch", 5, None)]
    assert order_of(driver, kernel, Array(), Array(stream=6)) == [("launch", 6, None)]
    assert order_of(driver, kernel, Array(stream=5), Array(stream=6)) == [
        ("wait", 5, 6),
        ("launch", 5, None),
        ("wait", 6, 5),
    ]
    assert order_of(driver, kernel, Array(stream=5), None, stream=7) == [("wait", 7, 5), ("launch", 7, None)]


def test_a_first_call_inside_a_capture_works_and_its_module_outlives_the_kernel(driver, salt):
    driver.capture(9)
    assert order_of(driver, cukiln.Program(SOURCE + salt).kernel("k"), Array(stream=1), None, stream=9) == [
        ("launch", 9, None)
    ]
    gc.collect()
    cukiln.Program(SOURCE + salt).kernel("k")(None, None, grid=1, block=1)
    assert [event["event"] for event in driver.events()] == ["launch"]


def test_importing_declaring_and_compiling_for_a_named_architecture_touch_no_driver():
    code = f"""
        cukiln.Program({SOURCE!r}).kernel("k").compile("sm_90")
        maps = open("/proc/self/maps").read()
        print("libcuda" in maps, "libnvrtc" in maps, "torch" in sys.modules, "numpy" in sys.modules)
    """
    assert python(code, env=with_driver()).stdout.split() == ["False"] * 4


def test_a_warm_start_starts_no_process():
    code = f"""
        cukiln.Program({SOURCE!r}).kernel("k")(None, None, grid=1, block=1)
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            print("alone", cukiln.stats()["hits"]["disk"])
    """
    assert [python(code, env=with_driver()).stdout for _ in range(2)] == ["", "alone 1\n"]


def test_after_precompile_a_fork_child_can_launch_and_compile():
    code = f"""
        kernel = cukiln.Program({SOURCE!r}).kernel("k")
        print(cukiln.precompile([kernel]), kernel.compile().arch, flush=True)
        if os.fork() == 0:
            kernel(None, None, grid=1, block=1)
            cukiln.Program({SOURCE!r} + "// child").kernel("k")(None, None, grid=1, block=1)
            print(cukiln.stats()["compiles"], flush=True)
            os._exit(0)
        print(os.wait()[1], cukiln.Program({SOURCE!r} + "// parent").kernel("k").compile().origin)
    """
    assert python(code, env=with_driver()).stdout.splitlines() == [
        "PrecompileReport(compiled=1, cached=0, loaded=0) sm_90a",
        "2",
        "0 compiled",
    ]


def test_after_is_ready_a_fork_child_can_launch():
    code = f"""
        import pytest
        kernel = cukiln.Program({SOURCE!r}).kernel("k")
        print(kernel.is_ready(), kernel.compile().arch, kernel.is_ready(), kernel.is_ready(device=1), flush=True)
        with pytest.raises(cukiln.LaunchError, match="no device cuda:2; this process sees 2"):
            kernel.is_ready(device=2)
        if os.fork() == 0:
            kernel(None, None, grid=1, block=1)
            os._exit(0)
        print(os.wait()[1])
    """
    assert python(code, env=with_driver()).stdout == "False sm_90a True False\n0\n"


def test_exit_is_quiet_with_live_kernels_and_a_compile_in_flight(tmp_path):
    (tmp_path / "endless.cu").write_text(ENDLESS)
    code = f"""
        import threading, time
        kernel = cukiln.Program({SOURCE!r}).kernel("k")
        def launch_forever():
            while True:
                kernel(None, None, grid=0, block=1)
        threading.Thread(target=launch_forever, daemon=True).start()
        threading.Thread(target=cukiln.Program.from_file("endless.cu").compile, args=["sm_80"], daemon=True).start()
        time.sleep(0.5)
    """
    assert python(code, env=with_driver()).stderr == ""


def test_with_no_gpu_a_launch_and_a_compile_for_the_gpu_say_so():
    for call, advice in (
        ("(None, None, grid=1, block=1)", "CUDA_ERROR_NO_DEVICE"),
        (".compile()", "name an architecture"),
    ):
        error = python(f"cukiln.Program({SOURCE!r}).kernel('k'){call}", status=1, env=with_driver("")).stderr
        assert "cukiln.LaunchError" in error
        assert advice in error


def test_a_kernel_sets_its_carveout_and_asks_how_many_clusters_fit(driver, salt):
    kernel = cukiln.Program("__global__ void k() {}" + salt).kernel("k")
    kernel.set_shared_carveout(25)
    kernel.set_shared_carveout(None, device=1)
    assert [(event["percent"], event["device"]) for event in driver.events("carveout")] == [(25, 0), (-1, 1)]
    assert [kernel.cluster_occupancy(block, (2, 2)) for block in (256, 2048)] == [200, 0]
    with pytest.raises(cukiln.ArgumentError, match="from 0 to 100"):
        kernel.set_shared_carveout(101)
    with pytest.raises(cukiln.ArgumentError, match="__cluster_dims__"):
        kernel.cluster_occupancy(256)
    with pytest.raises(cukiln.LaunchError, match="sm_90"):
        kernel.cluster_occupancy(256, 2, device=1)


def test_a_tensor_map_has_bytes_and_may_be_of_an_empty_batch(driver):
    assert bytes(cukiln.tensor_map(Array(shape=(0, 8)), (4, 8))) == bytes(128)
    assert driver.events("tensor_map") == []
    with pytest.raises(cukiln.ArgumentError, match="multiple of 16"):
        cukiln.tensor_map(Array(shape=(0, 8)), (4, 3))
