"""The C library is what nvcc and glibc show: the same macros after each header, with the same values and types."""

import re
from pathlib import Path

import cukiln
import pytest
from oracle import ARCH, OUR_RELEASES, assert_agrees, host_releases, needs_nvcc
from support import ROOT, finish, python, start, write

STAND_INS = ROOT / "src" / "dialect" / "headers"
HEADERS = ["stdint.h", "inttypes.h", "float.h", "errno.h", "wchar.h", "wctype.h", "locale.h", "fenv.h"]
# These add nothing to what nvcc gives unasked, or the same as one of the above.
MORE_HEADERS = [
    "assert.h",
    "ctype.h",
    "limits.h",
    "math.h",
    "stddef.h",
    "stdio.h",
    "stdlib.h",
    "string.h",
    "time.h",
    "endian.h",
    "sys/types.h",
    "stdbool.h",
    "cassert",
    "cctype",
    "cerrno",
    "cfenv",
    "cfloat",
    "cinttypes",
    "climits",
    "clocale",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cstdlib",
    "cstring",
    "ctime",
    "cwchar",
    "cwctype",
]
SYSTEM_HEADERS = [
    "unistd.h",
    "signal.h",
    "pthread.h",
    "fcntl.h",
    "sys/param.h",
    "sys/time.h",
    "sys/mman.h",
    "sys/stat.h",
    "linux/types.h",
]
KERNEL = 'extern "C" __global__ void k(double* o, const float* x) {{ {} }}\n'
MAIN = "int main() {}\n"


def includes(headers):
    return "".join(f"#include <{name}>\n" for name in headers)


def public_macros(text):
    """By name, whether each has parameters."""
    return {name: bool(bracket) for name, bracket in re.findall(r"^#define ([A-Za-z]\w*)(\(?)", text, re.MULTILINE)}


def nvcc_macros(headers):
    """Under a later g++ or glibc than the stand-ins follow, this leaves out the macros that they have nowhere."""
    if any(theirs < ours for theirs, ours in zip(host_releases(), OUR_RELEASES, strict=True)):
        pytest.skip("needs libstdc++ 12 and glibc 2.36, or later ones")
    path = write(Path("macros.cu").absolute(), includes(headers))
    macros = public_macros(finish(start(["nvcc", "-E", "-Xcompiler", "-dM", path])).stdout)
    names = set(macros) if host_releases() == OUR_RELEASES else our_macros()
    return {name: macros[name] for name in macros if name in names and not name.lower().startswith("cu")}


def our_macros():
    files = [*STAND_INS.glob("*.h"), *STAND_INS.glob("cukiln/c/*.h")]
    return {name for file in files for name in public_macros(file.read_text())}


def compile_k(source, **options):
    return cukiln.Program(source, **options).kernel("k").compile(ARCH)


@needs_nvcc
@pytest.mark.parametrize(
    "header",
    [
        None,
        "stdint.h",
        "float.h",
        *(pytest.param(name, marks=pytest.mark.full) for name in HEADERS[1:2] + HEADERS[3:] + MORE_HEADERS),
    ],
)
def test_a_header_defines_the_macros_of_the_real_one_and_no_others(header):
    headers = [header] if header else []
    real = nvcc_macros(headers)
    checks = "".join(f"#ifndef {name}\n#error {name} is missing\n#endif\n" for name in real)
    checks += "".join(f"#ifdef {name}\n#error {name} is too many\n#endif\n" for name in our_macros() - set(real))
    compile_k(includes(headers) + checks + KERNEL.format(""))


@needs_nvcc
def test_the_macros_have_the_real_values_and_types():
    no_numbers = r"std(in|out|err)|errno|NULL|P_tmpdir|MB_CUR_MAX|PTHREAD_STACK_MIN|LC_GLOBAL_LOCALE|FE_(DFL|NOMASK).*|PRI.*|SCN.*"
    not_on_a_gpu = r"LDBL_(MAX|MIN|EPSILON|TRUE_MIN)|M_.*(l|f64x)|SNAN(L|F\d.*)|HUGE_VAL(L|_F.*)"
    # From g++ 13 on, these have types such as `_Float32`, for which nvcc cannot make code.
    if host_releases()[0] >= 13:
        not_on_a_gpu += r"|M_.*f(32|64)x?"
    macros = nvcc_macros(HEADERS)
    names = [name for name in macros if not macros[name] and not re.fullmatch(f"{no_numbers}|{not_on_a_gpu}", name)]
    assert len(names) > 500
    # The second number of each pair tells the type, and the lowest bits, which a double would lose.
    source = includes(HEADERS) + (
        "template <class T> __device__ double code(T v) { return 100 * sizeof(T) + 10 * (T(-1) < 0) + (T(0.5) > 0 ? 0.5 : (size_t)v % 7); }\n"
    )
    for first in range(0, len(names), 500):
        stores = "".join(
            f"o[{2 * i}] = {name}; o[{2 * i + 1}] = code({name});\n"
            for i, name in enumerate(names[first : first + 500])
        )
        assert_agrees(source + KERNEL.format(stores))


