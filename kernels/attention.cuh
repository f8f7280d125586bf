// The arguments of paged attention, and the shape of its blocks.
//
// An atom is a run of one sequence's tokens. For one KV head, its rows are (token, query head of the group), token
// first, so that a whole group shares each read of the cache. A block takes a tile of those rows at a time, and folds
// tiles of the cache's positions into them with the online softmax.
#pragma once

#include "groups.cuh"
#include "nan.cuh"

struct alignas(4) Atom {
  unsigned list_low, list_high;
  int first_row, length, blocks, extent, first_position, unused;

  __device__ const int* block_list() const {
    return reinterpret_cast<const int*>(static_cast<unsigned long long>(list_high) << 32 | list_low);
  }
};

/// Strides are in elements. Those of the caches are by block, by position in it and by head.
template <class T>
struct Attention {
  T* out;
  const T *q, *k, *v;
  const int* atoms;
  long long out_stride, q_stride, k_strides[3], v_strides[3];
  /// `tokens` counts the rows that both q and out have.
  int atom_count, tokens, out_rows, kv_heads, cache_blocks;
  /// The softmax's scale, times log2(e).
  float scale;
  bool is_causal;
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kIsHopper = true;
#else
constexpr bool kIsHopper = false;
#endif

// Portable code may be run by a later GPU with less shared memory than the one that it was built for.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL)
constexpr int kRoomForTiles = 224 << 10;
#else
constexpr int kRoomForTiles = 96 << 10;
#endif

template <class Element, int kHeadSize, int kGroupSize, int kPositionsInBlock>
struct Heads {
  using T = Element;
  static constexpr int kSize = kHeadSize, kGroup = kGroupSize, kBlockSize = kPositionsInBlock;
  /// The head size in steps of 16 and in panels of 64.
  static constexpr int kSteps = ceil_div(kSize, 16), kPanels = ceil_div(kSize, 64);

  /// A block has one group that copies, and others that compute 64 rows each. The registers bound these: a thread holds
  /// its share of the output, of a tile's scores and of the last one's weights. Only Hopper can hand the copying
  /// group's registers to the others.
  static constexpr int kComputingGroups = kIsHopper || kPanels <= 2 ? 2 : 1;
  static constexpr int kPositions = kIsHopper ? (kPanels <= 2 ? 128 : 64) : (kPanels == 1 ? 64 : 32);
  static constexpr int kRows = 64 * kComputingGroups, kThreads = (1 + kComputingGroups) * kGroupThreads;

  /// A second slot for queries hides the start of the next job, where that leaves four for keys and values.
  static constexpr int kQueryBytes = kPanels * Tile<kRows>::kPanelBytes,
                       kTileBytes = kPanels * Tile<kPositions>::kPanelBytes;
  static constexpr int kQuerySlots = 2 * kQueryBytes + 4 * kTileBytes <= kRoomForTiles ? 2 : 1;
  static constexpr int kTileSlots = (kRoomForTiles - kQuerySlots * kQueryBytes) / kTileBytes;
  /// With room to start the tiles at a multiple of 1024.
  static constexpr int kSharedBytes = kRoomForTiles + 1024;

  __device__ static int rows_of(const Atom& atom) { return atom.length * kGroup; }

  /// The place of a row's head in q or out.
  __device__ static long long place(const Atom& atom, unsigned row, int kv_head, long long stride) {
    return (atom.first_row + row / kGroup) * stride + (kv_head * kGroup + row % kGroup) * kSize;
  }

  /// One more than the last position that a row sees.
  __device__ static int horizon(const Attention<T>& call, const Atom& atom, unsigned row) {
    return call.is_causal ? min(atom.extent, atom.first_position + static_cast<int>(row / kGroup) + 1) : atom.extent;
  }

  /// The tiles of positions that a row sees. A row that sees none still gets one, and becomes NaN.
  __device__ static int tiles_seen(const Attention<T>& call, const Atom& atom, int row) {
    return (max(horizon(call, atom, row), 1) - 1) / kPositions + 1;
  }
};
