"""Includes point one way, as docs/architecture.md lays the folders out."""

import re

import pytest
from support import ROOT

RUNTIME = {"source", "toolchain", "compiler", "cache", "bundle", "manifest", "driver", "ops", "runtime"}
MAY_USE = {
    "include/cukiln": set(),
    "python/bindings": set(),
    "src/util": {"util"},
    **{f"src/{name}": {"util", "model", name} for name in ("model", "source", "toolchain", "cache", "driver")},
    "src/compiler": {"util", "model", "compiler", "source", "toolchain"},
    "src/bundle": {"util", "model", "bundle", "cache"},
    "src/manifest": {"util", "model", "manifest", "source"},
    "src/ops": {"util", "ops"},
    "src/runtime": {"util", "model", *RUNTIME},
    "cache_tools": {"util", "model", *RUNTIME},
}
SOURCE_FOLDERS = {path.name for path in (ROOT / "src").iterdir()}


def includes_in(folder):
    return {
        (path.name, name)
        for path in (ROOT / folder).rglob("*pp")
        for name in re.findall(r'#include [<"](.*)[>"]', path.read_text())
    }


def test_each_folder_has_a_rule():
    assert {f"src/{name}" for name in SOURCE_FOLDERS} <= set(MAY_USE)


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_includes_only_what_lies_below_it(folder):
    forbidden = (SOURCE_FOLDERS | {".."}) - MAY_USE[folder]
    assert [(file, name) for file, name in includes_in(folder) if "/" in name and name.split("/")[0] in forbidden] == []


def test_the_public_headers_need_only_the_standard_library():
    foreign = {(file, name) for file, name in includes_in("include") if "." in name and not name.startswith("cukiln/")}
    assert foreign == {("torch.hpp", "ATen/core/Tensor.h")}
