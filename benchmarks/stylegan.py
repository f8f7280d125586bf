"""StyleGAN2's operators on a seeded sweep of shapes: the activation beside its peers, and `upfirdn2d` beside a copy."""

from functools import partial

import sweep
import torch
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional

MOST_ELEMENTS = 1 << 26


def draw_activations(generator, width):
    """The shape and the dtype of a layer that is about `width` wide, with the channels that StyleGAN2 gives it."""
    channels = min(512, 32768 // 2 ** (width.bit_length() - 1))
    batch = min(generator.choice([1, 2, 4, 8, 16, 32]), max(MOST_ELEMENTS // (channels * width**2), 1))
    (dtype,) = generator.choices([torch.float16, torch.bfloat16, torch.float32], [3, 1, 2])
    return (batch, channels, width, width), dtype


def draw_resolution(generator):
    return 2 ** generator.randint(3, 10)


def label(name, x):
    layout = "" if x.is_contiguous() else ", channels-last"
    return f"{name}, {str(x.dtype).removeprefix('torch.')} {'×'.join(map(str, x.shape))}{layout}"


def bias_act(shape, dtype, backward):
    def formula(x, bias):
        return functional.leaky_relu(x + bias.view(-1, 1, 1), 0.2) * 2**0.5

    x = randn(*shape, dtype=dtype)
    calls = beside_torch(ops.fused_leaky_relu, formula, [x, randn(shape[1], dtype=dtype)], backward)
    moved = 2 * x.nbytes + backward * x.numel() // 8
    return label("backward" if backward else "forward", x), moved, calls


def draw_bias_act(generator):
    return partial(bias_act, *draw_activations(generator, draw_resolution(generator)), generator.random() < 0.5)


def upfirdn(shape, dtype, layout, taps, up, down, pad):
    x, kernel = randn(*shape, dtype=dtype).contiguous(memory_format=layout), randn(taps, taps, dtype=dtype)
    weight = (kernel if up > 1 else kernel.flip(0, 1)).repeat(shape[1], 1, 1, 1)

    def ours():
        return ops.upfirdn2d(x, kernel, up, down, pad)

    result = ours()

    # A convolution pads both sides alike, and so may give one row and one column too many.
    def convolution():
        if up > 1:
            y = functional.conv_transpose2d(x, weight, None, up, taps - 1 - pad[0], up - 1, shape[1])
        else:
            y = functional.conv2d(x, weight, stride=down, padding=pad[0], groups=shape[1])
        return y[:, :, : result.shape[2], : result.shape[3]]

    torch.testing.assert_close(result[:1], convolution()[:1], atol=0.1 * taps, rtol=0.02)
    name = f"{taps}×{taps} taps, up {up}, down {down}, pad {pad[0]} and {pad[1]}"
    return label(name, x), x.nbytes + result.nbytes, {"cukiln": ours, "eager": convolution}


def draw_upfirdn(tap_counts, generator):
    taps, width = generator.choice(tap_counts), draw_resolution(generator)
    any_width = generator.randint(width * 3 // 4, width * 5 // 4)

    def pad(total):
        return (total + 1) // 2, total // 2

    uses = [
        # The blurs after a transposed convolution, before a strided one, and before one of a single tap.
        (width + 1, 1, 1, pad(taps - 2)),
        (width, 1, 1, pad(taps)),
        (width, 1, 1, pad(taps - 2)),
        # The same size, double and half.
        (any_width, 1, 1, pad(taps - 1)),
        (generator.choice([width, any_width]) // 2, 2, 1, pad(taps - 1)),
        (generator.choice([width, any_width]), 1, 2, pad(taps - 2)),
    ]
    width, *steps = generator.choice(uses)
    (layout,) = generator.choices([torch.contiguous_format, torch.channels_last], [5, 1])
    return partial(upfirdn, *draw_activations(generator, width), layout, taps, *steps)


def measure():
    groups = [
        sweep.draw(draw_bias_act, 10),
        sweep.draw(partial(draw_upfirdn, [4]), 32),
        sweep.draw(partial(draw_upfirdn, range(5, 13)), 16),
    ]
    rows = iter(measure_cases([case for group in groups for case in group]))
    activations, few_taps, many_taps = ([next(rows) for _ in group] for group in groups)
    many_taps = [{**row, "times a copy": 100 / row["% of copy"]} for row in many_taps]
    return [
        sweep.summary("`fused_leaky_relu`", activations),
        sweep.summary("`upfirdn2d`, 4×4 taps", few_taps, "% of copy", worst=min),
        sweep.summary("`upfirdn2d`, 5×5 to 12×12 taps", many_taps, "times a copy"),
    ]
