"""The manylinux wheel: what it holds, and that it runs on a system as old as RHEL 8."""

import re
import sys
import sysconfig
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from install.installing import (
    NO_TOOLKIT,
    PRINT_ORIGIN,
    UV,
    built_wheel,
    check_compile_cache_and_bundle,
    check_extension,
    run,
)
from servers import Certificate, Nginx
from support import ROOT, write

pytestmark = pytest.mark.full

MANYLINUX = ROOT / "build" / "manylinux"
OLD_TOOLS = MANYLINUX / "old-system"
PYTHON = MANYLINUX / f"python{sysconfig.get_python_version()}" / "bin" / "python"
PROJECT = Path(__file__).with_name("project")

#: The package of each library that the wheel may bundle.
PACKAGES = {
    **{f"lib{name}": name for name in ("fmt", "keyutils", "zstd")},
    **{name: name for name in ("libcurl", "libhiredis", "libnghttp2", "libssh2", "libzip")},
    **dict.fromkeys(["libcom_err", "libgssapi_krb5", "libk5crypto", "libkrb5", "libkrb5support"], "krb5"),
    **dict.fromkeys(["libcrypto", "libssl"], "openssl"),
    "libbz2": "bzip2",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel, torch and NVIDIA's compilers, as they are installed for glibc 2.28."""
    folder = tmp_path_factory.mktemp("site")
    packages = [f"cukiln[nvcc] @ {built_wheel().as_uri()}", f"torch=={version('torch')}"]
    platform = ["--python", sys.executable, "--python-platform", "x86_64-manylinux_2_28"]
    run(UV, "pip", "install", *platform, "--target", folder, *packages)
    return folder


@pytest.fixture
def old_system(site, tmp_path):
    """The start of a command that runs in a root with glibc 2.28, g++ 8 and its libstdc++, and none of this system's files.

    Its /etc is the test's folder `etc`.
    """
    (tmp_path / "etc").mkdir()
    visible = {
        "/lib64": OLD_TOOLS / "x86_64-conda-linux-gnu/sysroot/lib64",
        "/usr/lib64/libstdc++.so.6": MANYLINUX / "libstdc++/lib/libstdc++.so.6",
        "/usr/lib64/libgcc_s.so.1": OLD_TOOLS / "lib/libgcc_s.so.1",
        "/usr/lib64/libz.so.1": OLD_TOOLS / "lib/libz.so.1",
        "/etc": tmp_path / "etc",
        **{folder: folder for folder in (OLD_TOOLS, PYTHON.parents[1], site)},
    }
    command = ["bwrap", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--bind", tmp_path, tmp_path]
    for inside, outside in visible.items():
        command += ["--ro-bind", outside, inside]
    command += ["--symlink", OLD_TOOLS / "bin/bash", "/bin/sh"]
    return [*command, "--setenv", "PATH", OLD_TOOLS / "bin", "--setenv", "PYTHONPATH", site]


def test_each_bundled_library_has_its_licence():
    with zipfile.ZipFile(built_wheel()) as wheel:
        files = "\n".join(file.filename for file in wheel.infolist() if file.file_size > 0)
    assert set(re.findall(r"cukiln\.libs/(\w+)", files)) == set(PACKAGES)
    assert set(re.findall(r"dist-info/licenses/(\w+)-[\d.]+/", files)) >= {*PACKAGES.values(), "pybind11"}


def test_the_old_system_has_the_libraries_of_rhel_8(old_system):
    code = "import cukiln, os; print(os.confstr('CS_GNU_LIBC_VERSION'), open('/proc/self/maps').read())"
    printed = run(*old_system, PYTHON, "-c", code, **NO_TOOLKIT).stdout
    assert printed.startswith("glibc 2.28 ")
    assert set(re.findall(r"\S*/libstdc\S*", printed)) == {"/usr/lib64/libstdc++.so.6"}


def test_python_compiles_on_the_old_system(old_system, site, tmp_path):
    user, command = [*old_system, PYTHON, "-c", PRINT_ORIGIN], [*old_system, PYTHON, "-m", "cukiln"]
    check_compile_cache_and_bundle(tmp_path, user, command, **NO_TOOLKIT)


def test_an_extension_builds_on_the_old_system(old_system, tmp_path):
    check_extension(tmp_path, [*old_system, PYTHON], **NO_TOOLKIT)


def test_nvcc_builds_an_extension_on_the_old_system(old_system, tmp_path):
    check_extension(tmp_path, [*old_system, PYTHON], route="nvcc", CUKILN_NVCC_FILES="*", **NO_TOOLKIT)


@pytest.mark.parametrize("is_old", [True, False], ids=["old system", "this system"])
def test_a_program_links_the_library_and_catches_its_errors(old_system, site, tmp_path, is_old):
    # The headers need C++20, so for the old system the program is built as the wheel is.
    zlib = f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,{OLD_TOOLS / 'lib'}"
    toolchain = ["--toolchain", ROOT / "manylinux" / "Toolchain.cmake", zlib] if is_old else []
    run("cmake", "-S", PROJECT, "-B", "user", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={site / 'cukiln'}", *toolchain)
    run("cmake", "--build", "user")
    user = [*(old_system if is_old else []), tmp_path / "user" / "user"]
    good, bad = (
        write(tmp_path / "good.cu", "__global__ void total() {}"),
        write(tmp_path / "bad.cu", "__global__ void total() { misspelt(); }"),
    )
    assert run(*user, good, CUKILN_PACKAGE_DIRS=site).stdout == "compiled\n"
    printed = run(*user, bad, status=1, CUKILN_PACKAGE_DIRS=site).stdout
    assert printed.startswith("0 exceptions in flight\n") and "misspelt" in printed


@pytest.mark.parametrize(
    "file",
    ["pki/tls/certs/ca-bundle.crt", "ssl/certs/ca-certificates.crt", "ssl/ca-bundle.pem"],
    ids=["RHEL", "Debian", "SUSE"],
)
def test_the_wheels_libcurl_finds_the_authorities_of_each_distribution(old_system, site, tmp_path, file):
    certificate = Certificate("certificate")
    authorities = write(tmp_path / "etc" / file, Certificate("another").file.read_bytes())
    doctor = [*old_system, site / "cukiln/bin/cukiln", "doctor"]
    with Nginx(certificate) as server:
        env = {"CUKILN_REMOTE": server.url, "CUKILN_PACKAGE_DIRS": site, "SSL_CERT_FILE": None, "SSL_CERT_DIR": None}
        assert "certificate" in run(*doctor, status=1, **env).stdout
        write(authorities, certificate.file.read_bytes())
        run(*doctor, **env)
