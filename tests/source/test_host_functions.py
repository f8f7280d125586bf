"""A test for a function that only the host has is an error, wherever it stands and however it is spelled."""

import re
import subprocess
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
from support import ROOT, finish, python, start, write

pytestmark = needs_nvcc

LISTS = ROOT / "src" / "dialect" / "host_lists"
REFUSAL = "uses or tests a part of std that NVRTC does not get"
HEAD = """#define PASTE(a, b) a##b
#define SAME(x) x
#define LENGTH(x) strlen(x)
#define APPLY(function, x) function(x)
#define ARGUMENTS (T::name)
#define TYPE_OF decltype
#define IF(condition) template <class T, bool = condition>
struct Named { static constexpr const char* name = "abc"; };
template <int> struct Number { using type = int; };
template <class T> __device__ T of();
template <class T> constexpr __device__ int can(...) { return 0; }
"""
CAN = " constexpr __device__ int can(int) { return 1; }\n"


def assert_refused_though_nvcc_finds_it(declaration, host="", *flags):
    source = HEAD + declaration + stores("can<Named>(0)") + host
    assert outcome(nvcc_ptx(write(Path("k.cu").absolute(), source), flags)) == {"o[0]": "1.0"}
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source, *flags)


@ROUTES
@pytest.mark.parametrize(
    "head",
    [
        "template <class T, int = strlen(T::name)>",
        "template <class T, bool = (2 > 1 || atoi(T::name))>",
        "template <class T, int = int{2} + strlen(T::name)>",
        "template <class T, bool = 2 >= strlen(T::name)>",
        "template <class T, int = sizeof strlen(T::name)>",
        "template <class T, int = __alignof__(strlen(T::name))>",
        "template <class T, class = typeof(strlen(T::name))>",
        "template <class T, class = decltype(LENGTH(T::name))>",
        "template <class T, class = decltype(APPLY(strlen, T::name))>",
        "template <class T, class = decltype(strlen ARGUMENTS)>",
        "template <class T, class = decltype(PASTE(str, len)(T::name))>",
        "template <class T, class = TYPE_OF(strlen(T::name))>",
        "template <class T, class = SAME(decltype)(atoi(T::name))>",
        "IF(true || atoi(T::name))",
    ],
)
def test_in_the_parameters_of_a_template(head, host):
    assert_refused_though_nvcc_finds_it(head + CAN, host)


@pytest.mark.parametrize(
    "declaration",
    [
        "template <class T> constexpr __device__ typename Number<strlen(T::name)>::type can(int) { return 1; }\n",
        "template <class T> constexpr __device__ int can(char (*)[strlen(T::name)]) { return 1; }\n",
        "template <class T> concept Long = strlen(T::name) > 2;\ntemplate <Long T>" + CAN,
        "template <class T> requires (sizeof(T) > 0) && (strlen(T::name) > 2)" + CAN,
        """constexpr auto ask = []<class T>(T) -> Number<strlen(T::name)> { return {}; };
        template <class T, class = decltype(ask(T()))>"""
        + CAN,
    ],
)
def test_in_the_rest_of_a_declaration(declaration):
    assert_refused_though_nvcc_finds_it(declaration, "", "-std=c++20")


@ROUTES
@pytest.mark.parametrize(
    ("header", "call"),
    [
        ("math.h", "sinl(sizeof(T) * of<decltype(*T::name)>())"),
        ("string.h", "strnlen(T::name, 1)"),
        ("cuda_runtime.h", "cudaSetDevice(*T::name)"),
        ("cuda.h", "cuInit(*T::name)"),
        ("omp.h", "omp_set_num_threads(*T::name)"),
        ("immintrin.h", "_bit_scan_forward(*T::name)"),
        ("stdlib.h", "PASTE(a, 64l)(T::name)"),
        ("omp.h", "PASTE(omp_set, _num_threads)(*T::name)"),
    ],
)
def test_for_the_function_of_any_library(header, call, host):
    assert_refused_though_nvcc_finds_it(
        f"#include <{header}>\ntemplate <class T, class = decltype({call})>" + CAN, host
    )


