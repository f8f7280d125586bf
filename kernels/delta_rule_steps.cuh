// The gated delta rule token by token, in float and with no tensor cores.
//
// The values of a state do not depend on each other, so a head is cut into 4 blocks of 32. In one, 8 lanes share a
// value's 128 keys, in packs of 4 that make each of their accesses a whole line, and a thread holds 2 values.
#pragma once

#include "delta_rule_check.cuh"

constexpr int kStepThreads = 128, kThreadValues = 2, kBlockValues = kStepThreads / 8 * kThreadValues;
constexpr int kStepBlocksPerHead = kSize / kBlockValues;

/// The blocks of a prefill that share a multiprocessor. Other GPUs would spill registers with as many as Hopper has.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr int kResident = 5;
#else
constexpr int kResident = 4;
#endif

/// A thread's share of a row of 128 keys.
struct Keys {
  float at[16];

  __device__ static int index(int i) { return i / 4 * 32 + threadIdx.x % 8 * 4 + i % 4; }

  template <int N, class T>
  __device__ __forceinline__ static Keys load(const T* row) {
    Keys keys;
#pragma unroll
    for (int i = 0; i < 16; i += N) {
      Pack<float, N> pack = convert<float>(load_pack<N>(row + index(i)));
#pragma unroll
      for (int j = 0; j < N; ++j) keys.at[i + j] = pack.at[j];
    }
    return keys;
  }

  template <int N, class T>
  __device__ __forceinline__ void store(T* row) const {
#pragma unroll
    for (int i = 0; i < 16; i += N) {
      Pack<float, N> pack;
#pragma unroll
      for (int j = 0; j < N; ++j) pack.at[j] = at[i + j];
      store_pack(row + index(i), convert<T>(pack));
    }
  }

  __device__ __forceinline__ float dot(const Keys& other) const {
    float sums[2] = {};
#pragma unroll
    for (int i = 0; i < 16; ++i) sums[i % 2] += at[i] * other.at[i];
    return lane_sum<8>(sums[0] + sums[1]);
  }

  __device__ __forceinline__ void normalise() {
    const float scale = rsqrtf(dot(*this) + 1e-6f);
#pragma unroll
    for (int i = 0; i < 16; ++i) at[i] *= scale;
  }
};

/// The first of this thread's values, among those of its block.
__device__ __forceinline__ int value_in_block() { return threadIdx.x / 8 * kThreadValues; }

struct Token {
  Keys q, k;
  float v[kThreadValues], decay, beta;

  /// `out` is where the outputs of this thread's values go. The rounding is spelt out, so that every kernel that takes
  /// this step gets the same bits.
  template <class T>
  __device__ __forceinline__ void step(Keys (&state)[kThreadValues], T* out, float scale) const {
    float results[kThreadValues];
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j) {
      const float u = beta * fmaf(-decay, state[j].dot(k), v[j]);
#pragma unroll
      for (int i = 0; i < 16; ++i) state[j].at[i] = fmaf(k.at[i], u, decay * state[j].at[i]);
      results[j] = scale * state[j].dot(q);
    }
    if (threadIdx.x % 8 != 0) return;
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j) out[j] = static_cast<T>(results[j]);
  }
};

/// A thread's part of the state of a prefill.
struct StepState {
  Keys rows[kThreadValues];
  int first_value;

  /// Packs lie along the keys or along the values, as the matrix does.
  template <class Element, class Move>
  __device__ __forceinline__ void for_each_pack(Element* matrix, bool is_value_major, Move move) {
    const bool is_aligned = reinterpret_cast<unsigned long long>(matrix) % (4 * sizeof(Element)) == 0;
    if (is_aligned && is_value_major) {
#pragma unroll
      for (int n = 0; n < 16 * kThreadValues; n += 4) {
        move(Pack<float, 4>{}, matrix + (first_value + n / 16) * kSize + Keys::index(n % 16),
             [&](int key) -> float& { return rows[n / 16].at[n % 16 + key]; });
      }
    } else if (is_aligned) {
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        move(Pack<float, kThreadValues>{}, matrix + Keys::index(i) * kSize + first_value,
             [&](int value) -> float& { return rows[value].at[i]; });
      }
    } else {
      const int value_stride = is_value_major ? kSize : 1, key_stride = is_value_major ? 1 : kSize;
#pragma unroll
      for (int n = 0; n < 16 * kThreadValues; ++n) {
        move(Pack<float, 1>{}, matrix + ((first_value + n / 16) * value_stride + Keys::index(n % 16) * key_stride),
             [&](int) -> float& { return rows[n / 16].at[n % 16]; });
      }
    }
  }
};

