"""Bundles: made with no GPU, used with no compiler."""

import hashlib
import json
import shutil
import sys

import cukiln
import pytest
from bundle.signing import edited, extracted, member_ending, members_of, rezipped, zstd
from driver.arrays import Array
from support import GOLDEN, ROOT, files_in, finish, python, start, tool, tool_json, with_driver, write

SOURCE = """
#include <cuda_fp16.h>
#include "value.cuh"
namespace { template <int N> __global__ void k(int* out) { int secret_name; *out = N + VALUE; } }
"""
MANIFEST = (
    '[[program]]\nsource = "k.cu"\ninclude_dirs = ["first", "second"]\nkernels = ["k<{N}>"]\nmatrix = { N = %s }\n'
)
PROGRAM = 'cukiln.Program.from_file("app/k.cu", include_dirs=["app/first", "app/second"])'


@pytest.fixture
def create(tmp_path, salt):
    write(tmp_path / "app" / "k.cu", SOURCE + salt)
    write(tmp_path / "app" / "first" / "value.cuh", "#define VALUE 1\n")

    def run(*arguments, count=2, out="app.kiln", **options):
        tool(
            "bundle",
            "create",
            write(tmp_path / "app" / "cukiln.toml", MANIFEST % list(range(count))),
            "-o",
            out,
            *arguments,
            **options,
        )
        return tmp_path / out

    return run


@pytest.fixture
def node(tmp_path):
    """The environment of a machine with a bundle, an empty cache and no compiler."""
    return {"CUKILN_BUNDLES": tmp_path / "app.kiln", "CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": tmp_path / "empty"}


def test_it_is_a_zip_of_binaries_and_hashes_with_no_source(create):
    stored = members_of(create("--arch=8.0 9.0+PTX"))
    members = {"bundle.json": stored.pop("bundle.json")}
    members |= {name.removesuffix(".zst"): zstd(data, "-d") for name, data in stored.items()}
    assert sorted(name.rsplit(".")[-1] for name in members) == ["cubin", "cubin", "json", "json", "ptx"]
    index = members.pop("bundle.json") + members["index/0.json"]
    assert all(hashlib.sha256(data).hexdigest().encode() in index for data in members.values())
    assert not any(b"secret_name" in data or b"/tmp" in data for data in members.values())
    line = tool_json("bundle", "list", "app.kiln")[0]
    assert (line["kernel"], line["compiler"]["version"], line["options"]) == (
        "k<0>",
        "13.0",
        ["-I/<include1>", "-I/<include2>"],
    )
    assert [one["path"] for one in line["inputs"] if one["digest"]] == ["/<include1>/value.cuh"]
    assert tool_json("bundle", "verify", "app.kiln")[0] == {"bundle": "app.kiln", "ok": True, "modules": 3}


def test_a_member_with_a_base_opens_with_zstd_and_by_extract(create, tmp_path):
    path = create("--arch=compute_80", count=70)
    stored, files = members_of(path), extracted(path)
    index = {key: value for name in files if "index/" in name for key, value in json.loads(files[name]).items()}
    bases = {
        f"modules/{key[7:]}.ptx": f"modules/{value['base']}.ptx" for key, value in index.items() if "base" in value
    }
    assert len(bases) >= 2
    for name, base in {**bases, "index/1.json": "index/0.json"}.items():
        assert zstd(stored[f"{name}.zst"], "-d", f"--patch-from={write(tmp_path / 'base', files[base])}") == files[name]
    assert "new or empty" in tool("bundle", "extract", path, "-o", "app", status=2).stderr


def test_the_same_inputs_give_the_same_bytes_whatever_the_jobs_and_the_cache(create, tmp_path):
    first = create("--arch=sm_80", "-j1", count=40, env={"CUKILN_CACHE": "memory", "TZ": "UTC+9"}).read_bytes()
    tool("warm", "app/cukiln.toml", "--arch=sm_80", "-j5")
    for _ in range(2):
        assert (
            create("--arch=sm_80", "-j3", count=40, env={"CUKILN_BUNDLES": tmp_path / "app.kiln"}).read_bytes() == first
        )


def test_a_failed_kernel_leaves_the_old_bundle_as_it_was(create, tmp_path):
    before = create("--arch=sm_80").read_bytes()
    write(tmp_path / "app" / "first" / "value.cuh", "#if __CUDA_ARCH__ < 900\n#define VALUE 1\n#endif\n")
    assert create("--arch=8.0;9.0", status=1).read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["app", "app.kiln", "cache"]
    assert create("--arch=sm_80", out="app/cukiln.toml", status=2).read_text().startswith("[[program]]")