def test_for_a_function_whose_name_has_a_macros_number():
    macros = "#define BITS 64l\n#define JOIN(a, b) PASTE(a, b)\n"
    assert_refused_though_nvcc_finds_it(macros + "template <class T, class = decltype(JOIN(a, BITS)(T::name))>" + CAN)


FMT = """namespace fmt {
int vprint(const char*);
template <class T> const T* ptr(T);
}
"""


@pytest.mark.parametrize(
    ("header", "text", "declarations", "call"),
    [
        ("fmt/core.h", FMT, "using namespace fmt;", "vprint(T::name)"),
        ("fmt/core.h", FMT, "using namespace fmt;", "ptr(T())"),
        ("fmt/core.h", FMT, "using namespace fmt; __device__ void vprint(const void*);", "vprint(T::name) + 1"),
        ("fmt/core.h", FMT, "using namespace fmt; namespace own { struct ptr; }", "ptr(T())"),
        ("fmt/core.h", FMT, "namespace format = fmt; using namespace format;", "vprint(T::name)"),
        ("fmt/core.h", FMT, "namespace fmt { struct Mine; } using namespace fmt;", "vprint(T::name)"),
        ("mkl.h", "int dot(const char*);", "template <class T> __device__ void dot(T);", "dot(T::name) + 1"),
        ("opencv2/core.hpp", "int cvRound(int);", "__device__ void cvRound(double);", "cvRound(+*T::name) + 1"),
    ],
)
def test_for_a_function_of_a_library_with_no_list(tmp_path, header, text, declarations, call):
    write(tmp_path / "include" / header, text)
    head = f"#include <{header}>\n{declarations}\ntemplate <class T, class = decltype({call})>"
    source = write(Path("k.cu").absolute(), HEAD + head + CAN + stores("can<Named>(0)"))
    assert outcome(nvcc_ptx(source, [f"-I{tmp_path / 'include'}"])) == {"o[0]": "1.0"}
    with pytest.raises(cukiln.CompileError, match=r"uses or tests a .* NVRTC does not get"):
        ptx_of(source.read_text())


@pytest.mark.parametrize(
    "directive", ["using namespace cv;", "void f() { using namespace fmt; }", "using namespace cub;"]
)
def test_a_using_directive_leaves_alone_the_calls_that_it_cannot_reach(directive):
    source = f"""#include <opencv2/core.hpp>
    #include <fmt/core.h>
    #include <cub/cub.cuh>
    namespace own {{ __device__ float twice(float a) {{ return 2 * a; }} }}
    namespace own {{ struct Row {{ float first; }}; }}
    using own::Row;
    __device__ float half_of(float a) {{ return a / 2; }}
    template <class T> __device__ auto before(T a) -> decltype(half_of(a)) {{ return half_of(a); }}
    {directive}
    template <class T> __device__ auto after(T a) -> decltype(own::twice(Row().first + a)) {{ return own::twice(a); }}
    __device__ float later(float a) {{ return half_of(a) + sqrt(a) + sizeof(std::sqrt(a)); }}
    """
    assert outcome(ptx_of(source + stores("before(6.0f)", "after(2.0f)", "later(4.0f)"))) == {
        "o[0]": "3.0",
        "o[1]": "4.0",
        "o[2]": "8.0",
    }


def test_a_library_in_an_include_folder_is_read(tmp_path):
    write(tmp_path / "include" / "fmt" / "core.h", FMT)
    source = """#include <fmt/core.h>
    using namespace fmt;
    constexpr __device__ int padded(int n) { return n + 1; }
    template <int N, int M = padded(N)> __device__ int size() { return M; }
    """
    assert assert_agrees(source + stores("size<2>()"), [f"-I{tmp_path / 'include'}"]) == {"o[0]": "3.0"}


@ROUTES
def test_a_header_with_no_list_leaves_the_sources_own_names_alone(host):
    source = """#include <immintrin.h>
    enum Size { small = 2 };
    struct Wrapped { float value; friend __device__ float opened(Wrapped w) { return w.value; } };
    namespace own { __device__ float twice(float a) { return 2 * a; } }
    using own::twice;
    template <class F, class T, bool = small < 3> __device__ auto apply(F f, T a) -> decltype(f(twice(T(a)))) {
      return f(twice(a));
    }
    template <class T> __device__ auto open(T a) -> decltype(opened(a) + sinf(1)) { return opened(a); }
    """
    values = ["apply([](float a) { return a + 1; }, x[0])", "open(Wrapped{x[1]})"]
    assert len(assert_agrees(source + stores(*values) + host)) == len(values)


