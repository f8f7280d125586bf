"""Macros expand as under g++'s preprocessor, which nvcc uses."""

import re
from pathlib import Path

import cukiln
import pytest
from oracle import (
    ROUTES,
    assert_agrees,
    cukiln_ptx,
    kernel,
    needs_nvcc,
    nvcc_ptx,
    outcome,
    ptx_of,
    stores,
    stores_whether_defined,
)
from support import write

pytestmark = needs_nvcc

HASH = "__host__ __device__ constexpr int hash(const char* s) { return *s ? (*s + 31 * hash(s + 1)) % 99991 : 0; }\n"
TEXT = "#define TEXT(...) #__VA_ARGS__\n#define EXPANDED(...) TEXT(__VA_ARGS__)\n"
PASTE = "#define PASTE(a, b) a##b\n#define CAT(a, b) PASTE(a, b)\n"

LINE_MACROS = """#define SUM(a, b) (1000 * (a) + (b))
#define HERE __LINE__
#define WHERE(...) (__LINE__)
#define OTHER_NAME WHERE
#define MINUS() -__LINE__
#define WITH_OWN(a) (1000 * __LINE__ + (a))
#define APPLY(f) f(1)
#define PICK() WHERE
#define HELD(first, ...) (first, ##__VA_ARGS__)
#define BOTH(a) (1000 * hash(#a) + (a))
#define ADD SUM
"""


def hashes(*strings):
    return kernel("\n".join(f"{{ constexpr int h = hash({text}); o[{i}] = h; }}" for i, text in enumerate(strings)))


@ROUTES
def test_line_in_an_argument_is_its_own(host):
    calls = [
        "SUM(__LINE__,\n__LINE__)",
        "SUM(\nHERE,\nWHERE(\n1\n)\n) + __LINE__",
        "SUM(1,\nOTHER_NAME\n(2))",
        "WITH_OWN(\nWITH_OWN(\nHERE))",
        "SUM(1,\n-MINUS())",
        "APPLY(\nWHERE)",
        "APPLY(\nOTHER_NAME)",
        "ADD(__LINE__,\nWHERE(\n)\n)",
        "SUM(1,\nADD(1,\nHERE))",
        "PICK(\n)\n(\n)",
        "HELD(1,\nHERE\n)",
        "CAT(1,\n__LINE__)",
        "CAT(\nHERE,\n0)",
        "BOTH(1 +\n__LINE__+WHERE(x))",
    ]
    assert_agrees(HASH + PASTE + LINE_MACROS + stores(*calls) + host)


@ROUTES
def test_line_in_a_string(host):
    strings = ["TEXT(a\n__LINE__)", "EXPANDED(a\n__LINE__,WHERE(\n)b)", "EXPANDED(__LINE__)", "TEXT(__LINE__)"]
    assert_agrees(HASH + TEXT + LINE_MACROS + hashes(*strings) + host)


@ROUTES
@pytest.mark.parametrize("first", ["", "#line 500\n", "// __COUNTER__\nconstexpr int kFirst = __COUNTER__;\n"])
def test_line_after_a_directive_or_a_joined_line(first, host):
    calls = [
        "WITH_OWN(\n#if 1\nHERE\n#else\n0\n#endif\n)",
        "WITH_OWN(\n#if 0\n1)\n#else\n2)\n#endif\n+ __LINE__",
        "WITH_OWN( \\\nHERE \\\n)",
        "1 + \\\n__LINE__ + \\\nWHERE()",
        'sizeof(R"(\n)") + HERE',
    ]
    loop = 'BLOCK(\n_Pragma("unroll") for (int i = 0; i < 2; ++i)\no[20 + i] = HERE;\n)\no[22] = HERE;'
    body = "".join(f"o[{i}] = {call};\n" for i, call in enumerate(calls)) + loop
    assert_agrees(first + LINE_MACROS + "#define BLOCK(...) { __VA_ARGS__ }\n" + kernel(body) + host)


def test_line_in_a_macro_from_an_option_or_a_header(tmp_path):
    write(tmp_path / "sum.h", "#define SUM(a, b) (1000 * (a) + (b))\n#define HERE __LINE__\n")
    source = '#include "sum.h"\n' + stores("SUM(\nHERE,\nOPTION\n)")
    assert_agrees(write(tmp_path / "main.cu", source), ["-DOPTION=__LINE__"])


@ROUTES
@pytest.mark.parametrize("include", ["", "#include <cassert>\n"])
def test_an_assertion_in_an_argument_reports_its_own_line_and_text(include, host):
    source = include + "#define LIMIT 4\n#define BLOCK(...) { __VA_ARGS__ }\n"
    source += kernel("BLOCK(\no[0] = 1;\nassert(x[0] >\nLIMIT);\n)") + host
    line = source[: source.index("assert(x")].count("\n") + 1
    ptx = ptx_of(source)
    assert re.search(rf"b32\s+\[param2(\+0)?\], {line};|u32\s+%r\d+, {line};", ptx)
    assert ", ".join(str(byte) for byte in b"x[0] > LIMIT") in ptx


