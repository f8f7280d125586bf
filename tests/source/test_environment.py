"""A source finds the same macros and headers around it as under nvcc, whether or not it has host code."""

import pickle
import re
import subprocess

import cukiln
import pytest
from oracle import assert_agrees, needs_nvcc
from support import PACKAGE, STORE_VALUE, json_lines, stored_value, tool, write

HOST = "\nint main() { k<<<1, 1>>>(nullptr, nullptr); }\n"
ROUTES = pytest.mark.parametrize("host", ["", HOST], ids=["as written", "with host code"])
OTHER_ROUTES = pytest.mark.parametrize("host", ["", "int main() {}\n"], ids=["as written", "with host code"])

# nvcc's own macros, and some that only NVRTC has.
CUDA_MACROS = [
    "__NVCC__",
    "__CUDACC__",
    "__CUDACC_RELAXED_CONSTEXPR__",
    "__CUDACC_EXTENDED_LAMBDA__",
    "CUDA_DOUBLE_MATH_FUNCTIONS",
    "CUDA_API_PER_THREAD_DEFAULT_STREAM",
    "__EDG__",
    "__EDG_VERSION__",
    "__USE_FAST_MATH__",
    "__CUDA_FTZ",
    "__CUDANVVM__",
    "__RTTI",
    "__has_feature",
    "__is_identifier",
    "__cpp_explicit_bool",
    "__OPTIMIZE__",
    "__NO_INLINE__",
    "__STRICT_ANSI__",
    "linux",
    "unix",
    "__AVX512F__",
    "__PIE__",
    "__cpp_exceptions",
]
# They are about types and instructions that no GPU has, and have no value under cukiln.
OBSCURE = re.compile(r"__DEC\d|__FLT(32|64|128)|__FP_FAST_FMAF\d|__GCC_|__GLIBCXX_|__STDC_IEC|_STDC_PREDEF|__LAHF")


def kernel(body):
    return f'extern "C" __global__ void k(double* o, const float* x) {{\n{body}\n}}\n'


def value_of(source, **options):
    return stored_value(cukiln.Program(source + "\n" + STORE_VALUE, **options).kernel("k").compile("compute_80").data)


def origin_of(path, arch, *flags, compiler="nvrtc", env=None):
    result = tool("compile", path, f"--arch={arch}", f"--compiler={compiler}", "--json", "--", *flags, env=env)
    return json_lines(result)[0]["origin"]


def host_macros(flags):
    """The macros that g++ predefines, with their texts."""
    listing = subprocess.run(["g++", *flags, "-dM", "-E", "-xc++", "/dev/null"], capture_output=True, text=True).stdout
    return dict(re.findall(r"^#define (\w+) ?(.*)$", listing, re.MULTILINE))


@needs_nvcc
@pytest.mark.skipif(host_macros([]).get("__VERSION__") != '"12.2.0"', reason="cukiln stands for g++ 12.2")
@pytest.mark.parametrize(
    ("flags", "host_flags", "host"),
    [
        ([], [], ""),
        (["-O3", "--use_fast_math", "--expt-relaxed-constexpr", "-std=c++20"], ["-fopenmp", "-mavx2", "-fPIC"], HOST),
        pytest.param(["-std=c++14", "--extended-lambda"], ["-march=x86-64-v4", "-Os"], "", marks=pytest.mark.full),
        pytest.param(["--default-stream=per-thread"], ["-ffast-math", "-fno-rtti"], HOST, marks=pytest.mark.full),
    ],
)
def test_predefined_macros_are_nvccs(flags, host_flags, host):
    macros = host_macros([flag for flag in flags if flag.startswith("-std")] + host_flags)
    names = [name for name in sorted({*macros, *CUDA_MACROS}) if not OBSCURE.search(name)]
    lines = []
    for i, name in enumerate(names):
        is_number = re.fullmatch(r"\(?-?[\dxa-f]+[UL]*\)?|.*e[-+]\d+(F|L\))", macros.get(name, ""))
        lines.append(f"#ifdef {name}\no[{i}] = {name if is_number else 1};\n#else\no[{i}] = -7;\n#endif")
    print(dict(enumerate(names)))
    assert_agrees(kernel("\n".join(lines)) + host, flags + [f"-Xcompiler={flag}" for flag in host_flags])


