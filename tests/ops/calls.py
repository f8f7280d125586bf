"""Calls each operator as its description says, on the stand-in driver, and prints the kernels that `ops.kernels` left out.

It runs as a program, since the operators keep the kernels that they have loaded. With the argument `names` it compiles
nothing, and learns the first kernel of each raw call from its refusal. With `compiled` it builds the described kernels
first, and so reaches those that come after the first.
"""

import itertools
import json
import os
import random
import sys

import cukiln
import torch
from cukiln._core import ops as raw

HALVES = ["float16", "bfloat16"]
SINGLES = [*HALVES, "float32"]
REALS = [*SINGLES, "float64"]
BOTH = [False, True]

#: The messages of the calls that were refused for want of a kernel.
refusals = []


class OnDevice:
    """A CPU tensor's layout, at an address of the stand-in's first device."""

    def __init__(self, tensor):
        self.dtype = str(tensor.dtype).removeprefix("torch.")
        kind = "V" if self.dtype == "bfloat16" else self.dtype[0]
        self.__cuda_array_interface__ = {
            "version": 3,
            "typestr": f"<{kind}{tensor.element_size()}",
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * tensor.element_size() for stride in tensor.stride()),
            "data": (on_device(tensor.data_ptr()), False),
        }


def on_device(address):
    return (0x70 << 40) + address % (1 << 32)


def moved(value):
    if isinstance(value, torch.Tensor):
        return OnDevice(value)
    return (lambda size: on_device(value(size))) if callable(value) else value


def on_stand_in(function):
    def call(*values):
        try:
            return function(*map(moved, values))
        except cukiln.NotCachedError as error:
            refusals.append(str(error).partition(" is in no store")[0])
            if callable(workspace := values[-1]):
                workspace(16)

    return call


for raw_name in set(dir(raw)) - {"names", "kernels", "is_compatible", "build_atoms", "validate_cu_seqlens"}:
    if type(getattr(raw, raw_name)).__name__ == "builtin_function_or_method":
        setattr(raw, raw_name, on_stand_in(getattr(raw, raw_name)))

from cukiln import ops  # noqa: E402


def new(dtype, *shape, trained=False):
    return torch.zeros(shape, dtype=getattr(torch, dtype), requires_grad=trained)


def differentiate(results, inputs, order=1):
    """For each result alone and for all together, since one that gets no gradient may change the kernel."""
    results = [result for result in results if result is not None and result.requires_grad]
    inputs = [input for input in inputs if input is not None and input.requires_grad]
    for chosen in [results, *([result] for result in results)] if results else []:
        cotangents = [torch.zeros_like(result, requires_grad=order > 1) for result in chosen]
        options = {"retain_graph": True, "allow_unused": True, "create_graph": order > 1}
        gradients = torch.autograd.grad(chosen, inputs, cotangents, **options)
        if order > 1:
            differentiate(gradients, cotangents, order - 1)


def bias_act(name, dtype, backward):
    shapes = [(3, 8), (200, 8), (200, 3), (2, 3, 5, 5), (2, 8, 4, 4), (1, 2, 64, 64), (1, 2, 47, 47), (5,)]
    for shape, has_bias, is_channels_last in itertools.product(shapes, BOTH, BOTH):
        x = new(dtype, *shape, trained=backward)
        x = x.contiguous(memory_format=torch.channels_last) if is_channels_last and x.ndim == 4 else x
        bias = new(dtype, shape[min(1, x.ndim - 1)], trained=backward) if has_bias else None
        results = [ops.fused_leaky_relu(x, bias)]
        if name == "fused_bias_act":
            modes = itertools.product([1, 3], [0, 1, 2] if backward else [0])
            results = [ops.fused_bias_act(x, bias, x.detach(), act, grad, 0.2, 1.0) for act, grad in modes]
        for result in results:
            differentiate([result], [x, bias], order=2)


def upfirdn2d(name, dtype, width, taps, up, down, pad_before, pad_after, kernel_dtype, minor, backward):
    for height in (width, 41):
        x = new(dtype, 2, height, width, minor, trained=backward)
        y = ops.upfirdn2d(x.permute(0, 3, 1, 2), new(kernel_dtype, taps, taps), up, down, (pad_before, pad_after))
        differentiate([y], [x], order=2)


def plain_norm(name, dtype, hidden_size, weight_dtype, backward):
    x, weight = new(dtype, 3, hidden_size, trained=backward), new(weight_dtype, hidden_size, trained=backward)
    for bias in [(None,), (weight,)] if name == "layer_norm" else [()]:
        differentiate([getattr(ops, name)(x, weight, *bias, 1e-5)], [x, weight])


