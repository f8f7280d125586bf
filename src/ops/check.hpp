// Checks the arguments of an operator. Each failure is an `ArgumentError` that names the operator and the argument:
//
//     Call call(kMoeGather, out, moe_output, scores, mapped_slots, expert_counts, normalize, stream);
//     call.tensor(out).dtype(kSingles).shape({kAny, kAny}).contiguous();
//
// A `Call` keeps the addresses of the operator's arguments. Only when a check fails does it look the argument up among
// them, to find its name in the operator's declaration. So check the arguments themselves, and never a copy.
#pragma once

#include <array>
#include <cstdint>
#include <cukiln/ops/declarations.hpp>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cukiln::ops {

using Shape = std::span<const std::int64_t>;
using DTypes = std::initializer_list<DType>;

inline constexpr DTypes kHalves{DType::float16, DType::bfloat16};
inline constexpr DTypes kSingles{DType::float16, DType::bfloat16, DType::float32};
inline constexpr DTypes kReals{DType::float16, DType::bfloat16, DType::float32, DType::float64};

/// In a shape that a tensor is checked against: any extent.
inline constexpr std::int64_t kAny = -1;

/// Throws the `ArgumentError` "op: `argument` problem".
[[noreturn]] void refuse(std::string_view op, std::string_view argument, std::string_view problem);

class Call;

/// The checks of one tensor. An absent tensor passes all but the checks that it is given.
class Expect {
 public:
  Expect(const Call& call, const void* argument, const Tensor* tensor)
      : call_(call), argument_(argument), tensor_(tensor) {}

  const Expect& dtype(DTypes allowed) const;
  const Expect& dtype(DType wanted) const { return dtype({wanted}); }
  const Expect& shape(Shape wanted) const;
  const Expect& shape(std::initializer_list<std::int64_t> wanted) const { return shape(Shape(wanted)); }
  const Expect& contiguous() const;
  /// It is contiguous, with this many elements in any shape.
  const Expect& count(std::int64_t wanted) const;
  /// It is contiguous, with this many rows of `width` in any leading dimensions.
  const Expect& rows(std::int64_t wanted, std::int64_t width) const;
  /// It is present.
  const Expect& given() const { return given_only_if(true); }
  /// It is present if, and only if, it `is_wanted`.
  const Expect& given_only_if(bool is_wanted) const;
  /// Its last dimension is contiguous, whatever the strides of the others.
  const Expect& contiguous_rows() const;
  /// It has no gaps or overlaps, in some order of its dimensions.
  const Expect& dense() const;
  /// It has the dtype, shape and strides of `model`.
  const Expect& like(const Tensor& model) const;

  [[noreturn]] void fail(std::string_view problem) const;

 private:
  const Call& call_;
  const void* argument_;
  const Tensor* tensor_;
};

/// One call of an operator, all of whose tensors must be on one GPU, unless it `may_run_on_host`.
class Call {
 public:
  /// `values` are all the parameters of the operator's function, in order.
  template <auto kFunction, class... Values>
  explicit Call(const Declaration<kFunction>& declaration, const Values&... values)
      : op_(declaration.name),
        declaration_(&declaration),
        arguments_{static_cast<const void*>(&values)...},
        find_names_(names_at<Declaration<kFunction>, Values...>) {}

  /// Has errors name the operator `op`, for a function that users reach under that name.
  void report_as(std::string_view op) { op_ = op; }

  /// For an operator that runs on the CPU too: if its `input` is there, all its tensors must be.
  void may_run_on_host(const Tensor& input) {
    if (input.device == kHost) device_ = kHost;
  }

  /// Before the CPU writes a tensor, does what a launch would: refuses one that is read-only, and tells its owner.
  void will_write_on_host(const Tensor& tensor) const;

  /// Starts the checks of a tensor, with that of its device.
  Expect tensor(const Tensor& tensor) { return on_device(&tensor, tensor); }
  Expect tensor(const Optional& tensor) {
    return tensor ? on_device(&tensor, *tensor) : Expect(*this, &tensor, nullptr);
  }

  /// The same for an operator that runs on the CPU.
  [[nodiscard]] Expect host_tensor(const Tensor& tensor) const { return on_host(&tensor, tensor); }

  /// Refuses `argument` for its `problem`, unless the condition `holds`.
  void require(bool holds, const auto& argument, std::string_view problem) const {
    if (!holds) fail(&argument, problem);
  }

  [[noreturn]] void fail(const void* argument, std::string_view problem) const;

  /// The device of the tensors so far.
  [[nodiscard]] int device() const { return device_; }

 private:
  static constexpr std::size_t kMostParameters = 10;
  using Addresses = std::array<const void*, kMostParameters>;
  using Names = std::vector<std::string_view>;

  // The names of the arguments that lie at `address`. There are several if a caller passed one object for several.
  template <class Declared, class... Values>
  static Names names_at(const Call& call, const void* address) {
    Names names;
    const auto add_if_there = [&](std::string_view name, const auto& value) {
      if (static_cast<const void*>(&value) == address) names.push_back(name);
    };
    const auto visit_all = [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      static_cast<const Declared*>(call.declaration_)
          ->for_each(add_if_there, *static_cast<const Values*>(call.arguments_[kIndex])...);
    };
    visit_all(std::index_sequence_for<Values...>());
    return names;
  }

  Expect on_device(const void* argument, const Tensor& tensor);
  [[nodiscard]] Expect on_host(const void* argument, const Tensor& tensor) const;

  std::string_view op_;
  const void* declaration_;
  Addresses arguments_;
  Names (*find_names_)(const Call& call, const void* address);
  int device_ = kAnyDevice;
};

}  // namespace cukiln::ops
