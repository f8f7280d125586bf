"""Leaving out what the stand-ins cannot compile hides no mistake, and never makes the compiler choose something else."""

import re

import cukiln
import pytest
from support import STORE_VALUE, stored_value, tool, write

# `at::Lacking` stands for any name that a stand-in lacks.
HOST = "#include <ATen/ATen.h>\n#include <type_traits>\nint main() {}\n"


def compiled(source, header="", arch="compute_80", **options):
    text = f'{HOST}#include "a.h"\n{source}\n{STORE_VALUE}'
    return cukiln.Program(text, headers={"a.h": header}, **options).kernel("k").compile(arch)


DETECT = """template <class T, class = void> struct has : std::false_type {};
template <class T> struct has<T, std::void_t<decltype(%s)>> : std::true_type {};
#define VALUE has<S>::value"""

WOULD_CHANGE = {
    "a member's result": "struct S { at::Lacking size() const; };" + DETECT % "T().size()",
    "a member's address": "struct S { void set(at::Lacking); };" + DETECT % "&T::set",
    "a member type": "struct S { using type = at::Lacking; };" + DETECT % "typename T::type()",
    "a call operator": "struct S { int operator()(at::Lacking) const; };" + DETECT % "T()(1)",
    "a deduced result": "struct S { auto operator*() const { return at::lacking(); } };" + DETECT % "*T()",
    "a function found by its arguments": "struct S {}; int show(S, at::Lacking);" + DETECT % "show(T(), 1)",
    "a constant": "struct S { static constexpr int n() { return at::kLacking; } };" + DETECT % "new char[1][T::n()]",
    "a constructor": "struct S { S(at::Lacking); S(at::Other); };\n#define VALUE std::is_constructible_v<S, int>",
    "an overload": "char f(at::Lacking); __device__ long f(...);\n#define VALUE sizeof(f(1))",
    "a device overload": "__device__ int f(at::Lacking) { return 1; } __device__ int f(double) { return 2; }\n#define VALUE f(1)",
    "an inner name": "using T = int; namespace n { using T = at::Lacking; constexpr int size = sizeof(T); }\n#define VALUE n::size",
    "a using-declaration": "__device__ int f(int) { return 1; } namespace n { using at::f; __device__ int g() { return f(1); } }\n#define VALUE n::g()",
    "a class that is declared first": "struct S; struct S { at::Lacking a; };" + DETECT % "sizeof(T)",
    "a layout": "struct S { at::Lacking a; int n; enum { k }; }; struct T : S {};\n#define VALUE S::k + sizeof(T)",
    "a body that a kernel calls": "__device__ int f() { return at::lacking(); }\n#define VALUE f()",
    "a template's body": "template <class T> constexpr int f(T) { return at::lacking(); }\n#define VALUE f(1)",
}


@pytest.mark.parametrize("name", WOULD_CHANGE)
def test_what_a_kernel_may_depend_on_is_an_error_that_names_the_cause_first(name):
    with pytest.raises(cukiln.CompileError) as caught:
        compiled(WOULD_CHANGE[name])
    assert re.search(r'error: (namespace "at" has no member|qualified name)', str(caught.value).splitlines()[1])


def test_what_a_stand_in_lacks_is_excused_where_no_kernel_needs_it():
    header = """__device__ int counter_of(int n) { return at::lacking(n); }
    int count; int helper(int);
    inline __device__ int unused() { return counter_of(1) + count + helper(1); }
    namespace at::native { inline __device__ int inside() { return lacking_too(); } }
    template <class T> __global__ void other(T* p) { *p = at::lacking(); }
    __device__ __forceinline__ int forced(); inline __device__ int calls_it() { return forced(); }
    __device__ __forceinline__ int forced() { return at::lacking(); }
    struct Gone : at::Lacking {}; template <class T> struct Trait {}; template <> struct Trait<Gone> {};
    struct Host { at::Lacking a; }; static_assert(sizeof(Host) == 64);
    struct S { S(at::Lacking); constexpr S(int n) : n(n) {} at::Lacking size() const; int operator()(at::Lacking); int n; };
    __device__ int open(int n) { switch (n) { case 1 ... 3: return n ?: 1; } return ({ return 1; 2; }); }"""
    assert (
        stored_value(
            compiled(
                "#define VALUE [](int Gone) { return S(999).n + sizeof(Trait<int>); }(0) + std::is_constructible_v<S, int>",
                header,
            ).data
        )
        == 1001
    )