@needs_nvcc
@ROUTES
def test_feature_tests_get_the_answers_of_the_host_compiler(host):
    tests = [
        "__has_builtin(__builtin_expect)",
        "__has_builtin(__builtin_assume)",
        "HAS_BUILTIN(__builtin_clz)",
        "__has_attribute(visibility)",
        "__has_attribute(__noclone__)",
        "__has_attribute(ext_vector_type)",
        "__has_cpp_attribute(no_unique_address)",
        "__has_cpp_attribute(nodiscard)",
        "__has_include(<torch/extension.h>)",
        "HAS_INCLUDE(<mpi.h>)",
        "__has_include(<sys/no_such_header.h>)",
        "__has_include(<sys/mman.h>)",
        "__has_include(<cuda_fp16.h>)",
        "__has_include(<vector>)",
    ]
    wrappers = "#define HAS_BUILTIN(x) __has_builtin(x)\n#define HAS_INCLUDE(x) __has_include(x)\n"
    assert_agrees(wrappers + kernel("".join(f"#if {t}\no[{i}] = 1;\n#endif\n" for i, t in enumerate(tests))) + host)


@needs_nvcc
def test_flags_with_lists_mean_what_they_mean_to_nvcc(tmp_path):
    write(tmp_path / "a" / "a.h", "#define FROM_A 1\n")
    write(tmp_path / "b" / "b.h", "#define FROM_B 2\n")
    flags = [f"-I{tmp_path}/a,{tmp_path}/b", "-include", "a.h,b.h", "-DA=3,B=4", "-DC=5,D", "-UC,D", r"-DE=6\,7"]
    flags += ['-DF="a,b"', "-Xcompiler", r"-Wp\,-DG=8", "--diag-suppress=177,550", "-maxrregcount=0"]
    body = "const double all[] = {FROM_A, FROM_B, A, B, E, sizeof(F), G};\nfor (int i = 0; i < 8; ++i) o[i] = all[i];"
    assert len(assert_agrees(kernel(body + "\n#if defined(C) || defined(D)\no[9] = 1;\n#endif"), flags)) == 8


def test_a_macro_that_nvcc_would_garble_stays_whole():
    source = "template <int a, int b> struct Sum { enum { value = a + b }; };\n#define VALUE ADD(SUM::value, 1)"
    assert value_of(source, options=["-DSUM=Sum<990,10>", "-DADD(a,b)=a+b"]) == 1001


def test_a_comma_in_a_macro_survives_a_manifest_and_a_recording(tmp_path):
    write(
        tmp_path / "k.cu",
        "constexpr int a = 1, b = 1001, list[] = {LIST}, last = list[1];\n#define VALUE last\n" + STORE_VALUE,
    )
    manifest = "version = 1\n[[program]]\nsource = 'k.cu'\noptions = ['-DLIST=a\\,b']\nkernels = ['k']\n"
    tool("warm", write(tmp_path / "m.toml", manifest), "--arch=sm_80")
    recording = tmp_path / "r.jsonl"
    assert origin_of(tmp_path / "k.cu", "sm_80", r"-DLIST=a\,b", env={"CUKILN_RECORD": str(recording)}) == "disk"
    tool("warm", recording, "--arch=sm_86")


def test_a_register_limit_of_zero_is_no_limit():
    source = "__global__ void k(float* p) { float v[60]; for (int i = 0; i < 60; ++i) v[i] = p[i * i]; __syncthreads();"
    source += "for (int i = 0; i < 60; ++i) p[i] = v[59 - i]; }"
    registers = [
        cukiln.Program(source, options=options).kernel("k").compile("sm_80").resources.registers
        for options in ([], ["-maxrregcount=32", "-maxrregcount=0"], ["-maxrregcount=32"])
    ]
    assert registers[0] == registers[1] > registers[2]


@OTHER_ROUTES
def test_werror_refuses_a_warning_whatever_is_cached(host):
    source = "__device__ int f() { int unused; return 1001; }\n#define VALUE f()\n" + host
    assert value_of(source) == 1001
    with pytest.raises(cukiln.CompileError, match='"unused" was declared but never referenced'):
        value_of(source, options=["-Werror", "all-warnings"])
    assert value_of(source, options=["-Werror=all-warnings", "-Xcudafe", "--diag_suppress=177"]) == 1001
    assert value_of("#include <cmath>\n#define VALUE 1001\n" + host, options=["-Werror=all-warnings"]) == 1001


def test_werror_takes_kinds_and_never_swallows_the_next_flag():
    source = "struct S { int a, b; __device__ S() : b(1), a(VALUE) {} };\n__device__ int f() { return S().a; }"
    assert value_of(source, options=["-Werror", "-DVALUE=1001"]) == 1001
    with pytest.raises(cukiln.CompileError, match="will be done before"):
        value_of(source, options=["-Werror", "reorder", "-DVALUE=1002"])


