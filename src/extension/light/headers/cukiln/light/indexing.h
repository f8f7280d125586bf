// The indices of `Tensor::index`, laid out as torch's function reads them.
#pragma once

namespace at::indexing {

constexpr std::nullopt_t None = std::nullopt;

struct EllipsisIndexType {};
constexpr EllipsisIndexType Ellipsis{};

class Slice {
 public:
  Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None, std::optional<int64_t> step = None)
      : step_(step.value_or(1)) {
    constexpr int64_t kFarthest = int64_t(1) << 62;
    TORCH_CHECK_VALUE(step_ != 0, "slice step cannot be zero")
    start_ = std::max(start.value_or(step_ < 0 ? kFarthest - 1 : 0), -kFarthest);
    stop_ = std::max(stop.value_or(step_ < 0 ? -kFarthest : kFarthest - 1), -kFarthest);
  }

 private:
  int64_t start_ = 0;
  int64_t stop_ = 0;
  int64_t step_;
};

class TensorIndex {
 public:
  TensorIndex(std::nullopt_t) : kind_(Kind::none) {}
  TensorIndex(EllipsisIndexType) : kind_(Kind::ellipsis) {}
  TensorIndex(const char* dots)
      : kind_(Kind::ellipsis){TORCH_CHECK_VALUE(std::string_view(dots) == "...",
                                                "Expected \"...\" as an index, but got \"", dots,
                                                "\"")} TensorIndex(int64_t position)
      : position_(position), kind_(Kind::integer) {}
  TensorIndex(int position) : TensorIndex(int64_t(position)) {}
  template <class Bool, class = std::enable_if_t<std::is_same_v<Bool, bool>>>
  TensorIndex(Bool flag) : flag_(flag), kind_(Kind::boolean) {}
  TensorIndex(Slice slice) : slice_(slice), kind_(Kind::slice) {}
  TensorIndex(Tensor tensor) : tensor_(std::move(tensor)), kind_(Kind::tensor) {}

 private:
  enum class Kind : int { none, ellipsis, integer, boolean, slice, tensor };

  SymInt position_ = 0;
  bool flag_ = false;
  Slice slice_;
  Tensor tensor_;
  Kind kind_;
};

}  // namespace at::indexing
