"""Manifests, and `cukiln warm`."""

import os
import pty
import re
import signal

import cukiln
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    COMMAND,
    ENDLESS,
    GOLDEN,
    entry_files,
    finish,
    json_lines,
    python,
    start,
    tool,
    tool_json,
    wait_for,
    with_driver,
    write,
)

SCALE = """
#include <cuda_fp16.h>
#include <tile.cuh>
template <class T, int N> __global__ void scale(T* x) { static_assert(N != 13, "unlucky"); x[TILE] = T(float(N)); }
__global__ void plain() {}
"""
HEAD = 'archs = ["sm_80"]\n[[program]]\nsource = "scale.cu"\ninclude_dirs = ["inc"]\n'


@pytest.fixture
def manifest(tmp_path, salt):
    write(tmp_path / "lib" / "scale.cu", SCALE + salt)
    write(tmp_path / "lib" / "inc" / "tile.cuh", "#ifndef TILE\n#define TILE 1\n#endif\n")
    return lambda text: write(tmp_path / "lib" / "cukiln.toml", text)


def built(*arguments, **options):
    return sorted((line["kernel"], line["arch"], line["origin"]) for line in tool_json("warm", *arguments, **options))


def test_the_golden_manifest_builds():
    kernels = [(kernel, arch) for kernel, arch, _ in built(GOLDEN / "manifest-v1" / "cukiln.toml")]
    assert {arch for kernel, arch in kernels if kernel.startswith("bias_act<float")} == {"sm_80"}
    assert [(kernel, arch) for kernel, arch in kernels if kernel.startswith(("fill", "scale"))] == [
        ("fill", "sm_80"),
        ("fill", "sm_90a"),
        ("scale<double, 2>", "sm_90a"),
        ("scale<float, 1>", "sm_90a"),
        ("scale<float, 4>", "sm_90a"),
        ("scale<int, 1>", "sm_90a"),
        ("scale<int, 4>", "sm_90a"),
    ]


def test_warm_builds_every_combination_in_batches_and_then_skips_them(manifest, cache, compiles):
    path = manifest(
        HEAD
        + 'defines = { TILE = 4 }\nkernels = ["scale<{T}, {N}>", "plain"]\nmatrix = { T = ["float", "__half"], N = [1, 4] }\n'
    )
    names = ["plain", "scale<__half, 1>", "scale<__half, 4>", "scale<float, 1>", "scale<float, 4>"]
    for origin in ("compiled", "disk"):
        assert built(path, "-j1", "--arch", "8.6;9.0a") == [
            (name, arch, origin) for name in names for arch in ("sm_86", "sm_90a")
        ]
    assert len(entry_files(cache)) == 2
    own = cukiln.Program.from_file("lib/scale.cu", include_dirs=["lib/inc"], options=["-DTILE=4"])
    assert own.kernel("scale", "float", 4).compile("sm_86").origin == "disk"
    assert cukiln.Manifest(path).program("scale").kernel("scale<__half,1>").compile("sm_90a").origin == "disk"
    assert compiles() == 0


def test_a_program_with_archs_is_built_for_no_others(manifest):
    path = manifest(HEAD + 'archs = ["8.0", "sm_90a"]\n')
    assert [arch for _, arch, _ in built(path, "--arch=sm_75", "--arch=sm_89", "--arch=sm_90")] == ["sm_80", "sm_90a"]
    code = "print(cukiln.Manifest('lib/cukiln.toml').program('scale.cu').kernel('plain').compile())"
    assert "arch='sm_80', output='cubin', origin='disk'" in python(code, env=with_driver("86")).stdout
    assert "built only for sm_80, sm_90a" in python(code, status=1, env=with_driver("120")).stderr


def test_constants_are_built_with_their_kernels(manifest):
    path = manifest(
        HEAD + 'kernels = ["scale<{T}, 1>"]\nvariants = [{ T = "double" }]\nconstants = { size = "sizeof({T})" }\n'
    )
    tool("warm", path)
    binary = (
        cukiln.Manifest(path)
        .program("scale.cu")
        .kernel("scale<double, 1>", constants={"bytes": "sizeof(double)"})
        .compile("sm_80")
    )
    assert (binary.origin, binary.constants) == ("disk", {"bytes": 8})


def test_a_failed_batch_is_split_to_find_the_culprit(manifest):
    path = manifest(HEAD + f'kernels = ["scale<float, {{N}}>"]\nmatrix = {{ N = {list(range(10, 18))} }}\n')
    result = tool("warm", path, "-j1", "--json", status=1)
    assert [line["kernel"] for line in json_lines(result) if "error" in line] == ["scale<float, 13>"]
    assert re.search(r"failed: scale<float, 13> of scale\.cu for sm_80\n(?s:.*)unlucky", result.stderr)
    assert tool("warm", path, status=1).stdout == "0 compiled, 7 cached, 1 failed\n"
    with pytest.raises(cukiln.CompileError, match="unlucky"):
        cukiln.precompile(path, ["sm_80"])


def test_a_broken_source_is_reported_once_and_the_other_programs_are_built(manifest):
    path = manifest(
        HEAD + '[[program]]\nsource = "scale.cu"\nkernels = ["scale<int, {N}>"]\nmatrix = { N = [1, 2, 3] }\n'
    )
    result = tool("warm", path, "-j1", status=1)
    assert (result.stdout, result.stderr.count("open source file")) == ("1 compiled, 0 cached, 3 failed\n", 1)