def test_a_flag_that_only_nvrtc_knows_is_passed_on():
    program = cukiln.Program("__global__ void k() {}", options=["--version-ident=true"])
    assert b".section .comment" in program.kernel("k").compile("compute_80").data
    for flag in ("--no-such-flag", "--time=times.csv", "--optix-ir"):
        with pytest.raises(cukiln.ArgumentError, match=flag):
            cukiln.Program("", options=[flag])


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
@pytest.mark.parametrize(("flag", "meant"), [("--use_fast_mat", "--use_fast_math"), ("-lineinf", "-lineinfo")])
def test_a_misspelt_flag_is_refused_by_name_as_the_program_is_made(flag, meant, compiler):
    with pytest.raises(cukiln.ArgumentError, match=f"`{flag}`.*did you mean `{meant}`"):
        cukiln.Program("", options=[flag], compiler=compiler)


TESTS_AVX2 = "#ifdef __AVX2__\n#define VALUE 1001\n#else\n#define VALUE 1002\n#endif\n"


@pytest.mark.parametrize("compiler", ["nvrtc", pytest.param("nvcc", marks=needs_nvcc)])
def test_a_host_flag_is_an_input_only_of_a_source_that_names_its_macro(tmp_path, compiler):
    path = write(tmp_path / "k.cu", "#define VALUE 1\n" + STORE_VALUE)
    assert [origin_of(path, "sm_80", flag, compiler=compiler) for flag in ("-O3", "-mavx2")] == ["compiled", "disk"]
    assert value_of(TESTS_AVX2, options=["-Xcompiler=-mavx2"], compiler=compiler) == 1001
    assert value_of(TESTS_AVX2, options=["-O3"], compiler=compiler) == 1002


def test_host_flags_survive_a_pickle_a_recording_and_an_import(tmp_path):
    path = write(tmp_path / "k.cu", TESTS_AVX2 + STORE_VALUE)
    copy = pickle.loads(pickle.dumps(cukiln.Program.from_file(path, options=["-mavx2"])))
    assert stored_value(copy.kernel("k").compile("compute_80").data) == 1001

    tool("compile", path, "--arch=sm_80", "--", "-mavx2", env={"CUKILN_RECORD": str(tmp_path / "r.jsonl")})
    tool("bundle", "create", tmp_path / "r.jsonl", "--arch=sm_86", "-o", tmp_path / "b.kiln")
    bundles = {"CUKILN_BUNDLES": str(tmp_path / "b.kiln")}
    assert origin_of(path, "sm_86", "-mavx2", env=bundles) == "bundle"
    assert origin_of(path, "sm_86", env=bundles) == "compiled"

    commands = f'[{{"directory": "{tmp_path}", "file": "k.cu", "command": "nvcc -Xcompiler -mavx2 -c k.cu"}}]'
    tool("import", write(tmp_path / "compile_commands.json", commands), "-o", tmp_path / "m.toml")
    assert "-mavx2" in (tmp_path / "m.toml").read_text()


@OTHER_ROUTES
def test_device_code_may_not_depend_on_what_only_the_host_compiler_knows(host):
    with pytest.raises(cukiln.CompileError, match="depends on the macro __AVX2__"):
        value_of(TESTS_AVX2 + host, options=["-Xcompiler=-march=native"])
    with pytest.raises(cukiln.CompileError, match="depends on the macro __builtin_ia32_pause"):
        value_of(TESTS_AVX2.replace("ifdef __AVX2__", "if __has_builtin(__builtin_ia32_pause)") + host)
    harmless = "#ifdef __AVX2__\n#define UNUSED 1\n#endif\n#define VALUE 1001\n"
    assert value_of(harmless + host, options=["-Xcompiler=-march=native"]) == 1001


def test_an_option_overrides_a_predefined_macro():
    assert (
        value_of("#ifndef __linux__\n#define VALUE 997 + __GNUC__\n#endif", options=["-D__GNUC__=4", "-U__linux__"])
        == 1001
    )


PUSHED = '#pragma push_macro("VALUE")\n#undef VALUE\n#define VALUE 1002\n#pragma pop_macro("VALUE")\n'


