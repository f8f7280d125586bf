"""DeepSpeed's own Python layers for ragged batches, unchanged, with `cukiln.ops` in the place of their extension.

Its source package ships no tests of them. So its batches, its kernels' wrappers and its attention module are compared
with formulas in float64. Their requirements are those that benchmarks/extension_corpus.py installs.
"""

import importlib
import sys
from types import SimpleNamespace

import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near
from library_kernels import PACKAGES, fetched

pytestmark = pytest.mark.unsanitized

#: For each sequence, the tokens of the first forward pass and of the second.
STEPS = [(628, 332), (718, 1), (5, 180), (64, 1), (1, 1)]
MOST_TOKENS, MOST_SEQUENCES, BLOCKS = 1536, 32, 64
each_padding = pytest.mark.parametrize("is_padded", [False, True])
each_dtype = pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)


@pytest.fixture
def deepspeed(monkeypatch):
    """The modules of deepspeed.inference.v2, by their last names."""
    (folder,) = fetched("whole/deepspeed-0.20.4")
    monkeypatch.setenv("DS_ACCELERATOR", "cuda")
    monkeypatch.setattr(sys, "path", [str(folder), *sys.path, str(PACKAGES / "extension-requirements")])
    for requirement in ("pydantic", "hjson", "cpuinfo", "msgpack", "psutil", "einops", "tqdm"):
        pytest.importorskip(requirement, exc_type=ImportError)
    builders = importlib.import_module("deepspeed.ops.op_builder")
    monkeypatch.setattr(builders.RaggedOpsBuilder, "load", lambda self: ops)
    # This other extension only allocates pinned memory.
    utilities = SimpleNamespace(allocate_fast_host_buffer=lambda like: like.cpu().pin_memory())
    monkeypatch.setattr(builders.RaggedUtilsBuilder, "load", lambda self: utilities)
    names = ["ragged", "kernels.ragged_ops", "modules.configs", "modules.implementations.attention"]
    return SimpleNamespace(
        **{name.rpartition(".")[2]: importlib.import_module(f"deepspeed.inference.v2.{name}") for name in names}
    )


