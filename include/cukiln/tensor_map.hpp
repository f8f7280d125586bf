// Descriptors for the tensor memory accelerator (TMA), which copies tiles of a tensor on sm_90 and later.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cukiln/argument.hpp>
#include <cukiln/export.hpp>
#include <cukiln/tensor.hpp>
#include <span>

namespace cukiln {

/// How the tensor memory accelerator (TMA) copies the tiles of a tensor.
struct TensorMapOptions {
  /// The span of the pattern that shared memory is swizzled in: 0, 32, 64 or 128 bytes.
  int swizzle = 0;
  /// The size of the reads from L2: 0 to leave them alone, 64, 128 or 256 bytes.
  int l2_promotion = 128;
  /// Elements outside the tensor read as NaN, and not as zero.
  bool fill_nan = false;
};

/// A `CUtensorMap`, for a parameter `const __grid_constant__ CUtensorMap`.
struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes;
};

/// Describes `tensor`, of 1 to 5 dimensions, in tiles of the shape `box`. Both are in the tensor's order, outermost
/// first; the kernel gives its coordinates innermost first, as PTX has them. What TMA cannot do is an `ArgumentError`.
/// The map of an empty tensor is all zeros: it can be passed to a kernel, which must not copy through it.
CUKILN_API TensorMap tensor_map(const Tensor& tensor, std::span<const std::int64_t> box,
                                const TensorMapOptions& options = {});

/// `map` as an argument that knows its tensor, so that the launch checks its device and reports stores through the map.
/// Both must outlive the call that launches.
inline Argument with_tensor(const TensorMap& map, const Tensor& tensor) {
  Argument result(map);
  result.device = tensor.device;
  result.tensor = &tensor;
  return result;
}

}  // namespace cukiln
