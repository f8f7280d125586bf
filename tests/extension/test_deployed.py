"""Host libraries in recordings, bundles and warmed caches, on a node with no compiler."""

import json
import shutil
import zipfile

import cukiln
import pytest
from bundle.signing import Key
from extension.building import CONSTRUCTS, Loaded, build, cached, routes
from support import GOLDEN, python, tool, tool_json, with_driver, write

KERNELS = """
#include "call.h"
#include "value.cuh"
#if __has_include("optional.h")
#include "optional.h"
#endif
template <int N> __global__ void store(int* out) { *out = N * VALUE; }
CALL(first) { store<1><<<1, 1>>>(nullptr); return cudaGetLastError(); }
CALL(second) { store<2><<<1, 1>>>(nullptr); return cudaGetLastError(); }
"""


def platform(torch="2.11"):
    return {"include_dirs": [], "library_dirs": [], "libraries": [], "cuda_version": 0, "versions": {"torch": torch}}


def build_at(tree, runtime, **fields):
    fields = {"platform": platform(), "cuda_cflags": [f"'-I{tree}/more'", "--threads", "4"], **fields}
    sources = fields.pop("sources", [tree / "kernels.cu", tree / "host.cpp"])
    return build(sources, ldflags=runtime, include_dirs=[tree / "include"], **fields)


@pytest.fixture(scope="module")
def deployed(runtime, tmp_path_factory):
    """A folder with a tree, the recording of a run that launched its first kernel, and the bundle of that."""
    folder = tmp_path_factory.mktemp("deployed")
    write(folder / "tree" / "kernels.cu", KERNELS)
    write(folder / "tree" / "host.cpp", '#include "host.h"\n')
    write(folder / "tree" / "include" / "host.h", "int on_host;\n")
    write(folder / "tree" / "more" / "value.cuh", "#define VALUE 7\n")
    shutil.copy(CONSTRUCTS / "call.h", folder / "tree")
    code = f"""
        sys.path.insert(0, {str(CONSTRUCTS.parents[1])!r})
        from extension.test_deployed import Loaded, build_at
        from pathlib import Path
        sys.exit(Loaded(build_at(Path("tree").absolute(), {runtime!r}), Path.cwd()).first())
    """
    env = {"CUKILN_CACHE_DIR": folder / "cache", "CUKILN_PACKAGE_DIRS": cukiln._package_dirs()}
    python(code, env={**env, **with_driver(), "CUKILN_RECORD": "used.jsonl"}, cwd=folder)
    assert (
        "1 module, 1 host library"
        in tool("bundle", "create", "used.jsonl", "-o", "app.kiln", env=env, cwd=folder).stdout
    )
    return folder


@pytest.fixture
def tree(deployed, tmp_path):
    return shutil.copytree(deployed / "tree", tmp_path / "another tree")


@pytest.fixture
def node(deployed, tree, runtime, monkeypatch):
    """Builds a copy of that tree in another folder, with the bundle and with no compiler of any kind."""
    monkeypatch.setenv("CUKILN_BUNDLES", str(deployed / "app.kiln"))
    monkeypatch.setenv("CUKILN_NVRTC", "none")
    return lambda **fields: build_at(tree, runtime, **{"compiler": "no-such-c++", **fields})


def test_a_bundle_runs_the_recorded_kernels_and_names_any_other(node, tree, driver, tmp_path):
    extension = node(sources=[tree / "host.cpp", tree / "kernels.cu"], cuda_cflags=[f"'-I{tree}/more'"])
    assert (routes(extension), cached(extension)) == (["lazy", "host"], [True, True])
    assert extension.files()[0][0] == str(tree / "kernels.cu")
    loaded = Loaded(extension, tmp_path)
    assert loaded.first() == 0
    assert len(driver.events("launch")) == 1
    with pytest.raises(RuntimeError, match="store<2>"):
        loaded.second()


