"""A string that `#` makes of a library's macro is nvcc's, or is an error unless it is only a message."""

import re
from pathlib import Path

import cukiln
import pytest
from oracle import (
    OUR_RELEASES,
    ROUTES,
    assert_agrees,
    host_releases,
    kernel,
    needs_nvcc,
    nvcc_ptx,
    outcome,
    ptx_of,
    stores,
)
from support import ROOT, write

pytestmark = needs_nvcc

STAND_INS = ROOT / "src" / "dialect" / "headers"
HEAD = """#include <float.h>
#include <stdint.h>
#define WRITTEN(...) #__VA_ARGS__
#define TEXT(...) WRITTEN(__VA_ARGS__)
constexpr __device__ unsigned digest(const char* text) { return *text ? *text + 31 * digest(text + 1) : 0; }
"""
REFUSAL = "a string that `#` makes of a library's macro"


def strings_in(ptx):
    found = re.findall(r"text_of_(\w+)\[\d+\] = \{([^}]*)\}", ptx)
    return {name: bytes(map(int, letters.split(","))).rstrip(b"\0") for name, letters in found}


def program_for(names):
    arrays = "".join(f"__device__ const char text_of_{name}[] = TEXT({name});\n" for name in names)
    return HEAD + arrays + kernel("".join(f"*(const char**)o++ = text_of_{name};" for name in names))


def without_refused(names):
    """NVRTC reports only the first such string."""
    while True:
        try:
            ptx_of(program_for(names))
            return names
        except cukiln.CompileError as error:
            (line,) = re.findall(rf"\((\d+)\): error: NVRTC cannot compile {REFUSAL}", str(error))
            names = [name for i, name in enumerate(names) if i != int(line) - 1 - HEAD.count("\n")]


@pytest.mark.full
def test_each_macro_of_the_prelude_is_spelled_as_under_nvcc_or_is_refused():
    if host_releases() != OUR_RELEASES:
        pytest.skip("needs libstdc++ 12 and glibc 2.36")
    files = ["float.h", "stdint.h", "cukiln/predefined.h", "cukiln/c_library.h", "cukiln/builtins.h"]
    files += ["cukiln/c/integer_limits.h", "cukiln/c/math_macros.h"]
    text = "".join((STAND_INS / name).read_text() for name in files)
    names = sorted({name for name in re.findall(r"^#define (\w+) ", text, re.MULTILINE) if "cukiln" not in name})
    source = program_for(without_refused(names))
    ours = strings_in(ptx_of(source))
    assert ours == strings_in(nvcc_ptx(write(Path("k.cu").absolute(), source)))
    assert {"NULL", "INT_MAX", "UINT64_MAX", "FLT_MAX", "M_PI", "__GNUC__"} <= set(ours)


@ROUTES
def test_the_usual_macros_give_nvccs_string(host):
    texts = ["p != NULL && n < INT_MAX", "__CUDA_ARCH__ __CUDA_ARCH_LIST__", "__LINE__", "linux", "UINT64_C(1)"]
    texts += ["INFINITY NAN HUGE_VAL DBL_MAX", "EOF RAND_MAX EXIT_SUCCESS EXIT_FAILURE", "offsetof(S, a)", "isnan(pow)"]
    values = [f"digest(TEXT({text}))" for text in texts] + ["digest(WRITTEN(LDBL_MAX __device__))"]
    assert len(assert_agrees(HEAD + stores(*values) + host)) == len(values)


@ROUTES
@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("float.h", "LDBL_MAX"),
        ("math.h", "x < HUGE_VALL"),
        ("math.h", "__forceinline__"),
        ("math.h", "__USE_GNU"),
        ("math.h", "__extension__"),
        ("math.h", "__extension__ 1"),
        ("inttypes.h", "PRId64"),
        ("Python.h", "PY_MAJOR_VERSION"),
        ("math.h", "TEXT(LDBL_MIN)"),
    ],
)
def test_device_code_that_computes_with_another_is_refused(header, text, host):
    source = f"#include <{header}>\n" + HEAD + stores(f'digest("(" TEXT({text}) ")" TEXT({text}))')
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source + host)


#: Each has a string beside the tokens that a message has around it.
NO_MESSAGES = {
    "address": ("", "o[0] = sizeof(*&TEXT(LDBL_MAX));"),
    "letter": ("", "o[0] = x[0] && TEXT(LDBL_MAX)[35];"),
    "sum": ("", "o[0] = x[0] && TEXT(LDBL_MAX) + 0 == nullptr;"),
    "own operator": (
        "struct S { __device__ unsigned operator&&(const char* text) { return digest(text); } };\n",
        "o[0] = (S() && TEXT(LDBL_MAX));",
    ),
    "assignment": ("", 'printf("%f", o[0] = sizeof TEXT(LDBL_MAX));'),
    "branch": ("", 'const char* text; printf("%s", text = x[0] ? TEXT(LDBL_MAX) : ""); o[0] = digest(text);'),
    "own printf": (
        "namespace own { __device__ unsigned printf(const char* text, ...) { return digest(text); } }\n",
        "o[0] = own::printf(TEXT(LDBL_MAX));",
    ),
    "variable": ("", "const auto printf = digest; o[0] = printf(TEXT(LDBL_MAX));"),
    "object": (
        "struct S { unsigned n; __device__ S(const char* text, ...) : n(digest(text)) {} };\n",
        "S printf(TEXT(LDBL_MAX)); o[0] = printf.n;",
    ),
}


@ROUTES
@pytest.mark.parametrize("case", NO_MESSAGES)
def test_a_string_that_only_looks_like_a_message_is_refused(case, host):
    head, body = NO_MESSAGES[case]
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(HEAD + head + kernel(body) + host)


@ROUTES
def test_messages_and_assembly_and_unused_code_may_have_such_a_string(host):
    source = (
        HEAD
        + """#define CHECK(condition) assert((condition) && TEXT(condition))
    static_assert(DBL_MAX > 0, "needs " TEXT(LDBL_MAX));
    inline __device__ const char* unused() { return TEXT(LDBL_MAX); }
    """
    )
    body = """CHECK(x[0] < CLOCKS_PER_SEC);
    if (x[0] > 2) printf("%d %s", int(x[0]), TEXT(LDBL_MAX));
    int one; asm volatile("mov.u32 %0, " TEXT(SEEK_CUR) ";" : "=r"(one));
    o[0] = one;"""
    if host:
        source += "const char* on_host() { static_assert(true, TEXT(LDBL_MAX)); return TEXT(LDBL_MAX); }\n"
    assert assert_agrees(source + kernel(body) + host) == {"o[0]": "1.0"}


@ROUTES
def test_no_string_shows_that_a_math_function_has_been_renamed(host):
    source = """#define CHECK(condition) assert(condition)
    struct Own { __device__ int isnan() const { return sizeof(__func__); } };
    """
    assert_agrees("#include <assert.h>\n" + source + stores("Own().isnan()") + host)
    ptx = ptx_of("#include <assert.h>\n" + source.split("\n")[0] + "\n" + kernel("CHECK(!isnan(x[3]));") + host)
    assert "{" + ", ".join(map(str, b"!isnan(x[3])")) in ptx


def test_a_librarys_macro_may_make_a_string_of_the_users_words():
    source = "#include <c10/macros/Macros.h>\n#define SIZE 128\n" + HEAD + stores("sizeof(C10_STRINGIZE(SIZE))")
    assert outcome(ptx_of(source)) == {"o[0]": "4.0"}
