"""Other projects' libraries compile with no flag or shim, and mean what they mean under nvcc."""

from pathlib import Path

import cukiln
import library_kernels
import pytest
from library_kernels import CUTLASS, FLAGS, NEWER_CCCL, SOURCES, fetched, flags_for
from oracle import assert_agrees, cukiln_ptx, needs_nvcc, outcome
from support import ROOT, STORE_VALUE, build, tool, write

full = pytest.mark.full

#: What nvcc's builds store. The tests that ask nvcc itself are slow.
THRUST_ORDER = [4, 5, 2, 3, 9, 10, 1, 6, 8, 11, 0, 7]
THRUST_RESULTS = [7, 9, 91, 39, -3.700000047683716, 0.1148470789194107, 24576, 0, 42]
CUTLASS_TYPES = [256, 1, 10, 1, 3, 1, 10, 2.5, 2000]

BLOCK_SUM = """
__global__ void k(int* out) {
  __shared__ cub::BlockReduce<int, 64>::TempStorage storage;
  out[1] = cub::BlockReduce<int, 64>(storage).Sum(out[threadIdx.x]);
}"""


def stored(ptx, count):
    numbers = outcome(ptx)
    return [float(numbers.get(f"o[{i}]", 0)) for i in range(count)]


def includes(*folders):
    return [f"-I{folder}" for folder in fetched(*folders)]


def with_nvrtc(version):
    return {"CUKILN_PACKAGE_DIRS": ROOT / "build" / "toolchains" / version}


def compile_to_ptx(source, arguments, env):
    tool_arguments = ["compile", source, "-k", "k", "--arch", "compute_80", "-o", "k.ptx", *arguments]
    return tool(*tool_arguments, env=env).stderr, Path("k.ptx").read_text()


def ptx_from(version, source):
    return compile_to_ptx(source, [], with_nvrtc(version))[1]


def test_before_cxx17_libcudacxx_refuses_an_underlying_type_in_doubt():
    def source(base):
        text = f"#include <cuda/std/atomic>\n#include <cuda/std/type_traits>\nenum Kind {base} {{ a }};\n"
        value = "cuda::std::underlying_type_t<Kind>(-1)"
        return write(Path("k.cu"), text + f"__global__ void k(double* o, const float* x) {{ o[0] = {value}; }}")

    arguments = ["--", "-std=c++14"]
    assert "st.global" in compile_to_ptx(source(": unsigned"), arguments, with_nvrtc("12.4"))[1]
    refusal = tool(
        "compile", source(""), "-k", "k", "--arch", "compute_80", *arguments, env=with_nvrtc("12.4"), status=1
    )
    assert "pass -std=c++17" in refusal.stderr


def test_thrusts_algorithms_and_engines_are_its_own():
    assert stored(cukiln_ptx(SOURCES / "thrust.cu"), 21) == THRUST_ORDER + THRUST_RESULTS


@full
@pytest.mark.parametrize("version", ["12.4", "13.5"])
def test_thrust_gives_the_same_with_other_releases(version):
    assert stored(ptx_from(version, SOURCES / "thrust.cu"), 21) == THRUST_ORDER + THRUST_RESULTS


@full
@needs_nvcc
@pytest.mark.parametrize("library", ["glm", "eigen", "thrust"])
def test_a_small_library_agrees_with_nvcc(library):
    assert len(assert_agrees(SOURCES / f"{library}.cu", flags_for(library))) >= 6


def test_glm_rounds_as_it_does_under_nvcc():
    assert stored(cukiln_ptx(SOURCES / "glm.cu", flags_for("glm")), 6)[3:] == [pytest.approx(1e20), 1, 56]


@full
def test_eigens_fixed_size_types_have_their_alignment():
    numbers = stored(cukiln_ptx(SOURCES / "eigen.cu", flags_for("eigen")), 7)
    assert (numbers[1], numbers[6]) == (pytest.approx(92.6), 64)


@pytest.mark.parametrize("version", ["4.2", pytest.param("3.5", marks=full), pytest.param("4.8", marks=full)])
def test_cutlass_takes_the_branches_that_nvcc_takes_and_needs_no_device_view(version):
    flags = ["--", *FLAGS, *includes(CUTLASS[version])]
    log, ptx = compile_to_ptx(SOURCES / "cutlass_types.cu", flags, {"CUKILN_LOG": 1})
    assert stored(ptx, 9) == CUTLASS_TYPES
    assert "preprocessor" not in log


