// The methods, functions and C++ operators that torch writes by hand on top of its operators. Each calls the operators
// that torch's does, so autograd and modes see the same.
#include "torch_api.hpp"

using at::Tensor;
using c10::Scalar;
using cukiln::light::required;
namespace libtorch = cukiln::light::libtorch;

#define OPERATOR(name, Result, ...)                \
  struct name {                                    \
    [[gnu::weak]] static Result call(__VA_ARGS__); \
  };
#define BINARY(name)                                            \
  OPERATOR(name##_Tensor, Tensor, const Tensor&, const Tensor&) \
  OPERATOR(name##_Scalar, Tensor, const Tensor&, const Scalar&)
#define IN_PLACE(name)                                      \
  OPERATOR(name##__Tensor, Tensor&, Tensor&, const Tensor&) \
  OPERATOR(name##__Scalar, Tensor&, Tensor&, const Scalar&)
#define SCALED(name)                                                           \
  OPERATOR(name##_Tensor, Tensor, const Tensor&, const Tensor&, const Scalar&) \
  OPERATOR(name##_Scalar, Tensor, const Tensor&, const Scalar&, const Scalar&) \
  OPERATOR(name##__Tensor, Tensor&, Tensor&, const Tensor&, const Scalar&)     \
  OPERATOR(name##__Scalar, Tensor&, Tensor&, const Scalar&, const Scalar&)
#define OPTIONS std::optional<ScalarType>, std::optional<Layout>, std::optional<Device>, std::optional<bool>

// Every release has these with the same parameters.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
// clang-format off
#pragma GCC visibility push(default)
namespace at::_ops {
SCALED(add) SCALED(sub)
BINARY(mul) BINARY(div) BINARY(remainder) IN_PLACE(mul) IN_PLACE(div) IN_PLACE(remainder) IN_PLACE(fill)
BINARY(bitwise_and) BINARY(bitwise_or) BINARY(bitwise_xor)
BINARY(lt) BINARY(le) BINARY(gt) BINARY(ge) BINARY(eq) BINARY(ne)
OPERATOR(neg, Tensor, const Tensor&)
OPERATOR(bitwise_not, Tensor, const Tensor&)
OPERATOR(detach, Tensor, const Tensor&)
OPERATOR(item, Scalar, const Tensor&)
OPERATOR(select_int, Tensor, const Tensor&, int64_t, SymInt)
OPERATOR(copy_, Tensor&, Tensor&, const Tensor&, bool)
OPERATOR(contiguous, Tensor, const Tensor&, MemoryFormat)
OPERATOR(to_dtype_layout, Tensor, const Tensor&, OPTIONS, bool, bool, std::optional<MemoryFormat>)
OPERATOR(scalar_tensor, Tensor, const Scalar&, OPTIONS)
OPERATOR(empty_like, Tensor, const Tensor&, OPTIONS, std::optional<MemoryFormat>)
OPERATOR(empty_memory_format, Tensor, ArrayRef<SymInt>, OPTIONS, std::optional<MemoryFormat>)
}  // namespace at::_ops
#pragma GCC visibility pop
// clang-format on

#define CALL(name) required(&at::_ops::name::call)

namespace {

Tensor converted(const Tensor& tensor, const c10::TensorOptions& options, bool non_blocking = false,
                 bool copy = false) {
  return CALL(to_dtype_layout)(tensor, options.scalar_type_opt(), options.layout_opt(), options.device_opt(),
                               options.pinned_memory_opt(), non_blocking, copy, std::nullopt);
}

Tensor pinned(const Tensor& source) {
  Tensor tensor = CALL(empty_like)(source, {}, {}, {}, true, {});
  return CALL(copy_)(tensor, source, false);
}

std::vector<int64_t> contiguous_strides(c10::IntArrayRef sizes) {
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t i = sizes.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * std::max<int64_t>(sizes[i - 1], 1);
  return strides;
}

Tensor taken_from_shim(Tensor* handle) {
  Tensor tensor = std::move(*handle);
  aoti_torch_delete_tensor_object(handle);
  return tensor;
}

Tensor filled_like(const Tensor& model, const Scalar& value) {
  Tensor tensor = CALL(empty_like)(model, {}, {}, {}, {}, c10::MemoryFormat::Preserve);
  return CALL(fill__Scalar)(tensor, value);
}

}  // namespace

namespace at {

Tensor& Tensor::operator=(const Scalar& value) && { return CALL(fill__Scalar)(*this, value); }
// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies elements.
Tensor& Tensor::operator=(const Tensor& other) && { return CALL(copy_)(*this, other, false); }
// NOLINTNEXTLINE(performance-noexcept-move-constructor): it copies elements.
Tensor& Tensor::operator=(Tensor&& other) && { return CALL(copy_)(*this, other, false); }

Scalar Tensor::item() const { return CALL(item)(*this); }

Tensor Tensor::contiguous(MemoryFormat format) const {
  return is_contiguous(format) ? *this : CALL(contiguous)(*this, format);
}

Tensor Tensor::cpu() const { return converted(*this, options().device(kCPU)); }
Tensor Tensor::cuda() const { return converted(*this, options().device(kCUDA)); }
Tensor Tensor::toType(ScalarType type) const { return converted(*this, options().dtype(type)); }

Tensor Tensor::to(caffe2::TypeMeta type, bool non_blocking, bool copy) const {
  return converted(*this, type, non_blocking, copy);
}

Tensor Tensor::to(Device device, caffe2::TypeMeta type, bool non_blocking, bool copy) const {
  return converted(*this, TensorOptions(type).device(device), non_blocking, copy);
}

Tensor Tensor::operator[](int64_t index) const { return CALL(select_int)(*this, 0, index); }

Tensor Tensor::operator[](const Scalar& index) const {
  TORCH_CHECK_INDEX(index.isIntegral(false), "a tensor's index must be an integer")
  return (*this)[index.toLong()];
}

Tensor Tensor::operator[](const Tensor& index) const {
  TORCH_CHECK_INDEX(index.defined() && index.dim() == 0, "a tensor that is an index must have no dimensions")
  return (*this)[index.item()];
}

Tensor Tensor::operator-() const { return CALL(neg)(*this); }
Tensor Tensor::operator~() const { return CALL(bitwise_not)(*this); }

#define ASSIGNS(symbol, name, ...)                                        \
  Tensor& Tensor::operator symbol(const Tensor& other) {                  \
    return CALL(name##__Tensor)(*this, other __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                       \
  Tensor& Tensor::operator symbol(const Scalar& other) {                  \
    return CALL(name##__Scalar)(*this, other __VA_OPT__(, ) __VA_ARGS__); \
  }
#define TENSOR_FIRST(symbol, name, ...)                                 \
  Tensor operator symbol(const Tensor& left, const Tensor& right) {     \
    return CALL(name##_Tensor)(left, right __VA_OPT__(, ) __VA_ARGS__); \
  }                                                                     \
  Tensor operator symbol(const Tensor& left, const Scalar& right) {     \
    return CALL(name##_Scalar)(left, right __VA_OPT__(, ) __VA_ARGS__); \
  }
// With a number on the left, the sides change places if an operator allows it.
#define MIRRORED(symbol, mirror, name, ...) \
  TENSOR_FIRST(symbol, name, __VA_ARGS__)   \
  Tensor operator symbol(const Scalar& left, const Tensor& right) { return right mirror left; }
#define UNMIRRORED(symbol, name, ...)                                      \
  TENSOR_FIRST(symbol, name, __VA_ARGS__)                                  \
  Tensor operator symbol(const Scalar& left, const Tensor& right) {        \
    Tensor result = filled_like(right, left);                              \
    return CALL(name##__Tensor)(result, right __VA_OPT__(, ) __VA_ARGS__); \
  }

// clang-format off
ASSIGNS(+=, add, 1) ASSIGNS(-=, sub, 1) ASSIGNS(*=, mul) ASSIGNS(/=, div)
MIRRORED(+, +, add, 1) MIRRORED(*, *, mul)
MIRRORED(&, &, bitwise_and) MIRRORED(|, |, bitwise_or) MIRRORED(^, ^, bitwise_xor)
MIRRORED(<, >, lt) MIRRORED(<=, >=, le) MIRRORED(>, <, gt) MIRRORED(>=, <=, ge) MIRRORED(==, ==, eq) MIRRORED(!=, !=, ne)
UNMIRRORED(-, sub, 1) UNMIRRORED(/, div) UNMIRRORED(%, remainder)
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

Tensor Tensor::index(std::initializer_list<indexing::TensorIndex> indices) const {
  return required(libtorch::index)(this, indices);
}
// clang-format on

Tensor& Tensor::index_put_(std::initializer_list<indexing::TensorIndex> indices, const Tensor& value) {
  required(libtorch::put_tensor)(this, indices, value);
  return *this;
}

Tensor& Tensor::index_put_(std::initializer_list<indexing::TensorIndex> indices, const Scalar& value) {
  required(libtorch::put_scalar)(this, indices, value);
  return *this;
}

}  // namespace at

namespace cukiln::light {

// A number that is in range is laid out as a `SymInt` is.
c10::ArrayRef<c10::SymInt> symbolic(c10::IntArrayRef numbers) {
  for (const int64_t number : numbers) std::ignore = c10::SymInt(number);
  return {reinterpret_cast<const c10::SymInt*>(numbers.data()), numbers.size()};
}

c10::OptionalArrayRef<c10::SymInt> symbolic(c10::OptionalIntArrayRef numbers) {
  return numbers ? std::optional(symbolic(*numbers)) : std::nullopt;
}

std::optional<c10::SymInt> symbolic(std::optional<int64_t> number) { return number; }

Tensor as_leaf(Tensor tensor, bool requires_grad) {
  if (tensor.requires_grad()) tensor = CALL(detach)(tensor);
  if (requires_grad) tensor.set_requires_grad(true);
  return tensor;
}

Tensor tensor_over(void* data, c10::IntArrayRef sizes, c10::OptionalIntArrayRef strides,
                   const c10::TensorOptions& options) {
  // torch ignores a memory format here.
  const std::vector<int64_t> steps = strides ? strides->vec() : contiguous_strides(sizes);
  TORCH_CHECK(steps.size() == sizes.size(), "there are ", sizes.size(), " sizes and ", steps.size(), " strides")
  Tensor* made = nullptr;
  const int32_t status = aoti_torch_create_tensor_from_blob_v2(
      data, static_cast<int64_t>(sizes.size()), sizes.data(), steps.data(), 0,
      static_cast<int32_t>(options.dtype().toScalarType()), static_cast<int32_t>(options.device().type()),
      options.device().index(), &made, static_cast<int32_t>(c10::kStrided), nullptr, 0);
  TORCH_CHECK(status == 0, "`from_blob` cannot make a tensor of this memory")
  return as_leaf(taken_from_shim(made), options.requires_grad());
}

// A tracer keeps this tensor as a constant, so it owns its memory, and is not made by an operator that would be traced.
Tensor tensor_of(const void* data, c10::ScalarType type, int64_t count, const c10::TensorOptions& options) {
  const int64_t stride = 1;
  Tensor* made = nullptr;
  const int32_t status = aoti_torch_empty_strided(1, &count, &stride, static_cast<int32_t>(type),
                                                  static_cast<int32_t>(c10::kCPU), -1, &made);
  TORCH_CHECK(status == 0, "cannot make a tensor of ", count, " elements")
  const Tensor source = taken_from_shim(made);
  if (count > 0) std::memcpy(source.data_ptr(), data, source.nbytes());
  const Tensor result = converted(source, c10::TensorOptions(options.dtype()).device(options.device()));
  return options.pinned_memory() ? pinned(result) : result;
}

c10::TensorOptions options_for_literals(c10::ScalarType type, const c10::TensorOptions& options) {
  const bool takes_default = type == c10::kFloat || type == c10::kDouble;
  return options.has_dtype() || takes_default ? options : options.dtype(type == c10::kInt ? c10::kLong : type);
}

Tensor leaf_of(const Scalar& value, const c10::TensorOptions& options) {
  return as_leaf(CALL(scalar_tensor)(value, options.scalar_type_opt(), options.layout_opt(), options.device_opt(),
                                     options.pinned_memory_opt()),
                 options.requires_grad());
}

// Filling each element checks its range, and is seen by tracers.
Tensor leaf_of(const std::vector<Scalar>& values, const c10::TensorOptions& options) {
  const auto count = static_cast<int64_t>(values.size());
  const Tensor filled =
      CALL(empty_memory_format)(symbolic(c10::IntArrayRef(count)), options.scalar_type_opt(), options.layout_opt(),
                                c10::Device(c10::kCPU), options.pinned_memory_opt(), {});
  for (int64_t i = 0; i < count; ++i) filled[i] = values[i];
  return as_leaf(converted(filled, options.device()), options.requires_grad());
}

Tensor gpu_bytes(size_t count) {
  return CALL(empty_memory_format)(symbolic(c10::IntArrayRef(static_cast<int64_t>(count))), c10::kByte, {},
                                   c10::Device(c10::kCUDA), {}, {});
}

}  // namespace cukiln::light
