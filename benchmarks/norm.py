"""The norms in bfloat16, beside eager and `torch.compile`; and what a small call and a first call cost the host."""

import time
from functools import partial

import torch
from common import interleaved_medians
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional

SHAPES = [(16384, 1024, False), (8192, 4096, True), (4096, 8192, False)]


def norm(rows, width, is_rms, residual_dtype, p, backward):
    """With a residual it is a prenorm: x is a result too, and has a gradient."""
    x0, weights = randn(rows, width), [randn(width) for _ in range(1 if is_rms else 2)]

    def plain(x, *weights):
        return (functional.rms_norm if is_rms else functional.layer_norm)(x, [width], *weights, 1e-5)

    def formula(x0, residual, *weights):
        x = (functional.dropout(x0, p) if p else x0) + residual
        return plain(x, *(weight.to(x.dtype) for weight in weights)).to(x0.dtype), x

    def fused(x0, residual, gamma, beta=None):
        function = ops.dropout_add_rms_norm if is_rms else ops.dropout_add_layer_norm
        return function(x0, residual, gamma, beta, p, 1e-5, prenorm=True)

    label = f"{'RMSNorm' if is_rms else 'LayerNorm'}{' backward' * backward} {rows}×{width}"
    if residual_dtype is None:
        ours = partial(ops.rms_norm if is_rms else ops.layer_norm, epsilon=1e-5)
        return label, (2 + backward) * x0.nbytes, beside_torch(ours, plain, [x0, *weights], backward)
    residual = randn(rows, width, dtype=residual_dtype)
    label += f", {'fp32 ' * (residual_dtype == torch.float32)}residual{', dropout' * (p > 0)}"
    moved = 2 * x0.nbytes + (2 + backward) * residual.nbytes + (x0.numel() if p else 0)
    return label, moved, beside_torch(fused, formula, [x0, residual, *weights], backward)


def microseconds(call, count):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count * 1e6


def host_rows():
    x, weight = randn(32, 512), randn(512)
    calls = {
        "cukiln": lambda: ops.layer_norm(x, weight, weight, 1e-5),
        "eager": lambda: functional.layer_norm(x, [512], weight, weight, 1e-5),
    }
    first = microseconds(calls["cukiln"], 1)
    times = interleaved_medians({name: partial(microseconds, call, 300) for name, call in calls.items()}, 41)
    small = {
        "µs": times["cukiln"],
        "of best peer": times["cukiln"] / times["eager"],
        "peers, µs": f"eager {times['eager']:.1f}",
    }
    return [
        {"case": "LayerNorm 32×512, with host time", **small},
        {"case": "its first call, from an empty cache", "µs": first},
    ]


def measure():
    kinds = [(None, 0), (torch.bfloat16, 0), (torch.float32, 0.1)]
    host = host_rows()
    return (
        measure_cases(
            [partial(norm, *shape, *kind, backward) for backward in (False, True) for kind in kinds for shape in SHAPES]
        )
        + host
    )