class Sequences:
    """The sequences of `STEPS`, in DeepSpeed's own manager of a paged cache."""

    def __init__(self, deepspeed, block_size=64, kv_heads=1, head_size=64, dtype=torch.float16):
        self.ragged, self.block_size = deepspeed.ragged, block_size
        self.config = self.ragged.DSStateManagerConfig(
            max_tracked_sequences=MOST_SEQUENCES,
            max_ragged_sequence_count=MOST_SEQUENCES,
            max_ragged_batch_size=MOST_TOKENS,
            memory_config=self.ragged.MemoryConfig(mode=self.ragged.AllocationMode.ALLOCATE, size=BLOCKS),
        )
        cache = self.ragged.KVCacheConfig(
            block_size=block_size, cache_shape=(1, kv_heads, head_size), cache_dtype=dtype
        )
        self.manager = self.ragged.DSStateManager(self.config, (cache,))
        # What lies beyond a sequence in its last block must not matter.
        self.manager.get_cache(0).fill_(torch.nan)

    def batch(self, step, is_padded):
        """The batch of a forward pass, with the range of each sequence's positions in it."""
        batch, positions = self.ragged.RaggedBatchWrapper(self.config), []
        for number, counts in enumerate(STEPS):
            sequence = self.manager.get_or_create_sequence(number)
            positions.append(torch.arange(counts[step], device="cuda") + sequence.seen_tokens)
            missing = -(-(sequence.seen_tokens + counts[step]) // self.block_size) - sequence.cur_allocated_blocks
            if missing:
                sequence.extend_kv_cache(self.manager.allocate_blocks(missing))
            batch.insert_sequence(sequence, torch.randint(100, (counts[step],)))
            sequence.pre_forward(counts[step])
            sequence.post_forward()
        batch.finalize(is_padded)
        # The batch's copies to the device must end before its pinned memory is freed.
        torch.cuda.synchronize()
        return batch, positions


def second_batch(deepspeed, is_padded):
    sequences = Sequences(deepspeed)
    sequences.batch(0, is_padded)
    return sequences.batch(1, is_padded)


def randn(dtype, *shape):
    return torch.randn(shape, device="cuda").to(dtype)


def empty(dtype, *shape):
    return torch.empty(shape, device="cuda", dtype=dtype)


@each_dtype
@each_padding
def test_the_embedding_and_the_gather_for_logits(deepspeed, dtype, is_padded):
    batch, positions = second_batch(deepspeed, is_padded)
    weight, position_weight = randn(dtype, 100, 256), randn(dtype, 1026, 256)
    embed = deepspeed.ragged_ops.RaggedEmbeddingKernel(dtype, torch.int32, 256)
    tokens = batch.current_tokens
    words = weight[batch.input_ids()[:tokens]]
    assert torch.equal(embed(empty(dtype, batch.tensor_toks, 256), batch, weight)[:tokens], words)
    embedded = embed(empty(dtype, batch.tensor_toks, 256), batch, weight, position_weight, 2)
    assert torch.equal(embedded[:tokens], words + position_weight[torch.cat(positions) + 2])

    last = deepspeed.ragged_ops.RaggedLogitsGather(256, dtype)(empty(dtype, len(STEPS), 256), embedded, batch)
    assert torch.equal(last, embedded[torch.tensor([len(each) for each in positions]).cumsum(0) - 1])


@each_dtype
@each_padding
@pytest.mark.parametrize(("experts", "k", "normalises"), [(64, 1, False), (8, 2, True), (60, 4, False)])
def test_the_mixture_of_experts(deepspeed, dtype, is_padded, experts, k, normalises):
    kernels, (batch, _) = deepspeed.ragged_ops, second_batch(deepspeed, is_padded)
    rows, tokens = batch.tensor_toks, batch.current_tokens
    logits, acts = torch.rand(rows, experts, device="cuda").argsort().div(8).to(dtype), randn(dtype, rows, 256)
    counts, scores = empty(torch.int32, experts).zero_(), empty(torch.float32, rows, k)
    assignments, offsets, slots = (empty(torch.int32, rows, k) for _ in range(3))
    kernels.RaggedTopKGating(dtype)(counts, scores, assignments, offsets, logits, batch)
    best = logits[:tokens].double().softmax(1).topk(k)
    assert torch.equal(assignments[:tokens].long(), best.indices)
    assert (assignments[tokens:] == -1).all()
    assert_near([scores[:tokens]], [best.values])

    sorted_rows, ends = empty(dtype, rows * k, 256), empty(torch.int64, experts)
    kernels.MoEScatter(dtype, 256)(sorted_rows, ends, slots, acts, counts, assignments, offsets)
    assert torch.equal(ends, best.indices.flatten().bincount(minlength=experts).cumsum(0))
    assert (slots[tokens:] == -1).all()
    # Each expert multiplies its rows by a power of two of its own.
    factors = 2.0 ** (torch.arange(experts, device="cuda") % 5)
    sorted_rows[: tokens * k] *= factors.repeat_interleave(counts)[:, None]

    out = kernels.MoEGather(dtype, 256, normalises)(empty(dtype, rows, 256), sorted_rows, scores, slots, counts)
    weights = best.values / best.values.sum(1, keepdim=True) if normalises else best.values
    assert_near([out[:tokens]], [acts[:tokens] * (weights * factors[best.indices]).sum(1, keepdim=True)])
    assert not counts.any()


def rotated(heads, positions, frequencies):
    """`heads` is [tokens, heads, channels]. The result is rounded, as it is in the cache."""
    angles = positions[:, None, None] * frequencies.double()
    first, second, rest = heads.double().tensor_split([len(frequencies), 2 * len(frequencies)], -1)
    turned = (first * angles.cos() - second * angles.sin(), second * angles.cos() + first * angles.sin())
    return torch.cat([*turned, rest], -1).to(heads.dtype)


def attended(q, k, v, positions, scale):
    k, v = (each.double().repeat_interleave(q.shape[1] // k.shape[1], 1) for each in (k, v))
    scores = torch.einsum("qhd,khd->hqk", q.double(), k) * scale
    is_later = torch.arange(len(k), device="cuda") > positions[:, None]
    return torch.einsum("hqk,khd->qhd", scores.masked_fill(is_later, -torch.inf).softmax(-1), v).flatten(1)


@each_dtype
@pytest.mark.parametrize(
    ("q_heads", "kv_heads", "head_size", "rotary_dim", "is_trained", "is_padded"),
    [
        (16, 16, 64, 0, False, False),
        (8, 2, 128, 128, False, True),
        (10, 2, 80, 32, False, False),
        (8, 1, 96, 96, True, True),
    ],
)
def test_the_attention_module(deepspeed, dtype, q_heads, kv_heads, head_size, rotary_dim, is_trained, is_padded):
    configs, scale = deepspeed.configs, head_size**-0.5
    rotation = {
        "positional_embedding_type": configs.PositionalEmbeddingType.rotate_half,
        "positional_embedding_config": configs.RotateHalfConfig(use_trained_freqs=is_trained, rotate_dim=rotary_dim),
    }
    config = configs.DSSelfAttentionConfig(
        max_tokens=MOST_TOKENS,
        max_sequences=MOST_SEQUENCES,
        n_heads_q=q_heads,
        n_heads_kv=kv_heads,
        head_size=head_size,
        scale_factor=scale,
        input_dtype=dtype,
        output_dtype=dtype,
        **(rotation if rotary_dim else {}),
    )
    module = deepspeed.attention.DSDenseBlockedAttention(config, {})
    sequences = Sequences(deepspeed, module.kv_block_size, kv_heads, head_size, dtype)
    pairs = rotary_dim // 2
    frequencies = (
        torch.rand(pairs, device="cuda") if is_trained else 1e4 ** -(torch.arange(pairs, device="cuda") / pairs)
    )

    histories = [([], []) for _ in STEPS]
    for step in range(2):
        batch, positions = sequences.batch(step, is_padded)
        qkv = randn(dtype, batch.tensor_toks, q_heads + 2 * kv_heads, head_size)
        expected = []
        for rows, places, (keys, values) in zip(
            qkv[: batch.current_tokens].split([len(each) for each in positions]), positions, histories, strict=True
        ):
            q, k, v = rows.split([q_heads, kv_heads, kv_heads], 1)
            keys.append(rotated(k, places, frequencies))
            values.append(v)
            expected.append(
                attended(rotated(q, places, frequencies), torch.cat(keys), torch.cat(values), places, scale)
            )
        module.build_atoms(batch)
        out = module(qkv.flatten(1), sequences.manager.get_cache(0), batch, frequencies if is_trained else None)
        assert_near([out[: batch.current_tokens]], [torch.cat(expected)], roundings=2)
