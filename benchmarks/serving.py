"""The serving operators in bfloat16, beside the fastest forms that torch has."""

from functools import partial

import torch
from cukiln import ops
from device import beside_torch, measure_cases, randn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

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


def attention(sequences, tokens, seen):
    meta, context = batch(sequences, tokens, seen), tokens + seen
    q, cache = randn(sequences * tokens, 4096), randn(meta[4].numel(), BLOCK, 2, 8, 128)
    atoms, out = torch.empty(len(q), 8, dtype=torch.int32), torch.empty_like(q)
    atoms = atoms[: ops.build_atoms(atoms, *(meta[i].cpu() for i in (0, 1, 3)), 128, BLOCK)].cuda()
    unpaged = [
        x.transpose(1, 2)
        for x in (q.view(sequences, tokens, 32, 128), *cache[meta[4]].flatten(1, 2).movedim(2, 0).contiguous())
    ]
    mask = create_block_mask(lambda b, h, i, j: i >= j, None, None, tokens, context) if tokens > 1 else None
    flex = torch.compile(flex_attention, dynamic=False)

    def ours(keep=meta):
        ops.flash_attn_by_atoms(out, q, *cache.unbind(2), atoms, 128**-0.5, True)
        return out.view(sequences, tokens, 32, 128).transpose(1, 2)

    def with_backend(backend):
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(*unpaged, is_causal=tokens > 1, enable_gqa=True)

    calls = {
        "cukiln": ours,
        "flash": partial(with_backend, SDPBackend.FLASH_ATTENTION),
        "cuDNN": partial(with_backend, SDPBackend.CUDNN_ATTENTION),
        "flex": lambda: flex(*unpaged, block_mask=mask, enable_gqa=True),
    }
    torch.testing.assert_close(ours(), calls["flash"](), atol=0.02, rtol=0.02)
    label = f"prefill {sequences}×{tokens}" if tokens > 1 else f"decode {sequences}, context {context}"
    return f"attention, {label}", 2 * q.nbytes + cache.nbytes, calls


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


def delta_prefill(sequences, tokens, key_heads, heads):
    q, k = functional.normalize(randn(2, sequences, tokens, key_heads, 128), dim=-1)
    g, beta = randn(2, sequences, tokens, heads, dtype=torch.float32)
    inputs = (q, k, randn(sequences, tokens, heads, 128), functional.logsigmoid(g) / 16, beta.sigmoid())
    prepare, step = torch.compile(prepare_chunks, dynamic=False), torch.compile(chunk_step, dynamic=False)

    def chunked():
        state, outputs = g.new_zeros(sequences, heads, 128, 128), []
        for parts in zip(*prepare(*inputs), strict=True):
            state, output = step(state, *parts)
            outputs.append(output)
        return torch.cat(outputs, 2).transpose(1, 2), state

    calls = {"cukiln": lambda: ops.chunk_gated_delta_rule_fwd_sm70(*inputs), "compiled": chunked}
    torch.testing.assert_close(calls["cukiln"](), chunked(), atol=0.05, rtol=0.05)
    moved = 2 * (q.nbytes + inputs[2].nbytes + g.nbytes) + sequences * heads * 4 * 128 * 128
    return f"delta rule, prefill {sequences}×{tokens}, {key_heads}/{heads} heads", moved, calls


def delta_decode(tokens=64, key_heads=16, heads=48):
    mixed, (a, b), out = (
        randn(tokens, (2 * key_heads + heads) * 128),
        randn(2, tokens, heads),
        randn(tokens, heads, 128),
    )
    (a_log, dt_bias), slots = randn(2, heads, dtype=torch.float32), ints(range(tokens))
    state = randn(tokens, heads, 128, 128, dtype=torch.float32)

    def formula(state):
        q, k, v = mixed.float().view(tokens, -1, 1, 128).split([key_heads, key_heads, heads], 1)
        q, k = (functional.normalize(x, dim=-1).repeat_interleave(heads // key_heads, 1) for x in (q, k))
        decayed = state * (-a_log.exp() * functional.softplus(a + dt_bias)).exp()[..., None, None]
        state.copy_(decayed + b.sigmoid()[..., None, None] * (v.mT - (decayed * k).sum(-1, keepdim=True)) * k)
        return ((state * q).sum(-1) * 128**-0.5).bfloat16()

    def ours(state):
        return ops.gdn_decode_mixed_qkv_global_state_sm70(mixed, a, b, a_log, dt_bias, state, slots, out)

    return (
        f"delta rule, decode {tokens}, {key_heads}/{heads} heads",
        2 * state.nbytes,
        beside_torch(ours, formula, [state]),
    )


def measure():
    cases = [partial(embed, 64), partial(embed, 4096), partial(logits, 32), partial(logits, 512)]
    cases += [partial(kv_write, tokens, rotates) for rotates in (True, False) for tokens in (64, 4096)]
    cases += [
        partial(routing, stage, *sizes)
        for stage in ("gating", "scatter", "gather")
        for sizes in ((8, 2, 4096), (128, 8, 2048))
    ]
    cases += [partial(attention, 4, 2048, 0), partial(attention, 64, 1, 4095)]
    return measure_cases(
        [*cases, partial(delta_prefill, 1, 8192, 16, 32), partial(delta_prefill, 8, 1024, 2, 8), delta_decode]
    )
