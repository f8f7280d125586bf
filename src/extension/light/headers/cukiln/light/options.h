// Devices, layouts and memory formats, and `TensorOptions`, which holds a choice of each.
#pragma once

namespace c10 {

constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA, kHIP = DeviceType::HIP, kXPU = DeviceType::XPU,
                     kMPS = DeviceType::MPS, kMeta = DeviceType::Meta;

struct Device {
  using Type = DeviceType;

  Device(DeviceType type, DeviceIndex index = -1);
  Device(const std::string& name) : Device(named(name)) {}
  /// From a name such as "cuda:1".
  static Device named(std::string_view name);

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ != -1; }
  void set_index(DeviceIndex index) { index_ = index; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_xpu() const { return type_ == kXPU; }
  bool is_mps() const { return type_ == kMPS; }
  bool is_meta() const { return type_ == kMeta; }
  std::string str() const;

  bool operator==(const Device& other) const { return type_ == other.type_ && index_ == other.index_; }
  bool operator!=(const Device& other) const { return !(*this == other); }

 private:
  DeviceType type_;
  DeviceIndex index_;
};

enum class Layout : int8_t { Strided, Sparse, SparseCsr, Mkldnn, SparseCsc, SparseBsr, SparseBsc, Jagged };
constexpr Layout kStrided = Layout::Strided, kSparse = Layout::Sparse, kSparseCsr = Layout::SparseCsr;

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

// Their symbols differ from those of torch's own, which the runtime calls.
[[gnu::abi_tag("light")]] std::ostream& operator<<(std::ostream& stream, DeviceType type);
[[gnu::abi_tag("light")]] std::ostream& operator<<(std::ostream& stream, const Device& device);
std::ostream& operator<<(std::ostream& stream, Layout layout);
std::ostream& operator<<(std::ostream& stream, MemoryFormat format);

inline std::string Device::str() const { return std::string(::cukiln::light::joined({*this})); }

struct TensorOptions {
  TensorOptions();
  TensorOptions(Layout layout);
  TensorOptions(caffe2::TypeMeta dtype);
  TensorOptions(ScalarType dtype);
  TensorOptions(MemoryFormat format);
  template <class... Parts, class = std::enable_if_t<std::is_constructible_v<Device, Parts&&...>>>
  TensorOptions(Parts&&... device_parts)
      : TensorOptions(TensorOptions().device(std::forward<Parts>(device_parts)...)) {}

  [[nodiscard]] TensorOptions device(std::optional<Device> device) const;
  template <class... Parts, class = std::enable_if_t<std::is_constructible_v<Device, Parts&&...>>>
  [[nodiscard]] TensorOptions device(Parts&&... parts) const {
    return device(std::optional<Device>(Device(std::forward<Parts>(parts)...)));
  }
  [[nodiscard]] TensorOptions device_index(DeviceIndex index) const { return device(kCUDA, index); }
  [[nodiscard]] TensorOptions dtype(std::optional<ScalarType> dtype) const;
  [[nodiscard]] TensorOptions dtype(caffe2::TypeMeta dtype) const;
  template <class T>
  TensorOptions& dtype() {
    return *this = dtype(CppTypeToScalarType<T>::value);
  }
  [[nodiscard]] TensorOptions layout(std::optional<Layout> layout) const;
  [[nodiscard]] TensorOptions requires_grad(std::optional<bool> requires_grad) const;
  [[nodiscard]] TensorOptions pinned_memory(std::optional<bool> is_pinned) const;
  [[nodiscard]] TensorOptions memory_format(std::optional<MemoryFormat> format) const;

  Device device() const { return has_device_ ? device_ : Device(kCPU); }
  DeviceIndex device_index() const { return device().index(); }
  caffe2::TypeMeta dtype() const;
  Layout layout() const { return has_layout_ ? layout_ : kStrided; }
  bool requires_grad() const { return has_requires_grad_ && requires_grad_; }
  bool pinned_memory() const { return has_pinned_memory_ && pinned_memory_; }
  bool has_device() const { return has_device_; }
  bool has_dtype() const { return has_dtype_; }

  std::optional<Device> device_opt() const;
  std::optional<ScalarType> scalar_type_opt() const;
  std::optional<Layout> layout_opt() const;
  std::optional<bool> pinned_memory_opt() const;
  std::optional<MemoryFormat> memory_format_opt() const;
  /// For an operator that has an argument for the memory format too. Only one of the two may be set.
  std::optional<MemoryFormat> memory_format_beside(std::optional<MemoryFormat> argument) const;

 private:
  Device device_;
  caffe2::TypeMeta dtype_;
  Layout layout_;
  MemoryFormat memory_format_;
  bool requires_grad_ : 1, pinned_memory_ : 1;
  bool has_device_ : 1, has_dtype_ : 1, has_layout_ : 1;
  bool has_requires_grad_ : 1, has_pinned_memory_ : 1, has_memory_format_ : 1;
};

inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions dtype(caffe2::TypeMeta type) { return type; }
template <class T>
TensorOptions dtype() {
  return CppTypeToScalarType<T>::value;
}
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
inline TensorOptions requires_grad(bool requires_grad = true) { return TensorOptions().requires_grad(requires_grad); }

}  // namespace c10