/// The inputs of some tokens, which a block loads all at once and converts for all its threads.
struct alignas(16) Window {
  /// As many as a thread has registers to load at once.
  static constexpr int kTokens = 12;
  float q[kTokens][kSize], k[kTokens][kSize], v[kTokens][kBlockValues];
  float decays[kTokens], betas[kTokens];

  /// A thread loads one key of each row of q and k. The 4 warps take turns with the rows of v, and the first two have
  /// g and beta. It calls `meanwhile` when all those loads are on their way.
  template <class T, class Meanwhile>
  __device__ __forceinline__ void load(const Prefill<T>& call, long long first, int count, int head, int first_value,
                                       Meanwhile meanwhile) {
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const long long first_key = (first * call.key_heads + call.key_head(head)) * kSize + threadIdx.x;
    const long long first_gate = first * call.value_heads + head;
    T queries[kTokens], keys[kTokens], values[kTokens / 4];
#pragma unroll
    for (int t = 0; t < kTokens; ++t) {
      if (t >= count) break;
      queries[t] = call.q[first_key + t * call.key_heads * kSize];
      keys[t] = call.k[first_key + t * call.key_heads * kSize];
      if (t % 4 == 0)
        values[t / 4] = call.v[(first_gate + min(t + warp, count - 1) * call.value_heads) * kSize + first_value + lane];
    }
    const Reals gates = warp == 0 ? call.g : call.beta;
    const bool has_gate = warp < 2 && lane < count;
    const unsigned gate_bits = has_gate ? gates.bits(first_gate + lane * call.value_heads) : 0;

    meanwhile();

    const float gate = gates.value_of(gate_bits);
    if (has_gate) (warp == 0 ? decays : betas)[lane] = warp == 0 && !call.gate_is_exp ? expf(gate) : gate;
#pragma unroll
    for (int t = 0; t < kTokens; ++t) {
      if (t >= count) break;
      q[t][threadIdx.x] = static_cast<float>(queries[t]);
      k[t][threadIdx.x] = static_cast<float>(keys[t]);
      if (t % 4 == 0) v[t + warp][lane] = static_cast<float>(values[t / 4]);
    }
  }

  __device__ __forceinline__ Token token(int t) const {
    Token token{Keys::load<4>(q[t]), Keys::load<4>(k[t]), {}, decays[t], betas[t]};
#pragma unroll
    for (int j = 0; j < kThreadValues; ++j) token.v[j] = v[t][value_in_block() + j];
    return token;
  }
};

/// The place of a block in a grid that is flat over (sequence, head, block of the head).
struct StepBlock {
  int sequence, head, part;

  __device__ __forceinline__ StepBlock(unsigned block, int heads)
      : sequence(block / kStepBlocksPerHead / heads),
        head(block / kStepBlocksPerHead % heads),
        part(block % kStepBlocksPerHead) {}
};

/// Computes a block's values of one head of one sequence in the recurrent form. It writes nothing that the `verdict`
/// has spoilt.
template <class T>
__device__ __forceinline__ void step_through_sequence(const Prefill<T>& call, StepBlock block, Window& window,
                                                      Verdict verdict) {
  // After a batch of short sequences, the next kernel has only to check the table, and is best started early.
  admit_next_kernel();
  const int sequence = block.sequence, head = block.head;
  const int begin = call.sequences.start(sequence);
  const int end = min(call.sequences.start(sequence + 1), verdict.first_doubtful);
  const int first_value = block.part * kBlockValues;
  StepState state{{}, first_value + value_in_block()};
  const auto count_from = [&](int first) { return min(end - first, Window::kTokens); };
  // The state is waited for as soon as it is requested, so the first tokens are requested before it.
  window.load(call, begin, count_from(begin), head, first_value,
              [&] { load_initial_state(state, call, sequence, head); });
  for (int first = begin; first < end; first += Window::kTokens) {
    const int count = count_from(first);
    if (first > begin) {
      __syncthreads();
      window.load(call, first, count, head, first_value, [] {});
    }
    __syncthreads();
    T* out = call.out + (static_cast<long long>(first) * call.value_heads + head) * kSize + state.first_value;
#pragma unroll 1
    for (int t = 0; t < count; ++t) window.token(t).step(state.rows, out + t * call.value_heads * kSize, call.scale);
  }
  if (!verdict.spoils_state(call.sequences, sequence)) store_final_state(state, call, sequence, head);
}
