// What decides between the two slopes of a leaky ReLU.
#pragma once

#include <cstdint>

namespace cukiln::ops {

/// The sign comes from the value itself, from `refer` or from stored bits; or else the output is zero. As in
/// kernels/bias_act.cu.
enum class Gate : std::uint8_t { self, refer, signs, zero_output };

}  // namespace cukiln::ops
