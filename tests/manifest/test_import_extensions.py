"""The [[extension]] tables that `cukiln import` writes, and how a manifest's are read."""

import json

import cukiln
import pytest
import tomllib
from support import GOLDEN, tool, write

HALF_MACROS = ["HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS"]
UNDEFINES = [f"-U__CUDA_NO_{name}__" for name in reversed(HALF_MACROS)]


@pytest.fixture(autouse=True)
def project(tmp_path):
    write(tmp_path / "my src" / "bind.cpp", "// PYBIND11_MODULE(wrong, m)\nPYBIND11_MODULE(fused, m) {}")
    write(tmp_path / "my src" / "ops.cpp", "TORCH_LIBRARY(my_ops, m) {}")
    write(tmp_path / "my src" / "k.cu", "__global__ void k() {}")
    write(tmp_path / "my src" / "other.cu", "__global__ void other() {}")
    write(tmp_path / "include" / "a.h", "")
    (tmp_path / "build").mkdir()


def imported(path):
    result = tool("import", path, "-o", "cukiln.toml")
    manifest = tomllib.loads(path.cwd().joinpath("cukiln.toml").read_text())
    assert manifest["version"] == (2 if "extension" in manifest else 1)
    assert cukiln.Manifest("cukiln.toml").extensions() == [table["name"] for table in manifest.get("extension", [])]
    return manifest.get("extension", []), result.stderr


def test_the_ninja_file_of_torchs_load_gives_back_the_arguments_of_load(tmp_path, monkeypatch):
    cpp_extension = pytest.importorskip("torch.utils.cpp_extension")
    monkeypatch.setattr(cpp_extension, "CUDA_HOME", "/usr/local/cuda")
    arguments = {
        "extra_cflags": ["-O3", "'-DGREETING=\"a b\"'"],
        "extra_cuda_cflags": ["-gencode=arch=compute_80,code=sm_80", "-U__CUDA_NO_HALF_OPERATORS__", "-std=c++20"],
        "extra_ldflags": ["-lcublas"],
    }
    cpp_extension._write_ninja_file_to_build_library(
        path=tmp_path / "build" / "build.ninja",
        name="fused",
        sources=["my src/bind.cpp", "my src/k.cu"],
        extra_include_paths=["include"],
        extra_sycl_cflags=[],
        with_cuda=True,
        with_sycl=False,
        is_standalone=False,
        **arguments | {"extra_ldflags": cpp_extension._prepare_ldflags(["-lcublas"], True, False, False, False)},
    )
    (table,), _ = imported(tmp_path / "build" / "build.ninja")
    sources = ["my src/bind.cpp", "my src/k.cu"]
    assert table == {"name": "fused", "sources": sources, "extra_include_paths": ["include"], **arguments}


def cmake_command(target, source, *flags):
    compiler = "nvcc" if source.endswith(".cu") else "c++"
    output = ["-o", f"CMakeFiles/{target}.dir/{source}.o", "-c", f"../my src/{source}"]
    return {"directory": "build", "file": f"../my src/{source}", "arguments": [compiler, *flags, *output]}


def test_each_target_of_cmake_that_registers_something_is_an_extension(tmp_path):
    commands = [
        cmake_command("python_part", "bind.cpp", "-I../include", "-fPIC"),
        cmake_command("python_part", "k.cu", "-I../include", "-DN=1", "-x", "cu"),
        cmake_command("python_part", "other.cu", "-I../include", "-DN=2"),
        cmake_command("torch_part", "ops.cpp", "-O2"),
        cmake_command("unrelated", "k.cu"),
    ]
    (module, library), notes = imported(write(tmp_path / "compile_commands.json", json.dumps(commands)))
    own_flags = [
        {"path": f"my src/{name}.cu", "flags": [*UNDEFINES, f"-DN={n}"]} for name, n in [("k", 1), ("other", 2)]
    ]
    assert module == {"name": "fused", "sources": ["my src/bind.cpp", *own_flags], "extra_include_paths": ["include"]}
    assert library == {
        "name": "my_ops",
        "sources": ["my src/ops.cpp"],
        "extra_cflags": ["-O2"],
        "is_python_module": False,
    }
    assert "does not say how fused is linked" in notes


BUILD_TOML = """
[general]
name = "my-ops"
[torch]
src = ["my src/bind.cpp", "include/a.h"]
[kernel.main]
src = ["my src/k.cu"]
cuda-capabilities = ["8.0", "9.0"]
"""


def test_a_project_of_kernel_builder_is_one_extension(tmp_path):
    (table,), _ = imported(write(tmp_path / "build.toml", BUILD_TOML))
    assert table == {
        "name": "my_ops",
        "sources": ["my src/bind.cpp", "my src/k.cu"],
        "extra_cflags": ["-DENABLE_FP8", "-DCUDA_KERNEL", "-DNDEBUG"],
        "extra_cuda_cflags": [*UNDEFINES, "-DENABLE_FP8", "-DCUDA_KERNEL", "-DNDEBUG"],
        "archs": ["8.0", "9.0"],
        "kernel_builder": True,
    }


def test_an_extension_with_a_missing_source_is_left_out_with_a_note(tmp_path):
    (tmp_path / "my src" / "bind.cpp").unlink()
    tables, notes = imported(write(tmp_path / "build.toml", BUILD_TOML))
    assert tables == []
    assert "no [[extension]] for my_ops" in notes and "bind.cpp is not there" in notes


TABLE = '[[extension]]\nname = "a"\nsources = ["my src/k.cu"]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 1\n" + TABLE, "1: `version` must be 2"),
        (TABLE * 2, "5: `name` is that of an earlier"),
        (TABLE.replace('"a"', '"a-b"'), "must be an identifier"),
        (TABLE.replace('name = "a"\n', ""), "`name` is missing"),
        (TABLE.replace('["my src/k.cu"]', '"k.cu"'), "3: `sources` must be a list"),
        (TABLE.replace('"my src/k.cu"', "1"), "must hold only paths"),
        (TABLE.replace("my src/", ""), "k.cu, which is not a file"),
        (TABLE.replace('"my src/k.cu"', '{ path = "my src/k.cu", flag = [] }'), "did you mean `flags`"),
        (TABLE + "extra_cflag = []", "did you mean `extra_cflags`"),
        (TABLE + "with_cuda = 1", "must be true or false"),
        (TABLE + 'archs = ["nine"]', "4: `archs` is wrong"),
    ],
)
def test_a_fault_in_a_table_is_named_with_its_line(tmp_path, text, cause):
    with pytest.raises(cukiln.FormatError) as error:
        cukiln.Manifest(write(tmp_path / "cukiln.toml", text))
    assert cause in str(error.value)


def test_an_unknown_name_gets_the_list_of_extensions():
    with pytest.raises(cukiln.ArgumentError, match="has no extension `other`; it has tiny"):
        cukiln.Manifest(GOLDEN / "manifest-v2" / "cukiln.toml").extension("other")
