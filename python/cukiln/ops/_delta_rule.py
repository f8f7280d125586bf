"""The gated delta rule, with the names and the argument order of FlashQLA's extension for sm_70."""

from typing import Any

import torch
from torch import Tensor

from cukiln._core import ops as raw
from cukiln.ops._define import Workspace, contiguous, define, define_in_place, schema_parameters

_HEAD_SIZE = 128


def _scale(scale: float | None) -> float:
    return float(_HEAD_SIZE**-0.5) if scale is None else scale


def _allocate_state(v: Tensor, cu_seqlens: Tensor | None, is_wanted: bool) -> Tensor | None:
    if not is_wanted:
        return None
    # Slices of the shape let a `v` of the wrong rank get as far as the operator's check, which names it.
    count = v.shape[:1].numel() if cu_seqlens is None else max(cu_seqlens.numel() - 1, 0)
    return v.new_empty(count, *v.shape[2:3], _HEAD_SIZE, _HEAD_SIZE, dtype=torch.float32)


def _allocate(q: Tensor, k: Tensor, v: Tensor, *others: Any) -> tuple[Tensor, Tensor | None]:
    *_, cu_seqlens, _, wants_state = others
    return v.new_empty(v.shape), _allocate_state(v, cu_seqlens, wants_state)


def _run_into(output: Tensor, state: Tensor | None, *values: Any) -> None:
    *inputs, cu_seqlens, validates, _ = map(contiguous, values)
    if cu_seqlens is None:
        raw.gdn_forward(output, state, *inputs, Workspace(output))
        return
    # Reading `cu_seqlens` on the host would end a capture. The kernels stay within the tensors whatever it holds.
    if validates and output.ndim == 4 and not (output.is_cuda and torch.cuda.is_current_stream_capturing()):
        raw.validate_cu_seqlens(cu_seqlens.cpu(), output.shape[1])
    raw.gdn_forward_vlk_varlen(output, state, *inputs, cu_seqlens, Workspace(output))


def _run(*values: Any) -> tuple[Tensor, Tensor | None]:
    results = _allocate(*values)
    _run_into(*results, *values)
    return results


# One torch operator serves both kinds of prefill. It takes the inputs of the C++ `gdn_forward`, and then these.
_OPTIONS = "Tensor? cu_seqlens, bool validate_cu_seqlens, bool output_final_state"
_ARGUMENTS = raw.ARGUMENTS["gdn_forward"]
_INPUTS = schema_parameters(argument for argument in _ARGUMENTS if argument.role == "input")

_prefill = define(f"gdn_forward({_INPUTS}, {_OPTIONS}) -> (Tensor, Tensor)", _run, _allocate)
_prefill_into = define_in_place("gdn_forward_into", _run_into, f"{schema_parameters(_ARGUMENTS)}, {_OPTIONS}")
_decode = define_in_place("gdn_decode_mixed_qkv_global_state")
_decode_tree = define_in_place("gdn_decode_mixed_qkv_ddtree_state")


def gdn_forward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    initial_state: Tensor | None,
    scale: float,
    output_final_state: bool,
    gate_is_exp: bool,
) -> tuple[Tensor, Tensor | None]:
    """The output and the final state of a batch of sequences of one length. States are [batch, heads, key, value]."""
    output, state = _prefill(q, k, v, g, beta, initial_state, scale, gate_is_exp, None, False, output_final_state)
    return output, state


