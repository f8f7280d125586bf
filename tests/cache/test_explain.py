"""A miss has a reason, and the stores can be inspected, trimmed and added to."""

import os
import re

import cukiln
import pytest
from support import STORE_VALUE, build, entry_files, python, tool, tool_json, write


def reasons(source, *arguments):
    (answer,) = tool_json("explain", source, "-k", "k", "--arch", "compute_80", *arguments)
    assert answer["hit"] == (not answer["reasons"])
    return answer["reasons"]


def test_explain_names_what_differs_from_the_nearest_entry(source, cache):
    assert reasons(source, "-DTILE=4") == ["no store has an entry of k.cu"]
    build(source, "-DTILE=4")
    assert reasons(source, "-DTILE=4") == []
    assert reasons(source, "-DTILE=8") == ["the options differ: the request has -DTILE=8 where the entry has -DTILE=4"]
    assert (
        "the target differs: the entry is for sm_80.ptx, not sm_90.cubin"
        in tool("explain", source, "-DTILE=4", "--arch=sm_90").stdout
    )
    header = write(source.with_name("value.cuh"), "#define VALUE 2\n")
    assert reasons(source, "-DTILE=4") == [f"the header {header} differs"]
    header.unlink()
    write(source, source.read_text() + "\n")
    assert reasons(source, "-DTILE=4") == ["the source k.cu differs", f"the header {header} is gone"]
    assert len(entry_files(cache)) == 1


def test_warn_logs_the_reason_and_never_raises_with_it(source, monkeypatch):
    build(source)
    write(source.with_name("value.cuh"), "#define VALUE 2\n")
    (reason,) = reasons(source)
    monkeypatch.setenv("CUKILN_COMPILE", "never")
    kernel = cukiln.Program.from_file(source).kernel("k")
    assert kernel.explain("compute_80").reasons == [reason]
    with pytest.raises(
        cukiln.NotCachedError, match="(?s)" + re.escape(reason) + r".*never.*nearest entries:\s+sm_80\.ptx-"
    ):
        kernel.compile("compute_80")
    assert reason in build(source, env={"CUKILN_COMPILE": "warn"})[2]
    assert kernel.compile("compute_80").origin == "disk"


