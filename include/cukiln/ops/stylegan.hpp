// StyleGAN2's operators. The tensors of a call are all on one GPU, or all on the CPU.
#pragma once

#include <cstdint>
#include <cukiln/ops/common.hpp>

namespace cukiln::ops {

/// `output = scale * f(input + bias)`, with `bias` along dimension 1.
/// `act` 3 is leaky ReLU with slope `alpha`, and any other is linear; `grad` 1 takes the slope's side from `refer`, and
/// `grad` 2 gives zeros. The tensors share one dtype, and `output` and `refer` have the shape and strides of `input`.
/// `signs` gets the side that each element took: uint8, with a bit for each in the order of memory. `refer` may be such
/// signs.
CUKILN_API void fused_bias_act(const Tensor& output, const Optional& signs, const Tensor& input, const Optional& bias,
                               const Optional& refer, int act, int grad, float alpha, float scale,
                               Stream stream = nullptr);

/// The gradients of the fused leaky ReLU that wrote `signs`, in one pass. `grad_output` has the strides of its output.
CUKILN_API void fused_leaky_relu_backward(const Tensor& grad_input, const Tensor& grad_bias, const Tensor& grad_output,
                                          const Tensor& signs, float slope, float scale, const Allocate& allocate,
                                          Stream stream = nullptr);

/// What `upfirdn2d` does in one direction. A negative pad crops.
struct Resampling {
  int up = 1;
  int down = 1;
  int pad_before = 0;
  int pad_after = 0;
};

/// The extent of `upfirdn2d`'s result in one direction.
CUKILN_API std::int64_t resampled_extent(std::int64_t extent, std::int64_t taps, const Resampling& resampling);

/// Upsamples by inserting zeros, pads, convolves with `kernel` and downsamples, on [major, height, width, minor].
CUKILN_API void upfirdn2d(const Tensor& output, const Tensor& input, const Tensor& kernel, const Resampling& x,
                          const Resampling& y, Stream stream = nullptr);

}  // namespace cukiln::ops
