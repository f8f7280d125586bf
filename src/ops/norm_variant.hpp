// Which kernels serve a norm, and in what shape they are launched.
#pragma once

#include <cstdint>
#include <cukiln/kernel.hpp>
#include <optional>
#include <string_view>

namespace cukiln::ops {

/// A row of a norm is at most this wide.
inline constexpr std::int64_t kWidestNorm = 1 << 20;

/// All about a call of a norm that decides its kernels.
struct NormWork {
  int width;
  /// The widest pack that the width and the tensors' addresses allow.
  int pack;
  DType input;
  /// That of x, the sum which is normalised.
  DType residual;
  DType weight;
  bool is_rms = false;
  bool has_residual = false;
  bool has_dropout = false;
  bool has_rowscale = false;
  bool has_colscale = false;
  bool has_subsets = false;
  bool has_second_input = false;
  bool has_second_output = false;
  /// The forward stores x, or the backward gets a gradient of x.
  bool has_x = false;

  /// Whether the forward must store x, since the backward could not use x0 in its place.
  [[nodiscard]] bool x_differs_from_x0() const {
    const bool is_scaled = has_dropout || has_rowscale || has_colscale;
    const bool is_a_sum = has_residual || has_second_input;
    return is_scaled || is_a_sum || has_subsets || residual != input;
  }
};

/// A block is `rows` groups of `threads`. A row is cut into `tiles`, and each thread takes `packs` packs of one tile.
struct NormShape {
  int threads;
  int rows;
  int packs;
  int tiles;
  /// Of the backward: the blocks that a multiprocessor runs at once.
  int blocks = 1;
};

struct NormPlan {
  NormShape shape;
  Kernel kernel;
  /// Of a backward with several tiles: the kernel that first takes the sums over each row, unless they are a cluster.
  std::optional<Kernel> row_sums = {};
};

/// The count of `rows` chooses between two kernels, which give the same results.
const NormPlan& plan_norm_forward(const NormWork& work, std::int64_t rows);
const NormPlan& plan_norm_backward(const NormWork& work);

/// Whether the forward kernel of this name computes an RMSNorm.
bool is_rms_instance(std::string_view instance);

}  // namespace cukiln::ops
