"""Bundles that are built again, built in shards, merged and compared."""

import json
import shutil
from pathlib import Path

import cukiln
import pytest
from bundle.signing import extracted
from support import GOLDEN, ROOT, python, stored_value, tool, tool_json, write

NO_CACHE = {"CUKILN_CACHE": "memory"}
SOURCE = '#include "value.cuh"\ntemplate <int N> __global__ void k(int* out) { *out = N + VALUE; }\n'


@pytest.fixture(autouse=True)
def sources(tmp_path):
    write(tmp_path / "k.cu", SOURCE)
    write(tmp_path / "value.cuh", "#define VALUE 1000\n")


def manifest(numbers, more=""):
    table = f'[[program]]\nsource = "k.cu"\nkernels = ["k<{{N}}>"]\nmatrix = {{ N = {list(numbers)} }}\n'
    return write(Path("cukiln.toml"), f'archs = ["compute_80"]\n{table}{more}')


def create(numbers, out="app.kiln", *arguments, env=NO_CACHE, more=""):
    """Returns the kernels that had to be compiled."""
    lines = tool_json("bundle", "create", manifest(numbers, more), "-o", out, *arguments, env=env)
    return [line["kernel"] for line in lines if line["origin"] == "compiled"]


def same_bytes(*paths):
    return len({Path(path).read_bytes() for path in paths}) == 1


def test_a_further_instance_compiles_only_its_batch_and_the_result_is_that_of_a_fresh_build():
    assert len(create(range(1, 100))) == 99
    time = Path("app.kiln").stat().st_mtime_ns
    assert create(reversed(range(1, 100))) == []
    assert Path("app.kiln").stat().st_mtime_ns == time
    compiled = create(range(100))
    assert "k<0>" in compiled
    assert len(compiled) <= 33
    create(range(100), "fresh.kiln")
    assert same_bytes("app.kiln", "fresh.kiln")


def test_many_plain_kernels_are_one_module_beside_the_instances():
    names = [f"plain{n}" for n in range(70)]
    write(Path("k.cu"), SOURCE + "".join(f"__global__ void {name}() {{}}\n" for name in names))
    path = write(
        Path("cukiln.toml"), f'archs = ["compute_80"]\n[[program]]\nsource = "k.cu"\nkernels = {[*names, "k<1>"]}'
    )
    tool("bundle", "create", path, "-o", "app.kiln", env=NO_CACHE)
    assert tool_json("bundle", "verify", "app.kiln")[0]["modules"] == 2
    program = cukiln.Bundle("app.kiln").program("k.cu")
    assert {program.kernel(name).compile("compute_80").origin for name in [*names, "k<1>"]} == {"bundle"}


def test_older_bundles_and_the_cache_are_reused():
    create(range(3), "old.kiln", env={})
    assert create(range(3), "a.kiln", env={}) == []
    assert create(range(3), "b.kiln", "--reuse", "absent.kiln", "--reuse", "old.kiln") == []
    assert create(range(3), "c.kiln", env={**NO_CACHE, "CUKILN_BUNDLES": "old.kiln"}) == []
    assert same_bytes("old.kiln", "a.kiln", "b.kiln", "c.kiln")


def test_what_warm_has_compiled_is_reused():
    tool("warm", manifest(range(80)), "-j2")
    assert create(range(80), env={}) == []


def test_a_file_that_is_no_bundle_is_never_overwritten():
    create([1])
    notes = write(Path("notes.txt"), "precious")
    for command in (["create", "cukiln.toml"], ["merge", "app.kiln"], ["sign", "app.kiln", "--key", "key.pem"]):
        assert "not a bundle" in tool("bundle", *command, "-o", notes, status=2).stderr
    assert notes.read_text() == "precious"


def test_kernels_that_share_a_variable_are_reused_as_one_module():
    write(Path("k.cu"), "__device__ int total;\ntemplate <int N> __global__ void k() { atomicAdd(&total, N); }")
    create(range(40), "old.kiln")
    assert create(range(40), "new.kiln", "--reuse", "old.kiln") == []
    assert same_bytes("old.kiln", "new.kiln")


def test_a_module_is_not_reused_after_an_edit_or_without_its_header():
    create([1])
    write(Path("value.cuh"), "#define VALUE 2000\n")
    assert create([1]) == ["k<1>"]
    assert stored_value(cukiln.Bundle("app.kiln").program("k.cu").kernel("k<1>").compile("compute_80").data) == 2001
    Path("value.cuh").unlink()
    assert "value.cuh" in tool("bundle", "create", "cukiln.toml", "-o", "app.kiln", status=1).stderr


