"""Code that asks about g++ or its libraries gets nvcc's answer, or an error that says how to get it."""

from pathlib import Path

import cukiln
import pytest
from oracle import (
    ARCH,
    ROUTES,
    assert_agrees,
    kernel,
    needs_nvcc,
    outcome,
    ptx_of,
    run_nvcc,
    stores,
    stores_whether_defined,
)
from support import write

pytestmark = needs_nvcc

ENUMS = """
enum Plain { a, b };
enum Negative { c = -1 };
enum Stated : int { d };
enum Wide { e = 1L << 40 };
enum Empty {};
enum __attribute__((packed)) Packed { f };
enum Byte : unsigned char { g };
enum class Scoped { h };
template <class T> __device__ int describe() { return 10 * sizeof(T) + (T(-1) < T(1)); }
"""


@ROUTES
@pytest.mark.parametrize(
    ("header", "trait"),
    [
        ("cstddef", "__underlying_type({})"),
        ("type_traits", "std::underlying_type_t<{}>"),
        ("cuda/std/type_traits", "cuda::std::underlying_type_t<{}>"),
    ],
)
def test_an_enumeration_has_nvccs_underlying_type(header, trait, host):
    names = ["Plain", "const Plain", "Negative", "Stated", "Wide", "Empty", "Packed", "Byte", "Scoped"]
    values = [f"describe<{trait.format(name)}>()" for name in names]
    assert_agrees(f"#include <{header}>\n{ENUMS}{stores(*values)}{host}")


@pytest.mark.parametrize("trait", ["__underlying_type({})", "std::underlying_type_t<{}>"])
def test_before_cxx17_an_underlying_type_in_doubt_is_refused(trait):
    def source(*names):
        return "#include <type_traits>\n" + ENUMS + stores(*(f"describe<{trait.format(name)}>()" for name in names))

    assert_agrees(source("Negative", "Byte", "Scoped"), ["-std=c++14"])
    with pytest.raises(cukiln.CompileError, match=r"pass -std=c\+\+17, or use compiler="):
        ptx_of(source("Plain"), "-std=c++14")


@ROUTES
def test_noinline_is_a_keyword_and_no_macro(host):
    source = "__device__ __noinline__ int twice(int v) { return 2 * v; }\n"
    source += kernel("o[0] = twice(x[1]);\n#ifdef __noinline__\no[1] = 1;\n#endif") + host
    assert_agrees(source)
    assert "call" in ptx_of(source)


@ROUTES
def test_a_source_may_define_noinline_where_it_is_no_macro(host):
    source = "#ifndef __noinline__\n#define __noinline__ __attribute__((__noinline__))\n#define OWN 1\n#endif\n"
    source += "__device__ __noinline__ int twice(int v) { return 2 * v; }\n"
    assert_agrees(source + stores("twice(x[1])", "OWN") + host)


def test_file_name_is_the_last_part_of_the_path(tmp_path):
    write(tmp_path / "folder" / "header.h", '#define HERE __FILE_NAME__\nconstexpr int kSize = sizeof(HERE ":");\n')
    body = "#ifdef __FILE_NAME__\no[0] = kSize; o[1] = sizeof(HERE); o[2] = HERE[0];\n#endif"
    assert len(assert_agrees(write(tmp_path / "main.cu", '#include "folder/header.h"\n' + kernel(body)))) == 3


@ROUTES
def test_timestamp_is_defined_but_only_for_the_host_to_use(host):
    assert assert_agrees(stores_whether_defined("__TIMESTAMP__") + "const char* built = __TIMESTAMP__;" + host)
    with pytest.raises(cukiln.CompileError, match=r'__TIMESTAMP__.*compiler="nvcc"'):
        ptx_of(stores("__TIMESTAMP__[0]") + host)


@ROUTES
@pytest.mark.parametrize("standard", ["-std=c++14", "-std=c++17"])
def test_the_headers_that_nvcc_includes_unasked_have_their_guards(standard, host):
    macros = """_ALLOCA_H _ASSERT_H _CTYPE_H _ENDIAN_H _GCC_LIMITS_H_ _LIBC_LIMITS_H_ _LIMITS_H___ _MATH_H _STDDEF_H
    _STDDEF_H_ _STDIO_H _STDLIB_H _STRING_H _STRINGS_H _SYS_TYPES_H _TIME_H _GLIBCXX_CMATH _GLIBCXX_CSTDLIB
    _GLIBCXX_CXX_CONFIG_H _GLIBCXX_MATH_H _GLIBCXX_STDLIB_H _GLIBCXX_TYPE_TRAITS _GLIBCXX_UTILITY _INITIALIZER_LIST _NEW
    _GLIBCXX_NUMERIC_LIMITS _STDINT_H _ERRNO_H _GLIBCXX_VECTOR _GLIBCXX_COMPLEX _GLIBCXX_DEBUG"""
    assert_agrees(stores_whether_defined(macros) + host, [standard])