@pytest.mark.parametrize(
    "source",
    [
        PUSHED,
        '_Pragma("push_macro(\\"VALUE\\")")\n#undef VALUE\n_Pragma("pop_macro(\\"VALUE\\")")\n',
        "#define STRING(x) #x\n#define NAME(x) STRING(x.h)\n#include NAME(__CUDA_ARCH__)\n",
    ],
    ids=["directive", "operator", "unforeseen header"],
)
def test_a_macro_that_is_pushed_comes_back(tmp_path, source):
    write(tmp_path / "800.h", PUSHED)
    assert value_of("#define VALUE 1001\n" + source, include_dirs=[tmp_path]) == 1001


@needs_nvcc
@OTHER_ROUTES
def test_literals_have_the_characters_that_nvcc_gives_them(host):
    values = ["'\\e'", "RED[0]", 'sizeof("\\\\e")', 'sizeof(R"(\\e)")', 'sizeof("é")', 'sizeof(u8"é€")', "L'é'"]
    values += ['U"a😀"[1]', 'sizeof(u"😀")', 'sizeof(u8R"x(a€(b)x")', 'LR"(é\\e)"[0]', "1'000"]
    values += [f'"\\u00b5\\u20ac\\U0001f6007"[{i}]' for i in range(10)]
    stores = "".join(f"o[{i}] = {value};\n" for i, value in enumerate(values))
    assert_agrees('#define RED "\\e[31m"\n' + kernel(stores) + host)


@needs_nvcc
@pytest.mark.parametrize(("flags", "host"), [([], ""), (["-std=c++17"], HOST)])
def test_lines_are_read_as_gxx_reads_them(flags, host):
    source = "#define N 2\n#pragma pack(push, N)\nstruct S { char c; int i; };\n#pragma pack(pop, N)\n"
    source += "#if 0\n#elifndef N\n#elifdef N\n#define V 1 \\ \n + 2\n#else\n#define V 4\n#endif\n"
    stores = 'o[0] = sizeof(S); o[1] = V; o[2] = sizeof(R"(\\ \n)"); // C:\\\t\n o[0] = 1;'
    assert_agrees(source + kernel(stores) + host, flags)


@needs_nvcc
def test_a_compound_literal_is_a_temporary():
    source = """namespace n { template <class T> struct P { T a, b; __device__ void operator+=(P){ ++a; } }; }
    __device__ float2 pair(float a){ return(float2){a, 2}; }"""
    stores = """n::P<int> p = (n::P<int>){1, 2}; p += (struct n::P<int>){}; o[0] = p.a + p.b;
    o[1] = (x[0] > 0 ? (float2){3, 4} : pair(5)).y; o[2] = pair(x[1]).x + [](int2){ return 1; }((int2){1, 2});"""
    assert_agrees(source + kernel(stores))


@needs_nvcc
def test_packed_bit_fields_that_both_place_alike_compile():
    source = "#pragma pack(1)\nstruct S { char c; unsigned a : 4, : 4, b : 28; short : 0; short d : 16; alignas(8) int e; };\n"
    stores = "union { unsigned char all[sizeof(S)]; S s; } u{}; u.s.a = u.s.b = u.s.d = u.s.e = 1;"
    assert_agrees(source + kernel(stores + "for (int i = 0; i < sizeof(S); ++i) o[i] = u.all[i];"))


def test_an_option_may_define_a_standard_integer():
    source = "#ifdef int64_t\n#define VALUE 997 + sizeof(int64_t)\n#endif"
    assert value_of(source, defines={"int64_t": "int"}) == 1001


SOURCES_FOR_NVRTC = {
    "own integers": "typedef long long int64_t;\ntypedef unsigned long long uint64_t, ulong;\n"
    "template <class T> struct V; template <> struct V<long long> { enum { v = 1001 }; };\n#define VALUE V<int64_t>::v",
    "own integers beside libcu++": "typedef long long int64_t;\n#include <cuda/std/cstdint>\n#define VALUE 993 + sizeof(int64_t)",
    "own constants": "constexpr int M_PI = 1000;\nenum { INT_MAX = 1 };\n#define VALUE M_PI + INT_MAX",
    "own std": "namespace std {\ntemplate <class T> struct numeric_limits { enum { max = 1000 }; };\n"
    "template <class T, class U> struct is_same { enum { value = 1 }; };\n"
    "template <class T> __device__ T min(T a, T b) { return a; }\n}\n"
    "#define VALUE std::min<int>(std::numeric_limits<int>::max + std::is_same<int, char>::value, 0)",
    "own C functions": "__device__ int isnormal(float) { return 1000; }\n"
    "struct div_t { int quot; };\n#define VALUE isnormal(1.f) + div_t{1}.quot",
    "a word that needs the device view": "typedef long long int64_t;\nconstexpr int cleanup = 1001;\n#define VALUE cleanup",
    "a variable called unix": "constexpr int unix = 1001;\n#define VALUE unix",
}


