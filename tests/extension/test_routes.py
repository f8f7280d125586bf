"""Which files go to nvcc, before the load or after it, and what the errors say."""

import re
import shutil
import struct
import sys

import cukiln
import pytest
from extension.building import CALL, build, cached, reasons, routes
from support import ROOT, python, with_driver, write

needs_nvcc = pytest.mark.skipif(shutil.which("nvcc") is None, reason="there is no nvcc")
full = pytest.mark.full


@pytest.fixture
def failing_nvcc(tmp_path, monkeypatch):
    script = write(tmp_path / "bin" / "nvcc", "#!/bin/sh\necho 'this nvcc only fails'\nexit 1\n")
    script.chmod(0o755)
    monkeypatch.setenv("NVCC", str(script))


@pytest.fixture
def empty_nvcc(tmp_path, monkeypatch):
    """An nvcc that makes an empty object, for tests that only ask for the route."""
    text = '#!/bin/bash\nset -- "${@: -6}"\necho "x: $4" > "$2"\nexec cc -c -x c /dev/null -o "$6"\n'
    script = write(tmp_path / "bin" / "nvcc", text)
    script.chmod(0o755)
    monkeypatch.setenv("NVCC", str(script))


APPLY = "template <class F> __global__ void k(F f) {}\n"


@pytest.mark.parametrize(
    ("text", "flags", "reason"),
    [
        (APPLY + "void f() { k<<<1, 1>>>([=] __device__(int) {}); }", ["--extended-lambda"], "k.cu:2 has a `__device__` lambda"),
        ("void f() { cub::DeviceScan::InclusiveSum(); }", [], "k.cu:1 launches kernels of CUB"),
        ("void f() { thrust::sort_by_key(); }", [], "k.cu:1 launches kernels of Thrust"),
        ("__managed__ int m;", [], "k.cu:1 has a `__managed__` variable"),
        ("", ["-rdc=true"], "its device code is linked"),
        ("", ["--no-such-flag"], "`--no-such-flag`"),
        ("#include <tuple>\nstruct P { std::tuple<int, float> t; };\n" + APPLY + "void f() { k<<<1, 1>>>(P()); }", [], "std::tuple<int, float>"),
        pytest.param(APPLY + "void f() { struct Local {}; k<<<1, 1>>>(Local()); }", [], "cannot be given the name of k<f()::Local>", marks=full),
        pytest.param("namespace cutlass { __global__ void g() {} }", [], "cutlass::g, a kernel of a library", marks=full),
        pytest.param("#include <cub/cub.cuh>\nusing namespace cub; void f(int* p, size_t n) { DeviceReduce::Sum(p, n, p, p, 1); }", [], "a kernel of a library", marks=full),
        pytest.param("struct A { __device__ int f(); }; int A::f() { return threadIdx.x; }", [], "uses threadIdx", marks=full),
        pytest.param("__global__ void k() {} void f() { cudaGraphAddKernelNode(0, 0, 0, 0, 0); }", [], "calls cudaGraphAddKernelNode", marks=full),
        pytest.param('__global__ void k() {} extern "C" int cudaGraphNodeGetParams(); void f() { cudaGraphNodeGetParams(); }', [], "calls cudaGraphNodeGetParams", marks=full),
    ],
)  # fmt: skip
def test_a_file_that_cannot_be_lazy_is_known_at_the_load(tmp_path, empty_nvcc, text, flags, reason):
    source = write(tmp_path / "k.cu", text)
    extension = build([source], cuda_cflags=flags)
    assert routes(extension) == ["nvcc"]
    assert reason in reasons(extension)[0]
    assert cached(build([source], cuda_cflags=flags)) == [True]
    assert cached(build([source], cuda_cflags=flags, arch_list="8.0")) == [False]


@pytest.mark.parametrize("release", ["12.4", "13.5"])
def test_each_call_of_the_runtime_that_takes_a_kernel_or_a_variable_is_wrapped_or_goes_to_nvcc(release):
    (header,) = (ROOT / "build" / "toolchains" / release).glob("nvidia/*/include/cuda_runtime_api.h")
    declared = re.findall(r"^extern .*CUDARTAPI (cuda\w+)\(([^;]*)\);", header.read_text(errors="replace"), re.M)
    takers = {
        name for name, parameters in declared if re.search(r"const void ?\* ?(func|symbol|entryFunc)", parameters)
    }
    wrapped = set(re.findall(r"^WRAP\((\w+)", (ROOT / "src/extension/support/runtime.h").read_text(), re.M))
    assert len(takers) > 20
    assert {name for name in takers - wrapped if not re.fullmatch(r"cudaGraph\w+Symbol", name)} == set()


def test_the_user_can_choose_nvcc(tmp_path, empty_nvcc, monkeypatch):
    monkeypatch.setenv("CUKILN_NVCC_FILES", "other.cu:k*")
    assert reasons(build([write(tmp_path / "k.cu", "")])) == ["CUKILN_NVCC_FILES names it"]


