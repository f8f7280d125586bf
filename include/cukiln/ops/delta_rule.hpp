// The gated delta rule, forward only, with keys and values of 128.
#pragma once

#include <cstdint>
#include <cukiln/ops/common.hpp>

namespace cukiln::ops {

/// q and k are [batch, tokens, key heads, 128], v is [batch, tokens, value heads, 128], and g and beta lack the last.
struct DeltaRulePrefill {
  Tensor q;
  Tensor k;
  Tensor v;
  Tensor g;
  Tensor beta;
  Optional initial_state = {};
  float scale = 1;
  bool gate_is_exp = false;
};

/// A batch of sequences of one length. The states are [batch, value heads, key, value].
CUKILN_API void gdn_forward(const Tensor& output, const Optional& final_state, const DeltaRulePrefill& prefill,
                            const Allocate& allocate, Stream stream = nullptr);

/// Sequences end to end in a batch of 1. The states are [sequences, value heads, value, key].
CUKILN_API void gdn_forward_vlk_varlen(const Tensor& output, const Optional& final_state,
                                       const DeltaRulePrefill& prefill, const Tensor& cu_seqlens,
                                       const Allocate& allocate, Stream stream = nullptr);

/// Throws unless `cu_seqlens`, here on the CPU, runs from 0 to `tokens` and never falls.
CUKILN_API void validate_cu_seqlens(const Tensor& cu_seqlens, std::int64_t tokens);

/// A row of `mixed_qkv` is a token's heads of q, k and v. `state` is [slots, value heads, value, key], and is updated.
struct DeltaRuleDecode {
  Tensor mixed_qkv;
  Tensor a;
  Tensor b;
  Tensor a_log;
  Tensor dt_bias;
  Tensor state;
  Tensor state_indices;
  float scale = 1;
  bool use_qk_l2norm = true;
};

/// One step for each row, in the slot that `state_indices` gives it.
CUKILN_API void gdn_decode_mixed_qkv_global_state(const Tensor& output, const DeltaRuleDecode& decode,
                                                  Stream stream = nullptr);

/// One step for each node of each sequence's tree, from its parent's slot to its own.
CUKILN_API void gdn_decode_mixed_qkv_ddtree_state(const Tensor& output, const DeltaRuleDecode& decode,
                                                  const Tensor& parent_ids, const Tensor& num_accepted_tokens,
                                                  const Tensor& cu_seqlens, Stream stream = nullptr);

}  // namespace cukiln::ops
