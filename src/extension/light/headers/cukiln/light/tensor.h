// `Tensor`, which is a counted reference to one of torch's. It keeps no copy of any metadata. The methods that are
// operators are generated from torch's schemas, and the rest are here.
#pragma once

namespace at {

namespace indexing {
class TensorIndex;
}

/// What `Tensor::type` gives.
class DeprecatedTypeProperties {
 public:
  DeprecatedTypeProperties(DeviceType device, Layout layout, ScalarType dtype)
      : device_(device), layout_(layout), dtype_(dtype) {}

  ScalarType scalarType() const { return dtype_; }
  DeviceType device_type() const { return device_; }
  bool is_cuda() const { return device_ == kCUDA; }
  bool is_sparse() const { return layout_ == kSparse; }
  TensorOptions options() const;
  operator TensorOptions() const { return options(); }
  std::string toString() const { return std::string(name()) + "Type"; }

  bool operator==(const DeprecatedTypeProperties& other) const {
    return device_ == other.device_ && layout_ == other.layout_ && dtype_ == other.dtype_;
  }
  bool operator!=(const DeprecatedTypeProperties& other) const { return !(*this == other); }

 private:
  /// Such as "CUDAFloat".
  std::string_view name() const;

  DeviceType device_;
  Layout layout_;
  ScalarType dtype_;
};

using TensorList = ArrayRef<Tensor>;

class Tensor {
 public:
  Tensor() noexcept;
  Tensor(const Tensor& other) noexcept;
  Tensor(Tensor&& other) noexcept;
  ~Tensor();

  Tensor& operator=(const Tensor& other) & noexcept;
  Tensor& operator=(Tensor&& other) & noexcept;
  // Assigning to a temporary, as in `x[0] = 1`, writes its elements.
  Tensor& operator=(const Scalar& value) &&;
  Tensor& operator=(const Tensor& other) &&;
  Tensor& operator=(Tensor&& other) &&;

  bool defined() const;
  bool is_same(const Tensor& other) const { return state_ == other.state_; }
  void reset() { *this = Tensor(); }

  int64_t dim() const;
  int64_t ndimension() const { return dim(); }
  int64_t numel() const;
  IntArrayRef sizes() const;
  IntArrayRef strides() const;
  int64_t size(int64_t dimension) const;
  int64_t stride(int64_t dimension) const;
  int64_t storage_offset() const;
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  bool is_non_overlapping_and_dense() const;
  MemoryFormat suggest_memory_format() const;

  ScalarType scalar_type() const;
  caffe2::TypeMeta dtype() const { return scalarTypeToTypeMeta(scalar_type()); }
  int64_t element_size() const { return static_cast<int64_t>(itemsize()); }
  size_t itemsize() const { return elementSize(scalar_type()); }
  size_t nbytes() const;
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }

  Device device() const;
  DeviceIndex get_device() const { return device().index(); }
  bool is_cpu() const { return is_on(kCPU); }
  bool is_cuda() const { return is_on(kCUDA); }
  bool is_xpu() const { return is_on(kXPU); }
  bool is_mps() const { return is_on(kMPS); }
  bool is_meta() const { return is_on(kMeta); }
  Layout layout() const;
  bool is_sparse() const { return layout() == kSparse; }
  TensorOptions options() const;
  DeprecatedTypeProperties type() const;
  std::string toString() const { return defined() ? type().toString() : "UndefinedType"; }

  bool requires_grad() const;
  const Tensor& set_requires_grad(bool requires_grad) const;

  void* data_ptr() const;
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <class T>
  T* data_ptr() const {
    return static_cast<T*>(data_of_type(CppTypeToScalarType<T>::value));
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }
  template <class T>
  const T* const_data_ptr() const {
    return data_ptr<std::remove_const_t<T>>();
  }
  template <class T>
  T* data() const {
    return data_ptr<T>();
  }