def test_an_included_header_has_its_guard():
    headers = """cstdint vector complex cfloat cerrno cfenv cinttypes clocale cstdarg cwctype typeinfo version streambuf
    exception"""
    macros = """_STDINT_H _GLIBCXX_CSTDINT _GLIBCXX_VECTOR _GLIBCXX_COMPLEX _FLOAT_H___ _ERRNO_H _FENV_H _INTTYPES_H
    _LOCALE_H _STDARG_H _WCTYPE_H _WCHAR_H _TYPEINFO _GLIBCXX_VERSION_INCLUDED _GLIBXX_STREAMBUF __EXCEPTION__"""
    includes = "".join(f"#include <{header}>\n" for header in headers.split())
    assert len(assert_agrees(includes + stores_whether_defined(macros))) == len(macros.split())


def test_a_guard_that_another_header_may_bring_is_refused_only_if_device_code_depends_on_it():
    with pytest.raises(cukiln.CompileError, match=r'_GLIBCXX_ARRAY.*compiler="nvcc"'):
        ptx_of("#include <regex>\n" + stores_whether_defined("_GLIBCXX_ARRAY"))
    assert_agrees("#include <regex>\n#ifdef _GLIBCXX_ARRAY\nvoid print(std::array<int, 2>);\n#endif\n" + stores(1))


def test_a_header_with_one_of_the_c_librarys_guards_is_read_only_if_the_source_needs_it():
    header = "#ifndef _MATH_H\n#define _MATH_H\n#define OWN 417\n#endif\n"
    assert_agrees(header + stores_whether_defined("OWN"))
    assert " 417;" in ptx_of(header + "__global__ void k(int* o) { *o = OWN; }")


@ROUTES
def test_line_is_the_first_of_a_call_that_spans_lines(host):
    macros = """#define WHERE(...) (1000 * sizeof(#__VA_ARGS__) + __LINE__)
    #define INDIRECT(a) WHERE(a)
    #define ALIAS WHERE
    """
    calls = ['WHERE(1, // one\n ")" /* two\n */ + 2\n)', "INDIRECT(\n1)", "ALIAS\n(1) + __LINE__", "__LINE__"]
    assert_agrees(macros + stores(*calls) + host)


@pytest.mark.parametrize(
    "block",
    ["{ %s }", "if (argc) { %s }", "if (argc) {} else { for (int i = 0; i < 2; ++i) { %s } }", "do { %s } while (0);"],
)
def test_an_assertion_in_an_inner_block_of_host_code_is_checked(block):
    def source(size):
        inner = f'constexpr int kSize = {size}; static_assert(kSize == 4, "wrong size");'
        return stores(1) + f"int main(int argc, char**) {{ constexpr int kSize = 3; {block % inner} }}"

    assert_agrees(source(4))
    assert "wrong size" in run_nvcc(write(Path("wrong.cu"), source(5))).stderr
    with pytest.raises(cukiln.CompileError, match="wrong size"):
        ptx_of(source(5))


def test_an_assertion_in_an_inner_block_is_not_checked_against_a_name_that_is_hidden_there():
    body = "for (char i = 0; i < 2; ++i) { static_assert(sizeof(i) == 1); } { constexpr char i = 1; } "
    assert_agrees("constexpr int i = 0;\n" + stores("i + 1") + f"int main() {{ {body} }}")


def test_a_throw_or_a_typeof_may_touch_a_colon():
    source = """#include <stdexcept>
    constexpr int positive(int n) { return n>0?n:throw std::invalid_argument("n"); }
    constexpr int chosen(int n) { switch (n) { case 1:return 2; default:throw "n"; } }
    class Box { public:__typeof__(1) value; };
    constexpr int kSum = positive(2) + chosen(1);
    """
    assert_agrees(source + stores("kSum + Box{3}.value"), ["--expt-relaxed-constexpr"])


def test_host_types_of_std_compile_beside_torchs_types():
    source = "#include <c10/util/Half.h>\n#include <exception>\n#include <memory>\n"
    source += stores("sizeof(c10::Half) + sizeof(std::exception_ptr) + sizeof(std::shared_ptr<int>)")
    assert outcome(cukiln.Program(source).kernel("k").compile(ARCH).data.decode()) == {"o[0]": "26.0"}


@needs_nvcc
@pytest.mark.parametrize(
    "flags", ["-Xcompiler -std=c++17", "-Xcompiler=-std=c++14 -std=c++17", "-Xcompiler -std=gnu++14"]
)
def test_the_host_compilers_standard_decides_the_macros(flags):
    assert_agrees(stores("__cplusplus"), flags.split())
    assert_agrees(stores_whether_defined("linux unix __STRICT_ANSI__"), flags.split())
