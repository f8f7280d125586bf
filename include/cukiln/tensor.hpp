#pragma once

#include <cstddef>
#include <cstdint>
#include <cukiln/dtype.hpp>
#include <span>

namespace cukiln {

/// As a device number: the memory is not on a GPU.
inline constexpr int kHost = -1;

/// As a device number: not stated. A launch then takes the device of its tensors, or else the current one.
inline constexpr int kAnyDevice = -2;

/// A view of an array. It owns neither the elements nor the shape and strides.
struct Tensor {
  void* data = nullptr;
  DType dtype = DType::other;
  int device = kAnyDevice;
  std::span<const std::int64_t> shape = {};
  /// In elements; empty for a contiguous tensor.
  std::span<const std::int64_t> strides = {};
  bool read_only = false;

  /// The number of elements.
  [[nodiscard]] std::int64_t numel() const {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return count;
  }

  /// The stride of a dimension, in elements.
  [[nodiscard]] std::int64_t stride(std::size_t dimension) const {
    return strides.empty() ? Tensor{.shape = shape.subspan(dimension + 1)}.numel() : strides[dimension];
  }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_contiguous() const {
    std::int64_t expected = 1;
    for (std::size_t i = strides.size(); i-- > 0;) {
      if (shape[i] != 1 && strides[i] != expected) return numel() == 0;
      expected *= shape[i];
    }
    return true;
  }
};

}  // namespace cukiln
