"""Math functions have nvcc's overloads on both routes, and the macros that rename five of them show nowhere."""

import math
import re
from pathlib import Path

import cukiln
import pytest
from oracle import ARCH, INPUTS, assert_agrees, by_index, cukiln_ptx, needs_nvcc, nvcc_ptx, outcome
from support import write

UNARY = [
    "sqrt",
    "cbrt",
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "logb",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "erf",
    "erfc",
    "lgamma",
    "tgamma",
    "floor",
    "ceil",
    "trunc",
    "round",
    "rint",
    "nearbyint",
    "fabs",
    "abs",
    "labs",
    "llabs",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "ilogb",
    "isnan",
    "isinf",
    "isfinite",
    "signbit",
    "isnormal",
    "fpclassify",
]
BINARY = [
    "pow",
    "atan2",
    "fmod",
    "remainder",
    "fmax",
    "fmin",
    "fdim",
    "hypot",
    "copysign",
    "nextafter",
    "ldexp",
    "scalbn",
    "scalbln",
    "isgreater",
    "isless",
    "islessgreater",
    "isunordered",
]
# CUDA adds these outside `std`.
CUDA_UNARY = [
    "rsqrt",
    "rcbrt",
    "exp10",
    "sinpi",
    "cospi",
    "erfinv",
    "erfcinv",
    "erfcx",
    "normcdf",
    "normcdfinv",
    "j0",
    "y1",
    "cyl_bessel_i0",
]
CUDA_BINARY = ["min", "max", "rhypot", "jn"]
MAIN = "int main() {}\n"
KERNEL = 'extern "C" __global__ void k(double* o, const float* x) {{ {} }}\n'

# For each call, a table with a code for the result's type with each list of arguments, which is 1 where it is ill-formed.
TABLES = """
#include <cmath>
#include <cuda_fp16.h>
enum Plain { kPlain };
struct Wrapped { __device__ operator float() const; };
template <class T> __device__ T of();
template <class T> struct Code { static constexpr int value = 2; };
#define CODE(T, n) template <> struct Code<T> { static constexpr int value = n; };
CODE(bool, 3) CODE(int, 4) CODE(unsigned, 5) CODE(long, 6) CODE(unsigned long, 7) CODE(long long, 8)
CODE(unsigned long long, 9) CODE(float, 10) CODE(double, 11)
#define ROW(F, ...) F<__VA_ARGS__ float>(0), F<__VA_ARGS__ double>(0), F<__VA_ARGS__ int>(0), F<__VA_ARGS__ unsigned>(0), \\
  F<__VA_ARGS__ long>(0), F<__VA_ARGS__ unsigned long long>(0), F<__VA_ARGS__ char>(0), F<__VA_ARGS__ bool>(0), \\
  F<__VA_ARGS__ Plain>(0), F<__VA_ARGS__ Wrapped>(0), F<__VA_ARGS__ __half>(0)
#define ROWS(F) ROW(F, float,), ROW(F, double,), ROW(F, int,), ROW(F, unsigned long,), ROW(F, Wrapped,), ROW(F, __half,)
#define TABLE(name, call, ...) \\
  template <class... A> __device__ constexpr auto code_##name(int) -> decltype(call(of<A>()...), char()) { \\
    return Code<decltype(call(of<A>()...))>::value; } \\
  template <class... A> __device__ constexpr char code_##name(...) { return 1; } \\
  __device__ char table_##name[] = {__VA_ARGS__};
"""


def with_scopes(standard, cudas):
    return [*standard, *(f"std::{name}" for name in standard), *cudas]


def both(source, flags=()):
    path = write(Path("k.cu").absolute(), source)
    return cukiln_ptx(path, flags), nvcc_ptx(path, ["--expt-relaxed-constexpr", *flags])


@pytest.mark.parametrize("header", ["", "#include <cuda_fp16.h>\n"])
@pytest.mark.parametrize("name", ["fmax", "WITH_F(max)"])
def test_mixed_arguments_are_computed_in_double_however_the_function_is_named(header, name):
    macro = "#define WITH_F(rest) f##rest\n" if name != "fmax" else ""
    source = f"{header}{macro}__global__ void k(decltype({name}(16777217, 2.f)) value) {{}}"
    assert [one.type for one in cukiln.Program(source).kernel("k").compile("sm_80").parameters] == ["double"]


