// LayerNorm and RMSNorm over the last dimension, fused with dropout, scales and residuals. All tensors are contiguous.
#pragma once

#include <cstdint>
#include <cukiln/ops/common.hpp>

namespace cukiln::ops {

/// The plain case: `z = gamma * normalised(x) + beta`.
CUKILN_API void layer_norm(const Tensor& z, const Tensor& x, const Tensor& gamma, const Optional& beta, float epsilon,
                           bool is_rms = false, Stream stream = nullptr);

/// What the forward and its backward must agree on.
struct NormOptions {
  Tensor gamma0;
  /// With it there is a second result.
  Optional gamma1 = {};
  Optional rowscale = {};
  Optional colscale = {};
  /// For each row of x, its row of x0 and of z, counted from 1; 0 for none. Rows that none names are left alone.
  Optional x0_subset = {};
  Optional z_subset = {};
  /// It takes the place of `rowscale` with subsets.
  double rowscale_const = 1;
  double dropout_p = 0;
  bool is_rms = false;
};

/// `x = dropout(x0 * scales) + dropout(x1) + residual`.
struct NormInputs {
  Tensor x0;
  Optional x1 = {};
  Optional residual = {};
  Optional beta0 = {};
  Optional beta1 = {};
  float epsilon = 1e-5F;
};

/// What the forward leaves for the backward. `x` is needed unless it would equal x0, and a mask for each dropout.
struct NormState {
  Optional x = {};
  Optional mask0 = {};
  Optional mask1 = {};
  /// RMSNorm's backward does not need it.
  Optional mu = {};
  Optional rsigma = {};
};

/// Where in Philox's sequence a dropout starts. It uses `kPhiloxIncrement` numbers from `offset` on.
struct Philox {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  /// For CUDA graphs: unless 0, the device addresses of the seed, and of a number that is added to `offset`.
  std::uint64_t seed_address = 0;
  std::uint64_t offset_address = 0;
};

/// How far the offset must advance between two calls with dropout.
inline constexpr std::uint64_t kPhiloxIncrement = 16;

/// The whole family's forward. It fills `z0`, `z1` if there is a `gamma1`, and what there is of `state`.
CUKILN_API void norm_forward(const Tensor& z0, const Optional& z1, const NormState& state, const NormInputs& inputs,
                             const NormOptions& options, const Philox& philox = {}, Stream stream = nullptr);

/// The gradients of the forward's results. `x0` is needed with a `colscale`.
struct NormCotangents {
  Tensor dz0;
  Optional dz1 = {};
  Optional dx = {};
  Optional x0 = {};
};

/// The gradients of the forward's inputs. Each optional one goes with the input of its name.
struct NormGradients {
  Tensor dx0;
  Optional dx1 = {};
  Optional dresidual = {};
  Tensor dgamma0;
  /// Without it, its partial sums keep their place and are not written.
  Optional dbeta0 = {};
  Optional dgamma1 = {};
  Optional dbeta1 = {};
  Optional dcolscale = {};
};

/// The backward, with x0 as `state.x` if the forward stored none. It returns P: the allocated memory starts with the
/// float partial sums [sums, P, width] of dgamma0, dbeta0, and then dcolscale, or dgamma1 and dbeta1.
CUKILN_API std::int64_t norm_backward(const NormGradients& gradients, const NormCotangents& cotangents,
                                      const NormState& state, const NormOptions& options, const Allocate& allocate,
                                      Stream stream = nullptr);

}  // namespace cukiln::ops
