"""The operators on ragged batches against float64 references."""

import random

import cukiln
import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near, captured

HALVES = [torch.float16, torch.bfloat16]


def ints(values):
    return torch.tensor(values, dtype=torch.int32, device="cuda")


def randn(*shape, dtype):
    return torch.randn(shape, device="cuda").to(dtype)


def assert_same(result, expected):
    torch.testing.assert_close(result, expected, rtol=0, atol=0, equal_nan=True)


def nan_rows(tensor):
    """The rows that are all NaN. No other may have any."""
    assert torch.equal(tensor.isnan().any(1), tensor.isnan().all(1))
    return tensor.isnan().all(1).nonzero().flatten().tolist()


class Batch:
    """Sequences of (tokens, tokens seen), with padding rows, a spare sequence and shuffled blocks."""

    def __init__(self, rng, block=16, sequences=None):
        edges = [0, 1, 1, 2, 3, block - 1, block, block + 1, 130, 200]
        self.sequences = sequences or [
            (1, 2 * block - 1),
            *((rng.choice(edges), rng.choice([*edges, 700])) for _ in range(6)),
        ]
        self.block, self.live = block, sum(tokens for tokens, _ in self.sequences)
        self.rows = self.live + rng.choice([0, 5])
        counts = [-(-(tokens + seen) // block) for tokens, seen in self.sequences]
        self.blocks = sum(counts) + 2
        self.lists = torch.randperm(self.blocks, device="cuda").int().split([*counts, 2])
        self.starts = [sum(tokens for tokens, _ in self.sequences[:index]) for index in range(len(counts))]
        owners = [index for index, (tokens, _) in enumerate(self.sequences) for _ in range(tokens)]
        self.positions = ints([seen + i for tokens, seen in self.sequences for i in range(tokens)]).long()
        self.meta = (
            ints([self.live, len(counts)]),
            ints(
                [
                    *([start, *sequence, 0] for start, sequence in zip(self.starts, self.sequences, strict=True)),
                    [0, 1, 0, 0],
                ]
            ),
            ints(owners + [-1] * (self.rows - self.live)),
            torch.tensor([blocks.data_ptr() for blocks in self.lists], device="cuda"),
        )

    def places(self, index):
        """The rows of the flattened cache that hold all of a sequence."""
        positions = torch.arange(sum(self.sequences[index]), device="cuda")
        return self.lists[index][positions // self.block].long() * self.block + positions % self.block

    def atoms(self, q_block):
        atoms = torch.zeros(self.live + 1, 8, dtype=torch.int32)
        return atoms[: ops.build_atoms(atoms, *(self.meta[i].cpu() for i in (0, 1, 3)), q_block, self.block)].cuda()


@pytest.mark.parametrize(("dtype", "width"), [(torch.float16, 4096), (torch.bfloat16, 13), (torch.float32, 20484)])
def test_embed_and_gather_for_logits(dtype, width):
    batch = Batch(random.Random(width))
    weight, places, before = (randn(rows, width, dtype=dtype) for rows in (50, 300, batch.rows))
    for pos_weight, ids_dtype in [(None, torch.int32), (places, torch.int64)]:
        ids, out = torch.randint(-2, 52, (batch.rows,), device="cuda", dtype=ids_dtype), before.clone()
        ops.ragged_embed(out, ids, weight, pos_weight, -2, *batch.meta)
        live = ids[: batch.live]
        rows = weight[live % 50] + (0 if pos_weight is None else places[(batch.positions - 2).clamp(0, 299)])
        rows = torch.where(((live >= 0) & (live < 50))[:, None], rows, torch.nan)
        assert_same(out, torch.cat([rows, before[batch.live :]]))
    out, expected = torch.zeros(2, 8, width, device="cuda", dtype=dtype)
    ops.gather_for_logits(out, before, *batch.meta[:2])
    for index, (tokens, _) in enumerate(batch.sequences):
        expected[index] = before[batch.starts[index] + tokens - 1] if tokens else 0
    assert torch.equal(out, expected)


@pytest.mark.parametrize(
    ("group", "kv_heads", "size", "rotated"),
    [(4, 8, 128, 128), (71, 1, 64, 32), (3, 2, 80, 20), (1, 5, 96, 48), (2, 1, 7, 6)],
)
@pytest.mark.parametrize(
    "sequences",
    [[(3, 130000), (0, 4), (70, 0), (1, 47)], [(1, 47), (1, 0), (1, 9000), (2, 15)]],
    ids=["mixed", "decode"],
)
def test_the_cache_writers(group, kv_heads, size, rotated, sequences):
    rng = random.Random(size)
    batch, dtype, half = Batch(rng, rng.choice([16, 48]), sequences), rng.choice(HALVES), rotated // 2
    exponents, trained = -torch.arange(half, device="cuda").double() / half, torch.rand(half, device="cuda")
    for function, extra, frequencies in [
        (ops.kv_rotary_embeddings, (rotated, 1e4), (1e4**exponents).float()),
        (ops.kv_rotary_embeddings, (rotated, 5e5), (5e5**exponents).float()),
        (ops.kv_rotary_embeddings, (0, 5e5), 0 * trained),
        (ops.kv_trained_rotary_embeddings, (trained,), trained),
        (ops.linear_kv_copy, (), 0 * trained),
    ]:
        qkv = randn(batch.rows, (group + 2) * kv_heads, size, dtype=dtype)
        cache = torch.zeros(batch.blocks, batch.block, 2, kv_heads, size, device="cuda", dtype=dtype)
        expected, turned = qkv.double(), qkv[: batch.live].double()
        angles = (batch.positions[:, None, None] * frequencies).double()
        pairs = torch.complex(turned[:, :-kv_heads, :half], turned[:, :-kv_heads, half:rotated]) * (1j * angles).exp()
        turned[:, :-kv_heads, :rotated] = torch.cat([pairs.real, pairs.imag], -1)
        expected[: batch.live, : group * kv_heads] = turned[:, : group * kv_heads]
        function(
            cache, *qkv.flatten(1).split([group * kv_heads * size, *[kv_heads * size] * 2], 1), *extra, *batch.meta
        )
        places = torch.cat([batch.places(index)[seen:] for index, (_, seen) in enumerate(batch.sequences)])
        written = cache.view(-1, 2 * kv_heads, size)
        assert_near([qkv, written[places]], [expected, turned[:, group * kv_heads :]])
        assert not written.index_fill_(0, places, 0).any()


@pytest.mark.parametrize(
    ("experts", "k", "width"), [(8, 2, 4096), (128, 8, 2048), (1024, 3, 13000), (1, 1, 8), (60, 35, 7), (300, 6, 64)]
)
def test_routing_under_one_graph_with_batches_of_many_sizes(experts, k, width):
    rows, dtype = 333, HALVES[k % 2]
    logits, acts = randn(rows, experts, dtype=dtype), randn(rows, width, dtype=dtype)
    logits[0, 1:] = -torch.inf
    meta, counts, cumsums = ints([0, 1]), ints([0] * experts), torch.empty(experts, device="cuda", dtype=torch.int64)
    scores, (assignments, offsets, slots) = torch.empty(rows, k, device="cuda"), ints([[[0] * k] * rows] * 3)
    scattered, out, factors = acts.new_zeros(rows * k, width), torch.empty_like(acts), randn(rows * k, 1, dtype=dtype)

    def route():
        ops.top_k_gating(counts, scores, assignments, offsets, logits, meta)
        ops.moe_scatter(scattered, cumsums, slots, acts, counts, assignments, offsets)
        ops.moe_gather(out, scattered * factors, scores, slots, counts, k > 2)

    graph, _ = captured(route)
    for live in (rows, 0, 1, 200):
        meta[0], out[:], scores[:] = live, 7, 7
        graph.replay()
        picks = logits[:live].double().sort(descending=True, stable=True).indices[:, :k]
        weights = logits[:live].double().softmax(1).gather(1, picks)
        assert torch.equal(assignments[:live].long(), picks)
        assert torch.equal(cumsums, picks.flatten().bincount(minlength=experts).cumsum(0))
        order = slots[:live].flatten().long().sort()
        assert torch.equal(order.values, torch.arange(live * k, device="cuda"))
        assert torch.equal(picks.flatten()[order.indices], picks.flatten().sort().values)
        assert torch.equal(slots[:live] - offsets[:live].long(), torch.cat([cumsums[:1] * 0, cumsums])[picks])
        assert torch.equal(scattered[slots[:live]], acts[:live, None].expand(-1, k, -1))
        shares = weights / weights.sum(1, keepdim=True) if k > 2 else weights
        assert_near(
            [scores[:live], out[:live]], [weights, ((scattered * factors)[slots[:live]] * shares[..., None]).sum(1)]
        )
        assert all(
            (tensor[live:] == value).all()
            for tensor, value in [(out, 7), (scores, 7), (assignments, -1), (offsets, -1), (slots, -1)]
        )
        assert not counts.any()


@pytest.mark.large
def test_a_row_of_more_pieces_than_a_grid_has():
    acts, picks, ones = randn(1, 2**24 + 1, dtype=torch.float16), ints([[*range(8)]]), ints([1] * 8)
    scattered, out, slots = acts.new_zeros(8, acts.shape[1]), torch.zeros_like(acts), picks * 0
    ops.moe_scatter(scattered, ones.long(), slots, acts, ones, picks, picks * 0)
    assert torch.equal(slots, picks)
    assert torch.equal(scattered, acts.expand(8, -1))
    ops.gather_for_logits(out, acts, ints([1, 1]), ints([[0, 1, 0, 0]]))
    assert torch.equal(out, acts)


def attention_case(batch, dtype, group, kv_heads, size, is_causal=True):
    """What a cache holds outside its sequences is NaN."""
    cache = torch.full((batch.blocks * batch.block, 2, kv_heads, size), torch.nan, device="cuda", dtype=dtype)
    q = (2 * randn(batch.rows, (group + 2) * kv_heads * size, dtype=dtype))[:, : group * kv_heads * size]
    expected = torch.zeros_like(q, dtype=torch.float64)
    for index, ((tokens, seen), start) in enumerate(zip(batch.sequences, batch.starts, strict=True)):
        cache[batch.places(index)] = own = randn(tokens + seen, 2, kv_heads, size, dtype=dtype)
        k, v = own.double().repeat_interleave(group, 2).unbind(1)
        scores = (
            torch.einsum("thd,shd->hts", q[start : start + tokens].unflatten(1, (-1, size)).double(), k) * size**-0.5
        )
        if is_causal:
            scores.masked_fill_(torch.ones_like(scores[0], dtype=torch.bool).triu(seen + 1), -torch.inf)
        expected[start : start + tokens] = torch.einsum("hts,shd->thd", scores.softmax(-1), v).flatten(1)
    return (torch.zeros_like(q), q, *cache.unflatten(0, (batch.blocks, -1)).unbind(2)), expected


@pytest.mark.parametrize(
    ("group", "kv_heads", "size", "block", "q_block"),
    [
        (4, 2, 128, 64, 128),
        (1, 3, 64, 128, 128),
        (7, 1, 80, 16, 64),
        (29, 1, 96, 48, 7),
        (2, 2, 256, 32, 300),
        (8, 1, 8, 64, 1),
        (5, 2, 160, 32, 128),
    ],
)
def test_attention(group, kv_heads, size, block, q_block):
    rng = random.Random(size)
    dtype = rng.choice(HALVES)
    for sequences in (None, [(1, 9000)], [(1, rng.randrange(300)) for _ in range(40)], [(600, 0), (2, 1500)]):
        batch = Batch(rng, block, sequences)
        tensors, expected = attention_case(batch, dtype, group, kv_heads, size)
        ops.flash_attn_by_atoms(*tensors, batch.atoms(q_block), size**-0.5, True)
        assert_near(tensors[:1], [expected], roundings=2)
    batch = Batch(rng, block, [(50, 70), (2, 300)])
    tensors, expected = attention_case(batch, dtype, group, kv_heads, size, is_causal=False)
    ops.flash_attn_by_atoms(*tensors, batch.atoms(50), size**-0.5, False)
    assert_near(tensors[:1], [expected], roundings=2)


#: Batches that the plan of attention must cut in different ways, as (tokens, tokens seen) and the rows of atoms.
UNEVEN = {
    "one long sequence among padding": ([(1, 20000)], 1024),
    "a few new tokens after many": ([(5, 20000), (64, 9000)], 2),
    "one long sequence before many short ones": ([(1, 20000), *((1, i) for i in range(200))], 256),
    "one long sequence after many short ones": ([*((1, i) for i in range(200)), (1, 20000)], 201),
    "more atoms than the plan has threads": ([*((1, i % 70) for i in range(1500)), (40, 5000)], 2100),
    "prompts between long sequences": ([(1, 7000), (900, 0), (1, 3000), (300, 2500)], 20),
}


@pytest.mark.parametrize("name", UNEVEN)
@pytest.mark.parametrize(("group", "kv_heads", "size", "block"), [(4, 2, 128, 64), (8, 1, 256, 16), (1, 3, 64, 3)])
def test_attention_on_uneven_batches_with_padding_anywhere(name, group, kv_heads, size, block):
    sequences, rows = UNEVEN[name]
    batch = Batch(random.Random(0), block, sequences)
    tensors, expected = attention_case(batch, torch.bfloat16, group, kv_heads, size)
    atoms = batch.atoms(128)
    padded = atoms.new_zeros(rows, 8)
    padded[torch.randperm(rows)[: len(atoms)].sort().values] = atoms
    ops.flash_attn_by_atoms(*tensors, padded, size**-0.5, True)
    assert_near(tensors[:1], [expected], roundings=2)


def test_attention_follows_scores_that_keep_rising_and_gives_the_same_bits_each_time():
    batch = Batch(random.Random(0), 64, [(200, 1000), (1, 6000)])
    (out, q, k, v), _ = attention_case(batch, torch.float16, 2, 1, 64)
    q.abs_()
    results = []
    for index, (tokens, seen) in enumerate(batch.sequences):
        places = batch.places(index)
        keys = torch.linspace(-3, 3, len(places), device="cuda")[:, None] + k[places // 64, places % 64, 0] / 8
        k[places // 64, places % 64, 0] = keys = keys.half()
        scores = q[batch.starts[index] :][:tokens].unflatten(1, (2, 64)).transpose(0, 1).double() @ keys.double().T
        scores.masked_fill_(torch.ones_like(scores[0], dtype=torch.bool).triu(seen + 1), -torch.inf)
        results.append((scores.softmax(-1) @ v[places // 64, places % 64, 0].double()).transpose(0, 1).flatten(1))
    atoms, again = batch.atoms(128), torch.zeros_like(out)
    ops.flash_attn_by_atoms(out, q, k, v, atoms, 1.0, True)
    assert_near([out[: batch.live]], [torch.cat(results)], roundings=2)
    for _ in range(20):
        ops.flash_attn_by_atoms(again, q, k, v, atoms, 1.0, True)
        assert_same(again, out)


def writers(batch, meta, rows):
    """What the operators that read `tokens_to_seq` leave in buffers of `rows` rows, the same for every call."""
    torch.manual_seed(1)
    weight, qkv = randn(50, 64, dtype=torch.half), randn(rows, 4 * 64, dtype=torch.half)
    ids = torch.randint(50, (batch.live,), device="cuda")
    plain, placed = torch.ones(2, rows, 64, device="cuda", dtype=torch.half)
    copied, rotated = torch.zeros(2, batch.blocks, batch.block, 2, 1, 64, device="cuda", dtype=torch.half)
    q, k, v = qkv.split([128, 64, 64], 1)
    ops.ragged_embed(plain, ids, weight, None, 0, *meta)
    ops.ragged_embed(placed, ids, weight, weight, 0, *meta)
    ops.linear_kv_copy(copied, q, k, v, *meta)
    ops.kv_rotary_embeddings(rotated, q, k, v, 32, 1e4, *meta)
    return plain, placed, q, copied, rotated


def test_tokens_to_seq_may_leave_out_the_padding_as_deepspeeds_does():
    batch = Batch(random.Random(0), sequences=[(5, 20), (30, 0)])
    counts, sequences, owners, lists = batch.meta
    padded = torch.cat([owners[:35], ints([-1] * 989)])
    expected = writers(batch, (counts, sequences, padded, lists), 1024)
    assert_same(writers(batch, (counts, sequences[:2], owners[:35], lists), 1024), expected)
    assert (expected[0][35:] == 1).all()
    assert expected[3].flatten(0, 1).flatten(1).any(1).sum() == 35


@pytest.mark.parametrize(
    ("fault", "without_positions", "with_positions", "in_cache"),
    [
        ("a sequence beyond the tables", [6], [6], [6]),
        ("a sequence beyond the count", [5, 6, 7], [5, 6, 7], [5, 6, 7]),
        ("a table that is too short", [7], [7], [7]),
        ("another's sequence", [], [6], [6]),
        ("a block beyond the cache", [], [], [2, 3, 4]),
    ],
)
def test_a_token_with_wrong_metadata_becomes_nan(fault, without_positions, with_positions, in_cache):
    batch = Batch(random.Random(0), sequences=[(5, 14), (3, 0)])
    counts, sequences, owners, lists = batch.meta
    if fault == "a sequence beyond the tables":
        owners[6] = 1000
    elif fault == "a sequence beyond the count":
        counts[1] = 1
    elif fault == "a table that is too short":
        owners = owners[:7]
    elif fault == "another's sequence":
        owners[6] = 0
    else:
        batch.lists[0][1] = batch.blocks
    plain, placed, q, *caches = writers(batch, (counts, sequences, owners, lists), 10)
    assert [nan_rows(plain), nan_rows(placed), nan_rows(q)] == [without_positions, with_positions, in_cache]
    assert [cache.flatten(0, 1).flatten(1).any(1).sum() for cache in caches] == [8 - len(in_cache)] * 2


def test_the_logits_of_a_sequence_outside_the_batch_are_nan():
    acts, out = randn(12, 40, dtype=torch.half), torch.ones(8, 40, device="cuda", dtype=torch.half)
    sequences = ints([[0, 3, 0, 0], [3, 0, 0, 0], [3, 20, 0, 0], [-9, 2, 0, 0], [5, -1, 0, 0], [8, 4, 0, 0]])
    ops.gather_for_logits(out, acts, ints([10, 7]), sequences)
    assert nan_rows(out) == [2, 3, 4, 5, 6]
    assert torch.equal(out[0], acts[2])
    assert (out[[1, 7]] == 1).all()


def test_a_token_with_a_pick_that_has_no_row_becomes_nan():
    acts, out = randn(5, 40, dtype=torch.half), torch.ones(5, 40, device="cuda", dtype=torch.half)
    assignments = ints([[0, 1], [0, 4], [1, 0], [-1, -1], [-7, -1]])
    offsets = ints([[0, 0], [1, 0], [500, 2], [-1, -1], [0, -1]])
    counts, runs, slots = ints([3, 2]), acts.new_zeros(10, 40), torch.zeros_like(offsets)
    ops.moe_scatter(runs, counts.long(), slots, acts, counts, assignments, offsets)
    ops.moe_gather(out, runs, torch.ones(5, 2, device="cuda"), slots, counts, True)
    assert nan_rows(out) == [1, 2, 4]
    assert torch.equal(out[0], acts[0])
    assert (out[3] == 1).all()


@pytest.mark.parametrize("group", [1, 4, 29])
def test_attention_is_nan_where_an_atom_or_a_block_is_out_of_range(group):
    batch = Batch(random.Random(1), sequences=[(100, 0), (1, 9000), (1, 40), (2, 15), (3, 0), (4, 0)])
    tensors, expected = attention_case(batch, torch.float16, group, 2, 64)
    atoms = batch.atoms(128)
    batch.lists[0][5], batch.lists[1][300], batch.lists[3][1] = batch.blocks, -1, 10**6
    atoms[4, 5], atoms[5, 3] = 0, 1000
    ops.flash_attn_by_atoms(*tensors, atoms, 0.125, True)
    assert nan_rows(tensors[0]) == [*range(80, 101), *range(103, batch.rows)]
    sound = [*range(80), 101, 102]
    assert_near([tensors[0][sound]], [expected[sound]], roundings=2)


@pytest.mark.unsanitized
def test_they_are_torch_operators():
    batch = Batch(random.Random(0))
    (out, q, k, v), _ = attention_case(batch, torch.float16, 2, 2, 64)
    atoms, cache, qkv = (
        batch.atoms(128),
        randn(batch.blocks, 16, 2, 2, 64, dtype=q.dtype),
        randn(batch.rows, 512, dtype=q.dtype),
    )
    torch.library.opcheck(torch.ops.cukiln.flash_attn_by_atoms, (out, q, *cache.unbind(2), atoms, 0.125, True))
    torch.library.opcheck(torch.ops.cukiln.ragged_embed, (qkv, batch.meta[2], qkv.clone(), None, 0, *batch.meta))

    def layer(cache, qkv):
        q, k, v = (qkv * 2).split([256, 128, 128], 1)
        ops.kv_rotary_embeddings(cache, q, k, v, 64, 1e4, *batch.meta)
        out = torch.zeros_like(q)
        ops.flash_attn_by_atoms(out, q, cache[:, :, 0], cache[:, :, 1], atoms, 0.125, True)
        return out, cache

    torch.testing.assert_close(torch.compile(layer, fullgraph=True)(cache.clone(), qkv), layer(cache.clone(), qkv))
    with pytest.raises(Exception, match="`q` requires grad"):
        torch.compile(layer, fullgraph=True)(cache, qkv.clone().requires_grad_())
    with pytest.raises(cukiln.ArgumentError, match="`v` must have the dtype"):
        ops.flash_attn_by_atoms(out, q, k, v.bfloat16(), atoms, 0.125, True)
