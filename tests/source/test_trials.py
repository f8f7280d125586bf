"""Where a source's environment cannot be nvcc's, a kernel that could tell is refused, and any other is nvcc's."""

import os
import re
from pathlib import Path

import cukiln
import pytest
from oracle import ROUTES, assert_agrees, cukiln_ptx, kernel, needs_nvcc, nvcc_ptx, outcome, ptx_of, stores
from support import ROOT, finish, python, start, write

pytestmark = needs_nvcc

TUPLES = """#include <tuple>
struct Empty { enum { size = 1 }; };
struct Sized { enum { size = 2 }; };
struct Both : Sized, std::tuple<Empty, int> {};
template <class T> __device__ T of();
__device__ int pick(Empty);
__device__ int pick(...);
template <class T, class = decltype(pick(of<T>()))> constexpr __device__ int can_pick(int) { return 1; }
template <class T> constexpr __device__ int can_pick(...) { return 0; }
template <class T, int = T::size> constexpr __device__ int has_size(int) { return 1; }
template <class T> constexpr __device__ int has_size(...) { return 0; }
"""


@ROUTES
@pytest.mark.parametrize("test", ["can_pick<std::tuple<Empty, int>>(0)", "has_size<Both>(0)"])
def test_a_kernel_that_meets_the_empty_element_of_a_tuple_needs_cxx20(test, host):
    source = TUPLES + stores(test) + host
    with pytest.raises(cukiln.CompileError, match=r"depends on whether an empty element of a tuple.*-std=c\+\+20"):
        ptx_of(source, "-std=c++17")
    assert assert_agrees(source, ["-std=c++20"]) == {"o[0]": "1.0"}


@ROUTES
@pytest.mark.parametrize("flags", [["-std=c++14"], ["-std=c++17", "-lineinfo"]])
def test_any_other_kernel_may_have_such_a_tuple(flags, host):
    source = TUPLES + "namespace { __noinline__ __device__ int twice(int n) { return 2 * n; } }\n"
    body = """const std::tuple<Empty, int, float> items(Empty(), x[1], x[0]);
    o[0] = sizeof(items); o[1] = twice(std::get<1>(items)); o[2] = can_pick<Empty>(0) + has_size<Sized>(0);"""
    assert len(assert_agrees(source + kernel(body) + host, [*flags, "--expt-relaxed-constexpr"])) == 3


@ROUTES
def test_a_source_with_such_a_tuple_need_not_be_valid_cxx20(host):
    source = TUPLES + "struct Point { float x, y; Point() = default; };\n"
    body = "const Point concept = {x[0], x[1]}; o[0] = std::get<1>(std::make_tuple(Empty(), concept.y));"
    assert assert_agrees(source + kernel(body) + host, ["--expt-relaxed-constexpr"]) == {"o[0]": "2.5"}


def test_each_instance_of_a_kernel_has_its_own_trial():
    source = (
        TUPLES
        + """template <bool Asks> __global__ void k(int* o) {
      *o = Asks ? can_pick<std::tuple<Empty, int>>(0) : sizeof(std::tuple<Empty, int>);
    }"""
    )
    program = cukiln.Program(source)
    assert program.kernel("k<false>").compile("sm_80").data
    with pytest.raises(cukiln.CompileError, match="depends on whether an empty element of a tuple"):
        program.kernel("k<true>").compile("sm_80")


def test_cxx11_cannot_take_a_host_function_for_a_field():
    source = """#include <vector>
    template <class T, class = decltype(T::reserve)> constexpr __device__ int has_field(int) { return 1; }
    template <class T> constexpr __device__ int has_field(...) { return 0; }
    """
    with pytest.raises(cukiln.CompileError, match=r"(?s)host type of `std`.*part of std that NVRTC does not get"):
        ptx_of(source + stores("has_field<std::vector<int>>(0)"), "-std=c++11")
    assert_agrees(source + stores("has_field<int>(0)", "sizeof(std::vector<int>)"), ["-std=c++11"])


