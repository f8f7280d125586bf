"""Includes point one way, as docs/architecture.md lays the folders out."""

import graphlib
import re

import pytest
from support import ROOT

BASE = {"util", "model"}
MAY_USE = {
    "include/cukiln": set(),
    "python/bindings": set(),
    "src/util": set(),
    "src/model": {"util"},
    **{f"src/{name}": BASE for name in ("source", "toolchain", "cache", "driver")},
    "src/dialect": BASE | {"source"},
    "src/preprocessor": BASE | {"source"},
    "src/reflect": BASE | {"source"},
    "src/worker": BASE | {"source", "toolchain"},
    "src/bundle": BASE | {"cache"},
    "src/manifest": BASE | {"source"},
    "src/compiler": BASE | {"source", "toolchain", "preprocessor", "dialect", "reflect", "worker"},
    "src/import": BASE | {"source", "dialect", "manifest"},
    "src/resolve": BASE
    | {"source", "toolchain", "cache", "driver", "dialect", "reflect", "worker", "bundle", "manifest", "compiler"},
    "src/runtime": BASE | {"source", "driver", "reflect", "resolve"},
    "src/extension": BASE
    | {"source", "toolchain", "cache", "driver", "dialect", "reflect", "worker", "bundle", "resolve", "runtime"},
    "src/ops": {"util"},
    "src/prebuild": BASE
    | {"source", "cache", "driver", "bundle", "manifest", "compiler", "resolve", "runtime", "extension", "ops"},
}
SOURCE_FOLDERS = {path.name for path in (ROOT / "src").iterdir()}
MAY_USE["cache_tools"] = SOURCE_FOLDERS - {"ops"}


def includes_in(folder):
    return {
        (path.name, name)
        for path in (ROOT / folder).rglob("*pp")
        for name in re.findall(r'#include [<"](.*)[>"]', path.read_text())
    }


def test_each_folder_has_a_rule():
    assert {f"src/{name}" for name in SOURCE_FOLDERS} <= set(MAY_USE)


def test_the_rules_allow_no_cycle():
    uses = {folder.removeprefix("src/"): below for folder, below in MAY_USE.items()}
    assert set(graphlib.TopologicalSorter(uses).static_order()) == set(uses)


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_includes_only_what_lies_below_it(folder):
    forbidden = (SOURCE_FOLDERS | {".."}) - MAY_USE[folder] - {folder.removeprefix("src/")}
    assert [(file, name) for file, name in includes_in(folder) if "/" in name and name.split("/")[0] in forbidden] == []


def test_only_prebuild_uses_the_operators():
    users = {
        folder
        for folder in SOURCE_FOLDERS
        for _, name in includes_in(f"src/{folder}")
        if re.match(r"(cukiln/)?ops\b", name)
    }
    assert users == {"ops", "prebuild"}


def test_resolving_asks_the_driver_only_which_devices_there_are():
    assert {name for _, name in includes_in("src/resolve") if name.startswith("driver/")} == {"driver/device_list.hpp"}


def test_each_source_file_opens_with_a_comment():
    folders = ["src", "include", "cache_tools", "python/bindings"]
    files = [path for folder in folders for path in (ROOT / folder).rglob("*pp")]
    assert [str(path.relative_to(ROOT)) for path in files if not path.read_text().startswith("//")] == []


def test_the_public_headers_need_only_the_standard_library():
    foreign = {(file, name) for file, name in includes_in("include") if "." in name and not name.startswith("cukiln/")}
    assert foreign == {("torch.hpp", "ATen/core/Tensor.h")}
