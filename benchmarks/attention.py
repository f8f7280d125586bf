"""Paged attention in bfloat16 on a seeded sweep of models and batches, beside cuDNN, flash and flex attention.

The peers read unpaged keys and values, with no padding, in one call for each kind of sequence in the batch.
"""

import contextlib
import dataclasses
import itertools
import math
from functools import partial

import sweep
import torch
from cukiln import ops
from device import measure_cases, randn
from torch._inductor.exc import InductorError
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.bias import causal_lower_right
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

CASES = 40
#: Query heads, KV heads and head size, of whole models and of their shards.
MODELS = [(32, 8, 128), (28, 4, 128), (32, 32, 128), (8, 1, 128), (16, 2, 128), (64, 8, 64), (16, 8, 256), (32, 4, 96)]
MOST_CACHE_BYTES = 2e9


@dataclasses.dataclass(frozen=True)
class Kind:
    """So many sequences, each with so many new tokens after those that it has seen."""

    count: int
    tokens: int
    seen: int

    @property
    def context(self):
        return self.tokens + self.seen

    def __str__(self):
        return f"{self.count}×{self.tokens}" + (f" after {self.seen}" if self.seen else "")


@dataclasses.dataclass(frozen=True)
class Case:
    kinds: tuple[Kind, ...]
    model: tuple[int, int, int] = MODELS[0]
    block: int = 64
    #: The atoms are padded to this many rows, as for a captured graph.
    padded: int = 0

    def __str__(self):
        shape = "{}/{} heads of {}".format(*self.model)
        padding = f", padded to {self.padded}" if self.padded else ""
        return f"{' and '.join(map(str, self.kinds))}; {shape}, blocks of {self.block}{padding}"

    def cache_bytes(self):
        return sum(kind.count * kind.context for kind in self.kinds) * 4 * self.model[1] * self.model[2]


#: What a schedule from the sizes of the tensors alone would get wrong.
HARD_CASES = [
    Case((Kind(1, 1, 32767),), padded=1024),
    Case((Kind(1, 64, 32768),)),
    Case((Kind(1, 8, 32768),), model=(8, 1, 128)),
    Case((Kind(100, 1, 300), Kind(1, 1, 32767))),
]


def draw_case(generator):
    def between(low, high):
        return round(math.exp(generator.uniform(math.log(low), math.log(high))))

    prompt = between(128, 8192)
    batches = {
        "prompts": [Kind(between(1, 16384 / prompt), prompt, 0)],
        "a chunk of a prompt": [Kind(1, between(64, 2048), between(1024, 32768))],
        "decoding": [Kind(between(1, 256), 1, between(256, 32768))],
        "speculative decoding": [Kind(between(1, 32), between(2, 8), between(1024, 32768))],
        "skewed decoding": [Kind(between(8, 200), 1, between(64, 1024)), Kind(1, 1, between(8192, 65536))],
        "a prompt among decoding": [Kind(between(4, 64), 1, between(512, 8192)), Kind(1, between(128, 2048), 0)],
    }
    (kinds,) = generator.choices(list(batches.values()), weights=[3, 1, 3, 1, 1, 1])
    generator.shuffle(kinds)
    padded = generator.choice([0, 256, 1024]) if all(kind.seen for kind in kinds) else 0
    case = Case(tuple(kinds), generator.choice(MODELS), generator.choice([16, 64, 64, 128]), padded)
    return case if case.cache_bytes() <= MOST_CACHE_BYTES else draw_case(generator)


class Batch:
    """The tensors of a case: paged for cukiln, and for the peers `[sequence, head, token, channel]` for each kind."""

    def __init__(self, case):
        heads, kv_heads, size = case.model
        rows = [kind.count * kind.tokens for kind in case.kinds]
        blocks = [kind.count * -(-kind.context // case.block) for kind in case.kinds]
        self.q, self.cache = randn(sum(rows), heads * size), randn(sum(blocks), case.block, 2, kv_heads, size)
        self.out, self.lists = torch.empty_like(self.q), torch.randperm(sum(blocks), device="cuda").int()
        self.unpaged, sequences, addresses = [], [], []
        for kind, q, lists in zip(case.kinds, self.q.split(rows), self.lists.split(blocks), strict=True):
            lists = lists.view(kind.count, -1)
            k, v = self.cache[lists].flatten(1, 2)[:, : kind.context].movedim(2, 0).contiguous()
            self.unpaged.append([x.transpose(1, 2) for x in (q.view(kind.count, -1, heads, size), k, v)])
            first_row = q.storage_offset() // (heads * size)
            sequences += [[first_row + i * kind.tokens, kind.tokens, kind.seen, 0] for i in range(kind.count)]
            addresses += [row.data_ptr() for row in lists]
        atoms = torch.zeros(max(sum(rows), case.padded), 8, dtype=torch.int32)
        tables = torch.tensor([sum(rows), len(sequences)]).int(), torch.tensor(sequences).int(), torch.tensor(addresses)
        self.atoms = atoms[: max(ops.build_atoms(atoms, *tables, 128, case.block), case.padded)].cuda()

    def attend(self):
        ops.flash_attn_by_atoms(self.out, self.q, *self.cache.unbind(2), self.atoms, self.cache.shape[4] ** -0.5, True)
        return self.out


def flash(q, k, v):
    tokens, context = q.shape[2], k.shape[2]
    if 1 < tokens < context:
        return functional.scaled_dot_product_attention(q, k, v, causal_lower_right(tokens, context), enable_gqa=True)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=tokens > 1, enable_gqa=True)


def cudnn(q, k, v):
    """torch cannot ask it for the causal mask of new tokens after old ones, so it is spared that mask."""
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=q.shape[2] == k.shape[2], enable_gqa=True)


def flex_for(kind):
    mask = create_block_mask(lambda b, h, i, j: i + kind.seen >= j, None, None, kind.tokens, kind.context)
    compiled = torch.compile(flex_attention, dynamic=False)
    return partial(compiled, block_mask=mask if kind.tokens > 1 else None, enable_gqa=True)


def calls_of(case):
    batch = Batch(case)

    def for_each_kind(functions):
        return lambda: [function(*inputs) for function, inputs in zip(functions, batch.unpaged, strict=True)]

    calls = {
        "cukiln": batch.attend,
        "flash": for_each_kind([flash] * len(case.kinds)),
        "cuDNN": for_each_kind([cudnn] * len(case.kinds)),
    }
    # The compiler has no kernel of flex attention for a few shapes.
    with contextlib.suppress(InductorError):
        flex = for_each_kind([flex_for(kind) for kind in case.kinds])
        flex()
        calls["flex"] = flex
    expected = torch.cat([out.transpose(1, 2).flatten(0, 1).flatten(1) for out in calls["flash"]()])
    torch.testing.assert_close(batch.attend(), expected, atol=0.02, rtol=0.02)
    return str(case), 2 * batch.q.nbytes + case.cache_bytes(), calls


def summaries(drawn, rows):
    # The peers are far slower with several new tokens after old ones, which would hide how they do elsewhere.
    is_plain = [len(case.kinds) == 1 and (case.kinds[0].tokens == 1 or case.kinds[0].seen == 0) for case in drawn]
    return [
        sweep.summary("attention", rows[:CASES]),
        sweep.summary("attention, only whole prompts and even decoding", list(itertools.compress(rows, is_plain))),
        sweep.summary("attention, chosen hard cases", rows[CASES:]),
    ]


def measure():
    drawn = sweep.draw(draw_case, CASES)
    return summaries(drawn, measure_cases([partial(calls_of, case) for case in [*drawn, *HARD_CASES]]))
