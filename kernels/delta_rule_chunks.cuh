// The gated delta rule in chunks of 64 tokens, on tensor cores. With c the running sum of g within a chunk, and S the
// state at its start:
//
//   A[i][j] = beta_i exp(c_i - c_j) (k_i . k_j) for j < i        T = (I + A)^-1 diag(beta)
//   P[i][j] = scale exp(c_i - c_j) (q_i . k_j) for j <= i        E = V - diag(exp(c)) K S
//
//   O = scale diag(exp(c)) Q S + (P T) E
//   U = (diag(exp(c_last - c)) T) E                              S = exp(c_last) S + K^T U
//
// The two matrices in brackets do not depend on the state, so `prepare_chunks` makes them for all chunks at once.
// `scan_segments` then walks through each sequence. Every exponent is a sum of g over a stretch of tokens, so strong
// decay only underflows.
//
// Where keys are alike, the sums in P T and in K^T U nearly cancel, and terms that were rounded to 16 bits would leave
// an error of several percent. Such operands are therefore each split into two 16-bit parts.
#pragma once

#include "delta_rule.cuh"
#include "groups.cuh"

constexpr int kChunk = 64;
/// A chunk's matrices have this many blocks of 16 by 16 along each side.
constexpr int kChunkBlocks = kChunk / 16;
constexpr int kTriangleBlocks = kChunkBlocks * (kChunkBlocks + 1) / 2;

/// The shared memory of a `Tile` with a row for each token of a chunk.
template <int kColumns>
struct alignas(1024) ChunkRows {
  char bytes[kColumns / 64 * Tile<kChunk>::kPanelBytes];

  __device__ __forceinline__ Tile<kChunk> tile() const { return {shared_address(bytes)}; }
};

/// The blocks on and above the diagonal of a 64x64 matrix of 16-bit numbers, row by row.
struct Triangle {
  uint4 pieces[kTriangleBlocks * 32];

  /// Where the columns from `8 * piece` on lie, in the row `16 * block + row`.
  __device__ static constexpr int place(int block, int row, int piece) {
    const int blocks_above = block * kChunkBlocks - block * (block - 1) / 2;
    return 32 * blocks_above + 2 * (kChunkBlocks - block) * row + piece - 2 * block;
  }
};

/// What `prepare_chunks` hands to `scan_segments` for one chunk of one head. The matrices are transposed.
struct Prepared {
  /// diag(exp(c_last - c)) T, which takes E to U, in two parts.
  Triangle update_high, update_low;
  /// P T, which takes E to its share of O.
  Triangle output;
  /// exp(c).
  float decays[kChunk];
};

/// Where a sequence's chunks start in the array of `Prepared`. It leaves room for a part chunk after each sequence.
__device__ __forceinline__ int first_chunk(const Sequences& sequences, int sequence) {
  return sequences.start(sequence) / kChunk + sequence;
}

/// The 16 bytes that one thread of a group moves in each block of 16 rows of a panel.
struct Piece {
  int row = threadIdx.x % kGroupThreads / 8, index = threadIdx.x % 8;
};

/// A group starts to copy `count` rows that lie `stride` elements apart, with zeros after them.
template <int kColumns, class T>
__device__ __forceinline__ void copy_rows(const ChunkRows<kColumns>& to, const T* from, int stride, int count) {
  const Piece piece;
#pragma unroll
  for (int row = 0; row < kChunk; row += 16) {
    const T* source = from + static_cast<long long>(row + piece.row) * stride + 8 * piece.index;
#pragma unroll
    for (int column = 0; column < kColumns; column += 64)
      copy_async(to.tile().chunk(row + piece.row, column / 8 + piece.index), source + column, row + piece.row < count);
  }
}

__device__ __forceinline__ uint4 load_shared(unsigned address) {
  uint4 words;
  asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(address)
               : "memory");
  return words;
}

/// The reverse of `load_matrices`.
template <bool kTransposed>
__device__ __forceinline__ void store_matrices(unsigned address, Fragment f) {
#if __CUDA_ARCH__ >= 900
  if constexpr (kTransposed) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(f.r[0]),
                 "r"(f.r[1]), "r"(f.r[2]), "r"(f.r[3])
                 : "memory");
  } else {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(f.r[0]),
                 "r"(f.r[1]), "r"(f.r[2]), "r"(f.r[3])
                 : "memory");
  }
#else
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if constexpr (kTransposed) asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(f.r[i]));
    const unsigned row = __shfl_sync(~0U, address, 8 * i + lane / 4);
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(row + lane % 4 * 4), "r"(f.r[i]) : "memory");
  }
#endif
}

/// What rounding to `high` has dropped from the 16 columns of `sums` that start at `16 * step`, itself rounded.
template <class T, int kCount>
__device__ __forceinline__ Fragment low_part(const float (&sums)[kCount][4], int step, const Fragment& high) {
  Fragment low;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float2 kept = widen_pair<T>(high.r[i]);
    const float (&exact)[4] = sums[2 * step + i / 2];
    low.r[i] = narrow_pair<T>(exact[i % 2 * 2] - kept.x, exact[i % 2 * 2 + 1] - kept.y);
  }
  return low;
}

/// The row and the column of the element `sums[i / 4][i % 4]` of this lane's accumulators.
__device__ __forceinline__ int row_of(int i) { return threadIdx.x % 32 / 4 + i % 4 / 2 * 8; }
__device__ __forceinline__ int column_of(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }
