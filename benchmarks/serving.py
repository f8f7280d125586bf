"""The operators that move the rows of a ragged batch, in bfloat16, beside the fastest forms that torch has."""

from functools import partial

import torch
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional

BLOCK = 64


def ints(values):
    return torch.as_tensor(values, device="cuda").int()


def batch(sequences, tokens, seen=0):
    """The four tensors of a batch of like sequences, and their shuffled lists of blocks, which must be kept."""
    lists = torch.randperm(sequences * -(-(tokens + seen) // BLOCK), device="cuda").int().view(sequences, -1)
    rows = ints([[i * tokens, tokens, seen, 0] for i in range(sequences)])
    owners = ints(range(sequences)).repeat_interleave(tokens)
    return (
        ints([sequences * tokens, sequences]),
        rows,
        owners,
        torch.tensor([row.data_ptr() for row in lists], device="cuda"),
        lists,
    )


def embed(tokens):
    weight, out, meta = randn(32000, 4096), randn(tokens, 4096), batch(1, tokens)
    ids = torch.randint(32000, (tokens,), device="cuda").int()
    calls = beside_torch(
        lambda ids, weight: ops.ragged_embed(out, ids, weight, None, 0, *meta[:4]), functional.embedding, [ids, weight]
    )
    return f"embed {tokens}×4096", 2 * out.nbytes, calls


def logits(sequences):
    acts, out, meta = randn(8 * sequences, 4096), randn(sequences, 4096), batch(sequences, 8)
    last = meta[1][:, 0] + 7
    calls = beside_torch(
        lambda acts: ops.gather_for_logits(out, acts, *meta[:2]), lambda acts: acts.index_select(0, last), [acts]
    )
    return f"logits gather {sequences}×4096", 2 * out.nbytes, calls


def kv_write(tokens, rotates):
    meta = batch(tokens // 64, 64, 64)
    qkv, cache = randn(tokens, 48, 128), randn(meta[4].numel(), BLOCK, 2, 8, 128)
    positions = torch.arange(tokens, device="cuda") % 64
    places, positions = meta[4][:, 1].long().repeat_interleave(64) * BLOCK + positions, positions + 64
    frequencies = 1e4 ** -(torch.arange(64, device="cuda") / 64)

    def formula(qkv, rows):
        if not rotates:
            return rows.index_copy_(0, places, qkv[:, 32:])
        angles = positions[:, None, None] * frequencies
        low, high = qkv[:, :40].float().chunk(2, -1)
        turned = torch.cat(
            [low * angles.cos() - high * angles.sin(), high * angles.cos() + low * angles.sin()], -1
        ).bfloat16()
        qkv[:, :32] = turned[:, :32]
        return rows.index_copy_(0, places, torch.cat([turned[:, 32:], qkv[:, 40:]], 1))

    def ours(qkv, rows):
        tensors = (cache, *qkv.flatten(1).split([4096, 1024, 1024], 1))
        return (
            ops.kv_rotary_embeddings(*tensors, 128, 1e4, *meta[:4])
            if rotates
            else ops.linear_kv_copy(*tensors, *meta[:4])
        )

    calls = beside_torch(ours, formula, [qkv, cache.view(-1, 16, 128)])
    return f"{'rotary' if rotates else 'KV copy'}, {tokens} tokens", tokens * 256 * (64 * rotates + 32), calls


def routing(stage, experts, k, width, tokens=4096):
    logits, acts, rows, meta = randn(tokens, experts), randn(tokens, width), randn(tokens * k, width), ints([tokens, 1])
    counts, cumsums = ints([0] * experts), ints([0] * experts).long()
    scores, (assignments, offsets, slots) = randn(tokens, k, dtype=torch.float32), ints([[[0] * k] * tokens] * 3)
    ops.top_k_gating(counts, scores, assignments, offsets, logits, meta)
    ops.moe_scatter(rows, cumsums, slots, acts, counts, assignments, offsets)
    sources = slots.flatten().argsort() // k

    def gate(logits):
        weights, picks = logits.float().softmax(1).topk(k)
        return weights, picks, picks.flatten().argsort()

    ours, formula, inputs = {
        "gating": (lambda x: ops.top_k_gating(counts, scores, assignments, offsets, x, meta), gate, logits),
        "scatter": (
            lambda x: ops.moe_scatter(rows, cumsums, slots, x, counts, assignments, offsets),
            lambda x: x.index_select(0, sources),
            acts,
        ),
        "gather": (
            lambda x: ops.moe_gather(acts, x, scores, slots, counts, False),
            lambda x: (x[slots] * scores[..., None]).sum(1).bfloat16(),
            rows,
        ),
    }[stage]
    if stage == "gating":
        return f"gating, top {k} of {experts}", logits.nbytes + 12 * k * tokens, beside_torch(ours, formula, [inputs])
    return f"MoE {stage} {tokens}×{width}, k = {k}", (1 + k) * acts.nbytes, beside_torch(ours, formula, [inputs])


def measure():
    cases = [partial(embed, 64), partial(embed, 4096), partial(logits, 32), partial(logits, 512)]
    cases += [partial(kv_write, tokens, rotates) for rotates in (True, False) for tokens in (64, 4096)]
    cases += [
        partial(routing, stage, *sizes)
        for stage in ("gating", "scatter", "gather")
        for sizes in ((8, 2, 4096), (128, 8, 2048))
    ]
    return measure_cases(cases)