def test_a_module_is_not_reused_with_another_compiler_or_other_headers_of_cuda(tmp_path):
    installed = ROOT / "build" / "toolchains" / "13.5"
    if not installed.exists():
        pytest.skip("needs another release of NVRTC")
    copy = shutil.copytree(installed / "nvidia/cu13/include", tmp_path / "cuda/include", ignore=lambda *_: ["cccl"])
    (tmp_path / "cuda/lib").mkdir()
    for library in (installed / "nvidia/cu13/lib").glob("libnvrtc*.so*"):
        shutil.copy(library, tmp_path / "cuda/lib")
    write(Path("value.cuh"), "#include <nvrtc_value.h>\n")
    write(copy / "nvrtc_value.h", "#define VALUE 1\n")
    env = {**NO_CACHE, "CUKILN_NVRTC": tmp_path / "cuda/lib"}
    assert [create([1], env=env) for _ in range(2)] == [["k<1>"], []]
    write(copy / "nvrtc_value.h", "#define VALUE 2\n")
    assert create([1], env=env) == ["k<1>"]

    write(Path("value.cuh"), "#define VALUE 1\n")
    create([1], "old.kiln", env=env)
    assert create([1], "new.kiln", "--reuse", "old.kiln") == ["k<1>"]
    assert "the compiler differs" in tool("bundle", "diff", "old.kiln", "new.kiln").stdout
    no_compiler = {**NO_CACHE, "CUKILN_NVRTC": "none"}
    tool("bundle", "create", "cukiln.toml", "--reuse", "old.kiln", "-o", "third.kiln", env=no_compiler, status=1)

    create(range(40), "1.kiln", "--shard=1/2", env=env)
    create(range(40), "2.kiln", "--shard=2/2")
    assert "different compilers" in merge_error("1.kiln", "2.kiln")


def test_shards_share_the_work_and_merge_into_the_bytes_of_one_build():
    more = '[[program]]\nsource = "k.cu"\nname = "other"\nkernels = ["k<-1>"]\n'
    shares = [create(range(150), f"{part}.kiln", f"--shard={part}/3", more=more) for part in (1, 2, 3)]
    assert sorted(kernel for share in shares for kernel in share) == sorted(create(range(150), more=more))
    assert max(map(len, shares)) - min(map(len, shares)) <= 32
    tool("bundle", "merge", "3.kiln", "1.kiln", "2.kiln", "-o", "merged.kiln")
    assert same_bytes("app.kiln", "merged.kiln")
    assert tool_json("bundle", "verify", "2.kiln")[0]["part"] == "2/3"

    warmed = tool_json("warm", "cukiln.toml", "--shard=2/3", "-j1")
    assert sorted(line["kernel"] for line in warmed) == sorted(shares[1])


def test_a_costly_program_gets_a_shard_to_itself():
    write(Path("heavy.cu"), "#if 0\n#include <cub/cub.cuh>\n#endif\n__global__ void heavy() {}")
    light = "".join(f'[[program]]\nsource = "k.cu"\nname = "{name}"\nkernels = ["k<1>"]\n' for name in "abc")
    assert create([0], "1.kiln", "--shard=1/2", more=light + '[[program]]\nsource = "heavy.cu"\n') == ["heavy"]


def merge_error(*paths):
    error = tool("bundle", "merge", *paths, "-o", "merged.kiln", status=1).stderr
    assert not Path("merged.kiln").exists()
    return error


def test_parts_may_be_empty_but_not_missing_repeated_or_of_other_sources():
    assert [len(create([1], f"{part}.kiln", f"--shard={part}/2")) for part in (1, 2)] == [1, 0]
    assert "part 2 is missing" in merge_error("1.kiln")
    assert "both part 1" in merge_error("1.kiln", "1.kiln", "2.kiln")
    write(Path("value.cuh"), "#define VALUE 2000\n")
    create([1], "later.kiln", "--shard=2/2")
    assert "parts of different builds" in merge_error("1.kiln", "later.kiln")
    assert "would overwrite" in tool("bundle", "merge", "1.kiln", "2.kiln", "-o", "1.kiln", status=2).stderr
    assert "1 module," in tool("bundle", "merge", "1.kiln", "2.kiln", "-o", "merged.kiln").stdout


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "1/0", "a/b", "-1/2", "1/2/3", "1/99999999999"])
def test_a_wrong_shard_is_wrong_usage(shard):
    assert "K counts from 1" in tool("warm", manifest([1]), f"--shard={shard}", status=2).stderr