@pytest.mark.parametrize(("arch", "flags"), [("sm_80", []), ("compute_80", []), ("sm_80", ["-rdc=true"])])
def test_a_host_function_of_cutlasss_can_be_called_only_if_it_is_constexpr(tmp_path, arch, flags):
    functions = "constexpr int folded(int x) { return 3 * x; }\ninline int hosts(int x) { return x; }\n"
    write(tmp_path / "cutlass" / "any.h", "/* A licence. */\n" + functions)

    def compile_call(name):
        source = f"#include <cutlass/any.h>\n__global__ void k(int* out) {{ *out = {name}(*out); }}"
        return cukiln.Program(source, include_dirs=[tmp_path], options=FLAGS + flags).kernel("k").compile(arch)

    assert b".extern" not in compile_call("folded").data
    with pytest.raises(cukiln.CompileError, match='calls the host\'s function "hosts"'):
        compile_call("hosts")


@full
@pytest.mark.parametrize("version", CUTLASS)
def test_cute_needs_no_device_view_whichever_header_comes_first(tmp_path, version):
    source = write(tmp_path / "k.cu", f"#include <cute/tensor.hpp>\n#define VALUE cute::_4()\n{STORE_VALUE}")
    log, _ = compile_to_ptx(source, ["--", *FLAGS, *includes(CUTLASS[version])], {"CUKILN_LOG": 1})
    assert "preprocessor" not in log
    assert "warning" not in log


@full
@needs_nvcc
def test_cutlasss_params_have_the_size_that_nvcc_gives_them(tmp_path):
    probe = 'extern "C" __global__ void k(double* o, const float* x) { o[0] = sizeof(Gemm::Params); }\n'
    source = write(tmp_path / "k.cu", (SOURCES / "cutlass_gemm.cu").read_text() + probe)
    assert assert_agrees(source, FLAGS + includes(CUTLASS["4.2"]))


@full
@pytest.mark.parametrize("version", CUTLASS)
def test_a_cute_gemm_uses_tma_and_wgmma(version):
    ptx = library_kernels.cute_gemm(version).compile("sm_90a", "ptx").data
    assert b"cp.async.bulk.tensor.2d" in ptx
    assert b"wgmma.mma_async" in ptx


@full
@pytest.mark.parametrize(
    ("name", "instruction"),
    [
        ("cutlass_gemm", b"wgmma.mma_async"),
        ("deep_gemm", b"wgmma.mma_async"),
        ("flashinfer_decode", b"cp.async.cg"),
        ("cufftdx_fft", b"st.shared"),
    ],
)
def test_a_large_librarys_kernel_compiles(name, instruction):
    assert instruction in getattr(library_kernels, name)().compile("sm_90a", "ptx").data


@pytest.mark.parametrize("version", ["12.4", "13.5"])
@pytest.mark.parametrize("header", ["cub/cub.cuh", "cub/block/block_scan.cuh", "thrust/sort.h"])
def test_a_header_of_cccl_that_is_not_used_compiles(tmp_path, version, header):
    source = write(tmp_path / "k.cu", f"#include <{header}>\n#define VALUE CUB_MAJOR_VERSION\n{STORE_VALUE}")
    assert build(source, env=with_nvrtc(version))[1] == {"12.4": 2, "13.5": 3}[version]


@full
@pytest.mark.parametrize("version", ["12.4", "13.5"])
def test_cubs_block_algorithms_compile_with_other_releases(tmp_path, version):
    assert "redux.sync.add" in ptx_from(version, write(tmp_path / "k.cu", "#include <cub/cub.cuh>" + BLOCK_SUM))


@full
def test_a_cccl_on_the_include_path_is_used(tmp_path):
    flags = includes(*NEWER_CCCL)
    check = "#include <cub/cub.cuh>\nstatic_assert(CUB_VERSION == 300600 && CCCL_VERSION == 3006000);"
    assert "redux.sync.add" in cukiln_ptx(write(tmp_path / "k.cu", check + BLOCK_SUM), flags)
    assert stored(cukiln_ptx(SOURCES / "thrust.cu", flags), 21) == THRUST_ORDER + THRUST_RESULTS


def test_a_newer_cccl_learns_of_the_right_builtins_in_the_device_view(tmp_path):
    source = "#include <cuda/std/type_traits>\n#include <cuda/std/limits>\nconstexpr int kFirst = __COUNTER__;\n"
    source += "__global__ void k() { static_assert(cuda::std::numeric_limits<float>::infinity() > 1); }"
    assert cukiln_ptx(write(tmp_path / "k.cu", source), includes(*NEWER_CCCL))


@full
@pytest.mark.parametrize(
    ("header", "statement"),
    [
        ("cub/cub.cuh", "size_t size; cub::DeviceReduce::Sum(nullptr, size, out, out, 4);"),
        ("thrust/device_vector.h", "*out = sizeof(thrust::device_vector<int>);"),
    ],
)
def test_the_hosts_parts_of_cccl_are_refused_in_a_kernel(header, statement):
    program = cukiln.Program(f"#include <{header}>\n__global__ void k(int* out) {{ {statement} }}")
    with pytest.raises(cukiln.CompileError, match='compiler="nvcc"'):
        program.compile("sm_80")