def fused_norm(name, dtype, hidden_size, weight_dtype, backward, residual, residual_dtype, dropout, prenorm, **more):
    x, weight = new(dtype, 3, hidden_size, trained=backward), new(weight_dtype, hidden_size, trained=backward)
    stream = new(residual_dtype, 3, hidden_size, trained=backward) if residual else None
    options = {"prenorm": prenorm, "residual_in_fp32": residual_dtype == "float32"}
    numbers = (0.1 if dropout else 0.0, 1e-5)
    if name.endswith("parallel_residual"):
        second = weight if more["weight1"] else None
        arguments = (x, x if more["x1"] else None, stream, weight, weight, second, second, *numbers)
    else:
        arguments = (x, stream, weight, weight, *numbers)
        options["layerscale"] = weight if more["layerscale"] else None
    if name.endswith("subset"):
        options |= {"x0_subset": new("int32", 3), "out_subset": new("int32", 3), "out_numrows": 2}
    if more.get("rowscale"):
        options["rowscale"] = new(dtype, 3)
    results = getattr(ops, name)(*arguments, **options)
    differentiate(results if isinstance(results, tuple) else [results], [x, weight, stream])


def batch(tokens=5):
    return new("int32", 2), new("int32", 2, 4), new("int32", tokens), new("int64", 2)


def ragged_embed(name, dtype, channels, ids_dtype, pos_weight):
    out, weight = new(dtype, 7, channels), new(dtype, 9, channels)
    ops.ragged_embed(out, new(ids_dtype, 5), weight, weight if pos_weight else None, 0, *batch())


def gather_for_logits(name, dtype, channels):
    ops.gather_for_logits(new(dtype, 2, channels), new(dtype, 5, channels), *batch()[:2])


