"""The gated delta rule in bfloat16 over a sweep of shapes, beside flash-linear-attention and `torch.compile`.

It needs `pip install fla-core`. The peers get every advantage: their kernels are tuned anew for each case, their tables
of chunks are made ahead, and for decoding they get q, k and v apart and the states in order.
"""

import itertools
import math
import os
from functools import partial

import sweep
import torch
from cukiln import ops
from device import measure_cases, randn
from torch.nn import functional

# A choice of kernels must not outlast its case, and a table of chunks must outlast the graph that reads it.
os.environ.update(FLA_CACHE_RESULTS="0", FLA_TENSOR_CACHE_SIZE="10000")

from fla.ops.gated_delta_rule import chunk_gated_delta_rule, fused_recurrent_gated_delta_rule
from fla.ops.gated_delta_rule.fused_recurrent import fused_recurrent_gated_delta_rule_fwd

PREFILLS, DECODES = 30, 12
#: Key and value heads of the Qwen3-Next family, whole and split among several GPUs.
HEADS = [(16, 32), (16, 48), (8, 16), (4, 12), (2, 8), (2, 4)]
#: Beyond this length the recurrent peer is far slower than the chunked one.
LONGEST_RECURRENT = 256


def prepare_chunks(q, k, v, g, beta):
    """The parts of the chunked form that do not depend on the state, as [chunk, batch, head, 64, ...]."""
    q, k = (x.repeat_interleave(v.shape[2] // x.shape[2], 2) for x in (q * 128**-0.5, k))
    q, k, v, g, beta = (
        x.unflatten(1, (-1, 64)).movedim((1, 2), (0, 3)) for x in (q, k, v, g[..., None], beta[..., None])
    )
    sums = g.cumsum(3)
    decays = (sums - sums.mT).tril().exp().tril()
    inverse = torch.linalg.solve_triangular(
        beta * decays * (k @ k.mT), beta * torch.eye(64, device="cuda"), upper=False, unitriangular=True
    ).bfloat16()
    last = sums[..., -1:, :]
    parts = (
        inverse @ v,
        inverse @ (k * sums.exp()).bfloat16(),
        q * sums.exp(),
        decays * (q @ k.mT),
        (k * (last - sums).exp()).mT,
    )
    return *(part.bfloat16() for part in parts), last.exp()


def chunk_step(state, u, w, q, reads, keys, decay):
    rounded = state.bfloat16()
    update = u - w @ rounded
    return state * decay + keys @ update, q @ rounded + reads @ update


def compiled_prefill(inputs):
    """The call of the chunked form in torch, for sequences of whole chunks."""
    prepare, step = torch.compile(prepare_chunks, dynamic=False), torch.compile(chunk_step, dynamic=False)
    sequences, _, heads = inputs[3].shape

    def call():
        state, outputs = torch.zeros(sequences, heads, 128, 128, device="cuda"), []
        for parts in zip(*prepare(*inputs), strict=True):
            state, output = step(state, *parts)
            outputs.append(output)
        return torch.cat(outputs, 2).transpose(1, 2), state

    return call


def prefill_inputs(batch, tokens, heads):
    q, k = functional.normalize(randn(2, batch, tokens, heads[0], 128), dim=-1)
    g, beta = randn(2, batch, tokens, heads[1], dtype=torch.float32)
    return q, k, randn(batch, tokens, heads[1], 128), functional.logsigmoid(g) / 16, beta.sigmoid()


def fla_prefills(inputs, longest, **options):
    forms = {"fla chunked": chunk_gated_delta_rule}
    if longest <= LONGEST_RECURRENT:
        forms["fla recurrent"] = fused_recurrent_gated_delta_rule
    named = dict(zip(["q", "k", "v", "g", "beta"], inputs, strict=True))
    return {name: partial(form, **named, output_final_state=True, **options) for name, form in forms.items()}


def checked_prefill(label, inputs, state_bytes, calls):
    ours = calls["cukiln"]()
    for call in calls.values():
        torch.testing.assert_close(call(), ours, atol=0.05, rtol=0.05)
    q, _, v, g, _ = inputs
    moved = 2 * (q.nbytes + v.nbytes + g.nbytes) + state_bytes
    return f"prefill {label}, {q.shape[2]}/{v.shape[2]} heads", moved, calls


def dense(sequences, tokens, heads, with_compiled=False):
    """Sequences of one length, from a state of zeros."""
    inputs = prefill_inputs(sequences, tokens, heads)
    calls = {"cukiln": partial(ops.chunk_gated_delta_rule_fwd_sm70, *inputs), **fla_prefills(inputs, tokens)}
    if with_compiled:
        calls["compiled"] = compiled_prefill(inputs)
    return checked_prefill(f"{sequences}×{tokens}", inputs, sequences * heads[1] * 128 * 128 * 4, calls)


def ragged(lengths, heads):
    """Sequences end to end, each from a state of its own."""
    inputs = prefill_inputs(1, sum(lengths), heads)
    starts = torch.tensor([0, *itertools.accumulate(lengths)], device="cuda").int()
    states = randn(len(lengths), heads[1], 128, 128, dtype=torch.float32)
    ours = partial(ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen, *inputs, starts, None, states)
    peers = fla_prefills(inputs, max(lengths), initial_state=states, state_v_first=True, cu_seqlens=starts)
    label = f"{sum(lengths)} tokens in {len(lengths)}, of {min(lengths)} to {max(lengths)}"
    return checked_prefill(label, inputs, 2 * states.nbytes, {"cukiln": ours, **peers})


def decode(tokens, heads):
    key_heads, value_heads = heads
    mixed, (a, b) = randn(tokens, (2 * key_heads + value_heads) * 128), randn(2, tokens, value_heads)
    a_log, dt_bias = randn(2, value_heads, dtype=torch.float32)
    state, out = randn(tokens, value_heads, 128, 128, dtype=torch.float32), randn(tokens, value_heads, 128)
    slots = torch.arange(tokens, device="cuda").int()
    q, k, v = (x.contiguous() for x in mixed.view(tokens, 1, -1, 128).split([key_heads, key_heads, value_heads], 2))

    def formula(state):
        q, k, v = mixed.float().view(tokens, -1, 1, 128).split([key_heads, key_heads, value_heads], 1)
        q, k = (functional.normalize(x, dim=-1).repeat_interleave(value_heads // key_heads, 1) for x in (q, k))
        decayed = state * (-a_log.exp() * functional.softplus(a + dt_bias)).exp()[..., None, None]
        state.copy_(decayed + b.sigmoid()[..., None, None] * (v.mT - (decayed * k).sum(-1, keepdim=True)) * k)
        return ((state * q).sum(-1) * 128**-0.5).bfloat16()

    def ours(state):
        return ops.gdn_decode_mixed_qkv_global_state_sm70(mixed, a, b, a_log, dt_bias, state, slots, out)

    def fla(state):
        gates = {"g": a[:, None], "beta": b[:, None], "A_log": a_log, "dt_bias": dt_bias}
        fused = {"use_qk_l2norm_in_kernel": True, "use_beta_sigmoid_in_kernel": True}
        in_place = {"initial_state": state, "inplace_final_state": True, "state_v_first": True}
        return fused_recurrent_gated_delta_rule_fwd(q, k, v, scale=128**-0.5, **gates, **fused, **in_place)[0][:, 0]

    steps = {"cukiln": ours, "fla recurrent": fla, "compiled": torch.compile(formula, dynamic=False)}
    expected = formula(state.clone())
    for step in steps.values():
        torch.testing.assert_close(step(state.clone()), expected, atol=0.02, rtol=0.02)
    calls = {name: partial(step, state) for name, step in steps.items()}
    return f"decode {tokens}, {key_heads}/{value_heads} heads", 2 * state.nbytes, calls


def between(generator, low, high):
    """A whole number that is as likely to lie in any octave."""
    return round(math.exp(generator.uniform(math.log(low), math.log(high))))


def draw_prefill(generator):
    size, heads = partial(between, generator), generator.choice(HEADS)
    kinds = {
        "one prompt": lambda: partial(dense, 1, size(64, 32768)),
        "padded prompts": lambda: partial(dense, size(2, 16), size(32, 4096)),
        "one prompt, continued": lambda: partial(ragged, [size(32, 16384)]),
        "prompts": lambda: partial(ragged, [size(16, 4096) for _ in range(size(2, 32))]),
        "prompts beside decoding": lambda: partial(
            ragged, [1] * size(4, 192) + [size(128, 8192) for _ in range(size(1, 3))]
        ),
        "a few tokens each": lambda: partial(ragged, [size(1, 12) for _ in range(size(2, 96))]),
    }
    return partial(generator.choice(list(kinds.values()))(), heads)


def draw_decode(generator):
    return partial(decode, between(generator, 1, 256), generator.choice(HEADS))


#: Cases that have a row of their own. The compiled prefill, which is many times slower, runs only here.
NAMED = [
    partial(dense, 1, 8192, (16, 32), with_compiled=True),
    partial(dense, 8, 1024, (2, 8), with_compiled=True),
    partial(dense, 1, 8192, (2, 8)),
    partial(dense, 1, 32768, (2, 4)),
    partial(ragged, [2048] + [1] * 140, (16, 32)),
    partial(decode, 64, (16, 48)),
]


def cases():
    return [*sweep.draw(draw_prefill, PREFILLS), *sweep.draw(draw_decode, DECODES), *NAMED]


def report(rows):
    """The summaries of the rows of `cases()`."""
    drawn, named = rows[: PREFILLS + DECODES], rows[PREFILLS + DECODES :]
    return [
        sweep.summary("delta rule", drawn),
        sweep.summary("delta rule, prefill", drawn[:PREFILLS]),
        sweep.summary("delta rule, decode", drawn[PREFILLS:]),
        *(sweep.summary("delta rule, a chosen case", [row]) | {"µs": row["µs"]} for row in named),
    ]


def measure():
    return report(measure_cases(cases()))
