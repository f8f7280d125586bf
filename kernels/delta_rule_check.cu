// The check of `cu_seqlens` after a kernel of the delta rule that goes step by step. Every block reads the whole table,
// while that kernel still runs where the GPU allows it. They then wait for it to end, and share the writing.
#include "delta_rule_check.cuh"

template <class T>
__global__ void mark_bad_sequences(T* out, float* states, Sequences sequences, int heads, Limits limits) {
  const Verdict verdict = check_table(sequences, limits);
  await_previous_kernel();
  mark_spoilt_results(out, states, sequences, heads, limits, verdict);
}
