"""A recording replays anywhere, and the workload then compiles nothing."""

import json
import shutil

import cukiln
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import GOLDEN, finish, python, python_command, start, tool, tool_json, with_driver, write

WORKLOAD = """
    file = cukiln.Program.from_file("app/k.cu", include_dirs=["app/inc"], defines={"N": 2})
    text = cukiln.Program("#include <h.cuh>\\ntemplate <int N> __global__ void g() {}", headers={"h.cuh": "struct S { int a[5]; };"})
    for _ in range(2):
        file.kernel("k")(None, grid=1, block=1)
        for n in (1, 2):
            text.kernel("g", n, constants={"size": "sizeof(S)"})(grid=1, block=1)
    print(cukiln.stats()["compiles"], text.kernel("g", 1, constants={"size": "sizeof(S)"}).constants)
"""


@pytest.fixture
def recording(tmp_path):
    write(tmp_path / "app" / "inc" / "once.cuh", "#pragma once\nstruct Once {}; // café\n".encode("latin-1"))
    write(tmp_path / "app" / "inc" / "named.cuh", "#define VALUE N\n")
    write(tmp_path / "app" / "ampere.cuh", '#include "inc/../inc/once.cuh"\n')
    source = '#include <once.cuh>\n#define NAME "named.cuh"\n#include NAME\n#if __CUDA_ARCH__ < 900\n#include "ampere.cuh"\n#endif\n'
    write(tmp_path / "app" / "k.cu", source + "__global__ void k(int* out) { *out = VALUE; }\n")
    return tmp_path / "run" / "kernels.jsonl"


def kernels_in(path):
    return sorted(
        (line["kernel"], line["gpu"])
        for line in map(json.loads, path.read_text().splitlines())
        if line["type"] == "kernel"
    )


def test_each_kernel_is_appended_once_by_many_processes_on_hits_and_misses(recording):
    python(WORKLOAD, env=with_driver())
    for process in [
        start(python_command(WORKLOAD), env={**with_driver(), "CUKILN_RECORD": recording}) for _ in range(8)
    ]:
        assert finish(process).stdout.startswith("0 ")
    lines = recording.read_text().splitlines()
    assert len(lines) == len(set(lines))
    assert kernels_in(recording) == [(name, "Stand-in 90") for name in ("g<1>", "g<2>", "k")]
    assert str(recording.parent.parent) not in recording.read_text()


@pytest.mark.parametrize("through", ["warm", "bundle"])
def test_it_replays_elsewhere_for_another_gpu_and_the_workload_then_compiles_nothing(recording, tmp_path, through):
    python(WORKLOAD, env={**with_driver(), "CUKILN_RECORD": recording, "CUKILN_CACHE": "memory"})
    (tmp_path / "node").mkdir()
    (tmp_path / "app").rename(tmp_path / "node" / "app")
    env = with_driver("80")
    if through == "warm":
        assert "recorded on Stand-in 90" in tool("warm", recording, "--arch=sm_80").stderr
    else:
        tool("bundle", "create", recording, "--arch=sm_80", "-o", "app.kiln")
        env.update(CUKILN_BUNDLES=tmp_path / "app.kiln", CUKILN_NVRTC="none", CUKILN_CACHE_DIR=tmp_path / "empty")
    assert python(WORKLOAD, cwd=tmp_path / "node", env=env).stdout == "0 {'size': 20}\n"


def test_a_line_that_a_killed_writer_left_is_skipped_and_written_again(recording):
    env = {**with_driver(), "CUKILN_RECORD": recording}
    python(WORKLOAD, env=env)
    recording.write_bytes(recording.read_bytes()[:-30])
    python(WORKLOAD, env=env)
    result = tool("warm", recording)
    assert (result.stdout, "did not finish" in result.stderr) == ("0 compiled, 3 cached, 0 failed\n", True)


@pytest.mark.parametrize("target", ["app/k.cu", "/dev/null/recording"])
def test_a_file_that_is_no_recording_is_left_alone_and_the_workload_runs(recording, tmp_path, target):
    before = (tmp_path / "app" / "k.cu").read_text()
    result = python(WORKLOAD, env={**with_driver(), "CUKILN_RECORD": target})
    assert (result.stdout[0], result.stderr.count("\n")) == ("3", 1)
    assert (tmp_path / "app" / "k.cu").read_text() == before


def test_the_golden_recording_replays_also_as_people_save_it_and_joined_to_itself(tmp_path):
    golden = (GOLDEN / "recording-v1.jsonl").read_bytes()
    for text, origin in (
        (golden, "compiled"),
        (b"\xef\xbb\xbf" + golden.replace(b"\n", b"\r\n\r\n"), "disk"),
        (golden * 2, "disk"),
    ):
        lines = tool_json("warm", write(tmp_path / "copy", text))
        assert sorted((line["kernel"], line["arch"], line["origin"]) for line in lines) == [
            (name, "sm_90a", origin) for name in ("fill", "scale<float, 4>")
        ]
    shutil.copytree(GOLDEN / "manifest-v1", tmp_path / "app")
    assert (
        cukiln.Program.from_file("app/scale.cu", defines={"FACTOR": 7}).kernel("scale<float, 4>").explain("sm_90a").hit
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":3', ":1: the recording's version"),
        ("FACTOR 3", "FACTOR 4", "does not match its digest"),
        ("-DFACTOR=7", "-I/etc", "option"),
    ],
)
def test_an_altered_recording_is_refused_with_its_line(tmp_path, old, new, cause):
    path = write(tmp_path / "altered.jsonl", (GOLDEN / "recording-v1.jsonl").read_text().replace(old, new))
    error = tool("warm", path, status=1).stderr
    assert f"{path}:" in error
    assert cause in error


@given(st.data())
def test_a_mangled_recording_is_read_or_refused(tmp_path, data):
    golden = (GOLDEN / "recording-v1.jsonl").read_bytes()
    at = data.draw(st.integers(0, len(golden)))
    junk = data.draw(st.sampled_from([b"", b"[", b"null", b'"', b"\n", b"-1", b"1e999", b"\xff"]))
    path = write(tmp_path / "mangled", golden[:at] + junk + golden[at + data.draw(st.integers(0, 40)) :])
    try:
        assert len(cukiln.Manifest(path).programs()) <= 1
    except cukiln.FormatError as error:
        assert str(path) in str(error)
