// The description of a ragged batch, which is read on the device so that one captured graph serves any batch.
#pragma once

#include "common.cuh"

struct Sequence {
  int start, tokens, seen, unused;
};

/// Where a token stands in its sequence.
struct Place {
  /// False for a row of padding, which has nothing else.
  bool is_live;
  int position;
  /// The sequence's list of cache blocks.
  const int* blocks;
};

struct Batch {
  /// The counts of tokens and of sequences.
  const int* counts;
  const int* sequences;
  const int* token_sequences;
  /// For each sequence, the address of its list of cache blocks.
  const long long* block_lists;
  int sequence_capacity;

  /// Negative for a row of padding.
  __device__ __forceinline__ int sequence_of(int token) const {
    const int sequence = token_sequences[token], live = counts[0];
    return token < live && sequence < sequence_capacity ? sequence : -1;
  }

  /// Loads that wait for each other are most of a small call's time, so this guesses the sequence while it reads which
  /// it is. In decoding the guess is right, and otherwise the guesses bring each sequence into the L2 cache.
  __device__ __forceinline__ Place place_of(int token) const {
    const int guess = min(token, sequence_capacity - 1);
    const Place guessed = place_in(guess, token);
    const int sequence = sequence_of(token);
    return sequence == guess ? guessed : place_in(sequence, token);
  }

 private:
  __device__ __forceinline__ Place place_in(int sequence, int token) const {
    if (sequence < 0) return {};
    const Sequence& own = reinterpret_cast<const Sequence*>(sequences)[sequence];
    return {true, own.seen + token - own.start, reinterpret_cast<const int*>(block_lists[sequence])};
  }
};

struct Paging {
  unsigned blocks, block_size;

  /// A token's row in the cache; negative for none.
  __device__ __forceinline__ long long row_of(const Place& place) const {
    if (!place.is_live || place.position < 0) return -1;
    const unsigned page = place.position / block_size, block = __ldg(place.blocks + page);
    return block < blocks ? static_cast<long long>(block) * block_size + (place.position - page * block_size) : -1;
  }
};

/// A row of `width` elements is cut along the grid's y into pieces of `kPacks` packs of `N` for each thread.
template <int N, int kPacks>
struct RowPiece {
  unsigned width;

  __device__ __forceinline__ unsigned column(int p) const {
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
