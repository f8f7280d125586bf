"""The operators that ship with cukiln, for torch tensors."""

from cukiln._core import Kernel
from cukiln._core import ops as _raw
from cukiln.ops._delta_rule import (
    chunk_gated_delta_rule_fwd_sm70,
    chunk_gated_delta_rule_fwd_sm70_vlk_varlen,
    gdn_decode_mixed_qkv_ddtree_state,
    gdn_decode_mixed_qkv_ddtree_state_sm70,
    gdn_decode_mixed_qkv_global_state,
    gdn_decode_mixed_qkv_global_state_sm70,
    gdn_forward,
    gdn_forward_vlk_varlen,
)
from cukiln.ops._norm import (
    dropout_add_layer_norm,
    dropout_add_layer_norm_parallel_residual,
    dropout_add_layer_norm_subset,
    dropout_add_rms_norm,
    dropout_add_rms_norm_parallel_residual,
    dropout_add_rms_norm_subset,
)
from cukiln.ops._norm_modules import DropoutAddLayerNorm, DropoutAddRMSNorm, RMSNorm
from cukiln.ops._norm_plain import layer_norm, rms_norm
from cukiln.ops._norm_raw import (
    dropout_add_ln_bwd,
    dropout_add_ln_fwd,
    dropout_add_ln_parallel_residual_bwd,
    dropout_add_ln_parallel_residual_fwd,
)
from cukiln.ops._ragged import (
    build_atoms,
    flash_attn_by_atoms,
    gather_for_logits,
    kv_rotary_embeddings,
    kv_trained_rotary_embeddings,
    linear_kv_copy,
    moe_gather,
    moe_scatter,
    ragged_embed,
    top_k_gating,
)
from cukiln.ops._stylegan import FusedLeakyReLU, fused_bias_act, fused_leaky_relu, upfirdn2d

__all__ = [
    "DropoutAddLayerNorm",
    "DropoutAddRMSNorm",
    "FusedLeakyReLU",
    "RMSNorm",
    "build_atoms",
    "chunk_gated_delta_rule_fwd_sm70",
    "chunk_gated_delta_rule_fwd_sm70_vlk_varlen",
    "dropout_add_layer_norm",
    "dropout_add_layer_norm_parallel_residual",
    "dropout_add_layer_norm_subset",
    "dropout_add_ln_bwd",
    "dropout_add_ln_fwd",
    "dropout_add_ln_parallel_residual_bwd",
    "dropout_add_ln_parallel_residual_fwd",
    "dropout_add_rms_norm",
    "dropout_add_rms_norm_parallel_residual",
    "dropout_add_rms_norm_subset",
    "flash_attn_by_atoms",
    "fused_bias_act",
    "fused_leaky_relu",
    "gather_for_logits",
    "gdn_decode_mixed_qkv_ddtree_state",
    "gdn_decode_mixed_qkv_ddtree_state_sm70",
    "gdn_decode_mixed_qkv_global_state",
    "gdn_decode_mixed_qkv_global_state_sm70",
    "gdn_forward",
    "gdn_forward_vlk_varlen",
    "is_compatible",
    "kernels",
    "kv_rotary_embeddings",
    "kv_trained_rotary_embeddings",
    "layer_norm",
    "linear_kv_copy",
    "moe_gather",
    "moe_scatter",
    "names",
    "ragged_embed",
    "rms_norm",
    "top_k_gating",
    "upfirdn2d",
]

is_compatible = _raw.is_compatible
names = _raw.names


def kernels(name: str, **settings: object) -> list[Kernel]:
    """The kernels that an operator uses with `settings` such as its dtype and sizes, for `cukiln.precompile`."""
    return _raw.kernels(name, settings)
