"""A stand-in takes no name for its own purposes that a user's macro may have, as `N` has after `-DN=4`."""

import re
import string

import cukiln
from support import ROOT

HEADERS = ROOT / "src" / "dialect" / "headers"
NOT_CODE = re.compile(
    r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|^\s*#\s*(?:include|pragma|error).*|__has_include\(.*?\)', re.M
)
MACRO = re.compile(r"^\s*#\s*define\s+\w+\(([^)]*)\)(.*)", re.M)
WORD = r"\b[A-Za-z]\w*"
KEYWORDS = "bool char class const double float int long short signed typename unsigned void volatile"
TYPE = r"(?:\b(?:auto|bool|char|double|float|int|long|short|size_t|unsigned|_[A-Z]\w*)\b|\w_t\b|\w>+)[\s&*.]*"


def code_of(path):
    """The text with no comments or strings, and with no parameters of macros, which no other macro can touch."""

    def without_parameters(macro):
        parameters = re.findall(r"\w+", macro[1])
        return re.sub(r"\w+", lambda word: "_Parameter" if word[0] in parameters else word[0], macro[2])

    return MACRO.sub(without_parameters, NOT_CODE.sub("", path.read_text().replace("\\\n", " ")))


def private_names(code):
    """The unreserved names of template parameters, of functions' parameters and of local variables."""
    template_parameters = re.findall(rf"[<,]\s*(?:class|typename)[\s.]+({WORD})\s*[,=>]", code)
    parameters = re.findall(
        rf"[(,]\s*(?:const\s+|volatile\s+)*[\w:]*{TYPE}(?<=[\s&*.])({WORD})\s*(?:[,)]|=[^=]|:[^:])", code
    )
    bodies = re.findall(r"\)\s*(?:const\s*|noexcept\s*)*\{([^{}]*)", code)
    variables = [name for body in bodies for name in re.findall(rf"{TYPE}(?<=[\s&*])({WORD})\s*(?:=[^=]|;)", body)]
    return set(template_parameters + parameters + variables) - set(KEYWORDS.split())


def test_the_scan_finds_each_kind_of_private_name(tmp_path):
    path = tmp_path / "sample.h"
    path.write_text(
        """// template <class Comment>
        #define __TWICE(value) template <class value> struct __twice;
        template <class T, int N, class _Up> __device__ T public_name(const _Up& x, float* __y) { int i = 0; }
        struct Public { int member = 0; };"""
    )
    assert private_names(code_of(path)) == {"T", "N", "x", "i"}


def test_stand_ins_use_only_reserved_names_for_their_own_purposes():
    paths = [path for path in HEADERS.rglob("*") if path.is_file() and not path.name.startswith(".")]
    found = {str(path.relative_to(HEADERS)): private_names(code_of(path)) for path in paths}
    assert len(found) > 100
    assert {name: sorted(words) for name, words in found.items() if words} == {}


def test_the_whole_cxx_library_compiles_with_short_names_as_macros():
    # `std::numbers::e` and the members of a `float4` are public, and the kernel needs a name.
    names = [*sorted(set(string.ascii_letters) - set("ekxyzw")), "Args", "Size", "It", "result", "other", "lhs", "rhs"]
    source = "#define __cukiln_inside_cccl\n#include <bits/stdc++.h>\n#undef __cukiln_inside_cccl\n"
    source += "__global__ void k(int* out) { *out = std::get<1>(std::make_tuple(1, N)); }"
    program = cukiln.Program(source, options=["-std=c++20", *(f"-D{name}=417" for name in names)])
    assert b" 417;" in program.kernel("k").compile("compute_80").data
