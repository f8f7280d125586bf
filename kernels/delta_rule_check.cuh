// Checks the cumulative lengths of the delta rule's sequences on the device, where the host cannot see them during a
// capture, and overwrites with NaN the results that a wrong table has spoilt.
//
// Sequences of a wrong table can overlap, so a block that computes results could not tell from its own two entries
// whether its rows are sound. The check reads the whole table.
#pragma once

#include "delta_rule.cuh"
#include "nan.cuh"

/// What a table may be like, beside rising from 0.
struct Limits {
  /// The most tokens that the kernel computes for one sequence.
  int longest;
  /// Whether the rows after the last sequence are padding, which is left alone.
  bool allows_padding;
};

constexpr Limits kPrefillLimits{0x7fffffff, false};

__device__ __forceinline__ bool is_wrong(const Sequences& sequences, int sequence) {
  const int begin = sequences.starts[sequence], end = sequences.starts[sequence + 1];
  return begin < 0 || end < begin || end > sequences.tokens;
}

struct Verdict {
  bool has_fault;
  /// Every row from the lowest one that a wrong sequence touches is in doubt.
  int first_doubtful;

  __device__ __forceinline__ static Verdict sound(const Sequences& sequences) { return {false, sequences.tokens}; }

  __device__ __forceinline__ bool spoils_state(const Sequences& sequences, int sequence) const {
    return has_fault && (is_wrong(sequences, sequence) || sequences.starts[sequence + 1] > first_doubtful);
  }
};

/// All threads of a block check the table together.
__device__ __forceinline__ Verdict check_table(const Sequences& sequences, Limits limits) {
  const int* starts = sequences.starts;
  if (starts == nullptr) return Verdict::sound(sequences);
  __shared__ int first_doubtful;
  if (threadIdx.x == 0) first_doubtful = limits.allows_padding ? sequences.tokens : sequences.start(sequences.count);
  bool has_fault = starts[0] != 0;
  __syncthreads();
  for (int sequence = threadIdx.x; sequence < sequences.count; sequence += blockDim.x) {
    const int begin = starts[sequence], end = starts[sequence + 1];
    if (is_wrong(sequences, sequence)) atomicMin(&first_doubtful, max(min(begin, end), 0));
    has_fault |= is_wrong(sequences, sequence) || end - begin > limits.longest;
  }
  has_fault = __syncthreads_or(has_fault) || first_doubtful < sequences.tokens;
  return {has_fault, first_doubtful};
}

/// All threads of the grid share the writing. `out` is [tokens][heads][128], and `states` is
/// [sequences][heads][128][128] or null.
template <class T>
__device__ __forceinline__ void mark_spoilt_results(T* out, float* states, const Sequences& sequences, int heads,
                                                    Limits limits, Verdict verdict) {
  if (!verdict.has_fault) return;
  const long long thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  const long long row_size = static_cast<long long>(heads) * kSize, state_size = row_size * kSize;
  const auto fill_rows = [&](int begin, int end) {
    fill_with_nan(out + begin * row_size, (end - begin) * row_size, thread, threads);
  };
  fill_rows(0, sequences.start(0));
  fill_rows(verdict.first_doubtful, sequences.tokens);
#pragma unroll 1
  for (int sequence = 0; sequence < sequences.count; ++sequence) {
    if (states != nullptr && verdict.spoils_state(sequences, sequence))
      fill_with_nan(states + sequence * state_size, state_size, thread, threads);
    const int begin = sequences.starts[sequence], end = sequences.starts[sequence + 1];
    if (!is_wrong(sequences, sequence) && end - begin > limits.longest) fill_rows(begin + limits.longest, end);
  }
}
