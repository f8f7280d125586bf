"""Host code sees the same CUDA state with the light headers as with torch's own builder."""

from pathlib import Path

import pytest
import torch
from cukiln import extension
from oracle import needs_nvcc

SOURCES = [str(Path(__file__).with_name("extension") / "state.cu")]
BUILDERS = ["lazy", pytest.param("nvcc", marks=needs_nvcc), pytest.param("torch", marks=[needs_nvcc, pytest.mark.full])]


def build(builder, folder, monkeypatch):
    options = {"extra_ldflags": ["-lcublas"], "build_directory": str(folder)}
    if builder == "torch":
        from torch.utils import cpp_extension

        return cpp_extension.load("state_torch", SOURCES, **options)
    monkeypatch.setenv("CUKILN_HOST_HEADERS", "light")
    monkeypatch.setenv("CUKILN_NVCC_FILES", "*" if builder == "nvcc" else "")
    return extension.load(f"state_{builder}", SOURCES, **options)


def check_random_numbers(m):
    generator = torch.Generator("cuda").manual_seed(5)
    found = [m.uniform(64, generator) for _ in range(2)]
    generator.manual_seed(5)
    assert all(torch.equal(one, torch.rand(64, device="cuda", generator=generator)) for one in found)
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        m.uniform(1, torch.Generator())
    with pytest.raises(torch.AcceleratorError, match=r"invalid (configuration )?argument"):
        m.uniform(4096, None)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = m.uniform(64, None)
    graph.replay()
    first = captured.clone()
    graph.replay()
    assert not torch.equal(first, captured)


def check_streams_and_handles(m):
    x = torch.arange(4.0, device="cuda")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        assert m.current_stream() == stream.cuda_stream
    total, side = m.on_a_side_stream(x)
    assert (total.item(), m.current_stream()) == (6, 0) and side != 0
    assert m.dot(x) == 14
    assert m.multiprocessors() == torch.cuda.get_device_properties(0).multi_processor_count


def check_shared_types(m):
    for dtype in (torch.float16, torch.bfloat16, torch.float64, torch.complex64):
        x = torch.randn(7, 9, device="cuda", dtype=dtype).t()
        assert torch.equal(m.scaled(x, 0.1), x * torch.tensor(0.1, dtype=torch.float64).to("cuda", dtype))
    with pytest.raises(RuntimeError):
        m.scaled(torch.ones(2, 2), 1)


@pytest.mark.parametrize("builder", BUILDERS)
def test_host_code_sees_torchs_cuda_state(builder, tmp_path, monkeypatch):
    module = build(builder, tmp_path, monkeypatch)
    check_random_numbers(module)
    check_streams_and_handles(module)
    check_shared_types(module)
    assert builder == "torch" or extension.explain(module)[0].route == builder