@ROUTES
@pytest.mark.parametrize("first", ["", "#if __LINE__ > 1\n#endif\n"])
def test_an_assertion_in_an_argument_that_is_used_with_and_without_pasting(first, host):
    macros = """#define CASE(T, ...) { using scalar_t = T; __VA_ARGS__(); }
    #define DISPATCH(...) CASE(float, __VA_ARGS__) CASE(double, ##__VA_ARGS__)
    """
    body = "DISPATCH([&] {\nassert(x[0] > 0);\no[sizeof(scalar_t)] = 1;\n})"
    assert len(assert_agrees(first + macros + kernel(body) + host)) == 2


COMMA_MACROS = """#define THIRD(a, b, c, n, ...) n
#define ALONE(...) THIRD(0, ##__VA_ARGS__, 2, 1, 0)
#define AFTER(first, ...) THIRD(first, ##__VA_ARGS__, 2, 1, 0)
#define NAMED(first, rest...) THIRD(first, ## rest, 2, 1, 0)
#define OTHER_NAME AFTER
#define TO_ALONE(...) ALONE(__VA_ARGS__)
#define TO_AFTER(first, ...) AFTER(first, __VA_ARGS__)
#define HELD(first, ...) AFTER(first, ##__VA_ARGS__)
#define ONE(a) AFTER(0, a)
#define SHOW(first, ...) TEXT(first, ##__VA_ARGS__)
#define TO_SHOW(...) SHOW(0, __VA_ARGS__)
#define NOTHING
"""


@ROUTES
@pytest.mark.parametrize("flags", [[], ["-std=c++17"]])
def test_a_comma_before_empty_variable_arguments(flags, host):
    calls = """ALONE() ALONE(1) ALONE(NOTHING) AFTER(1) AFTER(1,) AFTER(1,2) AFTER() NAMED(1) NAMED(1,) OTHER_NAME(1,)
    TO_ALONE() TO_ALONE(1) TO_AFTER(1) TO_AFTER(1,2) HELD(1) HELD(1,) ONE() ONE(NOTHING) ONE(1)
    sizeof(SHOW(1,)) sizeof(SHOW(1)) sizeof(TO_SHOW(a))"""
    assert_agrees(TEXT + COMMA_MACROS + stores(*calls.split()) + host, flags)


@ROUTES
def test_variable_arguments_that_are_pasted_into_the_name_of_a_macro(host):
    macros = """#define OP_negate(x) (-(x))
    #define RUN_1(x, op) OP_##op(x)
    #define BY_COUNT(x, ...) CAT(RUN_, AFTER(0, __VA_ARGS__))(x, __VA_ARGS__)
    #define BY_NAME(x, ...) RUN_1(x, ##__VA_ARGS__)
    #define BY_PARAMETER(f, ...) f(3, ##__VA_ARGS__)
    #define ALL(...) BY_COUNT(1, __VA_ARGS__) + BY_NAME(2, __VA_ARGS__) + BY_PARAMETER(RUN_1, __VA_ARGS__)
    """
    assert_agrees(PASTE + COMMA_MACROS + macros + stores("ALL(negate)") + host)


def test_a_logging_macro_may_rely_on_nvrtcs_rule_for_the_comma():
    macros = """#define PRINT(...) printf(__VA_ARGS__)
    #define LOG(...) PRINT("here", ##__VA_ARGS__)
    #define WARN(text, ...) printf(text, ##__VA_ARGS__)
    """
    assert "vprintf" in ptx_of(macros + kernel('LOG(); WARN("a",);'), "-std=c++17")


@ROUTES
def test_a_condition_on_a_name_that_is_pasted_together(host):
    tests = ["CAT(INT_, MAX) > 9", "CAT(CAT(PA, TH), _MAX) == 4096", "LIMIT(CHAR) == 8", "CAT(__OPTI, MIZE__)"]
    body = "".join(f"#if {test}\no[{i}] = 1;\n#endif\n" for i, test in enumerate(tests))
    assert len(assert_agrees(PASTE + "#define LIMIT(type) type##_BIT\n" + kernel(body) + host, ["-O3"])) == len(tests)


def test_a_reserved_macro_of_another_platform_or_of_the_project_is_undefined():
    macros = "_MSC_VER _WIN32 _LIBCPP_VERSION __ANDROID__ __USE_MINGW_ANSI_STDIO _GLIBCXX_DEBUG __HIP_PLATFORM_AMD__"
    macros += " __USE_CUDA__ __USE_FP16__ __USE_NVTX _BITS_PER_WORD"
    assert not assert_agrees(stores_whether_defined(macros))


