"""Comparison with float64 references."""

import os
from types import SimpleNamespace

import torch


def assert_near(results, references, dtype=None, roundings=1):
    """Each result is within some roundings, at the size of its largest element, of its reference."""
    for index, (result, reference) in enumerate(zip(results, references, strict=True)):
        assert result.shape == reference.shape, f"result {index}"
        epsilon = max(torch.finfo(result.dtype).eps, torch.finfo(dtype or result.dtype).eps)
        # Sums in the type of arithmetic itself round many times.
        epsilon *= roundings if epsilon > 1e-4 else 64 * roundings
        size = reference.abs().max().item() if reference.numel() else 0
        torch.testing.assert_close(
            result.double(),
            reference.double(),
            rtol=0,
            atol=epsilon * max(size, 0.01),
            msg=f"result {index}: {{}}".format,
        )


def captured(call):
    """A CUDA graph of the call, and what the call returned."""
    # Under compute-sanitizer there is no caching allocator, and so no capture.
    if os.environ.get("PYTORCH_NO_CUDA_MEMORY_CACHING"):
        return SimpleNamespace(replay=call), call()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call()
    return graph, result
