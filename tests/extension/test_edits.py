"""What is built again after an edit, and the cache's promises for host code."""

import os
import signal
import textwrap

import cukiln
import pytest
from extension.building import CALL, build, cached, routes
from support import children_of, entry_files, finish, is_running, python_command, start, tool, wait_for, write

SOURCE = f"""{CALL}
#include "kernel.cuh"
#define TEXT(x) #x
#define LINE_TEXT(x) TEXT(x)
static int same(int line) {{ return line; }}
__global__ void k(int* out) {{
  *out = helper();
}}
CALL(launch) {{ k<<<1, 1>>>(nullptr); return 0; }}
CALL(line) {{ return same(__LINE__); }}
CALL(line_in_text) {{ return __builtin_strlen("x" LINE_TEXT(__LINE__)) * 1000 + atoi(LINE_TEXT(__LINE__) "."); }}
CALL(line_in_header) {{ return header_line(); }}
"""
HEADER = """__device__ int helper() {
  return 1;
}
inline int header_line() { return abs(__LINE__); }
"""


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new).encode())


@pytest.mark.parametrize("line_end", ["\n", pytest.param("\r\n", marks=pytest.mark.full)])
def test_an_edit_of_device_code_runs_no_host_compiler_and_keeps_lines_right(
    tmp_path, load, compiler, compiles, line_end
):
    folder = tmp_path / "my sourcés"
    source = write(folder / "k.cu", SOURCE.replace("\n", line_end))
    header = write(folder / "kernel.cuh", HEADER.replace("\n", line_end))
    # Line ends are no part of a kernel's key, so this keeps the two cases from sharing their kernels.
    write(source, f"{source.read_bytes().decode()}constexpr int line_end_length = {len(line_end)};")
    first = load(source, compiler=compiler.path)
    assert (first.line(), first.line_in_text(), first.line_in_header()) == (11, 3012, 4)
    assert compiles() == 0
    first.launch()
    assert compiler()

    assert load(source, compiler=compiler.path).extension.fingerprint() == first.extension.fingerprint()
    edit(source, "*out = helper();", "#pragma unroll" + "\n" * 100 + "for (int i = 0; i < 2; ++i) { *out = helper(); }")
    edit(header, "return 1;", "// }\n return 2;")
    second = load(source, compiler=compiler.path)
    assert compiler() == []
    assert (second.line(), second.line_in_text(), second.line_in_header()) == (111, 4112, 5)
    assert second.extension.fingerprint() != first.extension.fingerprint()
    second.launch()
    assert (compiles(), first.line()) == (2, 11)

    # A comment and a directive are seen only by the preprocessor.
    edit(source, "static int same", "// A comment.\nstatic int same")
    edit(header, "return 2;", "#if 1\nreturn 3;\n#endif")
    third = load(source, compiler=compiler.path)
    assert all("-E" in run.split() for run in compiler())
    assert (third.line(), third.line_in_header()) == (112, 7)


def test_a_macro_that_a_kernel_defines_reaches_the_host(tmp_path, load):
    source = write(tmp_path / "k.cu", CALL + "__global__ void k() {\n#define N 1\n}\nCALL(n) { return N; }\n")
    assert load(source).n() == 1
    edit(source, "N 1", "N 2")
    assert load(source).n() == 2


@pytest.mark.parametrize(
    "use", ["Line<__LINE__>::value", pytest.param("Line<same(__LINE__)>::value", marks=pytest.mark.full)]
)
def test_a_line_that_must_be_a_constant_is_built_again(tmp_path, load, use):
    text = "template <int N> struct Line { enum { value = N }; };\nconstexpr int same(int n) { return n; }\n"
    source = write(
        tmp_path / "k.cu", f"{CALL}{text}__global__ void k() {{ __trap(); }}\nCALL(line) {{ return {use}; }}"
    )
    assert load(source).line() == 5
    edit(source, "__trap();", "\n__trap();")
    second = load(source)
    assert (second.line(), routes(second.extension)) == (6, ["lazy"])


