"""A launch stays in order with each library that has a part in it, and keeps their arrays until it has ended."""

import threading
import weakref

import cukiln
import numpy as np
import pytest
from driver.arrays import Array, DLPackArray
from driver.test_launch import SOURCE, order_of
from support import ROOT, python, wait_for, with_driver

KERNEL = cukiln.Program(SOURCE).kernel("k")
ORDERED_WITH_DEFAULT = [("wait", 5, 0), ("launch", 5, None), ("wait", 0, 5)]


def without_streams(array):
    """As JAX's are: an interface of version 2."""
    array.__cuda_array_interface__["version"] = 2
    del array.__cuda_array_interface__["stream"]
    return array


def test_a_producer_whose_interface_has_no_streams_is_asked_through_dlpack(driver):
    array, asked = without_streams(Array()), []
    array.__dlpack__ = lambda stream, **_: asked.append(stream)
    assert order_of(driver, KERNEL, Array(stream=5), array) == ORDERED_WITH_DEFAULT
    assert asked == [1]


def test_numba_and_older_interfaces_are_on_the_default_stream(driver):
    numba = Array()
    numba.__cuda_ndarray__ = True
    for array in (numba, without_streams(Array())):
        assert order_of(driver, KERNEL, Array(stream=5), array) == ORDERED_WITH_DEFAULT


def test_a_launch_goes_to_whichever_of_its_streams_is_captured(driver):
    driver.capture(6)
    assert order_of(driver, KERNEL, Array(stream=5), Array(stream=6)) == [("launch", 6, None)]


def test_arrays_alone_heed_the_stream_and_the_capture_of_torch():
    code = """
        from types import SimpleNamespace
        from conftest import Driver
        from driver.test_other_libraries import KERNEL, Array, order_of
        driver = Driver()
        sys.modules["torch.cuda"] = SimpleNamespace(is_initialized=lambda: True)
        sys.modules["torch._C"] = SimpleNamespace(_cuda_getCurrentRawStream=lambda device: current)
        for current, captured in ((0, 0), (9, 0), (9, 9)):
            driver.capture(captured)
            print(order_of(driver, KERNEL, Array(stream=5), None))
    """
    assert python(code, cwd=ROOT / "tests", env=with_driver()).stdout.splitlines() == [
        str([("launch", 5, None)]),
        str([("wait", 5, 9), ("launch", 5, None), ("wait", 9, 5)]),
        str([("launch", 9, None)]),
    ]


@pytest.mark.parametrize("is_dlpack", [False, True])
def test_a_dropped_array_lives_until_its_kernel_has_ended_and_no_longer(driver, is_dlpack):
    array = DLPackArray(np.zeros(4, "f4")) if is_dlpack else Array(stream=5)
    owner = weakref.ref(array.array if is_dlpack else array)
    driver.library.standin_set_busy(1)
    try:
        driver.launch(KERNEL, cukiln.pointer(array), None, stream=7)
        del array
        driver.launch(KERNEL, Array(), None)
        assert owner() is not None
    finally:
        driver.library.standin_set_busy(0)
    wait_for(lambda: owner() is None)
    wait_for(lambda: "cukiln-release" not in [thread.name for thread in threading.enumerate()])


def test_exit_is_quiet_while_an_array_is_kept():
    code = """
        from conftest import Driver
        from driver.test_other_libraries import KERNEL, Array
        Driver().library.standin_set_busy(1)
        KERNEL(Array(), None, grid=1, block=1)
    """
    assert python(code, cwd=ROOT / "tests", env=with_driver()).stderr == ""