def test_merging_takes_kernels_that_agree_and_refuses_those_that_differ():
    create([1, 2], "a.kiln")
    create([2, 3], "b.kiln")
    write(Path("value.cuh"), "#define VALUE 2000\n")
    create([3, 4], "c.kiln")
    error = merge_error("a.kiln", "b.kiln", "c.kiln")
    assert (
        "b.kiln and c.kiln have different builds of k<3> of k.cu for compute_80 (the file /<source>/value.cuh" in error
    )
    tool("bundle", "merge", "a.kiln", "b.kiln", "-o", "merged.kiln")
    program = cukiln.Bundle("merged.kiln").program("k.cu")
    assert [program.kernel("k", n).compile("compute_80").origin for n in (1, 2, 3)] == ["bundle"] * 3


def test_merging_keeps_choices_of_autotuning_and_refuses_two_for_one_key():
    python("cukiln.Program.from_file('k.cu').kernel('k<1>').compile('compute_80')", env={"CUKILN_RECORD": "used"})
    for choice in "ab":
        line = json.dumps({"type": "tuning", "key": "1" * 32, "choice": choice})
        tool("bundle", "create", write(Path(choice), Path("used").read_text() + line + "\n"), "-o", f"{choice}.kiln")
    assert "one has a, and the other b" in merge_error("a.kiln", "b.kiln")
    tool("bundle", "merge", "a.kiln", "-o", "merged.kiln")
    assert same_bytes("a.kiln", "merged.kiln")


def test_diff_names_each_kernel_that_changed_and_not_its_neighbours():
    create([1, 2, 3], "a.kiln")
    create([2, 3, 4], "b.kiln")
    assert tool("bundle", "diff", "a.kiln", "b.kiln").stdout.splitlines() == [
        "removed k<1> of k.cu for compute_80",
        "added k<4> of k.cu for compute_80",
        "1 added, 1 removed, 0 changed",
    ]
    write(Path("k.cu"), SOURCE.replace("N + VALUE", "N - VALUE"))
    create([2, 3, 4], "c.kiln")
    changes = tool_json("bundle", "diff", "b.kiln", "c.kiln")
    assert [(line["change"], line["name"], line["reason"]) for line in changes] == [
        ("changed", f"k<{n}>", "the source differs") for n in (2, 3, 4)
    ]
    tool("bundle", "diff", "a.kiln", status=2)
    create([2, 3, 4], "d.kiln", more='constants = { size = "sizeof(int)" }\n')
    assert tool("bundle", "diff", "c.kiln", "d.kiln").stdout.startswith("added the constant sizeof(int) of k.cu")


def test_a_bundle_of_version_1_merges_with_nothing_lost():
    old = GOLDEN / "bundle-v1.kiln"
    tool("bundle", "merge", old, "-o", "merged.kiln")
    assert tool_json("bundle", "diff", old, "merged.kiln") == []
    code_in = lambda path: sorted(data for name, data in extracted(path).items() if "modules/" in name)  # noqa: E731
    assert code_in(old) == code_in("merged.kiln")
    fill = lambda path: repr(cukiln.Bundle(path).program("scale.cu").kernel("fill").compile("sm_80").parameters)  # noqa: E731
    assert fill(old) == fill("merged.kiln")


def test_operators_of_another_release_are_named_as_such():
    old = GOLDEN / "bundle-v1.kiln"
    assert tool_json("bundle", "verify", old)[0]["operators_of_other_releases"] == ["cukiln/bias_act.cu"]
    assert "another release of cukiln" in tool("bundle", "list", old).stderr
    use = "cukiln.ops.kernels('fused_leaky_relu', dtype='float16')[0].compile('sm_80')"
    assert "only for another release of cukiln" in python(use, env={"CUKILN_BUNDLES": old, **NO_CACHE}).stderr
    never = {"CUKILN_BUNDLES": old, "CUKILN_COMPILE": "never"}
    assert "those of another release of cukiln" in python(use, env=never, status=1).stderr
