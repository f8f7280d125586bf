"""Parsed headers are reused between instances, programs and processes, and never change a result."""

import json
import os
import re

import pytest
from reuse_support import COSTLY, SCRIPT, compile_all, without_reuse
from support import ROOT, finish, python, python_command, start, tool, tool_json, write

KERNEL = "template <int N> __global__ void k(int* out) { *out = VALUE + N; }\n"


def check(*cases, **options):
    """Asserts that reuse changes nothing about these compiles, and returns which of them had it."""
    results, reused = compile_all(*cases, **options)
    assert results == without_reuse(*cases, **options)
    return reused


def reuse_files(cache):
    """The largest comes last."""
    return sorted(cache.glob("cukiln-v*/reuse/*/*"), key=lambda path: path.stat().st_size)


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "src" / "costly.cuh", '#pragma once\n#include "value.cuh"\n' + COSTLY)
    write(tmp_path / "src" / "value.cuh", "#define VALUE 1000\n")
    return write(tmp_path / "src" / "k.cu", '#include "costly.cuh"\n' + KERNEL)


def test_instances_programs_and_edits_share_parsed_headers(project):
    other = write(project.with_name("other.cu"), '// Another.\n\n#include "costly.cuh" // why\n' + KERNEL)
    assert check((project, "k<1>"), (project, "k<2>"), (other, "k<1>")) == [False, True, True]
    write(project, '#include "costly.cuh"\n#define TWICE 2\n' + KERNEL.replace("+ N", "+ N * TWICE"))
    assert check((project, "k<1>")) == [True]


def test_they_are_shared_in_a_process_with_no_cache_folder(project, cache):
    assert compile_all((project, "k<1>"), (project, "k<2>"), CUKILN_CACHE="memory")[1] == [False, True]
    assert not cache.exists()


def test_an_edit_of_a_header_or_a_new_header_that_hides_one_is_seen(project, tmp_path):
    header = project.with_name("value.cuh")
    header.rename(write(tmp_path / "include" / "value.cuh", ""))
    options = {"include_dirs": [str(tmp_path / "include")]}
    assert compile_all((project, "k<1>", options))[1] == [False]
    write(header, "#define VALUE 2000\n")
    assert check((project, "k<2>", options)) == [False]
    write(header, "#define VALUE 3000\n")
    os.utime(header, (0, 0))
    assert check((project, "k<3>", options)) == [False]
    header.unlink()
    assert check((project, "k<4>", options)) == [True]


def test_other_flags_and_macros_parse_the_headers_again(project):
    write(project.with_name("value.cuh"), "constexpr int VALUE = GIVEN;\n")
    defined = write(project.with_name("defined.cu"), '#define GIVEN 3\n#include "costly.cuh"\n' + KERNEL)
    cases = [(project, "k<1>", {"defines": {"GIVEN": value}}) for value in (1, 2)]
    assert check(*cases, (defined, "k<1>"), (defined, "k<2>")) == [False, False, False, True]


