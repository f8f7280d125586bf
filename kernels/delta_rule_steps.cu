// The kernels of the gated delta rule that go token by token: decoding, and prefill where there is no chunked form.
#include "delta_rule_steps.cuh"

/// With `checks_table` each block checks the whole table, which for a short one is quicker than another kernel.
template <class T>
__global__ void __launch_bounds__(kStepThreads, kResident)
    delta_rule_recurrent(const __grid_constant__ Prefill<T> call, bool checks_table) {
  __shared__ Window window;
  const Verdict verdict = checks_table ? check_table(call.sequences, kPrefillLimits) : Verdict::sound(call.sequences);
  mark_spoilt_results(call.out, call.final_state, call.sequences, call.value_heads, kPrefillLimits, verdict);
  step_through_sequence(call, StepBlock(blockIdx.x, call.value_heads), window, verdict);
}

/// A row of `mixed` is all the heads of q, then of k, then of v. `state` is [slots][value heads][value][key].
template <class T, class State>
struct Decode {
  T* out;
  State* state;
  const T *mixed, *a, *b;
  const float* a_log;
  Reals dt_bias;
  const int* slots;
  long long mixed_stride, slot_stride;
  int slot_count, key_heads, value_heads;
  float scale;
  bool normalises;

  /// The token or the tree of this block.
  __device__ int item() const { return StepBlock(blockIdx.x, value_heads).sequence; }
  __device__ int head() const { return StepBlock(blockIdx.x, value_heads).head; }
  __device__ int first_value() const {
    return StepBlock(blockIdx.x, value_heads).part * kBlockValues + value_in_block();
  }

  __device__ bool has_slot(int slot) const { return slot >= 0 && slot < slot_count; }
  __device__ State* row(int slot, int j) const {
    return state + slot * slot_stride + (head() * kSize + first_value() + j) * kSize;
  }
  __device__ T* outputs(long long index) const { return out + (index * value_heads + head()) * kSize + first_value(); }

  /// One step for the token in `index`, from one slot to another. A slot that is not there reads as zero, and is not
  /// written.
  template <int N>
  __device__ __forceinline__ void advance(long long index, int from, int to) const {
    // The state's address may still be on its way from memory, so the loads that do not need it come first.
    const T* inputs = mixed + index * mixed_stride;
    const T* query = inputs + head() / (value_heads / key_heads) * kSize;
    Token token{Keys::load<N>(query), Keys::load<N>(query + key_heads * kSize)};
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j)
      token.v[j] = static_cast<float>(inputs[(2 * key_heads + head()) * kSize + first_value() + j]);
    const long long place = index * value_heads + head();
    const T raw_rate = a[place], raw_beta = b[place];
    const float log_rate = a_log[head()], rate = dt_bias[head()] + static_cast<float>(raw_rate);
    Keys held[kThreadValues];
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j) held[j] = has_slot(from) ? Keys::load<N>(row(from, j)) : Keys{};

    token.decay = expf(-expf(log_rate) * (rate > 20 ? rate : log1pf(expf(rate))));
    token.beta = 1 / (1 + expf(-static_cast<float>(raw_beta)));
    if (normalises) {
      token.q.normalise();
      token.k.normalise();
    }
    token.step(held, outputs(index), scale);
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j) {
      if (has_slot(to)) held[j].store<N>(row(to, j));
    }
  }
};

template <class T, class State, int N>
__global__ void __launch_bounds__(kStepThreads) delta_rule_decode(const __grid_constant__ Decode<T, State> call) {
  const int token = call.item();
  const int slot = call.slots[token];
  call.template advance<N>(token, slot, slot);
  if (call.has_slot(slot) || threadIdx.x % 8 != 0) return;
#pragma unroll
  for (int j = 0; j < kThreadValues; ++j) call.outputs(token)[j] = static_cast<T>(0.0f);
}

/// `slots` and `parents` are [sequences][width]. A thread reads only what it has itself written, so it needs no
/// barrier.
template <class T, class State, int N>
__global__ void __launch_bounds__(kStepThreads)
    delta_rule_tree(const __grid_constant__ Decode<T, State> call, const int* parents, const int* accepted,
                    Sequences sequences, int width) {
  admit_next_kernel();
  const int sequence = call.item();
  const int begin = sequences.start(sequence), nodes = min(width, sequences.start(sequence + 1) - begin);
  const long long first = static_cast<long long>(sequence) * width;
  for (int node = 0; node < nodes; ++node) {
    const int column = node == 0 ? max(accepted[sequence], 1) - 1 : max(parents[first + node], 0);
    call.template advance<N>(begin + node, call.slots[first + min(column, width - 1)], call.slots[first + node]);
  }
}
