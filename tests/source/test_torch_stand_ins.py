"""torch's device code gives what its real headers give, in the release that is installed or named."""

from pathlib import Path

import cukiln
import pytest
from oracle import ARCH, assert_agrees, by_index, needs_nvcc, outcome
from support import ROOT, python, tool, with_driver, write

KERNEL = 'extern "C" __global__ void k(double* o, const float* x) {{ {} }}\n'
TOO_LARGE = "#include <c10/util/Float8_e4m3fn.h>\n" + KERNEL.format("o[0] = c10::Float8_e4m3fn(x[7]).x;")
NAN_BITS, LARGEST_BITS = by_index([127.0]), by_index([126.0])


def run(source, **options):
    return outcome(cukiln.Program(source, **options).kernel("k").compile(ARCH).data.decode())


def fake_torch(folder, version, header="torch/headeronly/version.h"):
    write(folder / header, f'#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION \\\n  "{version}"\n')
    write(folder / "ATen" / "ATen.h", "#error the real header was read\n")
    return folder


def test_the_release_decides_what_too_large_an_fp8_becomes():
    for release, expected in (
        ("2.4", NAN_BITS),
        ("2.12.1+cu130", NAN_BITS),
        ("2.13.0a0", LARGEST_BITS),
        ("3.0", LARGEST_BITS),
    ):
        assert run(TOO_LARGE, options=[f"--torch-release={release}"]) == expected
    with pytest.raises(cukiln.ArgumentError, match="names no release"):
        cukiln.Program(TOO_LARGE, options=["--torch-release=new"])


def test_an_include_folder_of_torchs_decides_and_gives_the_version(tmp_path):
    source = "#include <torch/extension.h>\n" + TOO_LARGE.replace(
        "o[0] =", "\n#if TORCH_VERSION_MINOR > 12\no[1] = TORCH_VERSION_PATCH;\n#endif\no[0] ="
    )
    new = fake_torch(tmp_path / "new", "2.16.3")
    old = fake_torch(tmp_path / "old", "2.4.1", "torch/csrc/api/include/torch/version.h")
    assert run(source, include_dirs=[new]) == by_index([126.0, 3.0])
    assert run(source, include_dirs=[old]) == NAN_BITS


def test_only_the_kernels_that_depend_on_a_difference_are_compiled_again(compiles, salt):
    halves = "#include <c10/util/Half.h>\n" + KERNEL.format("o[0] = c10::Half(x[0]);")
    for release in ("2.4", "2.11", "2.16"):
        run(halves + salt, options=[f"--torch-release={release}"])
    assert compiles() == 1
    for release in ("2.4", "2.11", "2.16"):
        run(TOO_LARGE + salt, options=[f"--torch-release={release}"])
    assert compiles() == 3


COMPILE = "import cukiln; cukiln.Program.from_file('k.cu').kernel('k').compile('{}')"


@pytest.mark.parametrize("arch", ["compute_80", "sm_80"])
def test_with_no_torch_only_code_that_depends_on_its_release_is_refused(tmp_path, arch):
    no_torch = {"CUKILN_PACKAGE_DIRS": tmp_path}
    write(Path("k.cu"), TOO_LARGE)
    assert "--torch-release" in python(COMPILE.format(arch), status=1, env=no_torch).stderr
    write(
        Path("k.cu"), TOO_LARGE.replace("c10::Float8_e4m3fn(x[7]).x", "*reinterpret_cast<const c10::Float8_e4m3fn*>(x)")
    )
    python(COMPILE.format(arch), env=no_torch)


def test_a_recording_and_its_bundle_keep_the_release_where_there_is_no_torch(tmp_path):
    fake_torch(tmp_path / "site" / "torch" / "include", "2.16.0")
    write(Path("k.cu"), TOO_LARGE)
    workload = "import cukiln; cukiln.Program.from_file('k.cu').kernel('k').load(0)"
    installed = {**with_driver(), "CUKILN_PACKAGE_DIRS": tmp_path / "site"}
    python(workload, env={**installed, "CUKILN_RECORD": tmp_path / "used.jsonl"})

    no_torch = {**with_driver(), "CUKILN_PACKAGE_DIRS": tmp_path, "CUKILN_CACHE_DIR": tmp_path / "other"}
    tool("bundle", "create", "used.jsonl", "--arch=sm_90", "-o", "app.kiln", env=no_torch)
    deployed = {"CUKILN_BUNDLES": tmp_path / "app.kiln", "CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": tmp_path / "empty"}
    python(workload, env=installed | deployed)
    python(workload, env=no_torch | deployed)
    fake_torch(tmp_path / "site" / "torch" / "include", "2.11.0")
    assert "saturates_fp8" in python(workload, status=1, env=installed | deployed).stderr


@needs_nvcc
@pytest.mark.full
def test_device_code_stores_what_it_does_with_torchs_own_headers():
    import torch

    include = Path(torch.__file__).parent / "include"
    flags = ["--expt-relaxed-constexpr", "-std=c++20", f"-I{include}", f"-I{include}/torch/csrc/api/include"]
    assert len(assert_agrees(ROOT / "tests" / "source" / "torch_device_code.cu", flags)) > 250


def test_thrust_is_read_only_for_a_kernel_that_needs_a_complex_function():
    source = "#include <c10/util/complex.h>\ntemplate <class T> __global__ void k(T* x) { *x = std::exp(*x); }"

    def starts_again(name):
        log = python(f"cukiln.Program({source!r}).kernel({name!r}).compile('sm_80')", env={"CUKILN_LOG": "1"}).stderr
        return "because a template needs more of the stand-in headers" in log

    assert not starts_again("k<float>")
    assert starts_again("k<c10::complex<float>>")