def test_exit_waits_for_an_array_whose_destructor_has_released_the_gil():
    code = """
        import threading, time
        from conftest import Driver
        from driver.test_other_libraries import KERNEL, Array
        is_dropped = threading.Event()
        class SlowToFree(Array):
            def __del__(self):
                is_dropped.set()
                for _ in range(1000):
                    time.sleep(0.0005)
                print("freed")
        driver = Driver()
        driver.library.standin_set_busy(1)
        KERNEL(SlowToFree(), None, grid=1, block=1)
        driver.library.standin_set_busy(0)
        is_dropped.wait()
    """
    result = python(code, cwd=ROOT / "tests", env=with_driver())
    assert (result.stdout, result.stderr) == ("freed\n", "")


def test_numba_arrays_are_read_by_their_attributes_if_numba_allocated_them():
    code = """
        import ctypes, pytest, weakref
        from types import SimpleNamespace
        from conftest import Driver
        from driver.arrays import address
        from driver.test_other_libraries import KERNEL, ORDERED_WITH_DEFAULT, Array, np, order_of
        class AutoFreePointer:
            pass
        allocation = AutoFreePointer()
        class DeviceNDArray:
            dtype, shape = np.dtype("f4"), (2, 3)
            gpu_data = SimpleNamespace(_mem=weakref.proxy(allocation), device_ctypes_pointer=ctypes.c_void_p(address()))
            def __init__(self, stream=0, strides=(12, 4)):
                self.stream, self.strides = stream, strides
        class Wrapped(DeviceNDArray):
            gpu_data, __cuda_array_interface__ = object(), Array(stream=6).__cuda_array_interface__
        sys.modules["numba.cuda.cudadrv.driver"] = SimpleNamespace(AutoFreePointer=AutoFreePointer)
        sys.modules["numba.cuda.cudadrv.devicearray"] = SimpleNamespace(DeviceNDArray=DeviceNDArray)
        driver = Driver()
        assert order_of(driver, KERNEL, DeviceNDArray(5), DeviceNDArray()) == ORDERED_WITH_DEFAULT
        assert order_of(driver, KERNEL, Wrapped(), None) == [("launch", 6, None)]
        for strides, fault in [((4, 8), "not contiguous"), ((13, 4), "not whole elements")]:
            with pytest.raises(cukiln.ArgumentError, match=fault):
                driver.launch(KERNEL, DeviceNDArray(strides=strides), None)
    """
    python(code, cwd=ROOT / "tests", env=with_driver())


def test_cupy_arrays_are_read_by_their_attributes_and_run_on_its_stream():
    code = """
        from types import SimpleNamespace
        from conftest import Driver
        from driver.arrays import address
        from driver.test_other_libraries import KERNEL, np, order_of
        class ndarray:
            dtype, _c_contiguous, data = np.dtype("f4"), True, SimpleNamespace(ptr=address(), device_id=0)
            def __init__(self, rank):
                self.shape = (1,) * rank
        sys.modules["cupy"] = SimpleNamespace(ndarray=ndarray)
        sys.modules["cupy.cuda"] = SimpleNamespace(get_current_stream=lambda device: SimpleNamespace(ptr=5))
        driver = Driver()
        for rank in (0, 2, 20, 64):
            assert order_of(driver, KERNEL, ndarray(rank), ndarray(rank)) == [("launch", 5, None)]

        class TextureObject:
            ptr = 77
        class MemoryPointer:
            ptr, device_id = address(1), 1
        sys.modules["cupy.cuda.texture"] = SimpleNamespace(TextureObject=TextureObject)
        sys.modules["cupy.cuda.memory"] = SimpleNamespace(MemoryPointer=MemoryPointer)
        fetch = cukiln.Program("__global__ void k(cudaTextureObject_t texture, float* out) {}").kernel("k")
        launch = driver.launch(fetch, TextureObject(), MemoryPointer())
        assert [int.from_bytes(value, "little") for value in launch["parameters"]] == [77, address(1)]
        assert (launch["device"], launch["stream"]) == (1, 5)
        assert driver.launch(fetch, TextureObject(), None)["stream"] == 5
    """
    python(code, cwd=ROOT / "tests", env=with_driver())
