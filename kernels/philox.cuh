// Dropout masks from Philox 4x32-10, counted as cuRAND and torch count it, so that no other operator gets the same
// numbers.
#pragma once

#include "common.cuh"

/// In a CUDA graph, the seed and the offset are read from memory that each replay fills, and `offset` is added.
struct Philox {
  unsigned long long seed, offset;
  const long long *captured_seed, *captured_offset;

  __device__ __forceinline__ Philox resolved() const {
    return captured_seed == nullptr
               ? *this
               : Philox{static_cast<unsigned long long>(*captured_seed), *captured_offset + offset};
  }

  /// The 128 bits that come `draw`th in `subsequence`.
  __device__ __forceinline__ Pack<unsigned short, 8> bits(unsigned long long subsequence, int draw) const {
    const unsigned long long step = offset / 4 + draw;
    uint4 counter{static_cast<unsigned>(step), static_cast<unsigned>(step >> 32), static_cast<unsigned>(subsequence),
                  static_cast<unsigned>(subsequence >> 32)};
#pragma unroll
    for (unsigned round = 0; round < 10; ++round) {
      const unsigned long long low = 0xd2511f53ULL * counter.x, high = 0xcd9e8d57ULL * counter.z;
      counter = {
          static_cast<unsigned>(high >> 32) ^ counter.y ^ (static_cast<unsigned>(seed) + round * 0x9e3779b9),
          static_cast<unsigned>(high),
          static_cast<unsigned>(low >> 32) ^ counter.w ^ (static_cast<unsigned>(seed >> 32) + round * 0xbb67ae85),
          static_cast<unsigned>(low)};
    }
    return bits_as<Pack<unsigned short, 8>>(counter);
  }

  __device__ __noinline__ static unsigned low_halves_kept(Philox philox, unsigned long long subsequence, int draw,
                                                          unsigned least) {
    const Pack<unsigned short, 8> lows = philox.bits(subsequence, draw);
    unsigned kept = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) kept |= (lows.at[i] >= least) << i;
    return kept;
  }

  /// 1 for each element whose 32 random bits are at least `threshold`. The generator would cost as much as the memory
  /// traffic, so the low 16 are drawn only where the high ones tie. It takes draws `2 * mask` and `2 * mask + 1`.
  template <int N>
  __device__ __forceinline__ Pack<unsigned char, N> keep(unsigned long long subsequence, int mask,
                                                         unsigned threshold) const {
    const Pack<unsigned short, 8> highs = bits(subsequence, 2 * mask);
    bool has_tie = false;
#pragma unroll
    for (int i = 0; i < N; ++i) has_tie |= highs.at[i] == threshold >> 16;
    const unsigned tie_kept = has_tie ? low_halves_kept(*this, subsequence, 2 * mask + 1, threshold & 0xffff) : 0;
    Pack<unsigned char, N> kept;
#pragma unroll
    for (int i = 0; i < N; ++i) kept.at[i] = highs.at[i] + (tie_kept >> i & 1) > threshold >> 16;
    return kept;
  }
};
