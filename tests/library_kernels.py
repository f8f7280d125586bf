"""The kernels of tests/libraries, and the headers of the libraries that they use."""

import os
from pathlib import Path

import cukiln
import pytest
from support import ROOT

SOURCES = ROOT / "tests" / "libraries"
#: Where `./dev` unpacks the packages.
PACKAGES = ROOT / "build" / "corpus"

FLASHINFER = "flashinfer-python-0.7.8.post1/flashinfer/data"
CUTLASS = {
    "3.5": "nvidia-cutlass-3.5.1.0/cutlass_library/source/include",
    "4.2": "nvidia-cutlass-4.2.0.0/cutlass_library/source/include",
    "4.8": "sgl-deep-gemm-0.2.5/deep_gemm/include",
}
#: CCCL 3.6, laid out as in its own repository.
NEWER_CCCL = [f"{FLASHINFER}/cccl/{name}" for name in ("cub", "libcudacxx/include", "thrust")]
FLAGS = ["-std=c++17", "--expt-relaxed-constexpr"]


def fetched(*folders):
    """The paths of folders in the packages. The test is skipped if one is missing."""
    for folder in folders:
        if not (PACKAGES / folder).is_dir():
            pytest.skip(f"needs build/corpus/{folder}")
    return [PACKAGES / folder for folder in folders]


def installed(name):
    """A folder of one of the system's libraries. The test is skipped if it is missing."""
    roots = [*filter(None, os.environ.get("CPATH", "").split(":")), "/usr/include"]
    found = [Path(root, name) for root in roots if Path(root, name).is_dir()]
    return found[0] if found else pytest.skip(f"needs {name} in /usr/include or CPATH")


def flags_for(library):
    """For the files that define `k(double* o, const float* x)`."""
    if library == "glm":
        installed("glm")
    return [*FLAGS, f"-I{installed('eigen3')}"] if library == "eigen" else FLAGS


def program(name, folders, flags=FLAGS, **options):
    return cukiln.Program.from_file(SOURCES / name, include_dirs=fetched(*folders), options=flags, **options)


def cute_gemm(version="4.2", **options):
    return program("cute_gemm.cu", [CUTLASS[version]], **options).kernel("gemm_tma")


def cutlass_gemm(version="4.2", **options):
    return program("cutlass_gemm.cu", [CUTLASS[version]], **options).kernel("cutlass::device_kernel<Gemm>")


def flashinfer_decode(**options):
    arguments = "flashinfer::PosEncodingMode::kNone, 2, 1, 8, 16, 4, 2, Variant, Params"
    source = program("flashinfer_decode.cu", [*NEWER_CCCL, f"{FLASHINFER}/include"], **options)
    return source.kernel(f"flashinfer::SingleDecodeWithKVCacheKernel<{arguments}>")


def deep_gemm(**options):
    """Its tiles are 64 each way and swizzled by 128 bytes. It has 4 stages, 256 threads and 8 blocks."""
    arguments = (
        "cute::UMMA::Major::K, cute::UMMA::Major::K, 0, 0, 0, 1, 64, 64, 64, 128, 128, 128, 4, 128, 128, 1, false, 8, "
        "GemmType::Normal, false, cutlass::bfloat16_t"
    )
    source = program("deep_gemm.cu", [CUTLASS["4.8"]], ["-std=c++20", "--expt-relaxed-constexpr"], **options)
    return source.kernel(f"sm90_bf16_gemm_impl<{arguments}>")


def cufftdx_fft(**options):
    folders = [f"nvidia-mathdx-25.6.0/nvidia/mathdx/{name}" for name in ("include", "external/cutlass/include")]
    return program("cufftdx_fft.cu", folders, **options).kernel("transform")
