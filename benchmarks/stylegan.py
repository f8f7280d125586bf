"""StyleGAN2's operators, beside eager and `torch.compile`."""

from functools import partial

import torch
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional

LARGE = [(8, 512, 64, 64), (4, 32, 1024, 1024)]
STEPS = {"up 2": (2, 1, (2, 1)), "down 2": (1, 2, (1, 1)), "blur": (1, 1, (2, 1))}


def label(name, shape, dtype):
    return f"{name}, {str(dtype).removeprefix('torch.')} {'×'.join(map(str, shape))}"


def bias_act(shape, backward, dtype=torch.float16):
    def formula(x, bias):
        return functional.leaky_relu(x + bias.view(-1, *[1] * (x.ndim - 2)), 0.2) * 2**0.5

    x = randn(*shape, dtype=dtype)
    calls = beside_torch(ops.fused_leaky_relu, formula, [x, randn(shape[1], dtype=dtype)], backward)
    moved = 2 * x.nbytes + backward * x.numel() // 8
    return label("bias-act backward" if backward else "bias-act", shape, dtype), moved, calls


def upfirdn(shape, name, dtype):
    up, down, pad = STEPS[name]
    x, kernel = randn(*shape, dtype=dtype), randn(4, 4, dtype=dtype)
    weight = (kernel if up > 1 else kernel.flip(0, 1)).repeat(shape[1], 1, 1, 1)

    def formula(x):
        if up > 1:
            return functional.conv_transpose2d(x, weight, stride=up, padding=1, groups=shape[1])
        y = functional.conv2d(x, weight, stride=down, padding=pad[0], groups=shape[1])
        return y[:, :, : shape[2] // down, : shape[3] // down]

    def ours(x):
        return ops.upfirdn2d(x, kernel, up, down, pad)

    torch.testing.assert_close(ours(x[:1]), formula(x[:1]), atol=0.1, rtol=0.01)
    return label(f"upfirdn2d {name}", shape, dtype), x.nbytes + ours(x).nbytes, beside_torch(ours, formula, [x])


def measure():
    cases = [partial(bias_act, (16, 128, 256, 256), False)]
    cases += [partial(bias_act, shape, backward) for backward in (False, True) for shape in [(32, 512), *LARGE]]
    cases += [
        partial(upfirdn, shape, name, dtype)
        for dtype in (torch.float16, torch.float32)
        for name in STEPS
        for shape in LARGE
    ]
    return measure_cases(cases)
