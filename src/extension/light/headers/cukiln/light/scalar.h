// A number of any kind, as operators take it.
#pragma once

namespace c10 {

class alignas(16) Scalar {
 public:
  Scalar() : Scalar(0) {}
  // The forms for each width are those by which torch takes an enumerator, or a class that converts to a number.
  Scalar(int value) : Scalar(Kind::integer, value) {}
  Scalar(unsigned value) : Scalar(Kind::integer, value) {}
  Scalar(long value) : Scalar(Kind::integer, value) {}
  Scalar(long long value) : Scalar(Kind::integer, value) {}
  Scalar(unsigned long value) : Scalar(value > INT64_MAX ? Kind::large_integer : Kind::integer, value) {}
  template <class Bool, std::enable_if_t<std::is_same_v<Bool, bool>, int> = 0>
  Scalar(Bool value) : Scalar(Kind::boolean, value) {}
  Scalar(double value) : kind_(Kind::real), real_(value) {}
  Scalar(float value) : Scalar(double(value)) {}
  Scalar(Half value) : Scalar(float(value)) {}
  Scalar(BFloat16 value) : Scalar(float(value)) {}
  template <class T>
  Scalar(const complex<T>& value) : Scalar(from_parts(value.real(), value.imag())) {}
  static Scalar from_parts(double real, double imaginary);

  Scalar(const Scalar&) = default;
  Scalar& operator=(const Scalar&) = default;
  // torch passes it by reference, since it has a destructor.
  ~Scalar() {}

  bool isFloatingPoint() const { return kind_ == Kind::real; }
  bool isComplex() const { return kind_ == Kind::complex; }
  bool isBoolean() const { return kind_ == Kind::boolean; }
  bool isIntegral(bool includeBool) const {
    return kind_ == Kind::integer || kind_ == Kind::large_integer || (includeBool && isBoolean());
  }

  /// A value that does not fit is an error.
  template <class T>
  T to() const {
    if constexpr (is_complex<T>::value) {
      return T(real_part(), imaginary_part());
    } else {
      require_fit(CppTypeToScalarType<T>::value);
      if (isFloatingPoint()) return static_cast<T>(real_);
      if (isComplex()) return static_cast<T>(std::is_same_v<T, bool> ? real_ != 0 || imaginary_ != 0 : real_);
      return kind_ == Kind::large_integer ? static_cast<T>(static_cast<uint64_t>(integer_)) : static_cast<T>(integer_);
    }
  }
  double toDouble() const;
  float toFloat() const;
  int64_t toLong() const;
  int toInt() const;
  bool toBool() const;
  double real_part() const;
  double imaginary_part() const { return isComplex() ? imaginary_ : 0; }

 private:
  enum class Kind : int { real, integer, large_integer, complex, boolean };

  Scalar(Kind kind, int64_t value) : kind_(kind), integer_(value) {}
  void require_fit(ScalarType type) const;

  Kind kind_;
  int padding_[3] = {};
  union {
    double real_;
    int64_t integer_;
  };
  double imaginary_ = 0;
};

}  // namespace c10
