// StyleGAN2's operators for tensors on the CPU, whose arguments have been checked.
#pragma once

#include <cstdint>
#include <cukiln/ops/stylegan.hpp>

#include "ops/gate.hpp"

namespace cukiln::ops {

/// With u = input + bias: output = scale * (gate > 0 ? u : slope * u), in the order of memory.
struct HostActivation {
  const Tensor& output;
  const Tensor& input;
  Optional bias = {};
  /// The values or the signs that `gate` reads. Absent values count as 0.
  Optional refer = {};
  Gate gate;
  float slope;
  float scale;
  /// The elements from one channel to the next.
  std::int64_t inner;
  /// These get the sign of each gate, and the sum of each channel of the output.
  Optional signs = {};
  Optional channel_sums = {};
};

void activate_on_host(const HostActivation& activation);

void upfirdn2d_on_host(const Tensor& output, const Tensor& input, const Tensor& kernel, const Resampling& x,
                       const Resampling& y);

}  // namespace cukiln::ops
