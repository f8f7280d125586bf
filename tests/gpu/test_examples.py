"""The examples, each in a process of its own."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
import torch
from support import BUILD, ROOT, finish, start, tool

from docs import pages


def run_program(name, built_in):
    path = Path(os.environ.get("CUKILN_GPU_PROGRAMS", built_in)) / name
    libraries = f"{Path(torch.__file__).parent / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return finish(start([path], env={"LD_LIBRARY_PATH": libraries})).stdout


@pytest.mark.parametrize("name", ["first_kernel", "templates", "custom_op", "struct_op", "autotuning"])
def test_a_python_example_passes_its_own_checks(name):
    assert "Traceback" not in finish(start([sys.executable, ROOT / "examples" / f"{name}.py"])).stderr


def test_the_demo_launches_in_each_process():
    lines = finish(start([sys.executable, ROOT / "examples" / "demo.py"])).stdout.splitlines()
    assert [line.split(";")[0].split()[-1] for line in lines if "and checked" in line] == ["compiled", "disk", "bundle"]


def test_the_cpp_example_launches():
    assert run_program("saxpy_example", BUILD / "bin").endswith(": 0 of 1000 wrong\n")


def test_the_libtorch_example_launches_on_the_current_stream_and_checks_its_tensors():
    first, second = run_program("libtorch_example", ROOT / "build" / "libtorch").splitlines()
    assert (first, "not contiguous" in second) == ("right", True)


def test_the_decoder_runs_again_from_a_bundle_with_no_compiler(tmp_path):
    command = [sys.executable, ROOT / "examples" / "moe_decoder.py"]
    first = finish(start(command, env={"CUKILN_RECORD": "used.jsonl"})).stdout.splitlines()
    tool("bundle", "create", "used.jsonl", "-o", "decoder.kiln")
    bare = {"CUKILN_BUNDLES": tmp_path / "decoder.kiln", "CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": tmp_path / "empty"}
    second = finish(start(command, env=bare)).stdout.splitlines()
    assert (second[:-1], second[-1]) == (first[:-1], "0 compiles")
    assert first[-1] != "0 compiles"


@pytest.mark.parametrize("page", list(filter(pages.needs_gpu, pages.PAGES)), ids=lambda page: page.name)
def test_the_examples_of_the_docs_run(page):
    assert "Traceback" not in finish(start([sys.executable, pages.__file__, page])).stderr


def test_the_jax_example_passes_its_own_checks():
    if importlib.util.find_spec("jax") is None:
        pytest.skip("needs JAX")
    command = [sys.executable, ROOT / "examples" / "jax_softplus.py"]
    assert "agree" in finish(start(command, env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false"})).stdout