@ROUTES
def test_file_is_what_nvcc_gives_for_the_same_path(tmp_path, host):
    for name in ("own/near.h", "folder/far.h"):
        write(tmp_path / name, f"constexpr int k_{Path(name).stem} = hash(__FILE__);\n")
    source = HASH + '#include "near.h"\n#include <far.h>\nconstexpr int k_main = hash(__FILE__);\n'
    path = write(tmp_path / "own" / "main.cu", source + stores("k_main", "k_near", "k_far") + host)
    include = f"-I{tmp_path}/folder"
    renamings = [f"-fmacro-prefix-map={tmp_path}/own=/<source>", f"-fmacro-prefix-map={tmp_path}/folder=/<include1>"]
    as_virtual = [f"-Xcompiler='{flag}'" for flag in renamings]
    assert outcome(cukiln_ptx(path, [include])) == outcome(nvcc_ptx(path, [include, *as_virtual]))
    assert_agrees(path, [include, "-lineinfo"])


@pytest.mark.parametrize(
    ("macros", "call"),
    [
        ("#define TWICE(a, ...) SUM((a, ##__VA_ARGS__), (__VA_ARGS__))", "TWICE(1,\nHERE\n)"),
        ("#if __LINE__ > 1\n#endif", "SUM(__LINE__,\n__LINE__\n)"),
        ("", "SUM(CAT(HE, RE),\nCAT(__LI, NE__)\n)"),
        ("", "CAT(WHE, RE)(\n)"),
        ("#if 0\n#line 900\n#endif", "SUM(HERE,\nHERE\n)"),
        ("__device__ int SAME(int a) { return a; }", "SAME(ADD(1,\nHERE\n))"),
        ("#define OPEN SUM(", "OPEN HERE,\n1\n)"),
        ("#if \\\n__LINE__ == 16\n#define N 1\n#else\n#define N 2\n#endif", "N"),
    ],
)
def test_line_where_no_scan_can_see_the_call(macros, call):
    assert_agrees(PASTE + LINE_MACROS + "\n" + macros + "\n" + stores(call))


@pytest.mark.parametrize(
    ("macros", "call"),
    [
        ("#define CALL(f) f(1,)", "CALL(AFTER)"),
        ("#define PICK() ALONE", "PICK()()"),
        ("", "CAT(AF, TER)(1,)"),
        ("#define JOIN(a, b, ...) a##b\n#define TO_JOIN(a, ...) JOIN(a, ##__VA_ARGS__, 7)", "TO_JOIN(1,)"),
        ("#define CALL(a, ...) f(a, ##__VA_ARGS__)", "sizeof(EXPANDED(CALL(1,)))"),
        ("#if AFTER(1,) == 2\n#define N 1\n#else\n#define N 2\n#endif", "N"),
    ],
)
def test_a_comma_where_no_scan_can_see_the_call(macros, call):
    assert_agrees(PASTE + TEXT + COMMA_MACROS + macros + "\n" + stores(call), ["-std=c++17"])


@pytest.mark.parametrize(
    "test", ["0xFFFFFFFF > -1", "-020000000000 < 0", "TOP > -1", "u'a' - 100 > 0", "!SAME(defined(ALIAS))", "HAS_ALIAS"]
)
def test_a_condition_that_nvrtc_would_give_another_value(test):
    macros = "#define TOP 0x80000000\n#define SAME(a) a\n#define ALIAS NONE\n#define HAS_ALIAS defined(ALIAS)\n"
    assert len(assert_agrees(macros + kernel(f"\n#if {test}\no[0] = 1;\n#endif\n"))) == 1


def test_after_a_library_the_counter_may_make_names_but_no_values():
    start = "#include <cuda/std/type_traits>\n" + PASTE
    assert len(assert_agrees(start + kernel("int CAT(unused, __COUNTER__) = o[0] = 1;"))) == 1
    with pytest.raises(cukiln.CompileError, match="depends on the value of __COUNTER__"):
        ptx_of(start + stores("__COUNTER__"))


@ROUTES
def test_a_warning_about_a_macro_can_be_turned_off(host):
    source = "#define A 1\n#define A 2\n" + stores("A") + host
    logs = [
        cukiln.Program(source, options=flags).kernel("k").compile("compute_80").log
        for flags in ([], ["--diag-suppress=177,47"], ["-w"])
    ]
    assert ["redefinition" in log for log in logs] == [True, False, False]


@ROUTES
def test_the_count_in_an_unroll_may_be_a_macro(host):
    loop = '_Pragma("unroll COUNT") for (int i = 0; i < x[0]; ++i) o[i] = 1;'
    assert ptx_of("#define COUNT 3\n" + kernel(loop) + host).count("st.global") >= 3


def test_a_text_may_include_itself_before_its_kernel():
    source = (
        "#ifndef AGAIN\n#define AGAIN\n#include __FILE__\n"
        + stores("kValue")
        + "#else\nconstexpr int kValue = 3;\n#endif\n"
    )
    assert outcome(ptx_of(source)) == outcome(ptx_of(stores("3")))