def test_other_line_endings_are_the_same_sources(node, tree):
    for path in tree.rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert routes(node()) == ["lazy", "host"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"platform": platform(torch="2.12")}, "built for torch 2.11, and here there is 2.12"),
        ({"cflags": ["-fPIC", "-DFAST"]}, "where these have `-DFAST`"),
    ],
)
def test_another_torch_or_flag_is_a_clear_miss(node, fields, cause):
    with pytest.raises(cukiln.NotCachedError, match=r"app\.kiln will not do.*no-such-c\+\+") as error:
        node(**fields)
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("include/host.h", "int edited;", "include/host.h has changed"),
        ("include/host.h", None, "include/host.h is missing"),
        ("host.h", "int nearer;", "tree/host.h was not there"),
        ("more/optional.h", "", "more/optional.h was not there"),
    ],
)
def test_a_header_that_differs_is_a_clear_miss(node, tree, path, text, cause):
    if text is None:
        (tree / path).unlink()
    else:
        write(tree / path, text)
    with pytest.raises(cukiln.NotCachedError, match=cause):
        node()


def rewritten(deployed, tmp_path, change):
    """A recording whose library has been changed."""
    lines = [json.loads(line) for line in (deployed / "used.jsonl").read_text().splitlines()[:3]]
    change(lines[-1])
    return write(tmp_path / "changed.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: line["requirements"][1].update(value="riscv64"), "built for CPU riscv64"),
        (lambda line: line.update(cpu_features=["avx4096"]), "a CPU with avx4096, which this one lacks"),
        (lambda line: line.update(nvcc_targets=[{"sm": 75}]), "nvcc built no kernels of it for sm_90"),
    ],
)
def test_a_library_for_other_hardware_is_a_clear_miss(deployed, node, driver, tmp_path, monkeypatch, change, cause):
    tool("bundle", "create", rewritten(deployed, tmp_path, change), "-o", "other.kiln")
    monkeypatch.setenv("CUKILN_BUNDLES", str(tmp_path / "other.kiln"))
    driver.library.cuInit(0)
    with pytest.raises(cukiln.NotCachedError, match=cause):
        node()


def test_a_library_for_the_native_cpu_lists_what_it_may_use(tmp_path, monkeypatch):
    monkeypatch.setenv("CUKILN_RECORD", str(tmp_path / "used.jsonl"))
    build([write(tmp_path / "a.cpp", "int a;")], cflags=["-fPIC", "-march=native"], with_cuda=False)
    assert {"sse2", "asimd"} & set(json.loads((tmp_path / "used.jsonl").read_text().splitlines()[-1])["cpu_features"])


def test_a_miss_is_built_where_there_is_a_compiler(node, monkeypatch, capfd):
    monkeypatch.delenv("CUKILN_NVRTC")
    monkeypatch.setenv("CUKILN_COMPILE", "warn")
    assert cached(node(compiler="c++", platform=platform(torch="2.12"))) == [False, False]
    assert "built for torch 2.11" in capfd.readouterr().err


def test_warm_puts_a_recordings_library_in_the_cache(deployed, node, monkeypatch):
    monkeypatch.delenv("CUKILN_BUNDLES")
    tool("warm", deployed / "used.jsonl", env={"CUKILN_NVRTC": None})
    assert routes(node()) == ["lazy", "host"]


def test_a_hit_is_recorded_once_and_as_a_build_is(deployed, node, monkeypatch, tmp_path):
    monkeypatch.setenv("CUKILN_RECORD", str(tmp_path / "again.jsonl"))
    node(), node()
    assert (tmp_path / "again.jsonl").read_text().splitlines() == (deployed / "used.jsonl").read_text().splitlines()[:3]


def test_a_bundle_lists_and_verifies_its_libraries(deployed):
    assert tool_json("bundle", "list", deployed / "app.kiln")[-1]["built_for"]["torch"] == "2.11"
    assert "1 host library" in tool("bundle", "verify", deployed / "app.kiln").stdout