def test_a_list_of_architectures_is_checked(tmp_path, empty_nvcc):
    source = write(tmp_path / "k.cu", "")
    with pytest.raises(cukiln.ArgumentError, match="`9` in TORCH_CUDA_ARCH_LIST"):
        build([source], arch_list="8.0;9")


@needs_nvcc
@full
def test_relocatable_code_is_linked_by_nvcc(tmp_path):
    first = write(tmp_path / "a.cu", "__device__ int f(); __global__ void k(int* p) { *p = f(); }")
    second = write(tmp_path / "b.cu", "__device__ int f() { return 1; }")
    flags = {"cuda_cflags": ["-rdc=true"], "dlink_flags": ["-dlink", "-Xcompiler", "-fPIC"]}
    assert routes(build([first, second], ldflags=["-Wl,--no-undefined"], **flags)) == ["nvcc", "nvcc"]


@needs_nvcc
def test_lazy_files_and_those_of_nvcc_launch_each_other_s_kernels(tmp_path, load, driver):
    launches = "CALL({0}_launches) {{ lazy<<<1, 1>>>(); built<<<1, 1>>>(); return cudaGetLastError(); }}\n"
    declarations = CALL + "__global__ void lazy(); __global__ void built();\n"
    lazy = write(tmp_path / "a.cu", declarations + "__global__ void lazy() {}\n" + launches.format("lazy"))
    other = "template <class F> __global__ void k(F) {}\nvoid f() { k<<<1, 1>>>([] __device__() {}); }\n"
    built = write(tmp_path / "b.cu", declarations + other + "__global__ void built() {}\n" + launches.format("nvcc"))
    loaded = load(lazy, built, cuda_cflags=["--extended-lambda"])
    assert routes(loaded.extension) == ["lazy", "nvcc"]
    assert (loaded.lazy_launches(), loaded.nvcc_launches()) == (0, 0)
    assert [event["symbol"] for event in driver.events("launch")] == ["_Z4lazyv", "_Z5builtv"] * 2


DIFFERING = f"""{CALL}
struct Order {{
#ifdef __CUDACC_RTC__
  int second, first;
#else
  int first, second;
#endif
}};
struct Holder {{ Order* order; }};
#ifdef __CUDACC_RTC__
typedef float Number;
typedef double* Pointer;
typedef unsigned Count;
#else
typedef int Number;
typedef float* Pointer;
typedef int Count;
#endif
template <class T> __global__ void fields(T value) {{}}
template <int N> __global__ void number(Number value) {{}}
template <int N> __global__ void pointer(Pointer value) {{}}
template <int N> __global__ void count(Count value) {{}}
template <int N> __global__ void refused(int value) {{
#ifdef __CUDACC_RTC__
  static_assert(N == 0, "only for nvcc");
#endif
}}
CALL(order) {{ fields<<<1, 1>>>(Order{{1, 2}}); return 0; }}
CALL(pointee) {{ fields<<<1, 1>>>(Holder()); return 0; }}
CALL(other_number) {{ number<1><<<1, 1>>>(1); return 0; }}
CALL(other_pointer) {{ pointer<1><<<1, 1>>>(nullptr); return 0; }}
CALL(other_symbol) {{ count<1><<<1, 1>>>(1); return 0; }}
CALL(not_compiled) {{ refused<1><<<1, 1>>>(1); return 0; }}
CALL(sound) {{ fields<<<1, 1>>>(1); return 0; }}
"""


