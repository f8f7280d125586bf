// The online softmax of a lane's two rows, which lie 8 apart.
#pragma once

#include "mma.cuh"

struct Softmax {
  /// `top` follows the maximum only once that is this far ahead, so the output is seldom rescaled. A weight is then at
  /// most 2 to this power.
  static constexpr float kLag = 8;

  /// `top` is subtracted from the scaled scores, and `total` is the lane's own part of the sum of the weights.
  float top[2] = {-1e30f, -1e30f}, total[2] = {};
  /// What the last `fold` asks of the output.
  float factors[2];

  /// Hides all but the first `seen` positions of a tile from each row.
  template <int kScores>
  __device__ __forceinline__ static void mask(float (&scores)[kScores][4], const int (&seen)[2]) {
    const int own_column = threadIdx.x % 4 * 2, own_seen[2] = {seen[0] - own_column, seen[1] - own_column};
#pragma unroll
    for (int i = 0; i < 4 * kScores; ++i) {
      if (i / 4 * 8 + i % 2 >= own_seen[i % 4 / 2]) scores[i / 4][i % 4] = __int_as_float(0xff800000);
    }
  }

  /// Turns a tile's scores into weights.
  template <int kScores>
  __device__ __forceinline__ void fold(float (&scores)[kScores][4], float scale) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      // Two chains of operations for each row keep the pipelines full.
      float most[2] = {scores[0][2 * row], scores[0][2 * row + 1]};
#pragma unroll
      for (int i = 2; i < 2 * kScores; ++i) most[i % 2] = fmaxf(most[i % 2], scores[i / 2][2 * row + i % 2]);
      const float highest = lane_max<4>(fmaxf(most[0], most[1])) * scale;
      const float new_top = highest > top[row] + kLag ? highest : top[row];
      factors[row] = fast_exp2(top[row] - new_top);
      top[row] = new_top;
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) total[row] *= factors[row];
#pragma unroll
    for (int i = 0; i < 4 * kScores; ++i) {
      float& score = scores[i / 4][i % 4];
      score = fast_exp2(score * scale - top[i % 4 / 2]);
      total[i % 4 / 2] += score;
    }
  }

  /// Brings the output of the earlier tiles in line with the last `fold`. The whole warp must call it.
  template <int kOutputs>
  __device__ __forceinline__ void rescale(float (&out)[kOutputs][4]) const {
    if (__all_sync(~0U, factors[0] == 1 && factors[1] == 1)) return;
#pragma unroll
    for (int i = 0; i < 4 * kOutputs; ++i) out[i / 4][i % 4] *= factors[i % 4 / 2];
  }
};
