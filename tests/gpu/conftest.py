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


@pytest.fixture
def hopper():
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("needs sm_90")