#: State of the compiler that must outlast the headers: what a header adds, and the code after it that shows it.
STATE = {
    "anonymous names": (
        "__device__ int first() { return 1; }\nnamespace { __device__ int count; struct Tag {}; }\n"
        "static __device__ __noinline__ int next() { return count++; }\n__global__ void tagged(Tag) { next(); }\n",
        "template <int N> __global__ void k(int* out) { *out = next() + N; }\n",
    ),
    "statics in static functions": (
        "static __device__ int next() { static int calls; return ++calls; }\n",
        "template <int N> __global__ void k(int* out) { *out = next() + N; }\n",
    ),
    "variables and strings": (
        "__constant__ int table[2] = {1, 2};\n__managed__ int managed;\nextern __shared__ int shared[];\n"
        'inline __device__ void say() { static int calls; __shared__ int own; printf("a %d %s", calls++ + own, __func__); }\n'
        "struct Base { __device__ virtual int get() { return 1; } };\n"
        "__global__ void __launch_bounds__(64, 2) bounded() { say(); assert(managed); }\n",
        'template <int N> __global__ void k(Base* b) { say(); printf("b"); assert(b); *shared = b->get() + table[N];'
        " managed = [&] { return (new Base)->get(); }(); }\n",
    ),
    "pragmas": (
        "#pragma pack(push, 1)\n#pragma nv_diag_suppress 177\n",
        "struct P { char a; int b; };\n#pragma pack(pop)\n"
        "template <int N> __global__ void k(P p, int* out) { int unused; *out = sizeof(P) + N; }\n",
    ),
    "late specialisation": (
        "template <class T> __device__ int pick(T) { return 1; }\nstruct A {};\n"
        "template <class T> __device__ int call(T t) { return found_later(t); }\n"
        "inline __device__ int early() { return call(A{}); }\n",
        "__device__ int found_later(A) { return 7; }\n"
        "template <int N> __global__ void k(int* out) { *out = early() + N; }\n",
    ),
    "warnings": (
        "#warning from the header\n__device__ int old() { int unused; return 1; }\n"
        "static __device__ void never_called() {}\n[[deprecated]] __device__ void retired() {}\n",
        "template <int N> __global__ void k(int* out) { int idle; retired(); *out = __LINE__ + N; }\n",
    ),
    "a warning about a template": (
        "template <int N> struct Box { __device__ Box() = default; };\n",
        "template <int N> __global__ void k(int* out) { *out = sizeof(Box<N>); }\n",
    ),
    "errors": (
        '#warning from the header\ntemplate <int N> struct Check { static_assert(N < 2, "too large"); };\n',
        "template <int N> __global__ void k() { Check<N>(); }\n",
    ),
    "a second include": ("", KERNEL + '#include "costly.cuh"\n#include "./costly.cuh"\n'),
}


@pytest.mark.parametrize("flags", [[], pytest.param(["-lineinfo"], marks=pytest.mark.full)])
@pytest.mark.parametrize("state", STATE)
def test_reuse_changes_no_binary_warning_or_error(project, state, flags):
    header, code = STATE[state]
    write(project.parent / "library" / "state.cuh", '#include "../costly.cuh"\n' + header)
    first = write(project.with_name("first.cu"), f'#include "library/state.cuh"\n{code}')
    second = write(project.with_name("second.cu"), f'// Another file.\n\n#include "library/state.cuh"\n{code}')
    results, reused = compile_all((first, "k<1>", {"options": flags}), (second, "k<2>", {"options": flags}))
    assert reused == [False, True]
    assert results[1:] == without_reuse((second, "k<2>", {"options": flags}))
    assert (results[1][0] == "failed") == (state == "errors")


def test_a_header_sees_the_source_that_includes_it(project):
    header = "constexpr int kLevel = __INCLUDE_LEVEL__, kLast = __BASE_FILE__[sizeof(__BASE_FILE__) - 5];\n"
    write(project.with_name("place.cuh"), COSTLY + header)
    text = "#include \"place.cuh\"\n__global__ void k() {{ static_assert(kLevel == 1 && kLast == '{}'); }}\n"
    cases = [(write(project.with_name(f"{name}.cu"), text.format(name)), "k") for name in "ab"]
    assert "failed" not in [result[0] for result in compile_all(*cases)[0]]


def test_a_source_keeps_its_meaning_wherever_its_includes_end(project):
    write(project.with_name("open.cuh"), '#include "costly.cuh"\ntemplate <int N> __global__ void k(int* out) {\n')
    line = 'static_assert(__LINE__ == {}, "");\n'
    sources = [
        '#ifndef GUARD\n#define GUARD\n#include "costly.cuh"\n' + line.format(4) + KERNEL + "#endif\n",
        '#if 0\n#include "absent.cuh"\nbroken\n#else\n#include "costly.cuh"\n#endif\n' + line.format(7) + KERNEL,
        '#include \\\n"costly.cuh" /* a\nb */\n' + line.format(4) + KERNEL,
        '#line 50\n#include "costly.cuh"\n' + line.format(51) + KERNEL,
        '#include "open.cuh"\n*out = VALUE; }\n',
    ]
    paths = [write(project.with_name(f"s{index}.cu"), text) for index, text in enumerate(sources)]
    results, reused = compile_all(*[(path, name) for path in paths for name in ("k<1>", "k<2>")])
    assert [result for result in results if result[0] == "failed"] == []
    assert reused[1::2] == [True, False, True, False, False]


