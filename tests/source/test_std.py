"""The stand-ins of the C++ library mean what libstdc++ 12 does under nvcc."""

import functools
import re
import shutil
import subprocess

import cukiln
import pytest
from oracle import ARCH, assert_agrees, by_index, needs_nvcc, outcome, run_nvcc
from support import ROOT, python, write

PROBES = ROOT / "tests" / "source" / "std_probes"
TOPICS = ROOT / "src" / "dialect" / "headers" / "cukiln" / "std"
RELAXED = "--expt-relaxed-constexpr"
KERNEL = 'extern "C" __global__ void k(double* o, const float* x)'
# What nvcc includes of the C++ library ahead of every file.
UNASKED = "#include <cmath>\n#include <cstdlib>\n#include <new>\n#include <utility>\n"
HEADERS = [
    "algorithm",
    "array",
    "atomic",
    "chrono",
    "complex",
    "cstddef",
    "functional",
    "iostream",
    "iterator",
    "limits",
    "map",
    "memory",
    "mutex",
    "numeric",
    "optional",
    "random",
    "string",
    "string_view",
    "tuple",
    "unordered_map",
    "variant",
    "vector",
]


def gxx(text, standard, *flags):
    command = ["g++", f"-std=c++{standard}", "-xc++", *flags, "-"]
    return subprocess.run(command, input=text, text=True, capture_output=True)


def has_libstdcxx_12():
    return shutil.which("g++") and "_GLIBCXX_RELEASE 12\n" in gxx("#include <new>", 17, "-E", "-dM").stdout


needs_oracle = pytest.mark.skipif(not has_libstdcxx_12(), reason="needs g++ 12")


def quick_or_full(cases, quick):
    return [pytest.param(*case, marks=[] if case in quick else [pytest.mark.full]) for case in cases]


def compile_ptx(source, *options):
    return cukiln.Program(source, options=list(options)).kernel("k").compile(ARCH).data.decode()


PROBE_RUNS = [(name, standard) for name in ("traits", "values") for standard in (11, 14, 17, 20)]
PROBE_RUNS += [("traits", None), ("algorithms", 20), ("host_types", 17), ("host_types", 20)]


@needs_nvcc
@needs_oracle
@pytest.mark.parametrize(
    ("name", "standard"), quick_or_full(PROBE_RUNS, [("traits", None), ("values", 20), ("algorithms", 20)])
)
def test_probes_give_nvccs_values(name, standard):
    """The index of a number that differs is its line in the file."""
    stored = assert_agrees(PROBES / f"{name}.cu", [RELAXED] + ([f"-std=c++{standard}"] if standard else []))
    assert len(stored) >= 70


def test_sort_does_not_recurse_so_its_stack_has_a_known_size():
    body = "{ for (int i = 0; i < 70; ++i) o[i] = i * 37 % 70 + 1; std::sort(o, o + int(x[7]) - 430); }"
    ptx = compile_ptx(f"#include <algorithm>\n{KERNEL}{body}", "-std=c++20")
    assert "call" not in ptx
    assert outcome(ptx) == by_index(map(float, range(1, 71)))


@functools.cache
def all_feature_macros():
    return sorted(re.findall(r"#define (__cpp_lib_\w+)", gxx("#include <bits/stdc++.h>", 20, "-E", "-dM").stdout))


@needs_oracle
@pytest.mark.parametrize(
    ("header", "standard"),
    quick_or_full(
        [(header, standard) for header in ["new", "version", *HEADERS] for standard in (14, 17, 20)],
        [("new", 17), ("version", 20), ("vector", 17)],
    ),
)
def test_a_header_defines_its_own_feature_macros(header, standard):
    include = f"#include <{header}>\n"
    theirs = dict(re.findall(r"#define (\w+) (\d+)L", gxx(UNASKED + include, standard, "-E", "-dM").stdout))
    checks = [f"#if {name} + 0 != {theirs.get(name, 0)}\n#error {name}\n#endif\n" for name in all_feature_macros()]
    assert ".entry k" in compile_ptx(include + "".join(checks) + KERNEL + "{}", f"-std=c++{standard}")


def using_lines(names):
    return "".join(f"namespace probe{i} {{ using std::{name}; }}\n" for i, name in enumerate(names))


def declared_by_libstdcxx(includes, standard, names):
    log = gxx(includes + '#line 1 "names"\n' + using_lines(names), standard, "-fsyntax-only", "-w").stderr
    absent = {names[int(line) - 1] for line in re.findall(r"^names:(\d+):\d+: error", log, re.M)}
    return set(names) - absent


@functools.cache
def our_names():
    """The words of our topics that libstdc++ has in `std`, apart from those of the C library."""
    text = "".join(re.sub(r'//.*|#include.*|".*?"', "", path.read_text()) for path in TOPICS.rglob("*.h"))
    words = sorted(set(re.findall(r"\b[a-z]\w*", text)) - {"operator", "template", "typename"})
    in_c = declared_by_libstdcxx("#include <cmath>\n#include <cstdio>\n#include <ctime>\n", 11, words)
    return sorted(declared_by_libstdcxx("#include <bits/stdc++.h>\n", 20, words) - in_c)


