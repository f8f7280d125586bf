// The functions that torch writes by hand beside its operators.
#pragma once

namespace cukiln::light {

at::Tensor tensor_over(void* data, c10::IntArrayRef sizes, c10::OptionalIntArrayRef strides,
                       const c10::TensorOptions& options);
/// A copy of the host's `data`, whose elements are of `type`.
at::Tensor tensor_of(const void* data, c10::ScalarType type, int64_t count, const c10::TensorOptions& options);
/// The options, with the dtype that Python would choose for numbers of `type` if they have none.
c10::TensorOptions options_for_literals(c10::ScalarType type, const c10::TensorOptions& options);
at::Tensor leaf_of(const c10::Scalar& value, const c10::TensorOptions& options);
at::Tensor leaf_of(const std::vector<c10::Scalar>& values, const c10::TensorOptions& options);

}  // namespace cukiln::light

namespace at {

#ifdef __CUKILN_HAS_var
inline Tensor var(const Tensor& tensor, int dimension) { return tensor.var(dimension); }
#endif
#ifdef __CUKILN_HAS_std
inline Tensor std(const Tensor& tensor, int dimension) { return tensor.std(dimension); }
#endif
#ifdef __CUKILN_HAS_var_mean
inline auto var_mean(const Tensor& tensor, int dimension) { return var_mean(tensor, IntArrayRef{dimension}); }
#endif
#ifdef __CUKILN_HAS_std_mean
inline auto std_mean(const Tensor& tensor, int dimension) { return std_mean(tensor, IntArrayRef{dimension}); }
#endif

inline Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  return ::cukiln::light::tensor_over(data, sizes, std::nullopt, options);
}
inline Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options = {}) {
  return ::cukiln::light::tensor_over(data, sizes, strides, options);
}

template <class T>
Tensor tensor(ArrayRef<T> values, const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return ::cukiln::light::tensor_of(values.data(), CppTypeToScalarType<T>::value, int64_t(values.size()), options);
}
template <class T>
Tensor tensor(std::initializer_list<T> values, const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return tensor(ArrayRef<T>(values), options);
}
template <class T>
Tensor tensor(const std::vector<T>& values, const TensorOptions& options = CppTypeToScalarType<T>::value) {
  return tensor(ArrayRef<T>(values), options);
}

}  // namespace at

namespace torch {

using at::from_blob;

template <class T>
Tensor tensor(ArrayRef<T> values, const TensorOptions& options = {}) {
  const TensorOptions chosen = ::cukiln::light::options_for_literals(CppTypeToScalarType<T>::value, options);
  return ::cukiln::light::as_leaf(at::tensor(values, chosen), options.requires_grad());
}
template <class T>
Tensor tensor(std::initializer_list<T> values, const TensorOptions& options = {}) {
  return ::cukiln::light::leaf_of(std::vector<Scalar>(values.begin(), values.end()),
                                  ::cukiln::light::options_for_literals(CppTypeToScalarType<T>::value, options));
}
template <class T>
Tensor tensor(const std::vector<T>& values, const TensorOptions& options = {}) {
  return torch::tensor(ArrayRef<T>(values), options);
}
template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
Tensor tensor(T value, const TensorOptions& options = {}) {
  return ::cukiln::light::leaf_of(Scalar(value),
                                  ::cukiln::light::options_for_literals(CppTypeToScalarType<T>::value, options));
}

}  // namespace torch