def test_every_input_of_a_host_file_is_tracked(tmp_path, load, monkeypatch):
    text = '#include "value.h"\n#include <platform.h>\n#if __has_include("extra.h")\n#define EXTRA 1000\n#endif\n'
    source = write(tmp_path / "src" / "a.cpp", text + 'extern "C" int value() { return VALUE + PLATFORM + EXTRA; }')
    header = write(tmp_path / "late" / "value.h", "#define VALUE 1\n")
    platform = write(tmp_path / "platform" / "platform.h", "#define PLATFORM 10\nenum { EXTRA };\n")
    fields = {
        "include_dirs": [tmp_path / "early", tmp_path / "late"],
        "platform": {"include_dirs": [platform.parent], "library_dirs": [], "libraries": [], "cuda_version": 0},
        "with_cuda": False,
    }

    def outcome(**more):
        loaded = load(source, **fields, **more)
        return loaded.value(), cached(loaded.extension)[0]

    assert [outcome(), outcome()] == [(11, False), (11, True)]
    before = header.stat()
    edit(header, "1", "2")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert outcome() == (12, False)
    edit(header, "2", "1")
    platform.touch()
    assert outcome() == (11, True)
    edit(platform, "10", "20")
    assert outcome() == (21, False)
    write(tmp_path / "early" / "value.h", "#define VALUE 3\n")
    assert outcome() == (23, False)
    write(tmp_path / "src" / "value.h", "#define VALUE 4\n")
    assert outcome() == (24, False)
    write(tmp_path / "late" / "extra.h", "")
    assert outcome() == (1024, False)
    (tmp_path / "late" / "extra.h").unlink()
    assert outcome()[0] == 24
    assert outcome(cflags=["-fPIC", "-DEXTRA='A = 5, B' -UEXTRA"]) == (24, False)
    monkeypatch.setenv("CPATH", str(tmp_path))
    assert outcome() == (24, False)


def test_an_object_that_the_link_reads_is_tracked(tmp_path):
    source = write(tmp_path / "a.cpp", "")

    def library_with(text):
        finish(start(["c++", "-fPIC", "-c", write(tmp_path / "b.cpp", f'const char* text = "{text}";')]))
        return build([source], ldflags=["b.o"], with_cuda=False).library()

    assert b"the first" in library_with("the first")
    assert b"the later" in library_with("the later")


def test_a_source_that_changes_as_it_compiles_is_compiled_again(tmp_path, load):
    source = write(tmp_path / "a.cpp", 'extern "C" int value() { return 1; }')
    after = f'case "$*" in *" -c "*) grep -q 1 {source} && sed -i s/1/2/ {source};; esac; exit 0'
    script = write(tmp_path / "editing-c++", f'#!/bin/sh\nc++ "$@" || exit 1\n{after}\n')
    script.chmod(0o755)
    assert load(source, with_cuda=False, compiler=str(script)).value() == 2


def builder(source, compiler):
    code = f"""
        from cukiln import _core
        _core.build_extension(name="a", sources=[{str(source)!r}], with_cuda=False, compiler={str(compiler)!r})
    """
    return start(python_command(textwrap.dedent(code)))


def test_processes_share_one_build(tmp_path, compiler):
    source = write(tmp_path / "a.cpp", "#include <string>\n")
    for process in [builder(source, compiler.path) for _ in range(3)]:
        finish(process)
    runs = [run.split() for run in compiler()]
    assert [sum("-c" in run for run in runs), sum("-shared" in run for run in runs)] == [1, 1]


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_build_that_is_ended_leaves_no_lock_and_no_compiler(tmp_path, number):
    source = write(tmp_path / "a.cpp", "")
    hang = write(tmp_path / "hang", "")
    script = write(tmp_path / "slow-c++", f'#!/bin/sh\n[ -e {hang} ] && exec sleep 1000\nexec c++ "$@"\n')
    script.chmod(0o755)
    process = builder(source, script)
    (sleeper,) = wait_for(lambda: [pid for worker in children_of(process.pid) for pid in children_of(worker)])
    process.send_signal(number)
    finish(process, status=-number)
    wait_for(lambda: not is_running(sleeper))
    hang.unlink()
    finish(builder(source, script))


def test_host_code_is_capped_listed_and_repaired(tmp_path, cache, monkeypatch):
    source = write(tmp_path / "a.cpp", "int value = 1;")
    library = build([source], with_cuda=False).library()
    assert "(host code)" in tool("cache", "list").stdout
    tool("cache", "verify")
    for path in entry_files(cache):
        whole = path.read_bytes()
        path.write_bytes(whole[:-40] + b"x" + whole[-39:])
        assert build([source], with_cuda=False).library() == library
    monkeypatch.setenv("CUKILN_MAX_ENTRIES", "2")
    assert build([write(source, "int value = 2;")], with_cuda=False).library() != library
    assert len(entry_files(cache)) <= 2


def test_host_code_goes_to_no_other_store_and_obeys_the_setting_on_compiles(tmp_path, monkeypatch):
    calls = []

    class Spy(cukiln.Store):
        def list(self, *arguments):
            calls.append(arguments)

        get = put = list

    source = write(tmp_path / "a.cpp", "int value = 1;")
    cukiln.add_store(spy := Spy())
    try:
        build([source], with_cuda=False)
    finally:
        cukiln.remove_store(spy)
    assert calls == []
    monkeypatch.setenv("CUKILN_COMPILE", "never")
    assert cached(build([source], with_cuda=False)) == [True]
    with pytest.raises(cukiln.NotCachedError, match=r"the host code of .*a\.cpp"):
        build([write(source, "int value = 2;")], with_cuda=False)