# libstdc++ declares these in passing, for its own use, in headers in which they are of no use to others.
DECLARED_IN_PASSING = """bad_cast byte char_traits find istream_iterator locale lock_guard mutex ostream_iterator type_info
                         uniform_int_distribution valarray"""


@needs_oracle
@pytest.mark.full
@pytest.mark.parametrize("standard", [17, 20])
@pytest.mark.parametrize("header", ["new", *HEADERS])
def test_a_header_shows_the_names_that_libstdcxxs_does_and_no_others(header, standard):
    include = f"#include <{header}>\n"
    theirs = declared_by_libstdcxx(UNASKED + include, standard, our_names())
    # A namespace can only take a name that is still free.
    free = "".join(f"namespace std {{ namespace {name} {{}} }}\n" for name in our_names() if name not in theirs)
    source = include + using_lines(sorted(theirs - set(DECLARED_IN_PASSING.split()))) + free + KERNEL + "{}"
    assert ".entry k" in compile_ptx(source, f"-std=c++{standard}")


@needs_oracle
@pytest.mark.full
def test_each_name_opens_the_gate_of_its_topic():
    table = (ROOT / "src/dialect/cxx_headers.cpp").read_text().partition("kTopics")[2].partition("});")[0]
    rows = re.findall(r'\{"(?:host/)?(\w+)"(?:, "(.*?)")?', re.sub(r'"\s+"', "", table))
    # Names that open the same topics can share a compile without helping each other.
    groups = {}
    for name in our_names():
        opened = [topic for topic, gates in rows if name.startswith(tuple((gates or topic).split()))]
        groups.setdefault(tuple(opened), []).append(name)
    for names in groups.values():
        assert ".entry k" in compile_ptx(
            "#include <bits/stdc++.h>\n" + using_lines(names) + KERNEL + "{}", "-std=c++20"
        )


@needs_nvcc
@pytest.mark.parametrize(
    ("statement", "standard", "function"),
    quick_or_full(
        [
            ("std::swap(o[0], o[1]);", 17, "swap_needs_cxx20"),
            ("std::tie(o[0], o[1]) = std::make_pair(x[0], x[1]);", 17, "tuple_assignment_needs_cxx20"),
            ("std::fill(o, o + 2, x[0]);", 17, "fill_needs_cxx20"),
            ("std::stable_sort(o, o + 2);", 20, "std::stable_sort"),
            ("*o = std::abs(std::complex<float>(x[0], x[1]));", 20, "std::abs"),
        ],
        [("std::swap(o[0], o[1]);", 17, "swap_needs_cxx20")],
    ),
)
def test_a_kernel_cannot_call_a_host_function_of_the_library(tmp_path, statement, standard, function):
    includes = "#include <algorithm>\n#include <complex>\n#include <tuple>\n"
    flags = [RELAXED, f"-std=c++{standard}"]
    path = write(tmp_path / "k.cu", f"{includes}{KERNEL} {{ {statement} }}")
    assert "calling a __host__ function" in run_nvcc(path, flags).stderr
    with pytest.raises(cukiln.CompileError, match=re.escape(function)):
        cukiln.Program.from_file(path, options=flags).kernel("k").compile("sm_80")

    unused = f"{includes}__host__ __device__ void unused(double* o, const float* x) {{ {statement} }}\n{KERNEL} {{}}"
    assert cukiln.Program(unused, options=flags).kernel("k").compile("sm_80").data


def test_the_algorithm_move_is_found_beside_nvrtcs_own():
    source = "__global__ void k(int* out) { int in[] = {417}; std::move(in, in + 1, std::move(out)); }"
    assert " 417;" in compile_ptx(source, "-std=c++20")


BOTH_LIBRARIES = """
struct Plain { int a, b; };
extern "C" __global__ void k(int* out) {
  const auto [a, b] = cuda::std::make_tuple(1, 2);
  const auto [c, d] = std::make_tuple(10, 20);
  const auto [e, f] = Plain{100, 200};
  cuda::std::optional<std::array<int, 1>> maybe;
  maybe.emplace();
  std::construct_at(out, a + b + c + d + e + f + (*maybe)[0] + __cpp_lib_constexpr_dynamic_alloc / 201907);
}"""
OURS = "#include <array>\n#include <memory>\n#include <tuple>\n"
NVIDIAS = "#include <cuda/std/iterator>\n#include <cuda/std/optional>\n#include <cuda/std/tuple>\n"


@pytest.mark.full
@pytest.mark.parametrize("nvrtc", ["", "12.4/nvidia/cuda_nvrtc/lib", "13.5/nvidia/cu13/lib"])
def test_std_and_libcudacxx_can_be_included_in_either_order(nvrtc):
    folder = ROOT / "build" / "toolchains" / nvrtc
    if nvrtc and not folder.exists():
        pytest.skip("needs that release of NVRTC")
    code = f"""
import cukiln
for includes in {(OURS + NVIDIAS, NVIDIAS + OURS)!r}:
    program = cukiln.Program(includes + {BOTH_LIBRARIES!r}, options=["-std=c++20"])
    assert b" 334;" in program.kernel("k").compile("{ARCH}").data
"""
    python(code, env={"CUKILN_NVRTC": str(folder)} if nvrtc else {})
