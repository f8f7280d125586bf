// The structs that the kernels take by value, as the host fills them: by name, with designated initialisers.
//
// Each struct here has the name, and the fields in the order, of one in kernels/. Its fields are `Argument`s, so a
// launch still checks each value against the compiled signature, and sees which tensors are written. They are passed by
// position, since `by_field` would search for each name at every call. tests/ops/test_kernel_structs.py compares this
// file with the compiled signatures.
#pragma once

#include <cukiln/argument.hpp>
#include <span>
#include <type_traits>

namespace cukiln::ops {

/// One of the structs below as an argument, or as a field of another. It must outlive the call that launches.
template <class Struct>
Argument fields(const Struct& value) {
  static_assert(std::is_standard_layout_v<Struct> && sizeof(Struct) % sizeof(Argument) == 0);
  return elements(std::span(reinterpret_cast<const Argument*>(&value), sizeof(Struct) / sizeof(Argument)));
}

namespace kernel_struct {

// kernels/divisor.cuh and bias_act.cu
struct Divisor {
  Argument value, multiplier, shift;
};
struct BiasIndex {
  Argument inner, channels;
};

// kernels/upfirdn2d.cuh, upfirdn2d_reader.cuh, upfirdn2d.cu and upfirdn2d_staged.cu
struct Extents {
  Argument height, width, minor, out_height, out_width, shift_x, shift_y;
};
struct Direction {
  Argument taps, up, down, pad;
};
struct TileGrid {
  Argument channel_packs, across, down, count;
};
struct Bands {
  Argument in_plane, strips, count, in_block, height, input_bytes;
};
struct InputShares {
  Argument all, each;
};

// kernels/norm.cuh, philox.cuh, norm_forward.cu and norm_backward.cu
struct RowMap {
  Argument rows, scale, rowscale, x0_subset, z_subset, x0_rows, z_rows;
};
struct Philox {
  Argument seed, offset, captured_seed, captured_offset;
};
struct Forward {
  Argument x0, residual, gamma0, beta0, z0, x, mu, rsigma, epsilon, threshold, map;
  Argument philox, mask0, mask1, colscale, x1, gamma1, beta1, z1;
};
struct Backward {
  Argument dz0, dz1, x0, x, dx, mask0, mask1, mu, rsigma, gamma0, gamma1, colscale;
  Argument dx0, dx1, dresidual, partials, row_sums;
  Argument map, wants_dbeta0;
};

// kernels/ragged.cuh and kv_write.cu
struct Batch {
  Argument counts, sequences, token_sequences, block_lists, sequence_capacity, token_capacity;
};
struct Paging {
  Argument blocks, block_size;
};
struct Strides {
  Argument q, k, v;
};

// kernels/attention.cuh and attention_plan.cuh
struct Attention {
  Argument out, q, k, v, atoms;
  Argument out_stride, q_stride, k_strides, v_strides;
  Argument atom_count, tokens, out_rows, kv_heads, cache_blocks, scale, is_causal;
};
struct Plan {
  Argument header, atoms, split_atoms, partials, blocks;
};

// kernels/delta_rule.cuh, delta_rule_plan.cuh, delta_rule_steps.cu and delta_rule_check.cu
struct Reals {
  Argument data, type;
};
struct Sequences {
  Argument starts, count, tokens, length;
};
struct Prefill {
  Argument out, q, k, v, g, beta, initial_state, final_state, sequences;
  Argument key_heads, value_heads, group, shortest_chunked, scale, gate_is_exp, is_value_major;
};
struct ScanPlan {
  Argument prepared, summaries, queues, summary_tasks, scan_tasks, cut_sequences;
  Argument shortest_cut, shortest_segment, most_segments, blocks, block_groups;
};
struct Decode {
  Argument out, state, mixed, a, b, a_log, dt_bias, slots;
  Argument mixed_stride, slot_stride, slot_count, key_heads, value_heads, scale, normalises;
};
struct Limits {
  Argument longest, allows_padding;
};

}  // namespace kernel_struct
}  // namespace cukiln::ops