def test_the_sites_never_wins_over_the_application():
    code = "cukiln.configure(compile='allow'); cukiln.Program('').compile('sm_80')"
    assert "NotCachedError" in python(code, status=1, env={"CUKILN_COMPILE": "never"}).stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_size": "lots"}, "CUKILN_MAX_SIZE"),
        ({"max_entries": -1}, "CUKILN_MAX_ENTRIES"),
        ({"cache": "tape"}, "disk, memory"),
        ({"cachedir": "x"}, "`cache_dir`"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(settings, cause, source, cache):
    with pytest.raises(cukiln.ArgumentError, match=cause):
        cukiln.configure(cache_dir="elsewhere", **settings)
    cukiln.Program.from_file(source).compile("sm_80")
    assert len(entry_files(cache)) == 1


def test_configure_overrides_the_environment_until_it_is_given_none(source, tmp_path, cache):
    cukiln.configure(cache_dir=tmp_path / "other")
    try:
        cukiln.Program.from_file(source).compile("sm_80")
    finally:
        cukiln.configure(cache_dir=None)
    cukiln.Program.from_file(source).compile("sm_86")
    assert len(entry_files(tmp_path / "other")) == len(entry_files(cache)) == 1


def test_stats_and_the_log_tell_where_each_load_came_from(source):
    build(source)
    code = """
        for arch in ("compute_80", "compute_80", "sm_80"):
            cukiln.Program.from_file("src/k.cu").kernel("k").compile(arch)
        print(cukiln.stats()["compiles"], cukiln.stats()["hits"])
    """
    result = python(code, env={"CUKILN_LOG": 1})
    assert result.stdout == "1 {'memory': 1, 'disk': 1, 'bundle': 0, 'remote': 0}\n"
    assert re.findall(r"k of k\.cu for sm_80: (\w+) in [\d.]+ ms", result.stderr) == ["disk", "memory", "compiled"]


def test_show_gives_all_that_an_entry_holds(tmp_path):
    write(tmp_path / "size.cuh", "#define SIZE 64\n")
    source = write(
        tmp_path / "k.cu",
        '#include "size.cuh"\n__global__ void k(int* p) { int unused; __shared__ int s[SIZE]; s[*p] = 1; __syncthreads(); *p = s[0]; }',
    )
    (built,) = tool_json("compile", source, "--arch=sm_80", "-DX=1", "-o", "built.cubin")
    assert [(entry["key"], entry["kernels"]) for entry in tool_json("cache", "list")] == [(built["key"], ["k"])]
    (shown,) = tool_json("cache", "show", built["key"].split("-")[1][:8], "-o", "shown.cubin")
    assert (tmp_path / "shown.cubin").read_bytes() == (tmp_path / "built.cubin").read_bytes()
    assert shown["options"] == ["-DX=1"]
    # The unused variable gives a warning, which `-Werror` would make an error, so those flags are an input.
    assert [one["path"] for one in shown["inputs"]] == ["/<cukiln>/warnings", "/<source>/size.cuh"]
    assert (shown["kernels"][0]["static_shared_bytes"], shown["kernels"][0]["spill_store_bytes"]) == (256, 0)
    table = tool("cache", "show", built["key"]).stdout
    for part in ("k(int* p)", "256 B", "size.cuh", "-DX=1", "unused"):
        assert part in table
    assert "0 entries" in tool("cache", "show", "zz", status=1).stderr


@pytest.mark.parametrize("host", ["", "int main() {}"])
def test_the_flags_for_warnings_are_no_input_of_a_source_that_has_none(tmp_path, host):
    source = write(tmp_path / "k.cu", "#include <cuda/std/cstddef>\n__global__ void k(int* p) { *p = 1; }\n" + host)
    (built,) = tool_json("compile", source, "--arch=sm_80")
    (shown,) = tool_json("cache", "show", built["key"])
    assert "/<cukiln>/warnings" not in [one["path"] for one in shown["inputs"]]


def test_the_time_of_last_use_is_in_utc(source, cache):
    build(source)
    os.utime(entry_files(cache)[0], (1e9, 1e9))
    assert tool_json("cache", "list", env={"TZ": "JST-9"})[0]["last_used"] == "2001-09-09T01:46:40Z"


def test_verify_finds_damage_and_prune_removes_it_and_the_oldest(source, cache):
    keys = [tool_json("compile", source, "--arch=sm_80", f"-DN={n}")[0]["key"] for n in range(4)]
    next(cache.glob(f"*/entries/*/{keys[3]}")).write_bytes(b"junk")
    assert [one["key"] for one in tool_json("cache", "verify", status=1)[0]["damaged"]] == keys[3:]
    assert tool_json("cache", "prune", "--max-entries", "2")[0]["removed"] == 2
    assert [entry["key"] for entry in tool_json("cache", "list")] == [keys[2], keys[1]]
    assert tool_json("cache", "stats")[0]["bytes"] == sum(path.stat().st_size for path in entry_files(cache))
    assert {mark.name for mark in cache.glob("*/index/*/*/*")} == set(keys[1:3])


def test_prune_and_clear_delete_only_what_cukiln_wrote(source, tmp_path):
    env = {"CUKILN_CACHE_DIR": tmp_path}
    build(source, env=env)
    (entry,) = entry_files(tmp_path)
    folders = [tmp_path, tmp_path / "tmp", *(path for path in (tmp_path / "cukiln-v1").rglob("*") if path.is_dir())]
    theirs = [write(folder / name, "precious") for folder in folders for name in ("thesis.tex", entry.name + ".bak")]
    theirs.append(write(tmp_path / "elsewhere" / ("sm_80.cubin-00" + "0" * 30), "precious"))
    if entry.parent.name != "00":
        (entry.parent.parent / "00").symlink_to(tmp_path / "elsewhere")
    tool("cache", "prune", env=env)
    assert tool_json("cache", "clear", env=env)[0]["removed"] == 1
    assert not entry.exists()
    assert {path.read_text() for path in theirs} == {"precious"}


class DictStore(cukiln.Store):
    def __init__(self):
        self.entries, self.index = {}, {}

    def list(self, id):
        return self.index.get(id, [])

    def get(self, name):
        return self.entries.get(name)

    def put(self, name, ids, entry):
        self.entries[name] = entry
        for id in ids:
            self.index.setdefault(id, []).append(name)


@pytest.fixture
def store():
    added = DictStore()
    cukiln.add_store(added)
    yield added
    cukiln.remove_store(added)


def test_a_users_store_gets_compiles_and_serves_hits_that_are_then_kept(store, source, tmp_path, cache):
    build(source, env={"CUKILN_CACHE_DIR": tmp_path / "other"})
    (entry,) = entry_files(tmp_path / "other")
    store.put(entry.name, [mark.parent.name for mark in tmp_path.glob("other/*/index/*/*/*")], entry.read_bytes())
    kernel = cukiln.Program.from_file(source).kernel("k")
    assert kernel.compile("compute_80").origin == "remote"
    assert build(source)[0] == "disk"
    key = kernel.compile("sm_80").key
    assert cukiln.flush_stores()
    assert key in store.entries


@pytest.mark.parametrize("answer", [lambda _: 1 / 0, lambda _: b"junk", lambda _: "text"])
def test_a_users_store_that_fails_is_a_miss(store, salt, answer):
    store.list = lambda _: ["sm_80.cubin-" + "0" * 32, "../junk"]
    store.get = answer
    assert cukiln.Program(STORE_VALUE + salt, defines={"VALUE": 1}).kernel("k").compile("sm_80").origin == "compiled"


def test_a_miss_does_not_read_the_entries_of_earlier_edits(store, source):
    header = source.with_name("value.cuh")
    for value in range(1001, 1009):
        write(header, f"#define VALUE {value}\n")
        build(source, env={"CUKILN_CACHE_DIR": "other"})
    for mark in source.parent.parent.glob("other/*/index/*/*/*"):
        store.put(mark.name, [mark.parent.name], next(mark.parents[3].glob(f"entries/*/{mark.name}")).read_bytes())
    reads = []
    store.get = lambda name: reads.append(name) or store.entries[name]
    for value, origin, most_reads in ((1009, "compiled", 1), (1004, "remote", 2)):
        write(header, f"#define VALUE {value}\n")
        reads.clear()
        assert cukiln.Program.from_file(source).kernel("k").compile("compute_80").origin == origin
        assert len(reads) <= most_reads


def test_ctrl_c_in_a_users_store_is_not_swallowed(store, salt):
    def interrupt(_):
        raise KeyboardInterrupt

    store.list = interrupt
    with pytest.raises(KeyboardInterrupt):
        cukiln.Program(salt).compile("sm_80")