@pytest.mark.parametrize("nvrtc", ["none", ROOT / "build/toolchains/12.4/nvidia/cuda_nvrtc/lib", "/absent"])
def test_unchanged_code_hits_it_whatever_nvrtc_the_node_has_and_nothing_is_written(create, node, tmp_path, nvrtc):
    create("--arch=sm_90")
    before = files_in(tmp_path)
    code = f"{PROGRAM}.kernel('k', 1)(None, grid=1, block=1); s = cukiln.stats(); print(s['compiles'], s['hits'])"
    result = python(code, env={**node, **with_driver(), "CUKILN_NVRTC": nvrtc})
    assert result.stdout == "0 {'memory': 0, 'disk': 0, 'bundle': 1, 'remote': 0}\n"
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    ("removed", "changed", "reason"),
    [
        (None, "k.cu", "the source k.cu differs"),
        (None, "first/value.cuh", "first/value.cuh differs"),
        (None, "value.cuh", "app/value.cuh is new"),
        ("first", "second/value.cuh", "first/value.cuh is gone"),
        ("first", None, None),
    ],
)
def test_a_file_that_differs_is_a_miss_and_headers_that_are_all_absent_are_not(
    create, node, tmp_path, removed, changed, reason
):
    create("--arch=sm_80")
    if removed:
        shutil.rmtree(tmp_path / "app" / removed)
    if changed:
        write(tmp_path / "app" / changed, "#define VALUE 2\n")
    result = python(f"print({PROGRAM}.kernel('k', 1).compile('sm_80').origin)", status=1 if reason else 0, env=node)
    assert reason in result.stderr if reason else result.stdout == "bundle\n"


def test_the_best_binary_for_the_device_is_chosen(create, node):
    create("--arch=sm_80 sm_86 sm_90 sm_90a compute_90 sm_100a sm_100f")
    code = (
        "binary = cukiln.Bundle('app.kiln').program('k.cu').kernel('k<1>').compile(); print(binary.arch, binary.output)"
    )
    chosen = [python(code, env={**node, **with_driver(str(sm))}).stdout.strip() for sm in (80, 89, 90, 100, 103, 120)]
    assert chosen == ["sm_80 cubin", "sm_86 cubin", "sm_90a cubin", "sm_100a cubin", "sm_100f cubin", "sm_90 ptx"]
    assert "NotCachedError" in python(code, status=1, env={**node, **with_driver("75")}).stderr
    assert (
        "a driver for CUDA 12.4 cannot load" in python(code, status=1, env={**node, **with_driver("90", 12040)}).stderr
    )


def test_what_it_lacks_is_an_error_that_lists_what_it_has(create):
    bundle = cukiln.Bundle(create("--arch=sm_80"))
    with pytest.raises(
        cukiln.NotCachedError, match=r"(?s)lacks the kernel k<7>.*sm_80\.cubin-\w+ \(bundle\): k<0>, k<1>"
    ):
        bundle.program("k.cu").kernel("k", 7).compile("sm_80")
    with pytest.raises(cukiln.NotCachedError, match=r"no program `other`; it has k\.cu"):
        bundle.program("other")


def test_programs_of_one_name_are_told_apart_by_their_defines(tmp_path):
    write(tmp_path / "k.cu", "__global__ void k(char (*p)[N]) {}")
    write(tmp_path / "cukiln.toml", "".join(f'[[program]]\nsource = "k.cu"\ndefines = {{ N = {n} }}\n' for n in (1, 2)))
    tool("bundle", "create", "cukiln.toml", "--arch=sm_80", "-o", "app.kiln")
    with pytest.raises(cukiln.ArgumentError, match="-DN=1"):
        cukiln.Bundle("app.kiln").program("k.cu")
    assert "[2]" in cukiln.Bundle("app.kiln").program("k.cu", defines={"N": 2}).compile("sm_80")[0].parameters[0].type