def test_without_nvcc_a_mismatch_is_an_error_in_the_caller(tmp_path, load, driver, failing_nvcc):
    loaded = load(write(tmp_path / "k.cu", DIFFERING))
    for call, message in [
        (loaded.order, r"`value\.first` has the offset 0 on the host and 4 on the device"),
        (loaded.pointee, r"`value\.order\.first` has the offset"),
        (loaded.other_number, "`value` is of another type"),
        (loaded.other_pointer, "points to a size of 4 on the host and 8"),
        (loaded.other_symbol, r"count<1>\(int\) is count<1>\(unsigned int\) on the device"),
        (loaded.not_compiled, r'k\.cu\(26\): error.*"only for nvcc"'),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()
    assert driver.events("launch") == []
    assert loaded.sound() == 0
    assert len(driver.events("launch")) == 1


@needs_nvcc
def test_nvcc_builds_what_nvrtc_gets_wrong_or_refuses(tmp_path, load, driver, compiles, salt):
    loaded = load(write(tmp_path / "k.cu", DIFFERING + salt))
    driver.expect([4])
    assert (loaded.order(), loaded.not_compiled()) == (0, 0)
    driver.expect([])
    assert [event["parameters"] for event in driver.events("launch")] == [[struct.pack("i", 1).hex()]] * 2
    assert routes(loaded.extension) == ["nvcc"]
    assert "only for nvcc" in reasons(loaded.extension)[0]
    assert compiles() == 2


@needs_nvcc
@full
def test_nvcc_is_not_given_a_file_that_has_changed_since_the_load(tmp_path, load):
    header = write(tmp_path / "k.cuh", DIFFERING)
    source = write(tmp_path / "k.cu", '#include "k.cuh"')
    first, second = load(source), load(source)
    write(source, "A later text.")
    assert first.order() == 0
    write(header, DIFFERING + "\n// Later.")
    with pytest.raises(RuntimeError, match="has the offset"):
        second.order()


@pytest.mark.parametrize("name", ["k.cpp", pytest.param("k.cu", marks=needs_nvcc)])
def test_an_error_in_host_code_shows_the_user_s_line(tmp_path, name):
    kernel = "__global__ void k() {\n __trap();\n}\n" if name == "k.cu" else "\n\n\n"
    with pytest.raises(RuntimeError, match=rf"(?s)Error building extension 'sample'.*{name}[:(]4\b.*missing") as error:
        build([write(tmp_path / name, kernel + "int f() { return missing; }\n")])
    assert isinstance(error.value, cukiln.CompileError)


@full
def test_an_error_that_only_fpermissive_allows_is_still_one(tmp_path, empty_nvcc):
    extension = build([write(tmp_path / "k.cu", "int* f(void* p) { return p; }")])
    assert "k.cu:1:26: warning: invalid conversion" in reasons(extension)[0]


def test_what_is_missing_is_named(tmp_path):
    source = write(tmp_path / "a.cpp", "")
    with pytest.raises(cukiln.CompileError, match=r"there is no source file .*b\.cpp"):
        build([tmp_path / "b.cpp"])
    with pytest.raises(cukiln.ToolchainError, match=r"there is no `no-such-c\+\+`; install g\+\+, or set CXX"):
        build([source], compiler="no-such-c++")
    with pytest.raises(cukiln.CompileError, match=r"cannot link it\n.*no_such_library"):
        build([source], ldflags=["-lno_such_library"])


@full
def test_a_stream_for_each_thread(tmp_path, load, driver):
    text = "__global__ void k() {}\nCALL(launch) { k<<<1, 1>>>(); return 0; }\nvoid f() { cudaGraphLaunch(0, 0); }"
    source = write(tmp_path / "k.cu", CALL + text)
    loaded = load(source, cuda_cflags=["--default-stream per-thread"])
    loaded.launch()
    assert b"\0cudaGraphLaunch_ptsz\0" in loaded.extension.library()
    assert [event["stream"] for event in driver.events("launch")] == [2]


@full
def test_a_kernel_keeps_its_module_on_a_second_device_of_its_architecture(tmp_path, runtime):
    text = """
        __device__ int total;
        template <int N> __global__ void add() { total += N; }
        template <int N> __global__ void alone() {}
        CALL(launch) { alone<1><<<1, 1>>>(); add<1><<<1, 1>>>(); return cudaGetLastError(); }
        CALL(allow) { return cudaFuncSetAttribute(alone<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000); }
        CALL(launch_large) { alone<1><<<1, 1, 60000>>>(); return cudaGetLastError(); }
    """
    write(tmp_path / "k.cu", CALL + text)
    code = f"""
        import ctypes, pathlib
        from extension.building import Loaded, build
        loaded = Loaded(build(["k.cu"], ldflags={runtime}), pathlib.Path.cwd())
        for device in (0, 1, 0):
            ctypes.CDLL("libcuda.so.1").standin_set_device(device)
            print(loaded.launch_large(), loaded.allow(), loaded.launch(), loaded.launch_large())
    """
    env = {**with_driver("90,90"), "PYTHONPATH": ":".join(sys.path)}
    assert python(code, env=env).stdout == "1 0 0 0\n1 0 0 0\n0 0 0 0\n"


def test_each_architecture_gets_its_own_code_and_precompile_builds_it_all(tmp_path, load, driver, compiles):
    text = """
        __device__ int total;
        template <int N> __global__ void add() { total += N; }
        template <int N> __global__ void alone() {}
        CALL(launch) { add<1><<<1, 1>>>(); add<2><<<1, 1>>>(); alone<1><<<1, 1>>>(); return cudaMemcpyToSymbol(total, "abc", 4); }
    """
    loaded = load(write(tmp_path / "k.cu", CALL + text), arch_list="")
    cukiln.precompile(loaded.extension.kernels(), archs=["sm_80", "sm_90"], load=False)
    before = compiles()
    assert loaded.launch() == 0
    driver.library.standin_set_device(1)
    assert loaded.launch() == 0
    libraries = [event["library"] for event in driver.events("launch")]
    assert libraries[0] == libraries[1] != libraries[3] == libraries[4]
    assert compiles() == before
