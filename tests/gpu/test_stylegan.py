"""StyleGAN2's operators against float64 references."""

import cukiln
import pytest
import torch
from cukiln import ops

DTYPES = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


def bias_act_reference(x, bias, refer, act, grad, alpha, scale):
    u = x.double() + (0 if bias is None else bias.double().view(-1, *[1] * (x.ndim - 2)))
    alpha, scale = torch.tensor([alpha, scale]).tolist()
    if grad == 2 and act in (1, 3):
        return u * 0
    gate = u if grad == 0 else u * 0 if refer is None else refer
    return (torch.where(gate > 0, u, u * alpha) if act == 3 else u) * scale


@pytest.mark.parametrize("dtype", DTYPES)
def test_fused_bias_act_in_every_mode_and_layout(dtype):
    for shape in [(5,), (32, 512), (7, 3), (2, 5, 3), (3, 8, 4, 4), (2, 3, 33, 65), (0, 4, 2)]:
        x, refer = torch.randn(2, *shape, device="cuda").to(dtype)
        bias = torch.randn(shape[min(1, len(shape) - 1)], device="cuda").to(dtype)
        views = [x.clone(), torch.cat([x.flatten()[:1], x.flatten()])[1:].view(shape), torch.stack([x, x], -1)[..., 0]]
        for view in views + ([x.to(memory_format=torch.channels_last)] if x.ndim == 4 else []):
            for case in [
                (bias, None, 3, 0),
                (None, refer, 3, 1),
                (bias, refer, 3, 1),
                (bias, None, 3, 1),
                (bias, None, 1, 1),
                (bias, None, 3, 2),
                (bias, None, 2, 2),
            ]:
                expected = bias_act_reference(x, *case, 0.2, 1.5).to(dtype)
                torch.testing.assert_close(ops.fused_bias_act(view, *case, 0.2, 1.5), expected)


def test_an_empty_bias_or_refer_is_absent():
    x, empty = torch.randn(4, 8, device="cuda"), torch.empty(0)
    assert torch.equal(ops.fused_bias_act(x, empty, empty, 3, 0, 0.5, 2), torch.nn.functional.leaky_relu(x, 0.5) * 2)


def test_a_wrong_argument_is_named():
    x = torch.randn(4, 8, device="cuda")
    for input, bias, refer, name in [
        (x.cpu(), None, None, "input"),
        (x.int(), None, None, "input"),
        (x, x[0].half(), None, "bias"),
        (x, x[0, :7], None, "bias"),
        (x, None, x[:2], "refer"),
    ]:
        with pytest.raises(cukiln.ArgumentError, match=f"`{name}`"):
            ops.fused_bias_act(input, bias, refer, 3, 1, 0.2, 1)
