"""StyleGAN2's operators, in microseconds on the GPU, beside eager, `torch.compile` and a copy of as many bytes."""

import torch
from common import copy_of, device_times
from cukiln import ops


def bias_act(x, bias):
    return torch.nn.functional.leaky_relu(x + bias.view(1, -1, *[1] * (x.ndim - 2)), 0.2) * 2**0.5


def measure():
    x = torch.randn(16, 128, 256, 256, device="cuda", dtype=torch.float16)
    bias = torch.randn_like(x[0, :, 0, 0])
    compiled = torch.compile(bias_act, dynamic=False)
    times = device_times(
        {
            "cukiln": lambda: ops.fused_bias_act(x, bias, None, 3, 0, 0.2, 2**0.5),
            "eager": lambda: bias_act(x, bias),
            "compiled": lambda: compiled(x, bias),
            "copy": copy_of(2 * x.nbytes),
        }
    )
    return [{"case": "fused_bias_act", **times}]
