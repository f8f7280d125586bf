"""Each way to install cukiln, into a fresh place outside the checkout."""

import json
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from install.installing import (
    NO_TOOLKIT,
    PRINT_ORIGIN,
    SOURCE,
    UV,
    built_wheel,
    check_compile_cache_and_bundle,
    check_extension,
    run,
)
from support import PACKAGE, ROOT, write

# The toolkit's folders look empty to the command, and to nothing else on the machine.
HIDE_TOOLKIT = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-ec",
    'for d in /usr/local/cuda*/; do [ ! -d "$d" ] || mount -t tmpfs none "$d"; done; exec "$@"',
    "-",
]


def find_python(release):
    found = run(UV, "python", "find", "--system", release, status=None)
    if found.returncode != 0:
        pytest.skip(f"needs Python {release}")
    return found.stdout.strip()


@pytest.mark.full
@pytest.mark.parametrize(
    ("form", "python", "major"), [("wheel", None, 13), ("wheel", None, 12), ("git", "3.10", 13), ("source", "3.13", 13)]
)
def test_pip_installs_it_with_no_toolkit(tmp_path, form, python, major):
    # The pip of Python 3.10 takes no URL without a host.
    place = (
        f"git+{ROOT.as_uri()}".replace("://", "://localhost", 1)
        if form == "git"
        else (built_wheel() if form == "wheel" else next((ROOT / "dist").glob("*.tar.gz"))).as_uri()
    )
    run(find_python(python) if python else sys.executable, "-m", "venv", tmp_path / "env")
    programs = tmp_path / "env" / "bin"
    run(*HIDE_TOOLKIT, programs / "pip", "install", f"cukiln[cu{major}] @ {place}", **NO_TOOLKIT)
    command = [*HIDE_TOOLKIT, programs / "cukiln"]
    (toolchain,) = json.loads(run(*command, "doctor", "--json", **NO_TOOLKIT).stdout)["toolchains"]
    assert (toolchain["kind"], toolchain["version"][:2], toolchain["missing"]) == ("pip", str(major), [])
    check_compile_cache_and_bundle(
        tmp_path, [*HIDE_TOOLKIT, programs / "python", "-c", PRINT_ORIGIN], command, **NO_TOOLKIT
    )
    # The torch of the tests is built for CUDA 13.
    if major == 13:
        run(UV, "pip", "install", "--python", programs / "python", f"torch=={version('torch')}")
        check_extension(tmp_path, [*HIDE_TOOLKIT, programs / "python"], **NO_TOOLKIT)


@pytest.mark.full
@pytest.mark.parametrize(("release", "major"), [("2.4.1", 12), ("2.16.0", 13)])
def test_the_wheel_serves_old_and_new_releases_of_torch(tmp_path, release, major):
    python = tmp_path / "env" / "bin" / "python"
    install = [UV, "pip", "install", "--python", python]
    wheel = f"cukiln[cu{major}] @ {built_wheel().as_uri()}"
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(*install, f"torch=={release}", wheel, "hypothesis", "numpy", "pytest", "setuptools")

    user = [*HIDE_TOOLKIT, python, "-c", PRINT_ORIGIN, write(tmp_path / "total.cu", SOURCE)]
    if release == "2.4.1":
        # It pins CUDA 12.1, whose wheel of CCCL lacks headers.
        advised = re.search(r"install the package (\S+),", run(*user, status=1, **NO_TOOLKIT).stderr)[1]
        assert advised in run(*HIDE_TOOLKIT, python.with_name("cukiln"), "doctor", **NO_TOOLKIT).stdout
        run(*install, advised)
    assert run(*user, **NO_TOOLKIT).stdout == "compiled\n"

    files = ["ops/test_dispatch.py", "ops/test_tracing.py", "driver/test_torch_tensors.py", "python/test_torch_op.py"]
    files += ["ops/test_in_place.py", "python/test_torch_compile.py", "ops/test_plain_norms.py"]
    files += ["python/test_torch_function_op.py", "python/test_torch_routes.py", "python/test_new_empty.py"]
    stand_ins = ROOT / "tests" / "source" / "test_torch_stand_ins.py"
    run(python, "-m", "pytest", f"--basetemp={tmp_path / 'stand-ins'}", stand_ins, "-k", "torchs_own_headers")
    files += ["extension/test_behaviour.py", "extension/test_light.py"]
    run(
        python,
        "-m",
        "pytest",
        "-m",
        "not full",
        f"--basetemp={tmp_path / 'inner'}",
        *(ROOT / "tests" / file for file in files),
    )


def configure(build, *options, status=0):
    return run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        build,
        "-G",
        "Ninja",
        f"-DPython_EXECUTABLE={sys.executable}",
        *options,
        status=status,
    )


@pytest.mark.full
def test_cmake_installs_a_tree_that_can_be_moved(tmp_path):
    configure("build", "-DCUKILN_WERROR=ON", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    run("cmake", "--build", "build")
    run("cmake", "--install", "build", "--prefix", tmp_path / "first")
    shutil.rmtree("build")
    prefix = (tmp_path / "first").rename(tmp_path / "moved é")
    run(
        "cmake", "-S", Path(__file__).with_name("project"), "-B", "user", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", "user")
    check_compile_cache_and_bundle(tmp_path, [tmp_path / "user" / "user"], [prefix / "bin" / "cukiln"])


def test_a_missing_library_names_its_package():
    assert (
        "libfmt-dev" in configure("build", "-DCUKILN_FETCH=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", status=1).stderr
    )


@pytest.mark.parametrize("flag", ["-D_GLIBCXX_USE_CXX11_ABI=0", "-D_GLIBCXX_DEBUG"])
def test_a_standard_library_of_another_layout_is_refused(flag):
    header = PACKAGE / "include" / "cukiln" / "cukiln.hpp"
    error = run("c++", "-std=c++20", "-M", flag, f"-I{PACKAGE / 'include'}", header, status=1).stderr
    assert "needs libstdc++ with its C++11 ABI" in error