@pytest.mark.parametrize("case", SOURCES_FOR_NVRTC)
def test_a_source_that_only_nvrtc_takes_keeps_compiling(case):
    assert value_of(SOURCES_FOR_NVRTC[case]) == 1001


def test_a_source_with_its_own_integers_takes_one_run_and_shows_its_real_error(tmp_path):
    path = write(tmp_path / "k.cu", SOURCES_FOR_NVRTC["own integers"] + "\n" + STORE_VALUE)
    assert tool("compile", path, "--arch=sm_80", env={"CUKILN_LOG": "1"}).stderr.count(" ran on ") == 1
    with pytest.raises(cukiln.CompileError, match='identifier "typo" is undefined') as error:
        value_of("typedef long long int64_t;\n#define VALUE typo")
    assert "redeclaration" not in str(error.value)


@OTHER_ROUTES
@pytest.mark.parametrize("neighbour", ["pybind11/pybind11.h", "Python.h", "ATen/ATen.h", "cuda_runtime_api.h"])
def test_a_host_library_in_a_folder_hides_nothing_else_there(tmp_path, neighbour, host):
    write(tmp_path / "first" / neighbour, "#error only the host can read this\n")
    write(tmp_path / "first" / "config.h", "#define VALUE 1001\n")
    write(tmp_path / "second" / "config.h", "#define VALUE 1002\n")
    source = f"#include <{neighbour}>\n#include <config.h>\n" + host
    assert value_of(source, include_dirs=[tmp_path / "first", tmp_path / "second"]) == 1001


@OTHER_ROUTES
def test_the_toolkits_folder_and_the_systems_may_be_on_the_include_path(host):
    source = (
        "#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <stdio.h>\n#define VALUE 999 + sizeof(__half)\n"
    )
    assert (
        value_of(source + host, include_dirs=[PACKAGE.parent / "nvidia" / "cu13" / "include", "/usr/include"]) == 1001
    )


@OTHER_ROUTES
def test_a_cccl_on_the_include_path_is_the_one_that_is_used(tmp_path, host):
    write(tmp_path / "cuda" / "std" / "type_traits", "#ifndef __NVCC__\n#define VALUE 1001\n#endif\n")
    assert value_of("#include <cuda/std/type_traits>\n" + host, include_dirs=[tmp_path]) == 1001


@OTHER_ROUTES
def test_cpath_is_searched_after_the_include_folders_and_is_tracked(tmp_path, monkeypatch, host):
    write(tmp_path / "given" / "first.h", "#define FIRST 1000\n")
    write(tmp_path / "a b" / "first.h", "#define FIRST 0\n")
    header = write(tmp_path / "é" / "lib" / "value.h", "#define VALUE FIRST + 1\n")
    source = "#include <first.h>\n#if __has_include(<lib/value.h>)\n#include <lib/value.h>\n#else\n#define VALUE 1003\n#endif\n"
    source += host
    assert value_of(source, include_dirs=[tmp_path / "given"]) == 1003
    monkeypatch.setenv("CPATH", f"{tmp_path}/a b:{tmp_path}/é")
    assert value_of(source, include_dirs=[tmp_path / "given"]) == 1001
    write(header, "#define VALUE FIRST + 2\n")
    assert value_of(source, include_dirs=[tmp_path / "given"]) == 1002
    write(header, "__device__ int f() { return typo; }\n")
    with pytest.raises(cukiln.CompileError, match=re.escape(f"{header}(1)")):
        value_of(source, include_dirs=[tmp_path / "given"])


@needs_nvcc
def test_nvcc_gets_the_cpath_that_the_program_was_made_with(tmp_path, monkeypatch):
    source = "#include <math.h>\n#include <lib/value.h>\nstatic_assert(sizeof(abs(1.f)) == 4);"
    for folder, value in (("first", 1001), ("second", 1002)):
        write(tmp_path / folder / "lib" / "value.h", f"#define VALUE {value}\n")
        monkeypatch.setenv("CPATH", f"/usr/include:{folder}")
        assert value_of(source, compiler="nvcc") == value


@OTHER_ROUTES
def test_a_header_of_the_system_is_found(host):
    assert value_of("#include <sysexits.h>\n#define VALUE 937 + EX_USAGE\n" + host) == 1001