def kv_write(name, dtype, kv_heads, head_size, q_heads=3, rotary_dim=0):
    # As in DeepSpeed's wrappers, the buffer has more rows than `tokens_to_seq`.
    widths = [heads * head_size for heads in (q_heads, kv_heads, kv_heads)]
    q, k, v = new(dtype, 8, sum(widths)).split(widths, 1)
    rotation = {
        "kv_rotary_embeddings": (rotary_dim, 1e4),
        "kv_trained_rotary_embeddings": (new("float32", rotary_dim // 2),),
    }
    getattr(ops, name)(new(dtype, 2, 16, 2, kv_heads, head_size), q, k, v, *rotation.get(name, ()), *batch())


def moe(name, dtype, experts=64, k=1, channels=8):
    counts, scores, picks = new("int32", experts), new("float32", 5, k), new("int32", 5, k)
    rows, runs = new(dtype, 5, channels), new(dtype, 5 * k, channels)
    if name == "top_k_gating":
        ops.top_k_gating(counts, scores, picks, picks, new(dtype, 5, experts), batch()[0])
    elif name == "moe_scatter":
        ops.moe_scatter(runs, counts.long(), picks, rows, counts, picks, picks)
    else:
        ops.moe_gather(rows, runs, scores, picks, counts, True)


def build_atoms(name):
    counts, sequences, _, lists = batch()
    ops.build_atoms(new("int32", 1, 8), counts, sequences, lists, 128, 64)


def attention(name, dtype, q_heads, kv_heads, head_size, block_size):
    q, cache = new(dtype, 5, q_heads * head_size), new(dtype, 2, block_size, 2, kv_heads, head_size)
    for atoms in (1, 5000):
        ops.flash_attn_by_atoms(q[:4], q, *cache.unbind(2), new("int32", atoms, 8), 1.0, True)


def prefill(name, dtype):
    for tokens in (3, 70):
        q, g, starts = new(dtype, 1, tokens, 2, 128), new("float32", 1, tokens, 2), torch.tensor([0, tokens]).int()
        if name == "gdn_forward":
            ops.chunk_gated_delta_rule_fwd_sm70(q, q, q, g, g)
        else:
            ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(q, q, q, g, g, starts)


def decode(name, dtype, state_dtype):
    gates, heads, slots = new(dtype, 2, 1), new("float32", 1), new("int32", 2, 1)
    tree = (slots, new("int32", 2), new("int32", 3)) if "ddtree" in name else ()
    inputs = (new(dtype, 2, 3 * 128), gates, gates, heads, heads, new(state_dtype, 2, 1, 128, 128))
    getattr(ops, name)(*inputs, slots, *tree, new(dtype, 2, 1, 128), 1.0, True)


NORM = {"dtype": SINGLES, "hidden_size": [7, 100, 768, 8192, 20002], "weight_dtype": SINGLES, "backward": BOTH}
FUSED_NORM = {**NORM, "residual": BOTH, "residual_dtype": ["float32", None], "dropout": BOTH, "prenorm": BOTH}
ROWS = {"dtype": SINGLES, "channels": [7, 12, 4096]}
HEADS = {"dtype": SINGLES, "kv_heads": [1, 8], "head_size": [20, 80, 128]}
ROTARY = {**HEADS, "q_heads": [8, 71], "rotary_dim": [0, 6, 16]}
FILTERS = {"taps": [3, 4, 12, 33], "up": [1, 2, 3], "down": [1, 2], "pad_before": [-1, 0, 2], "pad_after": [1, 2]}

#: For each operator, the function that calls it and the values of its settings.
SWEEPS = {
    "fused_bias_act": (bias_act, {"dtype": REALS, "backward": BOTH}),
    "fused_leaky_relu": (bias_act, {"dtype": REALS, "backward": BOTH}),
    "upfirdn2d": (
        upfirdn2d,
        {"dtype": REALS, "width": [33, 64], **FILTERS, "kernel_dtype": SINGLES, "minor": [1, 6], "backward": BOTH},
    ),
    "layer_norm": (plain_norm, NORM),
    "rms_norm": (plain_norm, NORM),
    **{
        f"dropout_add_{kind}_norm{suffix}": (fused_norm, {**FUSED_NORM, **dict.fromkeys(flags, BOTH)})
        for kind in ("layer", "rms")
        for suffix, flags in [
            ("", ["rowscale", "layerscale"]),
            ("_subset", ["layerscale"]),
            ("_parallel_residual", ["x1", "weight1"]),
        ]
    },
    "ragged_embed": (ragged_embed, {**ROWS, "ids_dtype": ["int32", "int64"], "pos_weight": BOTH}),
    "gather_for_logits": (gather_for_logits, ROWS),
    "kv_rotary_embeddings": (kv_write, ROTARY),
    "kv_trained_rotary_embeddings": (kv_write, ROTARY),
    "linear_kv_copy": (kv_write, HEADS),
    "top_k_gating": (moe, {"dtype": SINGLES, "experts": [1, 60, 128]}),
    "moe_scatter": (moe, {**ROWS, "experts": [1, 60, 128]}),
    "moe_gather": (moe, {**ROWS, "k": [1, 3, 35]}),
    "build_atoms": (build_atoms, {}),
    "flash_attn_by_atoms": (
        attention,
        {"dtype": HALVES, "q_heads": [2, 58], "kv_heads": [1, 2], "head_size": [64, 80], "block_size": [48, 64]},
    ),
    "gdn_forward": (prefill, {"dtype": SINGLES}),
    "gdn_forward_vlk_varlen": (prefill, {"dtype": SINGLES}),
    "gdn_decode_mixed_qkv_global_state": (decode, {"dtype": SINGLES, "state_dtype": SINGLES}),
    "gdn_decode_mixed_qkv_ddtree_state": (decode, {"dtype": SINGLES, "state_dtype": SINGLES}),
}


def gaps_of(name, settings, mode):
    """The kernels that the calls wanted and the description lacks."""
    described = ops.kernels(name, **settings)
    if mode == "compiled":
        os.environ["CUKILN_COMPILE"] = "allow"
        cukiln.precompile(described, ["sm_90a"])
    os.environ["CUKILN_COMPILE"] = "never"
    refusals.clear()
    SWEEPS[name][0](name, **settings)
    if mode == "compiled":
        return set(refusals)
    assert refusals or not described, f"{name} asked for no kernel"
    return {refusal for refusal in refusals if not any(kernel.name in refusal for kernel in described)}


def main(mode, most):
    gaps = []
    for name in ops.names():
        values = SWEEPS[name][1]
        choices = list(itertools.product(*values.values()))
        for choice in random.Random(name).sample(choices, min(most, len(choices))):
            settings = dict(zip(values, choice, strict=True))
            if settings.get("residual_dtype", "") is None:
                settings["residual_dtype"] = settings["dtype"]
            gaps += [[name, settings, gap] for gap in gaps_of(name, settings, mode)]
    print(json.dumps(gaps))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
