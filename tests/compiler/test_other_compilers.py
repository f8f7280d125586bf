"""Linking, line info, and nvcc."""

import pickle
import re
import shutil
from pathlib import Path

import cukiln
import pytest
from support import STORE_VALUE, build, python, stored_value, tool, tool_json, write

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")

CALLER = "extern __device__ int total;\n__device__ int helper();\ntemplate <int N> __global__ void k(int* out) { *out = helper() + N; }\n"
HELPER = '#include "value.cuh"\n__device__ int total;\n__device__ int helper() { return total += VALUE; }\nvoid on_the_host() {}\n'


@pytest.fixture
def linked(source, salt):
    write(source, HELPER + salt)
    return lambda **options: cukiln.Program(CALLER + salt, link=[cukiln.Program.from_file(source)], **options)


@pytest.mark.parametrize("options", [[], ["-dlto"]])
def test_a_linked_programs_headers_and_variables_count_as_the_programs_own(linked, source, driver, options):
    first = linked(options=options).kernel("k", 1).compile("sm_90a")
    assert (first.origin, first.data[:4], linked(options=options).kernel("k", 1).compile("sm_90a").origin) == (
        "compiled",
        b"\x7fELF",
        "memory",
    )
    header = write(source.with_name("value.cuh"), "#define VALUE 1002\n")
    program = linked(options=options)
    assert program.kernel("k", 1).explain("sm_90a").reasons == [f"the header {header} differs"]
    driver.launch(program.kernel("k", 1), None)
    with pytest.raises(cukiln.ArgumentError, match="`total`"):
        driver.launch(program.kernel("k", 2), None)


def test_a_missing_function_is_named():
    with pytest.raises(cukiln.CompileError, match=r"(?s)does not link.*helper\(\)"):
        cukiln.Program(CALLER, options=["-rdc=true"]).kernel("k", 1).compile("sm_80")


@pytest.mark.parametrize("options", [[], ["-dlto"]])
@pytest.mark.parametrize("twice", ["__device__ int twice = {};", "__device__ int twice() {{ return {}; }}"])
def test_a_symbol_that_two_programs_define_is_named_even_after_a_failed_link(options, twice):
    with pytest.raises(cukiln.CompileError, match="does not link"):
        cukiln.Program(CALLER, options=["-rdc=true", *options]).kernel("k", 1).compile("sm_80")
    other = cukiln.Program(twice.format(1), name="other.cu", options=options)
    with pytest.raises(cukiln.CompileError, match=r"(?s)does not link(?=.*twice)(?=.*other\.cu)"):
        cukiln.Program(twice.format(2), link=[other], options=options).compile("sm_80")


def test_linked_programs_may_share_the_names_of_static_and_inline_symbols():
    shared = """static __device__ int count;
    namespace { __device__ __noinline__ int next() { return ++count; } }
    inline __device__ __noinline__ int half_of(int n) { return n / 2; }
    """
    other = cukiln.Program(shared + "__device__ int helper() { return half_of(next()); }")
    source = shared + "__device__ int helper();\n__global__ void k(int* out) { *out = helper() + half_of(next()); }"
    assert cukiln.Program(source, link=[other]).kernel("k").compile("sm_80").data[:4] == b"\x7fELF"


def test_a_kernel_that_launches_another_is_linked_with_the_device_runtime():
    source = "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }"
    assert b"cudaCDP2" in cukiln.Program(source, options=["-rdc=true"]).kernel("parent").compile("sm_80").data


def test_a_linked_program_can_be_pickled_recorded_and_declared_in_a_manifest(linked, source, tmp_path, salt):
    write(tmp_path / "saved", pickle.dumps(linked().kernel("k", 1)))
    write(tmp_path / "program.cu", CALLER + salt)
    write(
        tmp_path / "cukiln.toml",
        '[[program]]\nsource = "src/k.cu"\n[[program]]\nsource = "program.cu"\nlink = ["k.cu"]\nkernels = ["k<1>"]\n',
    )
    tool("bundle", "create", "cukiln.toml", "--arch=sm_86", "-o", "app.kiln")
    assert linked(bundles=["app.kiln"]).kernel("k", 1).compile("sm_86").origin == "bundle"
    python("import pickle; pickle.load(open('saved', 'rb')).compile('sm_80')", env={"CUKILN_RECORD": "used"})
    assert [line["origin"] for line in tool_json("warm", "used", "--arch=8.0;8.9", "-j1")] == ["disk", "compiled"]


def files_named_in(ptx):
    return [
        Path(name)
        for name in re.findall(r'\.file\s+\d+ "([^"]*)"', ptx.decode())
        if "/" in name and "__nv_" not in name
    ]


