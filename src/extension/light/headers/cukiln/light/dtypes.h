// The names and the properties of dtypes. cukiln/torch/shared.h has `ScalarType` itself.
#pragma once

namespace c10 {

const char* toString(ScalarType type);
std::ostream& operator<<(std::ostream& stream, ScalarType type);
std::ostream& operator<<(std::ostream& stream, const Half& value);
std::ostream& operator<<(std::ostream& stream, const BFloat16& value);

size_t elementSize(ScalarType type);
bool isFloatingType(ScalarType type);
bool isComplexType(ScalarType type);
bool isIntegralType(ScalarType type, bool includeBool);

}  // namespace c10

namespace caffe2 {

/// What `Tensor::dtype` gives.
class TypeMeta {
 public:
  static TypeMeta fromScalarType(c10::ScalarType type) { return TypeMeta(type); }
  template <class T>
  static TypeMeta Make() {
    return TypeMeta(c10::CppTypeToScalarType<T>::value);
  }

  TypeMeta& operator=(c10::ScalarType type) { return *this = TypeMeta(type); }

  c10::ScalarType toScalarType() const { return static_cast<c10::ScalarType>(index_); }
  bool isScalarType(c10::ScalarType type) const { return toScalarType() == type; }
  template <class T>
  bool Match() const {
    return *this == Make<T>();
  }
  size_t itemsize() const { return c10::elementSize(toScalarType()); }
  /// The name of the type in C++.
  std::string_view name() const;

  friend bool operator==(TypeMeta left, TypeMeta right) { return left.index_ == right.index_; }
  friend bool operator!=(TypeMeta left, TypeMeta right) { return left.index_ != right.index_; }
  friend bool operator==(TypeMeta left, c10::ScalarType right) { return left.isScalarType(right); }
  friend bool operator!=(TypeMeta left, c10::ScalarType right) { return !left.isScalarType(right); }
  friend bool operator==(c10::ScalarType left, TypeMeta right) { return right.isScalarType(left); }
  friend bool operator!=(c10::ScalarType left, TypeMeta right) { return !right.isScalarType(left); }

 private:
  explicit TypeMeta(c10::ScalarType type) : index_(static_cast<uint16_t>(type)) {}

  uint16_t index_;
};

std::ostream& operator<<(std::ostream& stream, TypeMeta type);

}  // namespace caffe2

namespace c10 {

inline caffe2::TypeMeta scalarTypeToTypeMeta(ScalarType type) { return caffe2::TypeMeta::fromScalarType(type); }
inline ScalarType typeMetaToScalarType(caffe2::TypeMeta type) { return type.toScalarType(); }

}  // namespace c10

namespace torch {

using Dtype = at::ScalarType;
constexpr Dtype kUInt8 = at::kByte, kInt8 = at::kChar, kInt16 = at::kShort, kInt32 = at::kInt, kInt64 = at::kLong;
constexpr Dtype kFloat16 = at::kHalf, kFloat32 = at::kFloat, kFloat64 = at::kDouble;
constexpr Dtype kU8 = kUInt8, kI8 = kInt8, kI16 = kInt16, kI32 = kInt32, kI64 = kInt64;
constexpr Dtype kF16 = kFloat16, kF32 = kFloat32, kF64 = kFloat64;

}  // namespace torch