@pytest.mark.parametrize("part", ["integer_limits", "math_macros", "system_macros"])
def test_every_macro_of_the_prelude_opens_its_own_gate(part):
    prelude = (STAND_INS / "cukiln" / "c_library.h").read_text()
    test = prelude.partition(f'#include "c/{part}.h"')[0].rpartition("#if")[2]
    starts = tuple(re.findall(r"__cukiln_uses_(\w+)", test))
    names = re.findall(r"^#define (\w+)", (STAND_INS / "cukiln" / "c" / f"{part}.h").read_text(), re.MULTILINE)
    assert names
    assert [name for name in names if not name.startswith(starts)] == []


@needs_nvcc
def test_the_types_that_nvcc_gives_unasked():
    types = [
        "int8_t",
        "int64_t",
        "__int64_t",
        "__uint32_t",
        "uint",
        "ulong",
        "ushort",
        "u_char",
        "u_int64_t",
        "ssize_t",
        "off_t",
        "time_t",
        "pid_t",
        "key_t",
        "dev_t",
        "float_t",
        "max_align_t",
        "div_t",
        "lldiv_t",
        "timespec",
        "timeval",
        "tm",
        "FILE*",
        "pthread_mutex_t",
        "fd_set",
        "decltype(NULL)",
    ]
    stores = "".join(f"o[{i}] = 100 * sizeof({name}) + alignof({name});" for i, name in enumerate(types))
    assert_agrees(KERNEL.format(stores))


def test_an_unsigned_integer_of_fixed_width_needs_its_header_or_a_typedef():
    kernel = KERNEL.format("static_assert(sizeof(uint64_t) == 8);")
    with pytest.raises(cukiln.CompileError, match=r"(?s)#include <stdint.h>.*uint64_t"):
        compile_k(kernel)
    for host_code in ("", MAIN):
        compile_k("#include <cstdio>\ntypedef unsigned long long uint64_t;\n" + kernel + host_code)


@needs_nvcc
@pytest.mark.parametrize("header", ["cuda_pipeline.h", "cooperative_groups.h", "cuda/std/limits"])
def test_cudas_headers_bring_the_real_integers(header):
    source = f"#include <{header}>\n__device__ int f(unsigned long) {{ return 1; }} __device__ int f(unsigned long long) {{ return 2; }}\n"
    assert_agrees(
        source + KERNEL.format("o[0] = f(uint64_t()); o[1] = f(UINT64_MAX); o[2] = f(ULONG_MAX); o[3] = f(ULLONG_MAX);")
    )


@pytest.mark.parametrize(
    "source",
    [
        "typedef unsigned long long uint64_t;\n#include <cuda/std/cstdint>\n",
        "#include <cuda/std/cstdint>\ntypedef long long int64_t;\n",
        "#include <cuda/std/cstdint>\n",
    ],
)
def test_a_source_that_needs_libcuxxs_own_integers_still_compiles(source):
    compile_k(source + "__global__ void k(cuda::std::uint64_t* p) { atomicAdd(p, 1); }")


def test_short_macros_of_the_user_break_no_stand_in():
    names = "N T U A B C member Result condition message payload tag"
    uses = """o[0] = std::pow(2, 3) + std::isnan(1) + std::abs(-1.f) + std::fpclassify(1.f) + INT64_C(1) + __builtin_popcount(1) +
              std::fma(1, 2, 3) + std::isless(1, 2.f) + offsetof(div_t, rem); assert(o[0] > 0);"""
    source = includes([*HEADERS, "cassert", "cmath", "cstdint"]) + f"__global__ void k(double* o) {{ {uses} }}"
    compile_k(source, defines=dict.fromkeys(names.split(), "4"))


@needs_nvcc
def test_the_systems_headers_work_on_top_of_the_stand_ins():
    stores = "o[0] = MIN(3, 4); o[1] = SIGSEGV; o[2] = O_CREAT; o[3] = sizeof(struct stat); o[4] = sizeof(__u64); o[5] = sizeof(timeval);"
    assert_agrees(includes(SYSTEM_HEADERS) + KERNEL.format(stores) + MAIN)


@needs_nvcc
def test_gxxs_keywords_and_builtins():
    source = """struct S { char c; double d; };
    constexpr int kBits = __builtin_ctz(48) + __builtin_clzl(5) + __builtin_parity(7) + __builtin_strlen("four");
    constexpr unsigned long kSwapped = __builtin_bswap64(0x0102030405060708) % 1000003;
    constexpr double kReal = __builtin_ceil(-2.5) + __builtin_fabsf(-1.5f) + __builtin_signbit(-0.0);
    """
    stores = """o[0] = kBits; o[1] = kSwapped; o[2] = kReal; o[3] = __builtin_offsetof(S, d); o[4] = __builtin_popcount(x[7]);
                o[5] = __builtin_fmaxf(x[0], x[1]) + __builtin_floor(x[2]); o[6] = __builtin_huge_valf();
                __typeof__(x[0]) copy = x[1]; __extension__ __const __signed__ char c = -3; o[7] = copy + c + __alignof(S);"""
    assert_agrees(source + KERNEL.format(stores))