@pytest.mark.parametrize("host", ["", "int main() {}"])
def test_line_info_names_files_that_are_there_for_generated_text_too(tmp_path, salt, host):
    write(tmp_path / "inc" / "far.cuh", "__device__ int far(int* p) { return *p; }\n")
    text = (
        '#include <far.cuh>\n#include "near.cuh"\n__global__ void k(int* p) { *p = near(p) + far(p + 1); }\n'
        + host
        + salt
    )
    headers = {"near.cuh": "__device__ int near(int* p) { return *p * 3; }\n"}
    program = cukiln.Program(text, name="made.cu", headers=headers, include_dirs=["inc"], options=["-lineinfo"])
    shown = {path.name: path.read_text() for path in files_named_in(program.kernel("k").compile("compute_80").data)}
    assert shown == {"made.cu": text, "far.cuh": (tmp_path / "inc" / "far.cuh").read_text(), **headers}
    tool("cache", "clear")
    assert not list((tmp_path / "cache").rglob("*.cu*"))


def test_line_info_follows_a_moved_checkout_and_stays_out_of_bundles(source, tmp_path):
    write(tmp_path / "cukiln.toml", '[[program]]\nsource = "src/k.cu"\noptions = ["-lineinfo"]\n')
    build(source, "--", "-lineinfo")
    tool("bundle", "create", "cukiln.toml", "--arch=compute_80", "-o", "app.kiln")
    moved = source.parent.rename(tmp_path / "moved") / "k.cu"
    assert files_named_in(
        cukiln.Program.from_file(moved, options=["-lineinfo"], bundles=["app.kiln"]).compile("compute_80")[0].data
    ) == [Path("/<source>/k.cu")]
    other = {"CUKILN_CACHE_DIR": tmp_path / "other"}
    for place in (moved, moved.parent.with_name("again") / "k.cu"):
        moved.parent.rename(place.parent)
        assert (
            f'"{place}"'
            in tool("compile", place, "--arch=compute_80", "-o/dev/stdout", "--", "-lineinfo", env=other).stdout
        )


NVCC = ("--compiler", "nvcc")


@needs_nvcc
def test_nvcc_has_the_same_cache_and_input_tracking(source, tmp_path):
    write(tmp_path / "inc dir" / "by_macro.h", "#define EXTRA 0\n")
    write(
        source,
        '#include <vector>\n#define NAME <by_macro.h>\n#include NAME\n#include "value.cuh"\n'
        + STORE_VALUE.replace("VALUE", "VALUE + EXTRA + TEXT"),
    )
    arguments = (*NVCC, "-I", "inc dir", '-DTEXT=(sizeof("$(touch pwned) `touch pwned`") - 29)')
    assert [build(source, *arguments) for _ in range(2)] == [("compiled", 1001, ""), ("disk", 1001, "")]
    write(tmp_path / "inc dir" / "by_macro.h", "#define EXTRA 1\n")
    assert build(source, *arguments)[:2] == ("compiled", 1002)
    assert build(source, *arguments, env={"CUKILN_NVRTC": "none"})[:2] == ("disk", 1002)
    write(tmp_path / "inc dir" / "features.h", "#error shadowed\n")
    assert not tool_json("explain", source, "--arch=compute_80", *arguments)[0]["hit"]


@needs_nvcc
def test_nvcc_compiles_the_snapshot_and_gives_signatures_and_the_users_own_errors(source):
    program = cukiln.Program.from_file(source, compiler="nvcc")
    write(source.with_name("value.cuh"), "#define VALUE\\\n tpyo\n")
    binary = program.kernel("k", constants={"value": "VALUE"}).compile("sm_80")
    assert (binary.data[:4], binary.constants, binary.parameters[0].type, binary.resources.registers > 0) == (
        b"\x7fELF",
        {"value": 1001},
        "int*",
        True,
    )
    assert b"__cukiln_answer" not in binary.data
    with pytest.raises(cukiln.CompileError, match=re.escape(f"{source}(2): error")):
        cukiln.Program.from_file(source, compiler="nvcc").compile("sm_80")


@needs_nvcc
def test_nvccs_variables_are_honoured(tmp_path, monkeypatch):
    script = write(tmp_path / "my nvcc", f'#!/bin/sh\necho >> "{tmp_path}/calls"\nexec {shutil.which("nvcc")} "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("NVCC", str(script))
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-DVALUE=1003 -O3")
    assert stored_value(cukiln.Program(STORE_VALUE, compiler="nvcc").kernel("k").compile("compute_80").data) == 1003
    assert (tmp_path / "calls").exists()
    monkeypatch.setenv("NVCC", "/absent/nvcc")
    with pytest.raises(cukiln.ToolchainError, match="/absent/nvcc"):
        cukiln.Program(STORE_VALUE, compiler="nvcc").compile("sm_80")