@needs_nvcc
@pytest.mark.parametrize(
    "host_code", ["", pytest.param(MAIN, marks=pytest.mark.full)], ids=["as written", "device view"]
)
def test_every_overload_has_nvccs_result_type(host_code):
    rows = dict.fromkeys(with_scopes(UNARY, CUDA_UNARY), "ROW(F,)") | dict.fromkeys(
        with_scopes(BINARY, CUDA_BINARY), "ROWS(F)"
    )
    rows |= dict.fromkeys(["fma", "std::fma"], "ROW(F, float, float,), ROW(F, int, double,)")
    rows |= dict.fromkeys(["frexp", "std::frexp"], "F<float, int*>(0), F<int, int*>(0)")
    rows |= dict.fromkeys(["remquo", "std::remquo"], "F<float, float, int*>(0), F<float, int, int*>(0)")
    source = TABLES
    for i, (call, row) in enumerate(rows.items()):
        # `::pow` keeps this source on the route that it is meant for, where a bare `pow` among a macro's arguments would not.
        source += f"TABLE(n{i}, {call if '::' in call else '::' + call}, {row.replace('F', f'code_n{i}')})\n"
    calls = list(rows)
    # A variable that nothing refers to would be left out.
    stores = "".join(f"o[{i}] = table_n{i}[int(x[0])];" for i in range(len(calls)))
    ours, theirs = (
        {calls[int(i)]: codes.split(", ") for i, codes in re.findall(r"table_n(\d+)\[\d+\] = \{(.*?)\}", ptx)}
        for ptx in both(source + KERNEL.format(stores) + host_code)
    )
    assert len(theirs) == len(calls)
    # NVRTC takes a `__half` where nvcc finds the call ambiguous, and a source for NVRTC may rely on that.
    pairs = [(call, i, pair) for call in calls for i, pair in enumerate(zip(ours[call], theirs[call], strict=True))]
    assert [(call, i, pair) for call, i, pair in pairs if pair[0] != pair[1] and pair[1] != "1"] == []


def bodies(ptx):
    """The instructions of each kernel, without the numbers of registers and labels."""
    found = re.findall(r"\.entry (\w+)\(.*?\n\{(.*?)\n\}\n", ptx, re.DOTALL)
    return {name: sorted(re.findall(r"^\s*(?:@!?%\w+ )?([a-z][\w.]*)", body, re.MULTILINE)) for name, body in found}


@needs_nvcc
@pytest.mark.full
@pytest.mark.parametrize("flags", [[], ["--use_fast_math"]], ids=["precise", "fast"])
def test_every_overload_has_nvccs_instructions(flags):
    calls = [f"std::{name}({x})" for name in UNARY for x in ("f[0]", "d[0]", "i[0]")]
    calls += [f"std::{name}({x})" for name in BINARY for x in ("f[0], f[1]", "d[0], d[1]", "f[0], i[1]", "d[0], i[1]")]
    calls += ["pow(f[0], 2)", "pow(d[0], 2)", "pow(2, i[0])", "__builtin_powi(d[0], i[1])", "__builtin_powf(f[0], 3)"]
    calls += [f"__builtin_{name}(i[0])" for name in ("popcount", "clz", "clzll", "ffs", "ffsll", "abs", "sqrtf", "exp")]
    # nvcc compiles the first of these to a constant, and gives the same results for integers with fewer instructions.
    calls = [
        call
        for call in calls
        if not re.search(r"isnormal|fpclassify|isgreater|isless|isunordered|(is\w+|signbit)\(i", call)
    ]
    source = "#include <cmath>\n" + KERNEL.format("")
    for i, call in enumerate(calls):
        source += f'extern "C" __global__ void k{i}(double* o, const float* f, const double* d, const int* i) {{ *o = {call}; }}\n'
    ours, theirs = map(bodies, both(source, flags))
    assert len(theirs) == len(calls) + 1
    assert [call for i, call in enumerate(calls) if ours[f"k{i}"] != theirs[f"k{i}"]] == []


def test_the_functions_that_nvcc_compiles_to_a_constant_give_the_standards_results():
    stores = """for (int i = 0; i < 10; ++i) {
      o[i] = 1 + fpclassify(x[i] * 1e-38f);
      o[10 + i] = 1 + isnormal(x[i]) + 2 * isless(x[i], 2) + 4 * isunordered(x[i], 0.) + 8 * isgreaterequal(x[i], 500);
    }"""
    nan, infinite, zero, subnormal, normal = range(1, 6)
    classes = [subnormal, normal, normal, nan, infinite, normal, subnormal, normal, zero, normal]
    tests = [1 + (math.isfinite(x) and x != 0) + 2 * (x < 2) + 4 * math.isnan(x) + 8 * (x >= 500) for x in INPUTS]
    ptx = cukiln.Program(KERNEL.format(stores)).kernel("k").compile(ARCH).data.decode()
    assert outcome(ptx) == by_index(map(float, classes + tests))


