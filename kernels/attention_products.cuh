// The two products of attention, for a warp's 16 rows. On Hopper they run in the background, and the 4 warps of a group
// must call together. Elsewhere each is done when it returns.
#pragma once

#include "attention.cuh"

template <class H>
struct Products {
  using T = typename H::T;
  using Scores = float[H::kPositions / 8][4];
  using Weights = Fragment[H::kPositions / 16];
  using Outputs = float[8 * H::kPanels][4];

  /// The rows of the threads that must call together.
  static constexpr int kTeamRows = kIsHopper ? 64 : 16;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  /// `queries` starts at the team's rows.
  __device__ __forceinline__ static void start_scores(Scores& scores, Tile<H::kRows> queries,
                                                      Tile<H::kPositions> keys) {
    begin_products(scores);
    product_by_rows<T, H::kPositions, false>(scores, {queries, 0, 0}, {keys, 0, 0});
#pragma unroll
    for (int step = 1; step < H::kSteps; ++step)
      product_by_rows<T, H::kPositions, true>(scores, {queries, 0, step}, {keys, 0, step});
    commit_products();
  }

  __device__ __forceinline__ static void start_weighing(Outputs& out, Weights& weights, Tile<H::kPositions> values) {
    begin_products(out, weights);
#pragma unroll
    for (int step = 0; step < H::kPositions / 16; ++step) {
#pragma unroll
      for (int panel = 0; panel < H::kPanels; panel += 2) {
        const Operand from(values, 16 * step, 4 * panel);
        if (panel + 1 < H::kPanels) {
          product_by_columns<T, 128>(out + 8 * panel, weights[step], from);
        } else {
          product_by_columns<T, 64>(out + 8 * panel, weights[step], from);
        }
      }
    }
    commit_products();
  }

  /// Waits for all but the last `kLeft` products, after which these registers may be used.
  template <int kLeft, class... Registers>
  __device__ __forceinline__ static void finish(Registers&... registers) {
    await_products<kLeft>(registers...);
  }

  /// Keeps the compiler from moving work on the scores past this point.
  __device__ __forceinline__ static void hold(Scores& scores) { pin(scores); }
#else
  __device__ __forceinline__ static void start_scores(Scores& scores, Tile<H::kRows> queries,
                                                      Tile<H::kPositions> keys) {
#pragma unroll
    for (int i = 0; i < H::kPositions / 2; ++i) scores[i / 4][i % 4] = 0;
#pragma unroll
    for (int step = 0; step < H::kSteps; ++step) {
      const Fragment rows = queries.left(0, step);
#pragma unroll
      for (int i = 0; i < H::kPositions / 16; ++i) multiply_add<T>(scores, i, rows, keys.right_by_rows(16 * i, step));
    }
  }

  __device__ __forceinline__ static void start_weighing(Outputs& out, Weights& weights, Tile<H::kPositions> values) {
#pragma unroll
    for (int i = 0; i < H::kPositions / 16; ++i) {
#pragma unroll
      for (int step = 0; step < H::kSteps; ++step)
        multiply_add<T>(out, step, weights[i], values.right_by_columns(16 * i, step));
    }
  }

  template <int kLeft, class... Registers>
  __device__ __forceinline__ static void finish(Registers&...) {}

  __device__ __forceinline__ static void hold(Scores&) {}
#endif
};
