"""A CMake project builds a bundle into its program."""

import shutil
from pathlib import Path

import cukiln
from bundle.signing import Key
from support import STORE_VALUE, finish, start, stored_value, write


def run(*command, **env):
    return finish(start(command, env=env)).stdout


def test_a_program_runs_its_signed_kernels_alone_and_follows_edits_of_their_headers(tmp_path):
    project = shutil.copytree(Path(__file__).with_name("service"), tmp_path / "the sérvice")
    write(project / "cukiln.toml", '[[program]]\nsource = "k.cu"\n')
    write(project / "plugin.toml", '[[program]]\nsource = "plugin.cu"\n')
    write(project / "plugin.cu", "__global__ void other() {}")
    write(project / "k.cu", '#include "value.cuh"\n' + STORE_VALUE)
    node = {"CUKILN_NVRTC": "none", "CUKILN_TRUST": Key(project, "key").public}
    run("cmake", "-S", project, "-B", "the build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={cukiln.cmake_prefix_path}")
    for value in (1001, 1002):
        write(project / "value.cuh", f"#define VALUE {value}\n")
        run("cmake", "--build", "the build")
        assert stored_value(run("the build/service", **node)) == value
    assert "Linking" not in run("cmake", "--build", "the build")
    shutil.rmtree("the build/service_bundles")
    assert run("the build/service", project / "k.cu", **node).endswith("bundle")
