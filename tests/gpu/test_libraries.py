"""Kernels that are built on CUTLASS and other libraries give the right values."""

import ctypes

import cukiln
import library_kernels
import pytest
import torch
from library_kernels import CUTLASS, FLAGS, SOURCES, fetched, flags_for
from oracle import INPUTS, needs_nvcc
from support import finish, start


def operands(m, n, k, dtype):
    """Small whole numbers, whose products and sums are exact."""
    return [torch.randint(-2, 3, (rows, k), device="cuda").to(dtype) for rows in (m, n)]


def tile_map(tensor):
    return cukiln.tensor_map(tensor, (64, 64), swizzle=128)


@pytest.mark.parametrize("version", CUTLASS)
def test_a_cute_gemm_with_tma(hopper, version):
    m, n, k = 192, 256, 328
    a, b = operands(m, n, k, torch.float16)
    c = torch.empty(m, n, device="cuda")
    kernel = library_kernels.cute_gemm(version)
    kernel({"k": k, "a": tile_map(a), "b": tile_map(b)}, c, m, n, grid=(m // 64, n // 64), block=128)
    assert torch.equal(c.double(), a.double() @ b.double().T)


@needs_nvcc
@pytest.mark.full
def test_cutlasss_gemm_takes_the_params_that_nvccs_host_code_fills(hopper, tmp_path):
    folder, library = *fetched(CUTLASS["4.2"]), tmp_path / "prepare.so"
    flags = [*FLAGS, "-arch=sm_90a", "-shared", "-Xcompiler=-fPIC", f"-I{folder}"]
    finish(start(["nvcc", *flags, SOURCES / "cutlass_gemm.cu", "-o", library]))
    m, n, k = 384, 200, 136
    a, b = operands(m, n, k, torch.float16)
    d = torch.zeros(m, n, device="cuda", dtype=torch.float16)
    params, launch = ctypes.create_string_buffer(4096), (ctypes.c_uint * 5)()
    size = ctypes.CDLL(library).prepare(*(ctypes.c_void_p(x.data_ptr()) for x in (a, b, d)), m, n, k, params, launch)
    library_kernels.cutlass_gemm()(params.raw[:size], grid=tuple(launch[:3]), block=launch[3], shared_bytes=launch[4])
    assert torch.equal(d.double(), a.double() @ b.double().T)


def test_deepgemms_kernel(hopper):
    m, n, k = 320, 256, 512
    a, b = operands(m, n, k, torch.bfloat16)
    d = torch.empty(m, n, device="cuda", dtype=torch.bfloat16)
    maps = [tile_map(tensor) for tensor in (a, b, d)]
    library_kernels.deep_gemm()(None, m, n, k, *maps, grid=8, block=256, shared_bytes=9 * 8192 + 1024)
    assert torch.equal(d, (a.double() @ b.double().T).bfloat16())


def test_flashinfers_decode_kernel():
    length, heads, kv_heads, width = 777, 8, 2, 128
    q = torch.randn(heads, width, device="cuda", dtype=torch.float16)
    k, v = torch.randn(2, length, kv_heads, width, device="cuda", dtype=torch.float16)
    out = torch.empty_like(q)
    params = {
        **{"q": q, "k": k, "v": v, "o": out, "kv_len": length, "kv_chunk_size": length},
        **{"num_qo_heads": heads, "num_kv_heads": kv_heads, "window_left": -1, "sm_scale": width**-0.5},
        **{"q_stride_n": heads * width, "q_stride_h": width, "kv_stride_n": kv_heads * width, "kv_stride_h": width},
        **{"lse": None, "maybe_alibi_slopes": None, "logits_soft_cap": 0, "rope_rcp_scale": 1, "rope_rcp_theta": 1},
    }
    library_kernels.flashinfer_decode()(params, grid=(1, kv_heads), block=(16, 4, 2), shared_bytes=8192 + 64)
    keys, values = (x.double().repeat_interleave(heads // kv_heads, 1) for x in (k, v))
    weights = (torch.einsum("hd,lhd->hl", q.double(), keys) * width**-0.5).softmax(-1)
    torch.testing.assert_close(out.double(), torch.einsum("hl,lhd->hd", weights, values), atol=2e-4, rtol=2e-3)


@pytest.mark.full
def test_cufftdxs_transform(hopper):
    rows = torch.randn(5, 128, device="cuda", dtype=torch.complex64)
    expected = torch.fft.fft(rows.cpu().to(torch.complex128))
    library_kernels.cufftdx_fft()(cukiln.pointer(rows, reinterpret=True), grid=5, block=16)
    torch.testing.assert_close(rows.cpu().to(torch.complex128), expected, atol=1e-4, rtol=0)


@needs_nvcc
@pytest.mark.parametrize("library", ["glm", "eigen", "thrust"])
def test_small_libraries_give_the_bits_that_nvccs_build_gives(library):
    results = []
    for compiler in ("nvrtc", "nvcc"):
        out = torch.zeros(32, device="cuda", dtype=torch.float64)
        program = cukiln.Program.from_file(SOURCES / f"{library}.cu", options=flags_for(library), compiler=compiler)
        program.kernel("k")(out, torch.tensor(INPUTS, device="cuda"), grid=1, block=1)
        results.append(out)
    assert results[1].count_nonzero() >= 6
    assert torch.equal(*results)
