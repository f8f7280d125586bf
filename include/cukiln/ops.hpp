// The operators that ship with cukiln. The caller allocates every result. docs/operators.md gives their formulas.
#pragma once

#include <cukiln/kernel.hpp>
#include <cukiln/launch.hpp>
#include <cukiln/tensor.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cukiln::ops {

/// A tensor that may be absent.
using Optional = std::optional<Tensor>;

/// The names of the operators.
CUKILN_API std::vector<std::string> names();

/// The kernels that an operator uses with `settings` such as its dtype and sizes, for `precompile`.
CUKILN_API std::vector<Kernel> kernels(const std::string& name, const std::map<std::string, std::string>& settings);

/// StyleGAN2's fused bias and activation: `output = scale * f(input + bias)`, with `bias` along dimension 1.
/// `act` 3 is leaky ReLU with slope `alpha`, and any other is linear; `grad` 1 takes the slope's side from `refer`, and
/// `grad` 2 gives zeros. The tensors share one dtype, and `output` and `refer` have the shape and strides of `input`.
CUKILN_API void fused_bias_act(const Tensor& output, const Tensor& input, const Optional& bias, const Optional& refer,
                               int act, int grad, float alpha, float scale, Stream stream = nullptr);

}  // namespace cukiln::ops