FUNCTION_TYPES = """template <class T> struct MayThrow { enum { value = 0 }; };
template <class R, class... A> struct MayThrow<R (*)(A...)> { enum { value = 1 }; };
template <class F> __device__ int may_throw(F) { return MayThrow<F>::value; }
template <class F> __noinline__ __device__ int size_of(F function) { return sizeof(function); }
template <class F> __device__ float apply(F function, float x) { return function(x); }
"""


@ROUTES
@pytest.mark.parametrize("function", ["malloc", "&free", "::memcpy", "memset", "clock"])
def test_a_kernel_that_tests_the_type_of_a_c_function_is_refused(function, host):
    with pytest.raises(cukiln.CompileError, match="depends on whether the type of a function such as `malloc`"):
        ptx_of(FUNCTION_TYPES + stores(f"may_throw({function})") + host)


#: In each, the name looks like that of a variable, or no word of the text shows it.
HIDDEN_USES = {
    "after a star": ("", "o[0] = may_throw(*malloc);"),
    "after a macro": ("#define NOTHING\n", "o[0] = may_throw(NOTHING malloc);"),
    "after an extension": ("", "o[0] = may_throw(__extension__ malloc);"),
    "pasted": ("#define PASTE(a, b) a##b\n", "o[0] = may_throw(PASTE(mal, loc));"),
    "skipped variable": ("#if 0\nint free;\n#endif\n", "o[0] = may_throw(free);"),
    "template parameter": ("template <int a, int free = 1> struct S;\n", "o[0] = may_throw(free);"),
    "member": ("struct S { static __device__ void f() { int free = 1; } int free; };\n", "o[0] = may_throw(free);"),
    "branch": ("", "if (x[0] > 9) int free = 1; o[0] = may_throw(free);"),
    "loop": ("", "for (int free = 0; free < 1; ++free) o[1] = free; o[0] = may_throw(free);"),
    "capture": ("", "[free = 1] {}(); o[0] = may_throw(free);"),
    "argument": (
        "template <class F> __device__ int f(int, F g) { return may_throw(g); }\n",
        "int n = 1; o[0] = f(n, free);",
    ),
    "comma": ("", "int n = x[0] < 9 ? 1, free, 2 : 3; o[0] = may_throw(free);"),
    "product": (
        "struct S { template <class F> __device__ int operator*(F f) { return may_throw(f); } };\n",
        "S s; o[0] = (s * free);",
    ),
    "decrement": (
        "struct S { __device__ S operator--(int) { return {}; } template <class F> __device__ int operator>(F f) { return may_throw(f); } };\n",
        "S s; o[0] = s-->free;",
    ),
    "using": ("", "int free = 1; { using ::free; o[0] = may_throw(free); }"),
    "bound": ("", "char free[1 + MayThrow<decltype(&free)>::value]; o[0] = sizeof(free);"),
    "result called": ("", "o[0] = [](auto f) { return [=](int) { return may_throw(f); }; }(free)(1);"),
}


@ROUTES
@pytest.mark.parametrize("case", HIDDEN_USES)
def test_no_spelling_hides_a_use_of_such_a_type(case, host):
    head, body = HIDDEN_USES[case]
    with pytest.raises(cukiln.CompileError, match="on whether the type of a function such as `malloc`"):
        ptx_of(FUNCTION_TYPES + head + kernel(body) + host)


@ROUTES
@pytest.mark.parametrize("function", ["*sqrtf", "PASTE(sq, rtf)", "NOTHING sqrtf"])
def test_no_spelling_hides_the_type_of_a_math_function(function, host):
    head = "#define PASTE(a, b) a##b\n#define NOTHING\n" + FUNCTION_TYPES
    assert assert_agrees(head + stores(f"2 + may_throw({function})") + host) == {"o[0]": "2.0"}