def test_cheap_headers_are_kept_only_once_a_second_instance_shows_that_they_will_pay(project, cache):
    write(project, '#include "value.cuh"\n' + KERNEL)
    assert compile_all((project, "k<1>"))[1] == [False]
    assert sum(path.stat().st_size for path in reuse_files(cache)) < 100_000
    assert check(*[(project, f"k<{n}>") for n in (2, 3, 4)]) == [False, False, True]


@pytest.mark.parametrize("damage", ["flipped", "cut", "writable by others"])
def test_parsed_headers_that_cannot_be_trusted_are_made_again(project, cache, damage):
    compile_all((project, "k<1>"))
    path = reuse_files(cache)[-1]
    assert path.stat().st_mode & 0o777 == 0o600
    data = bytearray(path.read_bytes())
    if damage == "flipped":
        data[len(data) // 2] ^= 1
    path.write_bytes(data[: len(data) // 2] if damage == "cut" else data)
    if damage == "writable by others":
        path.chmod(0o666)
    assert check((project, "k<2>"), (project, "k<3>")) == [False, True]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs to give a file away")
def test_another_users_parsed_headers_are_not_used(project, cache):
    compile_all((project, "k<1>"))
    os.chown(reuse_files(cache)[-1], 12345, 12345)
    assert compile_all((project, "k<2>"))[1] == [False]


def test_they_count_towards_the_cap_and_are_not_entries(project, cache):
    compile_all((project, "k<1>"))
    size = reuse_files(cache)[-1].stat().st_size
    (stats,) = tool_json("cache", "stats")
    assert stats["entries"] == 1 and stats["bytes"] > size
    tool("cache", "prune", "--max-size", size // 2)
    assert sum(path.stat().st_size for path in reuse_files(cache)) < size // 2
    compile_all((project, "k<2>"))
    tool("cache", "clear")
    assert reuse_files(cache) == []
    assert compile_all((project, "k<3>"), (project, "k<4>"), CUKILN_MAX_SIZE=2 * size)[1] == [False, True]
    assert all(path.stat().st_size < size // 2 for path in reuse_files(cache))


@pytest.mark.full
def test_a_header_that_is_edited_often_leaves_only_a_few_behind(project, cache):
    code = f"""
        from pathlib import Path
        for value in range(7):
            Path({str(project.with_name("value.cuh"))!r}).write_text(f"#define VALUE {{value}}")
            cukiln.Program.from_file({str(project)!r}).kernel("k<1>").compile("compute_80")
    """
    python(code)
    assert len([path for path in reuse_files(cache) if path.stat().st_size > 200_000]) == 4


def test_no_store_but_the_cache_folder_gets_them(project):
    code = f"""
        class Names(cukiln.Store):
            def list(self, id): return []
            def get(self, name): return None
            def put(self, name, ids, entry): print(name, len(entry))
        cukiln.add_store(Names())
        cukiln.Program.from_file({str(project)!r}).kernel("k<1>").compile("sm_80")
    """
    assert re.fullmatch(r"sm_80\.cubin-\w+ \d{4,5}\n", python(code).stdout)


def test_a_limit_on_address_space_costs_only_time(project):
    code = SCRIPT.format(cases=json.dumps([(str(project), f"k<{n}>", {}) for n in (1, 2)]), arch="sm_80")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))\n"
    result = finish(start(python_command(limit + code)))
    assert [json.loads(line) for line in result.stdout.splitlines()] == without_reuse(
        (project, "k<1>"), (project, "k<2>")
    )


def nvrtc_of(release):
    (library,) = (ROOT / "build" / "toolchains" / release).glob("nvidia/*/lib/libnvrtc.so.1?")
    return library


def test_a_later_nvrtc_reuses_them_too(project):
    assert check((project, "k<1>"), (project, "k<2>"), CUKILN_NVRTC=nvrtc_of("13.5")) == [False, True]


def test_an_nvrtc_with_no_precompiled_headers_still_compiles(project):
    results, reused = compile_all((project, "k<1>"), (project, "k<2>"), CUKILN_NVRTC=nvrtc_of("12.4"))
    assert [symbol for _, _, symbol, _ in results] == ["_Z1kILi1EEvPi", "_Z1kILi2EEvPi"]
    assert reused == [False, False]
