"""Programs and kernels as Python objects, and as a profiler sees them."""

import copy
import pickle
import shutil

import cukiln
import pytest
from driver.arrays import Array
from support import BUILD, python, stored_value, with_driver, write


def test_a_pickled_kernel_takes_its_snapshot_to_another_process(source, tmp_path):
    kernel = cukiln.Program.from_file(source, headers={"h": ""}).kernel("k", constants={"value": "VALUE"})
    write(tmp_path / "kernel.pickle", pickle.dumps(kernel))
    shutil.rmtree(source.parent)
    code = "import pickle; binary = pickle.load(open('kernel.pickle', 'rb')).compile('compute_80'); print(binary.constants, binary.data.decode())"
    result = python(code).stdout
    assert (result.startswith("{'value': 1001}"), stored_value(result)) == (True, 1001)
    assert copy.deepcopy(kernel).compile("compute_80").origin == "disk"


def test_errors_can_be_pickled_with_their_log():
    with pytest.raises(cukiln.CompileError) as error:
        cukiln.Program("__global__ void k() { oops; }").compile("sm_80")
    assert "oops" in pickle.loads(pickle.dumps(error.value)).log


def test_they_print_what_they_are():
    program = cukiln.Program("template <int N> __global__ void k(int n) {}", name="demo.cu")
    binary = program.kernel("k", 4).compile("sm_80")
    assert (repr(program), repr(program.kernel("k", 4))) == (
        "<cukiln.Program demo.cu>",
        "<cukiln.Kernel k<4> of demo.cu>",
    )
    assert repr(binary).startswith("Binary(kernel='k<4>', arch='sm_80', output='cubin'")
    assert repr(binary.parameters) == "[Parameter(type='int', name='n', size=4)]"


def test_compiles_and_loads_are_nvtx_ranges():
    env = {**with_driver(), "NVTX_INJECTION64_PATH": BUILD / "standin" / "libstandin_profiler.so"}
    result = python("cukiln.Program('__global__ void k() {}').kernel('k')(grid=1, block=1)", env=env)
    assert result.stderr.splitlines() == [
        "begin load k of program.cu",
        "begin compile k of program.cu for sm_90a",
        "end",
        "end",
    ]


def test_a_tensor_map_is_given_innermost_first_and_brings_its_device(driver):
    kernel = cukiln.Program(
        "struct alignas(64) Map { char bytes[128]; };\n__global__ void k(Map map, float* p) {}"
    ).kernel("k")
    described = cukiln.tensor_map(Array("float16", (4, 48), strides=(64, 1)), (2, 16), swizzle=64)
    (event,) = driver.events("tensor_map")
    assert (event["rank"], event["width"], event["pitch"], event["box_width"], event["swizzle"]) == (2, 48, 128, 16, 2)
    assert driver.launch(kernel, described, None)["device"] == 0
    with pytest.raises(cukiln.ArgumentError, match=r"argument 1.*cuda:0"):
        driver.launch(kernel, described, None, device=1)


@pytest.mark.parametrize(
    ("array", "box", "cause"),
    [
        (Array(), (4,), "2 and 1"),
        (Array(), (4, 300), "1 to 256"),
        (Array(), (4, 3), "12 bytes"),
        (Array(shape=(4, 6)), (4, 4), "stride of 24 bytes"),
        (Array(strides=(1, 4)), (4, 4), "last dimension"),
        (Array(offset=4), (4, 4), "aligned"),
        (Array(device=1), (4, 4), "sm_90"),
    ],
)
def test_what_tma_cannot_do_is_named(driver, array, box, cause):
    with pytest.raises(cukiln.Error, match=cause):
        cukiln.tensor_map(array, box)


def test_a_program_lists_its_plain_kernels_and_its_declared_instances(salt):
    source = """
        #define DEFINE(name) __global__ void name() {}
        DEFINE(made) namespace app { __global__ void inner() {} }
        template <int N> __global__ void many() {}
        #if __CUDA_ARCH__ >= 900
        __global__ void recent() {}
        #endif
    """
    program = cukiln.Program(source + salt, kernels=["many<2>"])
    assert [kernel.name for kernel in program.kernels("sm_80")] == ["app::inner", "made", "many<2>"]
    assert program.kernels("sm_90a")[-1] is program.kernel("recent")
