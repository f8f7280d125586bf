"""`new_empty` gives what torch's method does, whether it takes its short cut or not."""

import weakref

import pytest
import torch
from cukiln import ops  # noqa: F401
from cukiln._core import new_empty
from torch._subclasses import FakeTensorMode


def facts(tensor):
    return type(tensor), tensor.shape, tensor.stride(), tensor.dtype, tensor.device, tensor.is_inference()


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode, FakeTensorMode])
@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize("dtype", [None, torch.uint8, torch.bfloat16])
def test_it_gives_what_the_method_does(mode, device, dtype):
    with mode():
        like = torch.nn.Parameter(torch.ones(3, 1, 5, device=device).permute(2, 1, 0))
        for shape in [None, 7, (), [2, 0, 3], torch.Size([4, 1]), (1,) * 9, 5 << 20]:
            expected = like.new_empty(like.shape if shape is None else shape, dtype=dtype)
            assert facts(new_empty(like, shape, dtype)) == facts(expected)
        expected = like.new_empty_strided(like.shape, (1, 9, 5), dtype=dtype)
        assert facts(new_empty(like, None, dtype, [1, 9, 5])) == facts(expected)


def test_a_small_tensor_skips_the_method_and_is_freed():
    class Subclass(torch.nn.Parameter):
        new_empty = None

    tensor = new_empty(Subclass(torch.ones(2)), (3, 4))
    storage = weakref.ref(tensor.untyped_storage())
    assert (tensor.fill_(1).sum(), tensor.requires_grad) == (12, False)
    del tensor
    assert storage() is None


@pytest.mark.parametrize("arguments", [(-1,), (2**70,), ((2, 1.5),), ((2, 2), None, (1,)), (2, "float32")])
def test_a_bad_request_gets_torchs_error_and_prints_nothing(arguments, capfd):
    with pytest.raises((RuntimeError, TypeError, ValueError)):
        new_empty(torch.ones(2), *arguments)
    assert capfd.readouterr().err == ""