def gdn_forward_vlk_varlen(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    initial_state: Tensor | None,
    cu_seqlens: Tensor,
    scale: float,
    output_final_state: bool,
    validate_cu_seqlens: bool,
    gate_is_exp: bool,
    output: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """The same for sequences that lie end to end. States are [sequences, heads, value, key]."""
    values = (q, k, v, g, beta, initial_state, scale, gate_is_exp, cu_seqlens, validate_cu_seqlens, output_final_state)
    if output is None:
        output, state = _prefill(*values)
    else:
        state = _allocate_state(v, cu_seqlens, output_final_state)
        _prefill_into(output, state, *values)
    return output, state


def gdn_decode_mixed_qkv_global_state(
    mixed_qkv: Tensor,
    a: Tensor,
    b: Tensor,
    A_log: Tensor,
    dt_bias: Tensor,
    state: Tensor,
    state_indices: Tensor,
    output: Tensor,
    scale: float,
    use_qk_l2norm: bool,
) -> None:
    """One step for each row, in the slot of `state` [slots, heads, value, key] that `state_indices` gives it."""
    _decode(output, mixed_qkv, a, b, A_log, dt_bias, state, state_indices, scale, use_qk_l2norm)


def gdn_decode_mixed_qkv_ddtree_state(
    mixed_qkv: Tensor,
    a: Tensor,
    b: Tensor,
    A_log: Tensor,
    dt_bias: Tensor,
    state: Tensor,
    state_indices: Tensor,
    parent_ids: Tensor,
    num_accepted_tokens: Tensor,
    cu_seqlens: Tensor,
    output: Tensor,
    scale: float,
    use_qk_l2norm: bool,
) -> None:
    """One step for each node of each sequence's tree, from its parent's slot to its own."""
    tree = (parent_ids, num_accepted_tokens, cu_seqlens)
    _decode_tree(output, mixed_qkv, a, b, A_log, dt_bias, state, state_indices, scale, use_qk_l2norm, *tree)


def chunk_gated_delta_rule_fwd_sm70(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = True,
    gate_is_exp: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """`gdn_forward` with defaults."""
    return gdn_forward(q, k, v, g, beta, initial_state, _scale(scale), output_final_state, gate_is_exp)


def chunk_gated_delta_rule_fwd_sm70_vlk_varlen(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    cu_seqlens: Tensor,
    scale: float | None = None,
    initial_state: Tensor | None = None,
    output_final_state: bool = True,
    validate_cu_seqlens: bool = True,
    gate_is_exp: bool = False,
    output: Tensor | None = None,
) -> tuple[Tensor, Tensor | None]:
    """`gdn_forward_vlk_varlen` with defaults."""
    options = (output_final_state, validate_cu_seqlens, gate_is_exp, output)
    return gdn_forward_vlk_varlen(q, k, v, g, beta, initial_state, cu_seqlens, _scale(scale), *options)


def gdn_decode_mixed_qkv_global_state_sm70(
    mixed_qkv: Tensor,
    a: Tensor,
    b: Tensor,
    A_log: Tensor,
    dt_bias: Tensor,
    state: Tensor,
    state_indices: Tensor,
    output: Tensor,
    scale: float | None = None,
    use_qk_l2norm_in_kernel: bool = True,
) -> Tensor:
    """`gdn_decode_mixed_qkv_global_state` with defaults. It returns `output`."""
    _decode(output, mixed_qkv, a, b, A_log, dt_bias, state, state_indices, _scale(scale), use_qk_l2norm_in_kernel)
    return output


def gdn_decode_mixed_qkv_ddtree_state_sm70(
    mixed_qkv: Tensor,
    a: Tensor,
    b: Tensor,
    A_log: Tensor,
    dt_bias: Tensor,
    state: Tensor,
    state_indices: Tensor,
    parent_ids: Tensor,
    num_accepted_tokens: Tensor,
    cu_seqlens: Tensor,
    output: Tensor,
    scale: float | None = None,
    use_qk_l2norm_in_kernel: bool = True,
) -> Tensor:
    """`gdn_decode_mixed_qkv_ddtree_state` with defaults. It returns `output`."""
    options = (_scale(scale), use_qk_l2norm_in_kernel, parent_ids, num_accepted_tokens, cu_seqlens)
    _decode_tree(output, mixed_qkv, a, b, A_log, dt_bias, state, state_indices, *options)
    return output
