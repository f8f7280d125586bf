// Each check returns quickly if it passes, and builds its message only if it fails.
#include "ops/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <vector>

#include "util/text.hpp"

namespace cukiln::ops {
namespace {

std::string shape_text(Shape shape) { return replace_all(fmt::format("[{}]", fmt::join(shape, ", ")), "-1", "*"); }

}  // namespace

void refuse(std::string_view op, std::string_view argument, std::string_view problem) {
  throw ArgumentError(fmt::format("{}: `{}` {}", op, argument, problem));
}

void Expect::fail(std::string_view problem) const { call_.fail(argument_, problem); }

const Expect& Expect::dtype(DTypes allowed) const {
  if (tensor_ == nullptr || has(allowed, tensor_->dtype)) return *this;
  std::vector<std::string_view> names;
  std::ranges::transform(allowed, std::back_inserter(names), dtype_name);
  fail(fmt::format("must have the dtype {}, and has {}", fmt::join(names, " or "), dtype_name(tensor_->dtype)));
}

const Expect& Expect::shape(Shape wanted) const {
  const auto fits = [](std::int64_t extent, std::int64_t asked) { return asked == kAny || extent == asked; };
  if (tensor_ == nullptr || std::ranges::equal(tensor_->shape, wanted, fits)) return *this;
  fail(fmt::format("must have the shape {}, and has {}", shape_text(wanted), shape_text(tensor_->shape)));
}

const Expect& Expect::contiguous() const {
  if (tensor_ != nullptr && !tensor_->is_contiguous()) fail("must be contiguous");
  return *this;
}

const Expect& Expect::count(std::int64_t wanted) const {
  if (tensor_ != nullptr && tensor_->numel() != wanted)
    fail(fmt::format("must have {} elements, and has {}", wanted, tensor_->numel()));
  return contiguous();
}

const Expect& Expect::rows(std::int64_t wanted, std::int64_t width) const {
  if (tensor_ == nullptr) return *this;
  const bool has_width = !tensor_->shape.empty() && tensor_->shape.back() == width;
  if (!has_width || tensor_->numel() != wanted * width)
    fail(fmt::format("must be {} rows of {}, and has the shape {}", wanted, width, shape_text(tensor_->shape)));
  return contiguous();
}

const Expect& Expect::given_only_if(bool is_wanted) const {
  if ((tensor_ != nullptr) != is_wanted)
    fail(is_wanted ? "must be given with these arguments" : "has no use with these arguments");
  return *this;
}

const Expect& Expect::contiguous_rows() const {
  if (tensor_ == nullptr || tensor_->shape.empty() || tensor_->numel() == 0) return *this;
  if (tensor_->shape.back() > 1 && tensor_->stride(tensor_->shape.size() - 1) != 1)
    fail("must be contiguous in its last dimension");
  return *this;
}

const Expect& Expect::dense() const {
  if (tensor_ == nullptr || tensor_->is_contiguous()) return *this;
  // Walk the dimensions in the order of memory. The stride of each must be the count of the elements inside it.
  for (std::int64_t count = 1; count < tensor_->numel();) {
    std::size_t i = 0;
    while (i < tensor_->shape.size() && (tensor_->shape[i] == 1 || tensor_->strides[i] != count)) ++i;
    if (i == tensor_->shape.size()) fail("must be dense: contiguous, channels-last or permuted");
    count *= tensor_->shape[i];
  }
  return *this;
}

const Expect& Expect::like(const Tensor& model) const {
  if (tensor_ == nullptr) return *this;
  dtype(model.dtype).shape(model.shape);
  for (std::size_t i = 0; i < model.shape.size() && model.numel() > 0; ++i) {
    if (model.shape[i] > 1 && tensor_->stride(i) != model.stride(i)) fail("must have the same strides as the input");
  }
  return *this;
}

void Call::fail(const void* argument, std::string_view problem) const {
  refuse(op_, fmt::format("{}", fmt::join(find_names_(*this, argument), "` or `")), problem);
}

Expect Call::on_device(const void* argument, const Tensor& tensor) {
  if (device_ == kHost) return on_host(argument, tensor);
  if (tensor.device == kHost) fail(argument, "must be on a GPU, and is on the CPU");
  if (device_ == kAnyDevice) device_ = tensor.device;
  if (tensor.device != device_ && tensor.device != kAnyDevice)
    fail(argument, fmt::format("is on cuda:{}, and the tensors before it are on cuda:{}", tensor.device, device_));
  return {*this, argument, &tensor};
}

Expect Call::on_host(const void* argument, const Tensor& tensor) const {
  if (tensor.device != kHost) fail(argument, "must be on the CPU");
  if (tensor.data == nullptr && tensor.numel() > 0) fail(argument, "has no memory for its elements");
  return {*this, argument, &tensor};
}

void Call::will_write_on_host(const Tensor& tensor) const {
  require(!tensor.read_only, tensor, "must be writable");
  if (tensor.on_write.notify != nullptr) tensor.on_write.notify(tensor.on_write.owner);
}

}  // namespace cukiln::ops