def test_a_cache_that_cannot_keep_the_kernels_fails_the_warm(manifest):
    assert (
        "could not keep" in tool("warm", manifest(HEAD), status=1, env={"CUKILN_CACHE_DIR": "/dev/null/cache"}).stderr
    )


def test_an_interrupted_run_keeps_what_it_finished(manifest, cache):
    path = manifest(HEAD + '[[program]]\nsource = "endless.cu"\n')
    write(path.with_name("endless.cu"), ENDLESS)
    process = start([COMMAND, "warm", path, "-j1"])
    assert process.stderr.readline() == "[1/2] scale.cu for sm_80: compiled\n"
    process.send_signal(signal.SIGINT)
    finish(process, status=-signal.SIGINT)
    assert built(manifest(HEAD)) == [("plain", "sm_80", "disk")]


def test_a_terminal_gets_a_bar_with_the_time_left(manifest):
    ours, theirs = pty.openpty()
    tool("warm", manifest(HEAD), "--arch=8.0;8.6", "-j1", stderr=theirs, env={"TERM": "xterm"})
    assert re.search(rb"\r.*\[#{15} {15}\] 1/2  \d+:\d\d left", wait_for(lambda: os.read(ours, 4096)))
    os.close(ours)
    os.close(theirs)


def test_precompile_loads_the_kernels_once_cuda_is_in_use(manifest):
    manifest(HEAD + 'kernels = ["scale<float, {N}>"]\nmatrix = { N = [1, 2] }\n')
    code = """
        import ctypes
        driver = ctypes.CDLL("libcuda.so.1")
        driver.standin_take_events.restype = ctypes.c_char_p
        driver.cuInit(0)
        print(cukiln.precompile("lib/cukiln.toml", jobs=1))
        driver.standin_take_events()
        cukiln.Manifest("lib/cukiln.toml").program("scale").kernel("scale<float, 2>")(None, grid=1, block=1)
        print(b"load" in driver.standin_take_events(), cukiln.stats()["compiles"])
    """
    assert python(code, env=with_driver()).stdout == "PrecompileReport(compiled=2, cached=0, loaded=2)\nFalse 1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEAD + "kernel = []", ":5: `kernel` is an unknown key; did you mean `kernels`?"),
        ("arch = []\n" + HEAD, ":1: `arch` is an unknown key; did you mean `archs`?"),
        ("version = 3\n" + HEAD, ":1: `version` is not 1"),
        (HEAD + 'kernels = "k"', ":5: `kernels` must be a list"),
        (HEAD + 'kernels = ["k<{M}>"]\nmatrix = { N = [1] }', ":5: `kernels` is wrong: `{M}` has no value"),
        (HEAD + 'kernels = ["k<{N}>"]\nmatrix = { N = [] }', ":6: `N` has no values"),
        (HEAD + 'archs = ["sm_8"]', ":5: `archs` is wrong: `sm_8`"),
        (HEAD + 'options = ["--bogus"]', ":5: `options` is wrong: the option `--bogus`"),
        (HEAD + "defines = { A = [1] }", ":5: `A` must be text"),
        (HEAD + "source = 1", ":5: not valid TOML"),
        ('[[program]]\nsource = "absent.cu"', ":2: `source` names"),
        ('\n[[program]]\nname = "x"', ":2: `source` is missing"),
        ("[program]", ":1: `program` must be a list of tables"),
        ("", ":1: `program` is missing"),
        (
            'archs = ["sm_80"]\n[[operator]]\nname = "fused_bias_act"\ndtype = "int8"',
            ":2: operator fused_bias_act: `dtype` is int8",
        ),
        (
            HEAD + 'kernels = ["k"]\n[program.matrix]\n' + "".join(f"A{i} = [0, 1, 2, 3]\n" for i in range(40)),
            ":6: `matrix` makes 1.2",
        ),
        ("a." * 100000 + "b = 1", " has a key of more than 256 parts"),
    ],
    ids=lambda text: text[-40:],
)
def test_an_error_gives_the_file_the_line_and_the_key(manifest, text, cause):
    path = manifest(text)
    assert f"{path}{cause}" in tool("warm", path, status=1).stderr


@given(st.data())
def test_a_mangled_manifest_is_read_or_refused(tmp_path, data):
    golden = (GOLDEN / "manifest-v1" / "cukiln.toml").read_bytes()
    write(tmp_path / "scale.cu", "")
    at = data.draw(st.integers(0, len(golden)))
    path = write(
        tmp_path / "cukiln.toml",
        golden[:at] + data.draw(st.binary(max_size=3)) + golden[at + data.draw(st.integers(0, 12)) :],
    )
    try:
        assert len(cukiln.Manifest(path).programs()) <= 3
    except cukiln.FormatError as error:
        assert str(path) in str(error)


def test_a_manifest_as_people_save_it_builds_the_same(manifest):
    assert built(manifest(HEAD)) == [("plain", "sm_80", "compiled")]
    assert built(manifest(b"\xef\xbb\xbf" + ("\n# café\n" + HEAD).replace("\n", "\r\n").encode())) == [
        ("plain", "sm_80", "disk")
    ]


def test_an_architecture_among_the_options_is_built_where_no_other_is_named(tmp_path):
    write(tmp_path / "k.cu", "__global__ void k() {}")
    write(tmp_path / "cukiln.toml", '[[program]]\nsource = "k.cu"\noptions = ["-arch=sm_86"]\n')
    assert [line["arch"] for line in tool_json("warm", "cukiln.toml")] == ["sm_86"]
