"""`cukiln compile` and `cukiln doctor`, the exit statuses, and the programs that show the main job."""

import re
import sys

import cukiln
import pytest
from support import BUILD, ROOT, finish, start, tool, tool_json, with_driver, write

SOURCE = "__global__ void a(const float* x) {}\n__global__ void b() {}\ntemplate <int N, class T> __global__ void t(T v) {}\n"


@pytest.fixture(autouse=True)
def file(tmp_path):
    return write(tmp_path / "k.cu", SOURCE)


def test_without_k_it_takes_every_plain_kernel_for_every_architecture():
    lines = tool_json("compile", "k.cu", "--arch", "sm_80", "--arch", "9.0a")
    assert [(line["kernel"], line["arch"], line["origin"]) for line in lines] == [
        (name, arch, "compiled") for arch in ("sm_80", "sm_90a") for name in "ab"
    ]
    assert (lines[0]["symbol"], lines[0]["parameters"]) == (
        "_Z1aPKf",
        [{"name": "x", "type": "const float*", "size": 8}],
    )
    assert lines[0]["key"] == cukiln.Program.from_file("k.cu").kernel("b").compile("sm_80").key


def test_options_may_come_before_the_file_and_values_are_never_split():
    (line,) = tool_json("compile", "-k", "t<2, TYPE>", "-D", "TYPE=decltype(1,2.0)", "--arch", "sm_80", "k.cu")
    assert line["parameters"][0]["type"] == "double"


def test_o_writes_one_module_for_each_architecture(tmp_path):
    tool(
        "compile",
        "k.cu",
        "-k",
        "t<1, int>",
        "-k",
        "t<2, int>",
        "--arch=8.0;9.0",
        "--output",
        "ptx",
        "-o",
        "out.ptx",
        "--",
        "-O3",
        "--use_fast_math",
    )
    for arch in ("80", "90"):
        text = (tmp_path / f"out.compute_{arch}.ptx").read_text()
        assert (f".target sm_{arch}" in text, text.count(".entry")) == (True, 4)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "subcommand"),
        (["compile"], 2, "FILE"),
        (["compile", "k.cu", "--bogus"], 2, "--bogus"),
        (["compile", "k.cu", "--arch", "volta9"], 2, "volta9"),
        (["compile", "k.cu", "--arch=sm_80", "--", "--bogus"], 2, "--bogus"),
        (["compile", "k.cu", "--arch=sm_80", "-o", "k.cu"], 2, "overwrite an input"),
        (["warm", "k.cu", "-j0"], 2, "-j"),
        (["cache", "prune", "--max-size", "big"], 2, "big"),
        (["compile", "absent.cu", "--arch=sm_80"], 1, "absent.cu"),
        (["compile", "k.cu", "--arch=sm_80", "-k", "c"], 1, "It has: a, b, t<...>"),
        (["compile", "k.cu", "--arch=sm_50"], 1, "cannot build for sm_50"),
        (["compile", "k.cu", "--arch=sm_80", "-o", "no/out"], 1, "no/out"),
        (["warm", "k.cu"], 1, "k.cu:1: not valid TOML"),
        (["bundle", "list", "k.cu"], 1, "no zip"),
    ],
)
def test_a_failure_has_its_status_and_its_cause_on_stderr(file, arguments, status, cause):
    result = tool(*arguments, status=status)
    assert (result.stdout, file.read_text()) == ("", SOURCE)
    assert cause in result.stderr


@pytest.mark.parametrize(("arguments", "names"), [([], [""]), (["-k", "a", "-k", "b", "-o", "out"], ["a", "b"])])
def test_a_failure_is_json_too_for_each_kernel_and_architecture(file, arguments, names):
    write(file, SOURCE + "__device__ int broken = missing;")
    lines = tool_json("compile", "k.cu", "--arch=8.0;9.0", *arguments, status=1)
    assert [(line["program"], line["kernel"], line["arch"], line["origin"]) for line in lines] == [
        ("k.cu", name, arch, None) for arch in ("sm_80", "sm_90") for name in names
    ]
    assert all('"missing" is undefined' in line["error"] for line in lines)


@pytest.mark.parametrize("driver_version", [12040, 13000])
def test_doctors_verdicts_heed_the_drivers_version(driver_version):
    (report,) = tool_json("doctor", env=with_driver("90", driver_version), status=None)
    assert report["operators"]["rms_norm"]["compatible"] == (driver_version == 13000)


def test_doctor_shows_the_toolchain_the_devices_and_the_cache(cache):
    (report,) = tool_json("doctor", env=with_driver("90,80", 13010))
    assert (report["driver"], [device["arch"] for device in report["devices"]]) == ("13.1", ["sm_90", "sm_80"])
    assert (report["toolchain"]["kind"], report["toolchain"]["missing"], report["cache"]["dir"]) == (
        "pip",
        [],
        str(cache),
    )
    assert "sm_120" in report["toolchain"]["archs"]
    assert "cukiln[cu12]" in tool("doctor", env={**with_driver("90", 12040), "CUKILN_NVRTC": "none"}).stdout


def test_the_python_package_runs_the_same_command():
    assert finish(start([sys.executable, "-m", "cukiln", "--version"])).stdout == f"cukiln {cukiln.__version__}\n"


def test_the_cpp_example_compiles_with_no_python_and_no_gpu():
    assert [finish(start([BUILD / "bin" / "saxpy_example", "sm_90"])).stdout.split()[-1] for _ in range(2)] == [
        "compiled",
        "disk",
    ]


def test_the_demo_ends_with_a_bundle_and_no_compiler():
    lines = finish(start([sys.executable, ROOT / "examples" / "demo.py"], env=with_driver(""))).stdout.splitlines()
    assert [line.split(";")[0] for line in lines if "not launched" in line] == [
        f"saxpy<__half>: {origin}" for origin in ("compiled", "from disk", "from bundle")
    ]
    assert [re.split("[,;]", line)[0] for line in lines if line.startswith(("host code", "its kernels"))] == [
        f"{part}: {origin}" for origin in ("compiled", "from disk") for part in ("host code of axpy.cu", "its kernels")
    ]


def test_a_short_soak_finds_nothing_wrong():
    assert (
        "0 wrong, 0 failed, 0 hung"
        in finish(start([sys.executable, ROOT / "tests" / "soak.py", "--processes=4", "--seconds=8"])).stdout
    )