@ROUTES
def test_any_other_kernel_may_name_one(host):
    body = """void* (*set)(void*, int, size_t) = memset;
    const int free = 3, clock = 4;
    o[0] = sizeof(set) + size_of(memcpy) + free + clock; o[1] = 2 + may_throw(sqrtf); o[2] = apply(fabsf, x[2]);"""
    assert len(assert_agrees("#include <cstdarg>\n" + FUNCTION_TYPES + kernel(body) + host)) == 3


@ROUTES
def test_a_source_that_needs_a_trial_may_take_variable_arguments(host):
    source = """#include <cstdarg>
    __device__ int first(int count, ...) {
      va_list list;
      va_start(list, count);
      const int value = va_arg(list, int);
      va_end(list);
      return value;
    }
    """
    assert "st.global" in ptx_of(source + FUNCTION_TYPES + stores("size_of(malloc) + first(1, 2)") + host)


def write_twins(text):
    for folder in ("a", "b"):
        os.utime(write(Path(folder, "twin.h").absolute(), text), (0, 0))
    return '#include "a/twin.h"\n#undef SIZE\n#include "b/twin.h"\n'


@ROUTES
def test_a_kernel_that_depends_on_reading_both_of_two_identical_headers_is_refused(host):
    head = write_twins("#pragma once\n#define SIZE 1\n")
    path = write(Path("k.cu").absolute(), head + "#ifndef SIZE\n#define SIZE 2\n#endif\n" + stores("SIZE") + host)
    assert outcome(nvcc_ptx(path)) == {"o[0]": "2.0"}
    with pytest.raises(cukiln.CompileError, match="two headers with `#pragma once` and the same text"):
        cukiln_ptx(path)
    assert_agrees(head + stores("3") + host)


@ROUTES
def test_identical_headers_are_both_read_if_the_source_cannot_compile_otherwise(host):
    head = write_twins('#pragma once\n#include "part.h"\n')
    write(Path("a/part.h").absolute(), "constexpr int first = 1;\n")
    write(Path("b/part.h").absolute(), "constexpr int second = 2;\n")
    os.utime("b/twin.h", (100, 100))
    assert assert_agrees(head + stores("first + second") + host) == {"o[0]": "3.0"}


def test_the_error_for_two_copies_of_a_definition_names_the_cause():
    head = write_twins("#pragma once\n__device__ int one() { return 1; }\n")
    with pytest.raises(cukiln.CompileError, match=r"(?s)two headers with `#pragma once`.*already been defined"):
        cukiln_ptx(write(Path("k.cu").absolute(), head + stores("one()")))


def test_variables_and_calls_need_no_trial():
    source = """struct Pool { int size, free; __device__ int used() const { return size - free; } };
    template <class T> __device__ T later(const T* clock, T free) { return *clock + free; }
    """
    source += kernel("""long start = 2, clock = 1; (memset)(o, clock, Pool{1, 2}.free);
    for (int free = 0; free < 2; ++free) o[free] = later(&start, clock) + Pool{1, 2}.used();""")
    log = python(f"cukiln.Program({source!r}).kernel('k').compile('sm_80')", env={"CUKILN_LOG": "1"}).stderr
    assert log.count("NVRTC ran") == 1


def test_the_list_has_each_math_function_that_the_prelude_declares_noexcept():
    header = (ROOT / "src/dialect/headers/cukiln/c/never_throwing.h").read_text()
    text = finish(
        start(
            [
                "g++",
                "-E",
                "-P",
                "-xc++",
                "-D__cukiln_uses_include",
                "-D__cukiln_cuda_version=13000",
                write(Path("h").absolute(), header),
            ]
        )
    ).stdout
    declared = re.findall(r"(\w+)\([^()]*\) noexcept", text)
    assert sorted(declared) == (ROOT / "src/dialect/host_lists/noexcept_math.txt").read_text().split()
