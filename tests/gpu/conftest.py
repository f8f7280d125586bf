import gc
import os

import pytest
import torch


@pytest.fixture(autouse=True)
def gpu():
    if not torch.cuda.is_available():
        assert not os.environ.get("CUKILN_REQUIRE_GPU"), "torch finds no GPU"
        pytest.skip("needs a GPU")
    torch.manual_seed(0)
    # Destroying an earlier test's graph would spoil a capture.
    gc.disable()
    yield
    gc.enable()
    torch.cuda.synchronize()


@pytest.fixture(autouse=True)
def captures_end_before_their_first_replay(monkeypatch):
    """torch zeroes a graph's random offset on the stream of the capture, and sets it on the stream of the replay.

    Nothing orders the two. On a GPU that other processes keep busy, the zero can come last, whatever the kernels are.
    """
    capture_end = torch.cuda.CUDAGraph.capture_end

    def end_and_wait(graph):
        capture_end(graph)
        torch.cuda.current_stream().synchronize()

    monkeypatch.setattr(torch.cuda.CUDAGraph, "capture_end", end_and_wait)


@pytest.fixture
def hopper():
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("needs sm_90")
