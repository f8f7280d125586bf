"""A small mixture-of-experts decoder on cukiln's serving operators, checked against plain PyTorch.

One CUDA graph serves the prefill and every decoding step, since the operators read the batch's counts on the device.
To run it where there is no compiler:

    CUKILN_RECORD=used.jsonl python moe_decoder.py
    cukiln bundle create used.jsonl -o decoder.kiln
    CUKILN_BUNDLES=decoder.kiln CUKILN_NVRTC=none python moe_decoder.py
"""

import cukiln
import torch
from cukiln import ops
from torch.nn import functional

VOCABULARY, WIDTH, LAYERS, HEADS, KV_HEADS, SIZE, EXPERTS, PICKS = 500, 256, 2, 4, 2, 64, 4, 2
ROWS, SEQUENCES, BLOCK, BLOCKS_EACH = 64, 3, 16, 4
SPLIT = [HEADS * SIZE, KV_HEADS * SIZE, KV_HEADS * SIZE]

torch.manual_seed(0)


def weights(*shape):
    return (torch.randn(shape, device="cuda") * shape[-2] ** -0.5).half()


def zeros(*shape, dtype=torch.int32):
    return torch.zeros(shape, device="cuda", dtype=dtype)


embedding, unembedding, gain = weights(VOCABULARY, WIDTH) * 20, weights(WIDTH, VOCABULARY), zeros(WIDTH).half() + 1
layers = [
    (weights(WIDTH, sum(SPLIT)), weights(WIDTH, WIDTH), weights(WIDTH, EXPERTS), weights(EXPERTS, WIDTH, WIDTH))
    for _ in range(LAYERS)
]


class Server:
    def __init__(self):
        self.block_lists = torch.randperm(SEQUENCES * BLOCKS_EACH, device="cuda").int().view(SEQUENCES, -1)
        self.addresses = torch.tensor([blocks.data_ptr() for blocks in self.block_lists])
        self.ids, self.atoms, self.seen = zeros(ROWS), zeros(8, 8), [0] * SEQUENCES
        self.batch = (zeros(2), zeros(SEQUENCES, 4), zeros(ROWS), self.addresses.cuda())
        self.caches = zeros(LAYERS, SEQUENCES * BLOCKS_EACH, BLOCK, 2, KV_HEADS, SIZE, dtype=torch.half)
        self.forward()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.logits = self.forward()

    def forward(self):
        x = zeros(ROWS, WIDTH, dtype=torch.half)
        ops.ragged_embed(x, self.ids, embedding, None, 0, *self.batch)
        for (to_qkv, to_out, router, experts), cache in zip(layers, self.caches, strict=True):
            q, k, v = (ops.rms_norm(x, gain, 1e-5) @ to_qkv).split(SPLIT, 1)
            ops.kv_rotary_embeddings(cache, q, k, v, SIZE, 1e4, *self.batch)
            attended = torch.zeros_like(x)
            ops.flash_attn_by_atoms(attended, q, cache[:, :, 0], cache[:, :, 1], self.atoms, SIZE**-0.5, True)
            y, x = ops.dropout_add_rms_norm(attended @ to_out, x, gain, None, 0.0, 1e-5, prenorm=True)
            x = x + self.mixture(y, router, experts)
        last = zeros(SEQUENCES, WIDTH, dtype=torch.half)
        ops.gather_for_logits(last, x, *self.batch[:2])
        return ops.rms_norm(last, gain, 1e-5) @ unembedding

    def mixture(self, y, router, experts):
        counts, ends, scores = zeros(EXPERTS), zeros(EXPERTS, dtype=torch.int64), zeros(ROWS, PICKS, dtype=torch.float)
        (assignments, offsets, slots), sorted_rows = zeros(3, ROWS, PICKS), y.new_zeros(ROWS * PICKS, WIDTH)
        ops.top_k_gating(counts, scores, assignments, offsets, y @ router, self.batch[0])
        ops.moe_scatter(sorted_rows, ends, slots, y, counts, assignments, offsets)
        # A real server has a grouped matrix product here.
        rows = torch.arange(ROWS * PICKS, device="cuda")
        owners = torch.bucketize(rows, ends[:-1], right=True)
        out = torch.zeros_like(y)
        ops.moe_gather(out, functional.silu(sorted_rows @ experts)[owners, rows], scores, slots, counts, True)
        return out

    def step(self, tokens):
        """Takes each sequence's new tokens, and returns the logits that follow them."""
        lengths = [len(new) for new in tokens]
        counts = torch.tensor([sum(lengths), SEQUENCES], dtype=torch.int32)
        sequences = torch.tensor(
            [[sum(lengths[:i]), lengths[i], self.seen[i], 0] for i in range(SEQUENCES)], dtype=torch.int32
        )
        atoms = torch.zeros_like(self.atoms, device="cpu")
        ops.build_atoms(atoms, counts, sequences, self.addresses, 128, BLOCK)
        owners = torch.tensor([i for i, new in enumerate(tokens) for _ in new] + [-1] * (ROWS - sum(lengths)))
        ids = torch.tensor([token for new in tokens for token in new] + [0] * (ROWS - sum(lengths)))
        for target, values in zip(
            (*self.batch[:3], self.atoms, self.ids), (counts, sequences, owners, atoms, ids), strict=True
        ):
            target.copy_(values)
        self.seen = [seen + length for seen, length in zip(self.seen, lengths, strict=True)]
        self.graph.replay()
        return self.logits


def plain(text):
    """The same model in float32, with no cache."""
    x = embedding[text].float()
    angles = torch.arange(len(text), device="cuda")[:, None] * 1e4 ** -(torch.arange(0, SIZE, 2, device="cuda") / SIZE)

    def norm(x):
        return functional.rms_norm(x, [WIDTH], eps=1e-5)

    def rotate(heads):
        low, high = heads.chunk(2, -1)
        return torch.cat([low * angles.cos() - high * angles.sin(), high * angles.cos() + low * angles.sin()], -1)

    for layer in layers:
        to_qkv, to_out, router, experts = (weight.float() for weight in layer)
        q, k, v = (part.unflatten(1, (-1, SIZE)).transpose(0, 1) for part in (norm(x) @ to_qkv).split(SPLIT, 1))
        attended = functional.scaled_dot_product_attention(rotate(q), rotate(k), v, is_causal=True, enable_gqa=True)
        x = x + attended.transpose(0, 1).flatten(1) @ to_out
        best, picks = (norm(x) @ router).topk(PICKS)
        outputs = functional.silu(norm(x) @ experts)[picks, torch.arange(len(text))[:, None]]
        x = x + (best.softmax(1)[..., None] * outputs).sum(1)
    return norm(x[-1]) @ unembedding.float()


server = Server()
tokens = [torch.randint(VOCABULARY, (length,)).tolist() for length in (37, 1, 15)]
texts = [[] for _ in tokens]
for _ in range(6):
    texts = [text + new for text, new in zip(texts, tokens, strict=True)]
    logits = server.step(tokens)
    torch.testing.assert_close(logits.float(), torch.stack([plain(text) for text in texts]), atol=0.03, rtol=0)
    tokens = logits.argmax(1, keepdim=True).tolist()
    print("next tokens:", *(token for (token,) in tokens))
print(cukiln.stats()["compiles"], "compiles")