def test_kernels_that_share_a_variable_stay_in_one_module_past_the_size_of_a_batch(tmp_path, driver):
    write(
        tmp_path / "k.cu", "__device__ int total;\ntemplate <int N> __global__ void k(int*) { atomicAdd(&total, N); }"
    )
    write(tmp_path / "cukiln.toml", MANIFEST % list(range(40)))
    tool("bundle", "create", "cukiln.toml", "--arch=sm_90", "-o", "app.kiln")
    program = cukiln.Bundle("app.kiln").program("k")
    assert len({driver.launch(program.kernel("k", n), None)["library"] for n in range(40)}) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (edited(".cubin.zst", lambda data: data + b"\0"), "was altered"),
        (edited("0.json.zst", lambda data: data.replace(b"int32", b"int64")), "was altered"),
        (lambda members: members.update({"index/0.json.zst": members["index/0.json.zst"] + zstd(b"")}), "was altered"),
        (lambda members: members.update({"index/0.json.zst": b"{}"}), "was altered"),
        (lambda members: members.pop(member_ending(members, ".cubin.zst")), "cannot be read"),
        (lambda members: members.pop("bundle.json"), "bundle.json"),
        (lambda members: members.update({"bundle.json": b"[" * 100000}), "not a JSON object"),
        (
            lambda members: members.update(
                {"bundle.json": json.dumps({**json.loads(members["bundle.json"]), "version": 99})}
            ),
            "upgrade cukiln",
        ),
    ],
)
def test_an_altered_or_newer_bundle_is_a_format_error(create, node, change, cause):
    rezipped(create("--arch=sm_80"), change)
    with pytest.raises(cukiln.FormatError, match=cause):
        cukiln.Bundle("app.kiln").program("k.cu").kernel("k<1>").compile("sm_80")
    assert cause in tool("bundle", "verify", "app.kiln", status=1).stderr
    assert "FormatError" in python(f"{PROGRAM}.kernel('k', 1).compile('sm_80')", status=1, env=node).stderr


def test_verify_refuses_a_member_that_the_index_lacks(create):
    rezipped(create("--arch=sm_80"), lambda members: members.update({"../extra": b""}))
    assert "../extra" in tool("bundle", "verify", "app.kiln", status=1).stderr


def test_a_bundle_cut_or_flipped_anywhere_is_refused_or_gives_the_same_code(create, tmp_path):
    whole = create("--arch=sm_80").read_bytes()
    load = lambda path: cukiln.Bundle(path).program("k.cu").kernel("k<1>").compile("sm_80").data  # noqa: E731
    expected = load("app.kiln")
    for at in range(0, len(whole), 7):
        with pytest.raises(cukiln.FormatError):
            load(write(tmp_path / f"cut{at}", whole[:at]))
        try:
            assert (
                load(write(tmp_path / f"flipped{at}", whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]))
                == expected
            )
        except cukiln.FormatError:
            continue


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_golden_bundle_opens_whole_by_name_and_from_its_sources(driver, version):
    path = GOLDEN / f"bundle-v{version}.kiln"
    tool("bundle", "verify", path)
    backward = [] if version == 1 else ["cukiln/bias_act_backward.cu", "cukiln/column_sums.cu"]
    assert cukiln.Bundle(path).programs() == ["cukiln/bias_act.cu", *backward, "listed.cu", "matrix.cu", "scale.cu"]
    manifest = cukiln.Manifest(GOLDEN / "manifest-v1" / "cukiln.toml", bundles=[path])
    for catalogue in (cukiln.Bundle(path), manifest):
        scale = catalogue.program("matrix").kernel("scale<int, 4>", constants={"bytes": "sizeof(int)"})
        assert (scale.compile("sm_90a").origin, scale.constants) == ("bundle", {"bytes": 4})
        assert (
            driver.launch(catalogue.program("scale.cu").kernel("fill"), {"data": Array(), "count": 3})["parameters"][0][
                8
            ]
            == 3
        )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_bundle_of_any_version_says_which_pointers_are_written(version):
    (range_,) = (
        cukiln.Bundle(GOLDEN / f"bundle-v{version}.kiln").program("scale.cu").kernel("fill").compile("sm_80").parameters
    )
    assert [(field.name, field.is_written) for field in range_.fields] == [("data", True), ("count", False)]


def test_the_example_library_ships_its_kernels_in_a_pure_python_wheel(tmp_path, node):
    shutil.copytree(ROOT / "examples" / "library", tmp_path / "library")
    finish(start([sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "./library"]))
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    code = "import squares; squares.kernel('float16')(None, None, 0, grid=1, block=1); print(cukiln.stats()['hits']['bundle'])"
    assert (
        python(code, env={**node, **with_driver(), "CUKILN_BUNDLES": None, "PYTHONPATH": tmp_path / "site"}).stdout
        == "1\n"
    )