@needs_nvcc
def test_cudas_host_libraries_give_their_enums_types_and_versions():
    source = includes(["cuda.h", "cublas_v2.h", "cublasLt.h", "cufft.h", "curand.h", "cusparse.h", "cusolverDn.h"])
    source += "struct P { char c; cublasHandle_t h; CUtensorMap map; cusparseOperation_t op; cufftHandle plan; CUresult r; };\n"
    values = [
        "sizeof(P)",
        "CUBLAS_OP_T",
        "CUBLASLT_EPILOGUE_GELU",
        "CUFFT_Z2Z",
        "CURAND_RNG_PSEUDO_PHILOX4_32_10",
        "CUSPARSE_INDEX_64I",
        "CUSOLVER_EIG_MODE_VECTOR",
        "CU_TENSOR_MAP_SWIZZLE_128B",
        "CUDA_ERROR_NOT_READY",
        "CUDA_R_16BF",
        "CUDA_VERSION",
    ]
    stores = "".join(f"o[{i}] = {value};" for i, value in enumerate(values))
    assert_agrees(
        source + KERNEL.format(stores + "\n#if CUBLAS_VER_MAJOR > 11 && !defined(CUBLAS_NOTHING)\no[20] = 1;\n#endif\n")
    )


def test_a_host_librarys_header_is_read_only_for_its_names(tmp_path):
    write(tmp_path / "cuda" / "cuda_runtime_api.h", "")
    write(tmp_path / "cuda" / "cublas_v2.h", "#error it was read\n")
    source = "#include <cublas_v2.h>\n__global__ void k(__half* h, {}) {{}}"
    compile_k(source.format("int"), include_dirs=[tmp_path / "cuda"])
    with pytest.raises(cukiln.CompileError, match="it was read"):
        compile_k(source.format("cublasHandle_t"), include_dirs=[tmp_path / "cuda"])


@pytest.mark.skipif(
    any(Path("/usr").glob("*/include/cufft.h")) or Path("/usr/include/cufft.h").exists(), reason="the system has cuFFT"
)
def test_a_name_from_a_library_that_is_not_installed_names_its_package():
    source = "#include <cufft.h>\n__global__ void k(cufftComplex* z) {}"
    old = ROOT / "build" / "toolchains" / "12.4" / "nvidia" / "cuda_nvrtc" / "lib"
    code = f"import cukiln; cukiln.Program({source!r}).kernel('k').compile('sm_80')"
    assert (
        "cufft.h, which is in the package nvidia-cufft-cu12" in python(code, status=1, env={"CUKILN_NVRTC": old}).stderr
    )


def test_a_header_that_is_not_installed_is_empty():
    compile_k(
        "#include <sys/no_such_header.h>\n#include <cudnn_ops_absent.h>\n"
        + KERNEL.format("int cudnn_like = 0; *o = cudnn_like;")
    )


def test_an_unused_function_may_call_the_hosts_c_library():
    source = (
        '#include <cstring>\ninline __host__ __device__ int same(const char* a) { return memcmp(a, "x", strlen(a)); }\n'
    )
    compile_k(source + KERNEL.format(""))
    with pytest.raises(cukiln.CompileError, match="memcmp"):
        compile_k(source + KERNEL.format("*o = same((const char*)x);"))


def test_device_code_that_calls_a_host_library_fails_at_that_line():
    with pytest.raises(cukiln.CompileError, match=r"\(3\): error.*cublasGetMathMode"):
        compile_k("#include <cublas_v2.h>\n__global__ void k() {\ncublasGetMathMode(nullptr, nullptr); }")


def test_libcuxx_does_not_define_infinity_again():
    body = "static_assert(sizeof(INFINITY) == 4 && sizeof(NAN) == 4);"
    assert compile_k("#include <cuda/std/cmath>\n" + KERNEL.format(body)).log == ""


@needs_nvcc
@pytest.mark.parametrize("host", ["", MAIN])
def test_a_macro_of_the_users_may_call_the_c_librarys_handler_of_assertions(host):
    assert_agrees(
        "#include <assert.h>\n" + KERNEL.format('if (x[0] > 1) __assert_fail("large", "k.cu", 3, "k");') + host
    )


@needs_nvcc
@pytest.mark.parametrize("host", ["", MAIN])
def test_the_constants_of_the_16_bit_floats(host):
    names = ["INF", "NAN", "MIN_DENORM", "MAX_NORMAL", "NEG_ZERO", "ZERO", "ONE"]
    values = [f"__half_as_ushort(CUDART_{name}_FP16)" for name in names]
    values += [f"__bfloat16_as_ushort(CUDART_{name}_BF16)" for name in names]
    body = "".join(f"o[{i}] = {value};" for i, value in enumerate(values))
    assert len(assert_agrees(includes(["cuda_fp16.h", "cuda_bf16.h"]) + KERNEL.format(body) + host)) == 12