  // An accessor of a temporary would outlive its sizes.
  template <class T, size_t kRank>
  TensorAccessor<T, kRank> accessor() const& {
    require_rank(kRank);
    return {data_ptr<std::remove_const_t<T>>(), sizes().data(), strides().data()};
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
  GenericPackedTensorAccessor<T, kRank, Traits, Index> packed_accessor() const& {
    require_rank(kRank);
    return {data_ptr<std::remove_const_t<T>>(), sizes().data(), strides().data()};
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, kRank, Traits> packed_accessor64() const& {
    return packed_accessor<T, kRank, Traits, int64_t>();
  }
  template <class T, size_t kRank, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, kRank, Traits> packed_accessor32() const& {
    TORCH_CHECK(numel() <= INT32_MAX,
                "numel needs to be smaller than int32_t max; otherwise, please use packed_accessor64")
    return packed_accessor<T, kRank, Traits, int32_t>();
  }
  template <class T, size_t kRank>
  void accessor() && = delete;

  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }

  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  Tensor cpu() const;
  Tensor cuda() const;
  Tensor toType(ScalarType type) const;
  Tensor to(caffe2::TypeMeta type, bool non_blocking = false, bool copy = false) const;
  Tensor to(Device device, caffe2::TypeMeta type, bool non_blocking = false, bool copy = false) const;

  Tensor operator[](int64_t index) const;
  Tensor operator[](const Scalar& index) const;
  Tensor operator[](const Tensor& index) const;
  Tensor operator-() const;
  Tensor operator~() const;
  Tensor& operator+=(const Tensor& other);
  Tensor& operator+=(const Scalar& other);
  Tensor& operator-=(const Tensor& other);
  Tensor& operator-=(const Scalar& other);
  Tensor& operator*=(const Tensor& other);
  Tensor& operator*=(const Scalar& other);
  Tensor& operator/=(const Tensor& other);
  Tensor& operator/=(const Scalar& other);

  // Their symbols differ from those of torch's own, which the runtime calls.
  [[gnu::abi_tag("light")]] Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
  [[gnu::abi_tag("light")]] Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices,
                                               const Tensor& value);
  [[gnu::abi_tag("light")]] Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices,
                                               const Scalar& value);

  __CUKILN_TENSOR_METHODS

  // Without these, a dimension would be taken for the argument `unbiased`.
#ifdef __CUKILN_HAS_var
  Tensor var(int dimension) const { return var(IntArrayRef{dimension}); }
#endif
#ifdef __CUKILN_HAS_std
  Tensor std(int dimension) const { return std(IntArrayRef{dimension}); }
#endif

 private:
  bool is_on(DeviceType type) const;
  void* data_of_type(ScalarType type) const;
  void require_rank(size_t rank) const;

  /// torch's `TensorImpl`.
  void* state_;
};

#define __CUKILN_BINARY(symbol)                                    \
  Tensor operator symbol(const Tensor& left, const Tensor& right); \
  Tensor operator symbol(const Tensor& left, const Scalar& right); \
  Tensor operator symbol(const Scalar& left, const Tensor& right);
// clang-format off
__CUKILN_BINARY(+) __CUKILN_BINARY(-) __CUKILN_BINARY(*) __CUKILN_BINARY(/) __CUKILN_BINARY(%)
__CUKILN_BINARY(&) __CUKILN_BINARY(|) __CUKILN_BINARY(^)
__CUKILN_BINARY(<) __CUKILN_BINARY(<=) __CUKILN_BINARY(>) __CUKILN_BINARY(>=) __CUKILN_BINARY(==) __CUKILN_BINARY(!=)

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);
// clang-format on

inline int64_t numel(const Tensor& tensor) { return tensor.numel(); }
inline int64_t size(const Tensor& tensor, int64_t dimension) { return tensor.size(dimension); }
inline int64_t stride(const Tensor& tensor, int64_t dimension) { return tensor.stride(dimension); }
inline bool is_floating_point(const Tensor& tensor) { return tensor.is_floating_point(); }
std::optional<Device> device_of(const Tensor& tensor);

}  // namespace at
