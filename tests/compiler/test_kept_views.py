"""A further instance of a file takes one run of NVRTC, and an edit that leaves its device code as it was takes none."""

import json
import re

import pytest
from reuse_support import COSTLY, SCRIPT, without_reuse
from support import python, write

HOST = "#include <vector>\nint host() { return std::vector<int>(3).size(); }\n"
KERNEL = "template <class T, int N> __global__ void k(T* out) { *out = N; }\n"
SLOW = (
    "__global__ void k(float* out) {{\n#pragma unroll\nfor (int i = 0; i < 24; ++i) out[i] = sinf(out[i + 1]);\n{} }}\n"
)
RUN = re.compile(r"^cukiln: (NVRTC|the preprocessor) ran on .* ms, (.*)$", re.MULTILINE)


def runs_for(path, *names, **options):
    """For each instance, the tools that ran in a new process. The results must be those of compiles that reuse nothing."""
    cases = [(str(path), name, options) for name in names]
    result = python(SCRIPT.format(cases=json.dumps(cases), arch="sm_80"), env={"CUKILN_LOG": 1})
    assert [json.loads(line) for line in result.stdout.splitlines()] == without_reuse(*cases)
    return [RUN.findall(log) for log in result.stderr.split("next\n")[:-1]]


def tools(runs):
    return [tool for tool, _ in runs]


def compiles_after(path, text, name="k<int, 1>", **options):
    write(path, text)
    return tools(runs_for(path, name, **options)[0]).count("NVRTC")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "src" / "k.cu"


def test_a_further_instance_is_one_run_however_many_the_first_took(path):
    hard = (
        "#if 0\n__global__ void absent() {}\n#endif\n#define MAKE(x) __global__ void x##_made() {}\nMAKE(a)\n"
        "__device__ void plain(float) {}\n__global__ void plain(int) { int unused; }\n"
    )
    write(path, HOST + hard + KERNEL.replace("{", "{ int idle;"))
    first, *further = runs_for(path, "k<float, 1>", "k<float, 2>", "k<unsigned long, -3>")
    assert len(first) > 3
    assert [tools(runs) for runs in further] == [["NVRTC"], ["NVRTC"]]


def test_an_instance_with_other_names_is_not_preprocessed_again(path):
    write(path, HOST + "struct Mine { __device__ Mine(int) {} };\n" + KERNEL + "void run() { k<int, 1><<<1, 1>>>(0); }")
    assert [tools(runs) for runs in runs_for(path, "k<int, 1>", "k<Mine, 2>")][1] == ["NVRTC"]


def test_an_instance_still_gets_its_macros_and_its_errors(path):
    write(
        path, "#define SIZE 5\n#define short double\n" + HOST + KERNEL.replace("{", '{ static_assert(N < 9, "large");')
    )
    runs_for(path, "k<int, SIZE>", "k<float, SIZE>", "k<int, 1>", "k<short, 1>", "k<int, 9>", "k<Absent, 1>")


def test_an_edit_of_comments_or_host_code_compiles_nothing(path):
    warns = "[[deprecated]] __device__ void old() {}\ntemplate <class T> __device__ void use(T) { int idle; old(); }\n"
    code = warns + KERNEL.replace("{", "{\n use(out);") + "void run() { k<int, 1><<<1, 1>>>(0); }\n"
    assert compiles_after(path, HOST + code) == 1
    assert compiles_after(path, "// New.\n\n" + HOST + code.replace(" use(out);", "// Why.\nuse(out); /* So. */")) == 0
    assert compiles_after(path, HOST + "void more() {\n host();\n}\n" + code) == 0
    assert compiles_after(path, HOST + code.replace("= N", "= -N")) == 1


@pytest.mark.parametrize(
    ("statement", "flags"), [("*out = __LINE__;", []), ("assert(out);", []), ("*out = 1;", ["-lineinfo"])]
)
def test_lines_are_part_of_the_code_where_they_reach_the_binary(path, statement, flags):
    text = f"{HOST}template <class T, int N> __global__ void k(T* out) {{ {statement} }}\n"
    text += "void run() { k<int, 1><<<1, 1>>>(0); }\n"
    compiles_after(path, text, options=flags)
    assert compiles_after(path, "\n" + text, options=flags) == 1


