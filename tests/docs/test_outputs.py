"""The messages and the JSON fields that the docs show are those that cukiln gives."""

import re

import cukiln
import numpy as np
import pytest
from driver.arrays import Array
from support import ROOT, tool, tool_json, with_driver, write

from docs import pages

SCALE = "template <class T> __global__ void scale(T* x, float factor, int n) { x[0] *= factor; }"
SHAPE = {"grid": 1, "block": 1}


def scale(name="scale<float>", **options):
    return cukiln.Program(SCALE, name="scale.cu", **options).kernel(name)


def compile_text(text):
    cukiln.Program(text).compile("sm_90a")


def launch_without_shared_bytes():
    source = "__global__ void reduce(float* x) { extern __shared__ float part[]; x[0] = part[0]; }"
    cukiln.Program(source).kernel("reduce")(Array(), **SHAPE)


def share_a_variable():
    program = cukiln.Program("__device__ int count; template <int N> __global__ void add() { count += N; }")
    for n in (1, 2):
        program.kernel("add", n)(**SHAPE)


def miss_where_compiling_is_forbidden():
    scale().compile("sm_90a")
    cukiln.configure(compile="never")
    try:
        scale(defines={"BLOCK": 128}).compile("sm_90a")
    finally:
        cukiln.configure(compile=None)


MISTAKES = {
    "old architecture": lambda: scale().compile("sm_70"),
    "no template argument": lambda: scale("scale").compile("sm_90a"),
    "undeclared type": lambda: scale("scale<__half>").compile("sm_90a"),
    "missing header": lambda: compile_text('#include "cutlass/cutlass.h"'),
    "host function": lambda: compile_text(
        "int twice(int x) { return 2 * x; } __global__ void k(int* x) { *x = twice(*x); }"
    ),
    "swap": lambda: compile_text("#include <utility>\n__global__ void k(int* x) { std::swap(x[0], x[1]); }"),
    "dtype": lambda: scale()(Array("float16"), 2, 3, **SHAPE),
    "strides": lambda: scale()(Array(strides=(1, 4)), 2, 3, **SHAPE),
    "host array": lambda: scale()(np.ones(3, np.float32), 2, 3, **SHAPE),
    "range": lambda: scale()(Array(), 2, 2**32, **SHAPE),
    "block": lambda: scale()(Array(), 2, 3, grid=1, block=2048),
    "shared bytes": launch_without_shared_bytes,
    "shared variable": share_a_variable,
    "miss": miss_where_compiling_is_forbidden,
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_troubleshooting_shows_the_message_of_a_common_mistake(mistake, driver):
    blocks = pages.blocks_of(ROOT / "docs" / "troubleshooting.md")
    shown = [line for language, text in blocks if language == "text" for line in text.splitlines()]
    with pytest.raises(cukiln.Error) as error:
        MISTAKES[mistake]()
    assert any(re.search(".*".join(map(re.escape, line.split("..."))), str(error.value), re.S) for line in shown)


def keys_in(value):
    """The names of the fields at any depth. Those of `operators` are data, and not fields."""
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item)}
    if not isinstance(value, dict):
        return set()
    inner = [list(item.values()) if key == "operators" else item for key, item in value.items()]
    return set(value) | keys_in(inner)


def test_the_commands_page_names_each_json_field(tmp_path):
    write(tmp_path / "value.cuh", "struct Value { int* out; };")
    write(tmp_path / "k.cu", '#include "value.cuh"\n__global__ void k(Value value) { *value.out = 1; }')
    write(tmp_path / "cukiln.toml", '[[program]]\nsource = "k.cu"')
    write(tmp_path / "compile_commands.json", '[{"file": "k.cu", "arguments": ["nvcc", "-O3"]}]')
    tool("bundle", "create", "cukiln.toml", "--arch", "sm_86", "-o", "old.kiln")
    printed = tool_json("compile", "k.cu", "--arch", "sm_80")
    for command in [
        "explain k.cu --arch sm_80",
        "bundle create cukiln.toml --arch sm_80 -o new.kiln",
        "bundle list new.kiln",
        "bundle verify new.kiln",
        "bundle diff old.kiln new.kiln",
        "bundle merge old.kiln new.kiln -o both.kiln",
        "bundle extract new.kiln -o members",
        f"cache show {printed[0]['key']}",
        "cache list",
        "cache stats",
        "cache verify",
        "cache clear",
        "import compile_commands.json",
        "doctor",
    ]:
        printed += tool_json(*command.split(), env=with_driver())
    assert keys_in(printed) - set(re.findall(r"`(\w+)`", (ROOT / "docs" / "command.md").read_text())) == set()
