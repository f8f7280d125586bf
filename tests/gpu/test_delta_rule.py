"""The gated delta rule against its recurrence in float64."""

import itertools
from functools import partial

import cukiln
import pytest
import torch
from cukiln import ops
from gpu.compare import assert_near, captured
from torch.nn.functional import logsigmoid, normalize, softplus

DTYPES = [torch.float16, torch.bfloat16, torch.float32]


def recurrence(q, k, v, g, beta, state, scale=128**-0.5):
    """One sequence, with a state of [heads, key, value]."""
    # On a busy CPU, torch's threads would wait for each other at each of these small steps, for minutes in all.
    torch.set_num_threads(1)
    q, k = (x.double().repeat_interleave(v.shape[1] // x.shape[1], 1)[:, :, None] for x in (q, k))
    out, state, decay = torch.empty_like(v, dtype=torch.float64), state.double(), g.double().exp()[..., None, None]
    v, beta = v.double()[:, :, None], beta.double()[..., None, None]
    for t in range(len(v)):
        state = state * decay[t]
        state = torch.baddbmm(state, k[t].mT, beta[t] * (v[t] - k[t] @ state))
        out[t] = scale * (q[t] @ state)[:, 0]
    return out, state


def inputs(batch, tokens, dtype, heads=(2, 4), decay=1 / 16):
    q, k = normalize(torch.randn(2, batch, tokens, heads[0], 128, device="cuda"), dim=-1).to(dtype)
    g, beta = torch.randn(2, batch, tokens, heads[1], device="cuda")
    return q, k, torch.randn(*g.shape, 128, device="cuda").to(dtype), logsigmoid(g) * decay, beta.sigmoid().to(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dense(dtype):
    for tokens, decay in [(1, 1), (15, 0.1), (64, 0), (65, 30), (200, 1 / 16), (0, 1)]:
        q, k, v, g, beta = inputs(2, tokens, dtype, decay=decay)
        initial = torch.randn(2, 4, 128, 128, device="cuda").to(dtype)
        expected = [torch.stack(parts) for parts in zip(*map(recurrence, q, k, v, g, beta, initial), strict=True)]
        assert_near(
            ops.chunk_gated_delta_rule_fwd_sm70(q, k, v, g, beta, initial_state=initial), expected, dtype, roundings=2
        )
        out, state = ops.gdn_forward(q, k, v, g.exp(), beta, initial, 128**-0.5, False, True)
        assert state is None
        assert_near([out], expected[:1], roundings=2)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("lengths", [[130, 0, 1, 64, 63, 0, 200], [1, 0, 3]])
def test_varlen(dtype, lengths):
    tensors, starts = inputs(1, sum(lengths), dtype), [0, *itertools.accumulate(lengths)]
    initial, cu_seqlens = (
        torch.randn(len(lengths), 4, 128, 128, device="cuda"),
        torch.tensor(starts, device="cuda").int(),
    )
    parts = [
        recurrence(*(x[0, a:b] for x in tensors), own.mT)
        for (a, b), own in zip(itertools.pairwise(starts), initial, strict=True)
    ]
    output = torch.empty_like(tensors[2])
    graph, results = captured(
        lambda: ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(*tensors, cu_seqlens, None, initial, output=output)
    )
    graph.replay()
    assert results[0] is output
    assert_near(
        results,
        [torch.cat([out for out, _ in parts])[None], torch.stack([state.mT for _, state in parts])],
        dtype,
        roundings=2,
    )
    assert torch.equal(results[1][1], initial[1])
    with pytest.raises(cukiln.ArgumentError, match="`cu_seqlens` must run from 0"):
        ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(*tensors, cu_seqlens.flip(0))


@pytest.mark.parametrize("dtype", DTYPES[1:])
@pytest.mark.parametrize(
    ("starts", "sound_rows", "sound_states"),
    [
        ([0, 70, 100, 150], range(150), [0, 1, 2]),
        ([20, 70, 100, 300], range(20, 300), [0, 1, 2]),
        ([0, 70, 100, 900], range(100), [0, 1]),
        ([0, 70, 200, 130], range(130), [0]),
        ([0, 200, 90, 300], range(90), []),
        ([-5, 70, 100, 300], range(0), []),
        ([0, 5, 300, 8], range(8), [0]),
        ([0, 100, 104, 102], range(102), [0]),
    ],
)
def test_a_wrong_table_inside_a_capture_gives_nan(dtype, starts, sound_rows, sound_states):
    tensors, cu_seqlens = inputs(1, 300, dtype), torch.tensor([0, 100, 200, 300], device="cuda").int()
    forward = ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen
    output = torch.ones_like(tensors[2])
    # Under compute-sanitizer a replay is a new call, which returns new states.
    calls = []
    graph, _ = captured(lambda: calls.append(forward(*tensors, cu_seqlens, validate_cu_seqlens=False, output=output)))
    cu_seqlens.copy_(torch.tensor(starts))
    graph.replay()
    _, states = calls[-1]
    expected = torch.full_like(output[0], torch.nan, dtype=torch.float64)
    for begin, end in itertools.pairwise(starts):
        if begin in sound_rows and begin < (end := min(end, sound_rows.stop)):
            expected[begin:end] = recurrence(*(x[0, begin:end] for x in tensors), torch.zeros_like(states[0]))[0]
    assert torch.equal(output[0].isnan(), expected.isnan())
    assert_near([output[0].nan_to_num()], [expected.nan_to_num()], roundings=2)
    assert [index for index, state in enumerate(states) if not state.isnan().any()] == sound_states


@pytest.mark.parametrize("dtype", DTYPES[:2])
@pytest.mark.parametrize(
    ("tokens", "decay", "likeness"), [(32768, 1e-3, 0), (32768 + 70, 1 / 16, 0), (4100, 20, 0), (4100, 1e-3, 0.2)]
)
@pytest.mark.unsanitized
def test_the_chunked_form_is_stable(dtype, tokens, decay, likeness):
    """Over many tokens the reference is the recurrent kernel in float32, which `test_dense` has checked."""
    q, k, v, g, beta = inputs(1, tokens, dtype, (1, 2), decay)
    k = normalize(k + likeness, dim=-1)
    g[0, 1000] = -torch.inf
    expected = ops.chunk_gated_delta_rule_fwd_sm70(q.float(), k.float(), v.float(), g, beta)
    assert_near(ops.chunk_gated_delta_rule_fwd_sm70(q, k, v, g, beta), expected, dtype, roundings=4)


def prefill(tensors, lengths, initial=None):
    starts = torch.tensor([0, *itertools.accumulate(lengths)], device="cuda").int()
    return ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(*tensors, starts, None, initial)


def relative_error(result, reference):
    return ((result - reference).norm() / reference.norm()).item()


@pytest.mark.parametrize("dtype", DTYPES[:2])
@pytest.mark.parametrize("tokens", [1000, 4200])
@pytest.mark.unsanitized
def test_keys_that_are_nearly_alike_cost_no_accuracy(dtype, tokens):
    """Each head is a case of its own. The longer sequence is cut into segments."""
    cases = list(itertools.product([0, 0.01, 0.1], [None, 0.99], [0, 1e-3]))
    q, k, v, g, beta = (x[0] for x in inputs(1, tokens, torch.float32, (len(cases), len(cases)), decay=1))
    for head, (spread, rate, decay) in enumerate(cases):
        k[:, head] = normalize(k[0, head] + spread * k[:, head], dim=-1)
        beta[:, head] = rate or beta[:, head]
        g[:, head] *= decay
    tensors = (q.to(dtype), k.to(dtype), v.to(dtype), g, beta)
    expected_out, expected_state = recurrence(*tensors, torch.zeros(len(cases), 128, 128, device="cuda"))
    (out,), (state,) = ops.chunk_gated_delta_rule_fwd_sm70(*(x[None] for x in tensors))
    limit = {torch.bfloat16: 0.005, torch.float16: 0.0007}[dtype]
    for head, case in enumerate(cases):
        assert relative_error(out[:, head], expected_out[:, head]) < limit, case
        assert relative_error(state[head], expected_state[head]) < limit, case


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("heads", [(1, 2), (4, 24)])
@pytest.mark.unsanitized
def test_a_result_does_not_depend_on_the_other_sequences(dtype, heads):
    """The lengths take each form, and the batches are planned differently, from an idle GPU to a crowded one."""
    lengths = [1, 15, 16, 64, 200, 2047, 2048, 5000]
    sequences = [inputs(1, length, dtype, heads, decay=1e-3) for length in lengths]
    initial = torch.randn(len(lengths), heads[1], 128, 128, device="cuda")
    alone = [
        prefill(sequence, [length], state[None])
        for sequence, length, state in zip(sequences, lengths, initial, strict=True)
    ]
    for order in [[0, 1], [2] + [0] * 140 + [7], list(range(8)), [7, 6, 5, 4, 3, 2, 1, 0] * 20]:
        tensors = [torch.cat(parts, 1) for parts in zip(*(sequences[i] for i in order), strict=True)]
        out, states = prefill(tensors, [lengths[i] for i in order], initial[order])
        assert torch.equal(out, torch.cat([alone[i][0] for i in order], 1))
        assert torch.equal(states, torch.cat([alone[i][1] for i in order]))
    for sequence, state, (expected_out, expected_state) in zip(sequences, initial, alone, strict=True):
        copies = [torch.cat([x] * 9) for x in (*sequence, state.mT[None])]
        out, states = ops.chunk_gated_delta_rule_fwd_sm70(*copies[:5], None, copies[5])
        assert torch.equal(out[8:], expected_out)
        assert torch.equal(states[8:].mT, expected_state)


def test_nan_in_one_sequence_stays_there():
    lengths = [70, 30, 3, 2, 40]
    tensors = inputs(1, sum(lengths), torch.bfloat16)
    expected = prefill(tensors, lengths)
    for x in tensors:
        x[0, 70:100] = x[0, 103:105] = torch.nan
    out, states = prefill(tensors, lengths)
    for index, parts in list(enumerate(zip(out.split(lengths, 1), expected[0].split(lengths, 1), strict=True)))[::2]:
        assert torch.equal(*parts)
        assert torch.equal(states[index], expected[1][index])


@pytest.mark.parametrize("lengths", [[2100], [3, 2630, 0, 100, 2048]])
def test_sequences_that_are_cut_into_segments(lengths):
    """The decay is so slow that the initial state still shows at the end."""
    q, k, v, g, beta = inputs(1, sum(lengths), torch.bfloat16, (1, 2), decay=1e-4)
    tensors, initial = (q, k, v, g, beta / 16), torch.randn(len(lengths), 2, 128, 128, device="cuda")
    out, states = prefill(tensors, lengths, initial)
    for index, sequence in enumerate(zip(*(x[0].cpu().split(lengths) for x in tensors), strict=True)):
        results = [out[0].cpu().split(lengths)[index], states[index].mT.cpu()]
        assert_near(results, recurrence(*sequence, initial[index].mT.cpu()), torch.bfloat16, roundings=2)


@pytest.mark.parametrize("count", [40, pytest.param(1500, marks=pytest.mark.unsanitized)])
def test_more_sequences_than_the_gpu_scans_at_once(count):
    """The reference is the recurrent kernel in float32, which `test_varlen` has checked."""
    lengths = [index * 37 % 300 for index in range(count)]
    tensors = inputs(1, sum(lengths), torch.bfloat16)
    expected = prefill([x.float() for x in tensors], lengths)
    assert_near(prefill(tensors, lengths), expected, torch.bfloat16, roundings=2)


@pytest.mark.parametrize("state_dtype", DTYPES)
def test_an_initial_state_may_lie_anywhere(state_dtype):
    lengths = [5, 100]
    tensors = inputs(1, sum(lengths), torch.bfloat16)
    initial = torch.randn(2 * 4 * 128 * 128 + 1, device="cuda").to(state_dtype)[1:].view(2, 4, 128, 128)
    assert_near(prefill(tensors, lengths, initial), prefill(tensors, lengths, initial.clone()))


@pytest.mark.unsanitized
def test_one_graph_serves_any_lengths():
    tensors, starts = inputs(1, 6000, torch.bfloat16), torch.tensor([0, 1, 2, 6000], device="cuda").int()
    forward = partial(ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen, *tensors, starts)
    forward()
    graph, results = captured(forward)
    for table in [[0, 2000, 4000, 6000], [0, 5990, 5990, 6000], [0, 2500, 2501, 6000]]:
        starts.copy_(torch.tensor(table))
        graph.replay()
        assert all(map(torch.equal, results, forward()))


@pytest.mark.parametrize("count", [5, 200])
def test_a_wrong_table_of_short_sequences_gives_nan(count):
    """The kernel that computes checks a short table itself, and another kernel checks a long one."""
    tensors = inputs(1, 12, torch.bfloat16)
    starts = torch.tensor([0, 2, 5, 9, 7] + [12] * (count - 4), device="cuda").int()
    out, states = ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(*tensors, starts, validate_cu_seqlens=False)
    expected_out, expected_states = prefill(tensors, [2, 3, 7])
    assert torch.equal(out[:, :7], expected_out[:, :7])
    assert torch.equal(states[:2], expected_states[:2])
    assert out[:, 7:].isnan().all()
    assert states[2:].isnan().all()


def test_a_wrong_table_leaves_the_segments_before_it_sound():
    tensors, starts = (
        inputs(1, 4200, torch.bfloat16, (1, 1)),
        torch.tensor([0, 4200, 1500, 4200, 1400, 4200], device="cuda").int(),
    )
    out, states = ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen(*tensors, starts, validate_cu_seqlens=False)
    assert torch.equal(out[:, :1400], prefill(tensors, [4200])[0][:, :1400])
    assert out[:, 1400:].isnan().all()
    assert states.isnan().all()


class Decoding:
    def __init__(self, rows, dtype, state_dtype, spare):
        self.mixed = torch.randn(rows, 10 * 128 + spare, device="cuda").to(dtype)[:, : 10 * 128]
        self.a, self.b = (8 * torch.randn(2, rows, 6, device="cuda")).to(dtype)
        self.a_log, self.dt_bias = torch.randn(6, device="cuda") - 3, torch.randn(6, device="cuda").to(state_dtype)
        self.state = torch.randn(12, 7, 128, 128, device="cuda").to(state_dtype)[:, :6]
        self.arguments = (self.mixed, self.a, self.b, self.a_log, self.dt_bias, self.state)
        self.out, self.expected_state = self.mixed.new_ones(rows, 6, 128), self.state.clone()
        self.expected_out = self.out.double()

    def expect_step(self, row, source, target, normalises=True):
        q, k, v = self.mixed[row].double().view(1, 10, 128).split([2, 2, 6], 1)
        q, k = (x * (x.square().sum(-1, keepdim=True) + 1e-6).rsqrt() if normalises else x for x in (q, k))
        g = -self.a_log.double().exp() * softplus(self.a[row].double() + self.dt_bias)
        state = self.expected_state[source] if 0 <= source < 12 else torch.zeros_like(self.state[0])
        self.expected_out[row], state = recurrence(q, k, v, g[None], self.b[row].double().sigmoid()[None], state.mT)
        if 0 <= target < 12:
            self.expected_state[target] = state.mT

    def check(self):
        assert_near([self.out, self.state], [self.expected_out, self.expected_state], self.state.dtype, roundings=2)


DECODES = [(torch.bfloat16, torch.float32, 0), (torch.float16, torch.float16, 8), (torch.float32, torch.bfloat16, 1)]


@pytest.mark.parametrize("kind", DECODES)
@pytest.mark.parametrize("normalises", [True, False])
def test_decode(kind, normalises):
    case, slots = Decoding(5, *kind), [3, 0, -1, 11, 12]
    for row, slot in enumerate(slots):
        case.expect_step(row, slot, slot, normalises)
    case.expected_out[[2, 4]] = 0
    ops.gdn_decode_mixed_qkv_global_state_sm70(
        *case.arguments, torch.tensor(slots, device="cuda").int(), case.out, None, normalises
    )
    case.check()


@pytest.mark.parametrize("kind", DECODES)
def test_tree_decode(kind):
    case, starts, accepted = Decoding(8, *kind), [0, 4, 4, 7], [3, 1, 9]
    slots, parents = [[0, 1, 2, 3], [4, 5, 6, 7], [8, -1, 10, 11]], [[-1, 0, 0, 2], [-1, 0, 1, 2], [-1, -5, 1, 0]]
    for n, (first, past) in enumerate(itertools.pairwise(starts)):
        for j in range(past - first):
            case.expect_step(first + j, slots[n][min(max(parents[n][j] if j else accepted[n] - 1, 0), 3)], slots[n][j])
    tree = (torch.tensor(values, device="cuda").int() for values in (slots, parents, accepted, starts))
    ops.gdn_decode_mixed_qkv_ddtree_state_sm70(*case.arguments, *tree, case.out)
    case.check()


@pytest.mark.parametrize(
    ("starts", "spoilt"), [([0, 4, 6], [2, 3]), ([1, 3, 5], [0]), ([0, 2, 99], [2, 3, 4, 5, 6, 7]), ([0, 2, 4], [])]
)
def test_rows_that_a_wrong_table_leaves_out_of_the_trees_are_nan(starts, spoilt):
    case = Decoding(8, *DECODES[0])
    tree = (torch.tensor(values, device="cuda").int() for values in ([[0, 1], [2, 3]], [[0, 0]] * 2, [1, 1], starts))
    ops.gdn_decode_mixed_qkv_ddtree_state_sm70(*case.arguments, *tree, case.out)
    assert case.out.flatten(1).isnan().all(1).nonzero().flatten().tolist() == spoilt


@pytest.mark.unsanitized
def test_they_are_torch_operators():
    tensors, case = inputs(1, 100, torch.bfloat16), Decoding(3, *DECODES[0])
    slots, starts = torch.arange(3, device="cuda").int(), torch.tensor([0, 30, 100], device="cuda").int()
    torch.library.opcheck(torch.ops.cukiln.gdn_forward, (*tensors, None, 0.1, False, starts, True, True))
    torch.library.opcheck(
        torch.ops.cukiln.gdn_decode_mixed_qkv_global_state, (case.out, *case.arguments, slots, 0.1, True)
    )
    forward, arguments = ops.chunk_gated_delta_rule_fwd_sm70_vlk_varlen, (*tensors, starts)
    torch.testing.assert_close(
        torch.compile(forward, fullgraph=True)(*arguments, output=torch.empty_like(tensors[2])), forward(*arguments)
    )
    with pytest.raises(cukiln.ArgumentError, match="`beta` must have the shape"):
        ops.chunk_gated_delta_rule_fwd_sm70(*tensors[:4], tensors[4][:, :5])