MISTAKES = {
    "more than one operator": "__device__ float f(at::Half a, __half b) { return a * b; }",
    "std::max": "__device__ float f(int a, float b) { return std::max(a, b); }",
    "sqrtt": "__device__ float f(float x) { return std::sqrtt(x); }",
    "frist": "__device__ int f(std::pair<int, int> p) { return p.frist; }",
    "unit32_t": "__device__ void f() { unit32_t n; }",
    "strlen": "__device__ int f(const char* text) { return strlen(text); }",
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_in_an_unused_device_function_is_not_put_down_to_a_stand_in(cause):
    # With one of torch's flags for halves, cukiln tries none of the others.
    options = {"defines": {"VALUE": 1, "__CUDA_NO_HALF2_OPERATORS__": 1}}
    with pytest.raises(cukiln.CompileError, match=f"a.h.*error.*{cause}"):
        compiled("", MISTAKES[cause], **options)
    if cause != "strlen":
        with pytest.raises(cukiln.CompileError, match=f"program.cu.*error.*{cause}"):
            compiled("inline " + MISTAKES[cause], **options)


def test_an_assertion_with_a_misspelt_trait_is_not_left_out():
    with pytest.raises(cukiln.CompileError, match="is_smae"):
        compiled("static_assert(std::is_smae<int, long>::value);\n#define VALUE 1")


def test_code_that_nvcc_does_not_build_for_the_device_may_use_the_hosts_library():
    source = """#include <iostream>
    __host__ __device__ void both(const char* text) { std::cout << strlen(text); }
    inline __device__ int unused(const char* text) { return strlen(text) + std::rand(); }
    template <class T> __global__ void other(T* p) { *p = rand(); }
    #define VALUE 1001"""
    assert stored_value(compiled(source).data) == 1001


def test_a_typedef_after_the_braces_declares_no_variable():
    source = "struct { int n; } typedef Pair;\n#define VALUE Pair{1001}.n"
    assert stored_value(compiled(source).data) == 1001


def test_a_constant_that_the_host_initialises_from_an_expression_is_no_function():
    header = """struct Index { Index(int); }; Index operator+(Index, int);
    namespace n { static const Index last(1); static const Index after(last + 1); static const Index end = after; }
    namespace other { using n::after; }"""
    assert (
        stored_value(compiled("#define VALUE [](int after, int end) { return after + end; }(1000, 1)", header).data)
        == 1001
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("#define VALUE ({ if (out) return; 1; })", "statement expression"),
        ("#define VALUE *out ?: 1", "no middle operand"),
        ("typedef int Four __attribute__((vector_size(16)));\n#define VALUE sizeof(Four)", "vector_size"),
        ("struct S { int n; int rest[]; };\n#define VALUE sizeof(S)", "array with no length"),
    ],
)
def test_an_extension_that_nvrtc_lacks_is_refused_by_name(source, cause):
    with pytest.raises(cukiln.CompileError, match=f'{cause}.*compiler="nvcc"'):
        compiled(source)


@pytest.mark.parametrize("arch", ["compute_80", "sm_80"])
@pytest.mark.parametrize(
    "callee",
    [
        "int f(int n) { return n; }",
        "template <class T> static T f(T n) { return n; }",
        "struct f { f(int); constexpr operator int() { return 1; } };",
    ],
)
def test_a_call_of_an_unannotated_function_names_its_line_and_the_flag(callee, arch):
    source = "template <class T> __device__ int g(T n) {\n return f(n); }\n#define VALUE g(*out)"
    with pytest.raises(cukiln.CompileError, match=r"program.cu\(6\): error: .*host's function.*-default-device"):
        compiled(source, callee, arch)


def test_flags_on_warnings_change_nothing_else():
    header = "static int f(int) { return 1; } char size(int); [[deprecated]] constexpr int kOld = 1;"
    for flags in (["-Werror", "deprecated-declarations"], ["-Werror", "all-warnings"]):
        assert stored_value(compiled("#define VALUE 1000 + sizeof(size(1))", header, options=flags).data) == 1001
        with pytest.raises(cukiln.CompileError, match="kOld"):
            compiled("#define VALUE kOld", header, options=flags)
    assert compiled("#define VALUE kOld", header, options=["-w"]).log == ""
    with pytest.raises(cukiln.CompileError, match="host's function"):
        compiled("#define VALUE f(1)", header, options=["-w"])


def test_a_further_instance_is_checked_for_calls_of_the_host():
    source = HOST + "int f(int); __device__ int f(float) { return 1; }\n"
    source += "template <class T> __global__ void k(T* p) { *p = f(*p); }"
    program = cukiln.Program(source)
    program.kernel("k<float>").compile("compute_80")
    with pytest.raises(cukiln.CompileError, match="host's function"):
        program.kernel("k<int>").compile("compute_80")


def test_a_linked_program_keeps_the_functions_of_its_headers():
    header = "__device__ int get() { return 1001; }\ninline __device__ int unused() { return at::lacking(); }"
    library = cukiln.Program(HOST + '#include "a.h"', headers={"a.h": header})
    assert compiled("__device__ int get();\n#define VALUE get()", arch="sm_80", link=[library]).data


def test_any_number_of_lacking_names_costs_one_more_run(tmp_path):
    unused = "".join(
        f"inline __device__ int f{i}() {{ return at::lacking() + f{max(i - 1, 0)}(); }}\n" for i in range(300)
    )
    for mistake, status in (("", 0), ("inline __device__ int last() { return tpyo; }\n", 1)):
        source = write(tmp_path / "k.cu", f"{HOST}{unused}{mistake}#define VALUE 1\n{STORE_VALUE}")
        log = tool("compile", source, "--arch=compute_80", env={"CUKILN_LOG": 1}, status=status).stderr
        assert log.count("have been left out") == 1
        assert re.findall(r'error: [^"]*"(\w+)"', log.partition("does not compile")[2]) == ["tpyo"] * status