@ROUTES
def test_a_constant_call_cannot_reach_the_sources_overload_in_place_of_the_librarys(host):
    source = "template <class T> constexpr __device__ int strlen(T) { return 7; }\n"
    with pytest.raises(cukiln.CompileError, match=REFUSAL):
        ptx_of(source + kernel('constexpr int n = strlen("abc"); o[0] = n;') + host)


@ROUTES
def test_a_source_may_use_the_names_of_such_functions_for_its_own(host):
    source = """template <class T> __device__ T select(bool first, T a, T b) { return first ? a : b; }
    template <class T> __device__ auto larger(T a, T b) -> decltype(select(a > b, a, b)) { return select(a > b, a, b); }
    template <class T, int index> __device__ T div(T a, T b) { return a / b + index; }
    __device__ float link(float a, float b) { return a + b; }
    template <class T> struct Sum { T pipe; __device__ Sum(T a) : pipe(link(a, a)) {} };
    template <class T> __device__ T sum(const T* x) { return x[int(link(0, 1))] < link(1, 2) ? link(x[0], x[1]) : 0; }
    """
    values = ["larger(x[0], x[1])", "div<float, 1>(x[0], x[1])", "Sum<float>(x[0]).pipe", "sum(x)"]
    assert len(assert_agrees(source + stores(*values) + host)) == len(values)


def test_such_names_and_a_pasted_namespace_leave_a_source_as_it_is_written():
    source = """#define JOIN(a, b) a##b
    #define own JOIN(own_, version)
    namespace own { template <class T> __device__ T select(T a) { return a; } }
    template <class T> __device__ auto f(T a) -> decltype(own::select(a)) { return exp(exp(own::select(a))); }
    """
    source += stores("f(x[0])")
    log = python(f"cukiln.Program({source!r}).kernel('k').compile('sm_80')", env={"CUKILN_LOG": "1"}).stderr
    assert log.count(" ran on ") == 1


@pytest.mark.parametrize("path", sorted(LISTS.glob("*_functions.txt")), ids=lambda path: path.stem)
def test_each_list_is_sorted(path):
    names = [entry.partition("/")[0] for entry in path.read_text().split()]
    assert names == sorted(set(names))


@pytest.mark.full
def test_each_global_function_is_declared_or_is_listed_as_lacking():
    if host_releases() != OUR_RELEASES:
        pytest.skip("needs libstdc++ 12 and glibc 2.36")
    head = "#include <bits/stdc++.h>\n#include <cuda.h>\n#include <cuda_runtime.h>\n"
    code = finish(start(["nvcc", "-E", "-std=c++20", write(Path("all.cpp").absolute(), head)])).stdout

    def those_that_compile(line, words):
        text = code + '# 1 "lines"\n' + "".join(line.format(word) + "\n" for word in words)
        command = ["g++", "-std=c++20", "-w", "-fsyntax-only", "-xc++-cpp-output", "-"]
        errors = subprocess.run(command, input=text, text=True, capture_output=True).stderr
        failed = {int(number) - 1 for number in re.findall(r"lines:(\d+):\d+: error", errors)}
        return {word for i, word in enumerate(words) if i not in failed}

    words = sorted(set(re.findall(r"\b([a-z]\w*)\s*\(", code)))
    # Only a function can have both an overload and a class of its name beside it.
    functions = those_that_compile("namespace of_{0} {{ using ::{0}; void {0}(struct Own*); struct {0}; }}", words)
    functions -= those_that_compile("using is_{0} = ::{0};", sorted(functions))
    listed = {entry.partition("/")[0] for path in LISTS.glob("*_functions.txt") for entry in path.read_text().split()}
    assert len(functions & listed) > 2000
    # These two are macros too, and so are never called by these names.
    others = sorted(functions - listed - {"alloca", "setjmp"})
    ptx_of(kernel("".join(f"{{ using ::{name}; }}\n" for name in others)), "-std=c++20")
