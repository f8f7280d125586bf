"""Each way to install cukiln, into a fresh place outside the checkout."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from servers import Certificate, Nginx
from support import PACKAGE, ROOT, finish, start, write

UV = Path(sys.executable).with_name("uv")
SOURCE = """
#include <cuda_fp16.h>
#include <cub/block/block_reduce.cuh>
__global__ void total(__half* p) {
  __shared__ cub::BlockReduce<float, 128>::TempStorage storage;
  *p = cub::BlockReduce<float, 128>(storage).Sum(__half2float(p[threadIdx.x]));
}
"""
PRINT_ORIGIN = (
    "import cukiln, sys; print(cukiln.Program.from_file(sys.argv[1]).kernel('total').compile('sm_80').origin)"
)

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
NO_TOOLKIT = dict.fromkeys(
    ["CUKILN_PACKAGE_DIRS", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "LD_LIBRARY_PATH", "PYTHONPATH"]
)


def run(*command, status=0, **env):
    return finish(start(command, env=env), status, timeout=3000)


def check_compile_cache_and_bundle(folder, user, command, **env):
    source = write(folder / "total.cu", SOURCE)
    assert [run(*user, source, **env).stdout for _ in range(2)] == ["compiled\n", "disk\n"]
    manifest = write(folder / "cukiln.toml", 'archs = ["sm_80"]\n[[program]]\nsource = "total.cu"\n')
    run(*command, "bundle", "create", manifest, "-o", folder / "total.kiln", **env)
    bare = {"CUKILN_BUNDLES": folder / "total.kiln", "CUKILN_NVRTC": "none", "CUKILN_CACHE_DIR": folder / "empty"}
    assert run(*user, source, **env, **bare).stdout == "bundle\n"


def find_python(version):
    found = run(UV, "python", "find", "--system", version, status=None)
    if found.returncode != 0:
        pytest.skip(f"needs Python {version}")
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
        else next((ROOT / "dist").glob("*.whl" if form == "wheel" else "*.tar.gz")).as_uri()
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


@pytest.mark.full
@pytest.mark.parametrize(("release", "major"), [("2.4.1", 12), ("2.16.0", 13)])
def test_the_wheel_serves_old_and_new_releases_of_torch(tmp_path, release, major):
    python = tmp_path / "env" / "bin" / "python"
    install = [UV, "pip", "install", "--python", python]
    wheel = f"cukiln[cu{major}] @ {next((ROOT / 'dist').glob('*.whl')).as_uri()}"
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
    files += ["python/test_torch_function_op.py", "python/test_torch_routes.py"]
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


@pytest.mark.full
def test_the_wheels_own_libcurl_finds_the_authorities_of_another_distribution(tmp_path):
    run(UV, "pip", "install", "--python", sys.executable, "--target", "site", next((ROOT / "dist").glob("*.whl")))
    package = tmp_path / "site" / "cukiln"
    assert re.search(r"libcurl\S+ => \S+/cukiln\.libs/", run("ldd", package / "libexec/cukiln/network").stdout)
    certificate = Certificate("certificate")
    # Debian's authorities look absent to the command, and the server's certificate lies where SUSE has its own.
    script = 'mount -t tmpfs none /etc/ssl; cp "$1" /etc/ssl/ca-bundle.pem; shift; exec "$@"'
    as_on_suse = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "-", certificate.file]
    with Nginx(certificate) as server:
        env = {"CUKILN_REMOTE": server.url, "SSL_CERT_FILE": None, "SSL_CERT_DIR": None}
        doctor = [package / "bin" / "cukiln", "doctor"]
        assert "certificate" in run(*doctor, status=1, **env).stdout
        run(*as_on_suse, *doctor, **env)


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
