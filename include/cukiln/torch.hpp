// The adapter for libtorch. It is compiled by its user, so cukiln itself is tied to no release of torch.
#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <array>
#include <cukiln/cukiln.hpp>
#include <optional>

// From torch's stable C interface, which needs none of CUDA's headers.
extern "C" std::int32_t aoti_torch_get_current_cuda_stream(std::int32_t device_index, void** ret_stream);

namespace cukiln::torch {

/// The `DType` of one of torch's.
inline DType dtype(at::ScalarType type) {
  using at::ScalarType;
  // In the order of `DType`.
  constexpr std::array kTypes{ScalarType::Undefined,   ScalarType::Bool,         ScalarType::Char,
                              ScalarType::Short,       ScalarType::Int,          ScalarType::Long,
                              ScalarType::Byte,        ScalarType::UInt16,       ScalarType::UInt32,
                              ScalarType::UInt64,      ScalarType::Half,         ScalarType::BFloat16,
                              ScalarType::Float,       ScalarType::Double,       ScalarType::Float8_e4m3fn,
                              ScalarType::Float8_e5m2, ScalarType::ComplexFloat, ScalarType::ComplexDouble};
  const auto* found = std::find(kTypes.begin(), kTypes.end(), type);
  return found == kTypes.end() ? DType::other : static_cast<DType>(found - kTypes.begin());
}

/// A view of a tensor, which must outlive it. One whose memory does not hold its values is an `ArgumentError`.
inline Tensor view(const at::Tensor& tensor) {
  if (!tensor.defined() || !tensor.has_storage() || tensor.layout() != at::kStrided || tensor.is_nested()) {
    throw ArgumentError("a tensor is undefined, sparse or nested, and so is not one array in memory");
  }
  if (tensor.is_neg() || tensor.is_conj())
    throw ArgumentError("a tensor is a negative or conjugate view; call resolve_neg() or resolve_conj() on it");
  const Tensor result{tensor.is_cuda() ? tensor.data_ptr() : nullptr,
                      torch::dtype(tensor.scalar_type()),
                      tensor.is_cuda() ? tensor.get_device() : kHost,
                      {tensor.sizes().data(), tensor.sizes().size()},
                      {tensor.strides().data(), tensor.strides().size()}};
  if (tensor.is_cuda() && result.data == nullptr && result.numel() > 0) throw ArgumentError("a tensor has no memory");
  return result;
}

/// torch's current stream on a device.
inline Stream current_stream(int device) {
  Stream stream = nullptr;
  if (aoti_torch_get_current_cuda_stream(device, &stream) != 0)
    throw LaunchError("torch has no stream on cuda:" + std::to_string(device));
  return stream;
}

namespace detail {

template <class T>
decltype(auto) adapt(const T& value) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    return view(value);
  } else if constexpr (std::is_same_v<T, std::optional<at::Tensor>>) {
    return value && value->defined() ? std::optional(view(*value)) : std::nullopt;
  } else if constexpr (std::is_same_v<T, at::Half> || std::is_same_v<T, at::BFloat16>) {
    return static_cast<float>(value);
  } else {
    return (value);
  }
}

inline void launch(const Kernel& kernel, Launch config, std::initializer_list<Argument> arguments) {
  if (config.device == kAnyDevice) config.device = device_of_tensors(arguments);
  if (config.device == kAnyDevice) config.device = current_device();
  if (config.stream == nullptr) config.stream = current_stream(config.device);
  kernel.launch(config, arguments);
}

}  // namespace detail

/// Launches with `at::Tensor`s among the arguments, on their device, and on torch's current stream unless `config`
/// names one. Inside `pointer` and `by_field`, write `view(tensor)`.
template <class... Values>
void launch(const Kernel& kernel, const Launch& config, const Values&... values) {
  detail::launch(kernel, config, {Argument(detail::adapt(values))...});
}

}  // namespace cukiln::torch
