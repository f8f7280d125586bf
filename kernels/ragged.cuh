// The description of a ragged batch, which is read on the device so that one captured graph serves any batch.
#pragma once

#include "common.cuh"

struct Sequence {
  int start, tokens, seen, unused;
};

struct Batch {
  /// The counts of tokens and of sequences.
  const int* counts;
  const int* sequences;
  const int* token_sequences;
  /// For each sequence, the address of its list of cache blocks.
  const long long* block_lists;
  int sequence_capacity;

  /// Finding a token's place in the cache takes three loads in a row. This makes the second a hit in the L2 cache.
  __device__ __forceinline__ void prefetch_sequences() const {
    if (blockIdx.x >= sequence_capacity || threadIdx.x != 0) return;
    prefetch(sequences + 4 * blockIdx.x);
    prefetch(block_lists + blockIdx.x);
  }

  /// Negative for a row of padding.
  __device__ __forceinline__ int sequence_of(int token) const {
    const int sequence = token_sequences[token], live = counts[0];
    return token < live && sequence < sequence_capacity ? sequence : -1;
  }

  __device__ __forceinline__ int position_of(int token, int sequence) const {
    const Sequence& own = reinterpret_cast<const Sequence*>(sequences)[sequence];
    return own.seen + token - own.start;
  }
};

/// A row of `width` elements is cut along the grid's y into pieces of `kPacks` packs of `N` for each thread.
template <int N, int kPacks>
struct RowPiece {
  int width;

  __device__ __forceinline__ int column(int p) const {
    return ((blockIdx.y * kPacks + p) * blockDim.x + threadIdx.x) * N;
  }

  template <class Visit>
  __device__ __forceinline__ void each(Visit visit) const {
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      if (column(p) < width) visit(p, column(p));
    }
  }
};