@needs_nvcc
def test_classification_and_constant_expressions():
    source = """#include <cmath>
    constexpr double kConstant = std::ceil(2.5f) + std::abs(-3) + std::fabs(-0.25f) + std::copysign(2.f, -1.f) + std::isnan(NAN) +
                                 std::signbit(-0.f) + std::isinf(1.f) + std::isfinite(2) + std::isnormal(1e-40f);
    using namespace std;
    """
    stores = """o[0] = kConstant;
    for (int i = 0; i < 10; ++i) o[1 + i] = isnan(x[i]) + 2 * isinf(-x[i]) + 4 * isfinite(x[i]) + 8 * signbit(x[i]) + abs(x[2]);"""
    assert_agrees(source + KERNEL.format(stores), ["--expt-relaxed-constexpr"])


@needs_nvcc
@pytest.mark.parametrize(
    "source",
    [
        "#ifdef isnan\n#define N 1\n#else\n#define N 2\n#endif\n#define VALUE N + sizeof(isnan(x[0]))",
        "#undef signbit\n#undef pow\n#define VALUE sizeof(signbit(x[0])) + sizeof(pow(x[0], 2))",
        "#ifndef isinf\n#define isinf(v) 7\n#endif\n#define VALUE isinf(x[0])",
        "#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n#define op_pow 5\n#define VALUE JOIN(op_, pow) + sizeof(pow(1.f, 2))",
        "#define TEXT_(a) #a\n#define TEXT(a) TEXT_(a)\n#define VALUE sizeof(TEXT(pow))",
        "struct S { float pow; __device__ S(float v) : pow(v) {} };\n#define VALUE S(x[1]).pow + sizeof(::pow(x[0], 2))",
        "namespace op { struct isnan { __device__ int operator()(float v) { return sizeof(::isnan(v)); } }; }\n#define VALUE op::isnan()(x[0])",
    ],
    ids=["ifdef", "undef", "fallback", "pasted", "quoted", "field", "functor"],
)
def test_the_renaming_does_not_show(source):
    assert_agrees(source + "\n" + KERNEL.format("o[0] = VALUE;"))


@pytest.mark.parametrize("host_code", ["", MAIN], ids=["as written", "device view"])
def test_a_kernel_may_have_the_name_of_a_renamed_function(host_code):
    source = "__global__ void pow(double* o, float x) { static_assert(sizeof(pow(x, 2)) == 8); }\n" + host_code
    kernel = cukiln.Program(source).kernel("pow")
    assert kernel.name == "pow"
    assert [parameter.type for parameter in kernel.compile(ARCH).parameters] == ["double*", "float"]


def test_fields_types_and_errors_have_the_names_that_the_user_wrote():
    source = "namespace op { struct pow { int isnan; }; }\n__global__ void k(op::pow p) {}"
    (parameter,) = cukiln.Program(source).kernel("k").compile(ARCH).parameters
    assert (parameter.type, [field.name for field in parameter.fields]) == ("op::pow", ["isnan"])
    with pytest.raises(cukiln.CompileError, match='function "pow"') as failure:
        cukiln.Program("__global__ void k(float* x) { pow(x, 2); }").kernel("k").compile(ARCH)
    assert "__cukiln_pow" not in str(failure.value)


def test_a_source_for_nvrtc_alone_may_have_its_own_math():
    source = """typedef long long int64_t;
    __device__ bool isnormal(float x) { return x != 0; }
    template <class T> __device__ T sqrt(T x, T y) { return x + y; }
    __global__ void k(int64_t* o, float pow) { *o = isnormal(pow) + sqrt(1, 2) + isnan(pow); }"""
    assert cukiln.Program(source).kernel("k").compile(ARCH).data


@pytest.mark.parametrize("host_code", ["", MAIN], ids=["as written", "device view"])
def test_a_library_has_the_overloads_although_a_header_of_the_users_shares_its_name(host_code):
    source = '#include "own/limits"\n#include <cuda/std/limits>\n#include "own/cmath"\n#include <cuda/std/cmath>\n'
    program = cukiln.Program(source + KERNEL.format("") + host_code, headers={"own/limits": "\n", "own/cmath": "\n"})
    assert program.kernel("k").compile(ARCH).data
