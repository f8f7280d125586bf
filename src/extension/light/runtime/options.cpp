// Devices and `TensorOptions`.
#include <charconv>
#include <ostream>

#include "torch_api.hpp"

using cukiln::light::joined;
using cukiln::light::required;
namespace libtorch = cukiln::light::libtorch;

namespace c10 {

Device::Device(DeviceType type, DeviceIndex index) : type_(type), index_(index) {}

Device Device::named(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find(':'));
  DeviceIndex index = -1;
  if (kind.size() < name.size()) {
    const auto [end, error] = std::from_chars(kind.end() + 1, name.end(), index);
    TORCH_CHECK(error == std::errc() && end == name.end() && index >= 0, "Invalid device string: '", name, "'")
  }
  if (kind == "cpu" || kind == "cuda") return {kind == "cpu" ? kCPU : kCUDA, index};
  for (const DeviceType type : {kMeta, kMPS, kXPU, kHIP, DeviceType::XLA, DeviceType::PrivateUse1}) {
    if (joined({type}) == kind) return {type, index};
  }
  AT_ERROR("Expected one of cpu, cuda, meta or another device type at start of device string: ", name);
}

std::ostream& operator<<(std::ostream& stream, DeviceType type) {
  required(libtorch::print_device_type)(stream, type);
  return stream;
}

std::ostream& operator<<(std::ostream& stream, const Device& device) {
  stream << device.type();
  return device.has_index() ? stream << ':' << static_cast<int>(device.index()) : stream;
}

std::ostream& operator<<(std::ostream& stream, Layout layout) {
  constexpr std::array kNames{"Strided",   "Sparse",    "SparseCsr", "Mkldnn",
                              "SparseCsc", "SparseBsr", "SparseBsc", "Jagged"};
  return stream << kNames.at(static_cast<size_t>(layout));
}

std::ostream& operator<<(std::ostream& stream, MemoryFormat format) {
  constexpr std::array kNames{"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};
  return stream << kNames.at(static_cast<size_t>(format));
}

TensorOptions::TensorOptions()
    : device_(kCPU),
      dtype_(scalarTypeToTypeMeta(kFloat)),
      layout_(kStrided),
      memory_format_(MemoryFormat::Contiguous),
      requires_grad_(false),
      pinned_memory_(false),
      has_device_(false),
      has_dtype_(false),
      has_layout_(false),
      has_requires_grad_(false),
      has_pinned_memory_(false),
      has_memory_format_(false) {}
TensorOptions::TensorOptions(Layout layout) : TensorOptions(TensorOptions().layout(layout)) {}
TensorOptions::TensorOptions(caffe2::TypeMeta dtype) : TensorOptions(TensorOptions().dtype(dtype)) {}
TensorOptions::TensorOptions(ScalarType dtype) : TensorOptions(TensorOptions().dtype(dtype)) {}
TensorOptions::TensorOptions(MemoryFormat format) : TensorOptions(TensorOptions().memory_format(format)) {}

TensorOptions TensorOptions::device(std::optional<Device> device) const {
  TensorOptions options = *this;
  options.has_device_ = device.has_value();
  options.device_ = device.value_or(device_);
  return options;
}

TensorOptions TensorOptions::dtype(std::optional<ScalarType> dtype) const {
  TensorOptions options = *this;
  options.has_dtype_ = dtype.has_value();
  if (dtype) options.dtype_ = scalarTypeToTypeMeta(*dtype);
  return options;
}

TensorOptions TensorOptions::dtype(caffe2::TypeMeta dtype) const { return this->dtype(dtype.toScalarType()); }

TensorOptions TensorOptions::layout(std::optional<Layout> layout) const {
  TensorOptions options = *this;
  options.has_layout_ = layout.has_value();
  options.layout_ = layout.value_or(layout_);
  return options;
}

TensorOptions TensorOptions::requires_grad(std::optional<bool> requires_grad) const {
  TensorOptions options = *this;
  options.has_requires_grad_ = requires_grad.has_value();
  options.requires_grad_ = requires_grad.value_or(false);
  return options;
}

TensorOptions TensorOptions::pinned_memory(std::optional<bool> is_pinned) const {
  TensorOptions options = *this;
  options.has_pinned_memory_ = is_pinned.has_value();
  options.pinned_memory_ = is_pinned.value_or(false);
  return options;
}

TensorOptions TensorOptions::memory_format(std::optional<MemoryFormat> format) const {
  TensorOptions options = *this;
  options.has_memory_format_ = format.has_value();
  options.memory_format_ = format.value_or(memory_format_);
  return options;
}

caffe2::TypeMeta TensorOptions::dtype() const {
  return has_dtype_ ? dtype_ : scalarTypeToTypeMeta(required(libtorch::default_dtype)());
}

std::optional<Device> TensorOptions::device_opt() const { return has_device_ ? std::optional(device_) : std::nullopt; }

std::optional<ScalarType> TensorOptions::scalar_type_opt() const {
  return has_dtype_ ? std::optional(dtype_.toScalarType()) : std::nullopt;
}

std::optional<Layout> TensorOptions::layout_opt() const { return has_layout_ ? std::optional(layout_) : std::nullopt; }

std::optional<bool> TensorOptions::pinned_memory_opt() const {
  return has_pinned_memory_ ? std::optional<bool>(pinned_memory_) : std::nullopt;
}

std::optional<MemoryFormat> TensorOptions::memory_format_opt() const {
  return has_memory_format_ ? std::optional(memory_format_) : std::nullopt;
}

std::optional<MemoryFormat> TensorOptions::memory_format_beside(std::optional<MemoryFormat> argument) const {
  TORCH_CHECK(!requires_grad(), "an operator of `at` takes no options with requires_grad; use the one of `torch`")
  TORCH_CHECK(!has_memory_format_ || !argument, "the memory format is set both in the options and as an argument")
  return has_memory_format_ ? memory_format_ : argument;
}

}  // namespace c10
