#pragma once

#include <cstdint>
#include <cukiln/ops.hpp>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace cukiln::ops {

using Shape = std::span<const std::int64_t>;
using DTypes = std::initializer_list<DType>;

inline constexpr DTypes kHalves{DType::float16, DType::bfloat16};
inline constexpr DTypes kSingles{DType::float16, DType::bfloat16, DType::float32};
inline constexpr DTypes kReals{DType::float16, DType::bfloat16, DType::float32, DType::float64};

/// In a shape that a tensor is checked against: any extent.
inline constexpr std::int64_t kAny = -1;

/// Checks one argument of an operator. Each failure is an `ArgumentError` that names both. An absent one passes all.
class Expect {
 public:
  Expect(std::string_view op, std::string_view name, const Tensor* tensor) : op_(op), name_(name), tensor_(tensor) {}

  const Expect& dtype(DTypes allowed) const;
  const Expect& dtype(DType wanted) const { return dtype({wanted}); }
  const Expect& shape(Shape wanted) const;
  const Expect& shape(std::initializer_list<std::int64_t> wanted) const { return shape(Shape(wanted)); }
  const Expect& contiguous() const;
  /// It is contiguous, with this many elements in any shape.
  const Expect& count(std::int64_t wanted) const;
  /// It is contiguous, with this many rows of `width` in any leading dimensions.
  const Expect& rows(std::int64_t wanted, std::int64_t width) const;
  /// It is present if, and only if, it `is_wanted`.
  const Expect& given(bool is_wanted) const;
  /// Its last dimension is contiguous, whatever the strides of the others.
  const Expect& contiguous_rows() const;
  /// It has no gaps or overlaps, in some order of its dimensions.
  const Expect& dense() const;
  /// It has the dtype, shape and strides of `model`.
  const Expect& like(const Tensor& model) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  std::string_view op_;
  std::string_view name_;
  const Tensor* tensor_;
};

/// One call of an operator, all of whose tensors must be on one GPU.
class Call {
 public:
  explicit Call(std::string_view op) : op_(op) {}

  Expect tensor(std::string_view name, const Tensor& tensor);
  Expect tensor(std::string_view name, const Optional& tensor) {
    return tensor ? this->tensor(name, *tensor) : Expect(op_, name, nullptr);
  }

  /// For an operator that runs on the CPU.
  [[nodiscard]] Expect host_tensor(std::string_view name, const Tensor& tensor) const;

  /// Throws an `ArgumentError` that the argument `name` `problem`, unless `holds`.
  void require(bool holds, std::string_view name, std::string_view problem) const {
    if (!holds) Expect(op_, name, nullptr).fail(problem);
  }

  /// The device of the tensors so far.
  [[nodiscard]] int device() const { return device_; }

 private:
  std::string_view op_;
  int device_ = kAnyDevice;
};

}  // namespace cukiln::ops