@pytest.mark.full
@pytest.mark.parametrize(("macro", "compiles"), [("1", 0), ("HERE", 1)])
def test_a_slow_source_with_no_host_code_outlasts_its_comments_too(path, macro, compiles):
    write(path.with_name("costly.cuh"), "#define HERE __LINE__\n" + COSTLY + COSTLY.replace("struct S", "struct T"))
    text = '#include "costly.cuh"\n' + SLOW.format(f"*out = {macro};")
    assert compiles_after(path, text, "k") == 1
    assert compiles_after(path, "// New.\n" + text, "k") == compiles


@pytest.mark.full
def test_the_warnings_of_such_a_source_follow_their_lines(path):
    write(path.with_name("costly.cuh"), COSTLY + COSTLY.replace("struct S", "struct T"))
    text = '#include "costly.cuh"\n' + SLOW.format("int idle; // See at line 2.\n")
    assert compiles_after(path, text, "k") == 1
    assert compiles_after(path, "// New.\n" + text, "k") == 0
    assert compiles_after(path, text.replace("See", "Look"), "k") == 1


@pytest.mark.full
def test_cub_is_preprocessed_once_whatever_its_own_code_names(path):
    body = "using Sum = cub::BlockReduce<T, N>; __shared__ typename Sum::TempStorage all; *out = Sum(all).Sum(*out);"
    write(path, "#include <cub/cub.cuh>\n" + HOST + KERNEL.replace("*out = N;", body))
    (runs,) = runs_for(path, "k<float, 64>")
    assert tools(runs) == ["the preprocessor", "the preprocessor", "NVRTC"]


def test_an_edit_of_the_kernel_parses_no_header_again(path, tmp_path):
    padding = "".join(f"typedef int {'long_name_' * 50}{i};\n" for i in range(1100))
    header = write(tmp_path / "include" / "library.cuh", "#define SUM(a, ...) a + __VA_ARGS__\n" + padding + COSTLY)
    uses = "".join(f"S{i} s{i};" for i in range(700))
    text = f"#include <library.cuh>\n#include <vector>\nstruct All {{ {uses} }};\n{KERNEL}"
    text = text.replace("= N", "= SUM(N, sizeof(All), 1000)") + "void run() { k<int, 1><<<1, 1>>>(0); }\n"
    options = {"include_dirs": [str(header.parent)]}
    compiles_after(path, text, **options)
    write(path, text.replace("1000", "2000"))
    (runs,) = runs_for(path, "k<int, 1>", **options)
    assert tools(runs) == ["the preprocessor", "NVRTC"]
    assert "with its headers already parsed" in runs[1][1]
    write(header, header.read_text().replace("a + __VA", "a - __VA"))
    assert compiles_after(path, path.read_text(), **options) == 1


@pytest.mark.parametrize(
    ("default", "edit", "compiles"),
    [
        ("0", ("__global__", "\n__global__"), 0),
        ("LINE()", ("__global__", "\n__global__"), 1),
        ("__builtin_COLUMN()", ("= where", "=   where"), 1),
    ],
)
def test_a_header_ties_a_source_to_its_positions_only_if_its_code_asks_for_them(path, default, edit, compiles):
    padding = f"// {'-' * (2 << 20)}\n"
    header = f"#define LINE() __builtin_LINE()\n__device__ int where(int at = {default}) {{ return at; }}\n"
    write(path.with_name("where.cuh"), padding + header)
    text = '#include "where.cuh"\n__global__ void k(int* out) { *out = where(); }\n'
    compiles_after(path, text, "k")
    assert compiles_after(path, text.replace(*edit), "k") == compiles


def test_a_source_with_a_large_library_is_preprocessed_once(path):
    traits = "#include <type_traits>\n__device__ int bias() { return std::is_signed<int>::value; }\n"
    write(path.with_name("large.cuh"), f"// {'-' * (1 << 20)}\n{traits}")
    write(path, '#include "large.cuh"\n' + HOST + KERNEL.replace("= N", "= N + bias()"))
    assert tools(runs_for(path, "k<int, 1>")[0]) == ["the preprocessor", "NVRTC"]


def test_nvrtc_is_asked_about_itself_in_two_runs_and_only_once(path):
    script = f"cukiln.Program.from_file({str(path)!r}).kernel('k<int, 1>').compile('compute_80')"
    counts = []
    for value in ("1", "2"):
        write(path, "#include <cuda/std/type_traits>\n" + HOST + KERNEL.replace("= N", f"= {value}"))
        counts.append(python(script, env={"CUKILN_LOG": 1}).stderr.count("NVRTC's preprocessor ran"))
    assert counts == [2, 0]
