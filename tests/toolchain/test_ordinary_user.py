"""Compiles work for a user who cannot write to the root folder, which is where the workers run."""

import os
import subprocess

import pytest
from oracle import needs_nvcc
from support import ROOT, finish, python_command, start

#: It may still read the tests' files, wherever root has put them.
LEAVE_ROOT = (
    "setpriv --reuid 54321 --regid 54321 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search"
)


def log_of(code, **settings):
    prefix = LEAVE_ROOT.split() if os.geteuid() == 0 else []
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("this container does not let root become a user who can read its files")
    settings |= {"CUKILN_CACHE": "memory", "CUKILN_LOG": "1", "TMPDIR": "/tmp"}
    return finish(start([*prefix, *python_command(code)], env=settings)).stderr


@needs_nvcc
def test_nvcc_compiles():
    log = log_of('cukiln.Program("__global__ void k() {}", compiler="nvcc").kernel("k").compile("sm_90")')
    assert "compiled in" in log


@pytest.mark.parametrize("release", ["13.0.48", "13.5"])
def test_parsed_headers_are_reused(release):
    code = """
        source = "#include <cuda_fp16.h>\\ntemplate <int n> __global__ void k(int* out) { *out = n; }"
        program = cukiln.Program(source)
        for number in range(3):
            program.kernel(f"k<{number}>").compile("sm_90a")
    """
    folder = ROOT / "build" / "toolchains" / release
    log = log_of(code, CUKILN_NVRTC=next(folder.glob("nvidia/*/lib/libnvrtc.so.*")))
    assert "with its headers already parsed" in log
    assert "it failed" not in log