def test_an_altered_library_is_never_loaded(deployed, node, tmp_path, monkeypatch):
    with zipfile.ZipFile(deployed / "app.kiln") as old, zipfile.ZipFile("altered.kiln", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + b"x" * name.startswith("libraries/"))
    assert "was altered" in tool("bundle", "verify", "altered.kiln", status=1).stderr
    monkeypatch.setenv("CUKILN_BUNDLES", str(tmp_path / "altered.kiln"))
    with pytest.raises(cukiln.NotCachedError, match="was altered"):
        node()
    for data in ("AAAA", "not base64!"):
        recording = rewritten(deployed, tmp_path, lambda line, data=data: line.update(data=data))
        assert "changed.jsonl:3" in tool("warm", recording, status=1).stderr


def test_the_golden_recording_of_an_extension_makes_a_bundle():
    tool("bundle", "create", GOLDEN / "recording-v2.jsonl", "--arch", "sm_90", "-o", "golden.kiln")
    *kernels, library = tool_json("bundle", "list", "golden.kiln")
    assert [kernel["kernel"] for kernel in kernels] == ["store<2>", "store<3>"]
    assert library["extension"] == "tiny"


def test_a_recording_is_built_in_shards_and_its_library_runs_under_trust_only_when_signed(deployed, tree, runtime):
    parts = [f"{part}.kiln" for part in (1, 2, 3)]
    for part, path in enumerate(parts, 1):
        tool("bundle", "create", deployed / "used.jsonl", f"--shard={part}/3", "-o", path)
    tool("bundle", "merge", *parts, "-o", "app.kiln")
    assert tool_json("bundle", "diff", deployed / "app.kiln", "app.kiln") == []
    code = f"""
        sys.path.insert(0, {str(CONSTRUCTS.parents[1])!r})
        from extension.test_deployed import Loaded, build_at
        from pathlib import Path
        sys.exit(Loaded(build_at(Path({str(tree)!r}), {runtime!r}, compiler="no-such-c++"), Path.cwd()).first())
    """
    key = Key(".", "key")
    # The cache has the library too.
    tool("warm", deployed / "used.jsonl")
    env = {**with_driver(), "CUKILN_BUNDLES": "app.kiln", "CUKILN_NVRTC": "none", "CUKILN_TRUST": key.public}
    assert "it is not signed" in python(code, env=env, status=1).stderr
    tool("bundle", "sign", "app.kiln", "--key", key.private)
    python(code, env=env)


def test_parsing_a_files_headers_on_idle_cores_is_no_use_of_its_kernels(runtime, tmp_path):
    write(tmp_path / "tree" / "kernels.cu", KERNELS)
    write(tmp_path / "tree" / "more" / "value.cuh", "#define VALUE 7\n")
    shutil.copy(CONSTRUCTS / "call.h", tmp_path / "tree")
    code = f"""
        sys.path.insert(0, {str(CONSTRUCTS.parents[1])!r})
        from extension.test_deployed import Loaded, build_at, platform
        from pathlib import Path
        import time
        events = []
        cukiln.add_listener(events.append)
        tree = Path("tree").absolute()
        with_headers = platform() | {{"include_dirs": [tree / "more"]}}
        extension = build_at(tree, {runtime!r}, sources=[tree / "kernels.cu"], platform=with_headers, jobs=8)
        while not cukiln.stats()["compiles"]:
            time.sleep(0.05)
        assert Loaded(extension, Path.cwd()).first() == 0
        assert [event["kernels"] for event in events if event["kind"] == "load"] == [["store<1>"]], events
    """
    env = {"CUKILN_PACKAGE_DIRS": cukiln._package_dirs()}
    python(code, env={**env, **with_driver(), "CUKILN_RECORD": "used.jsonl"})
    assert "1 module, 1 host library" in tool("bundle", "create", "used.jsonl", "-o", "app.kiln", env=env).stdout
