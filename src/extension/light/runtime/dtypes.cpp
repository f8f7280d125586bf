// The table of dtypes, and the conversions of a `Scalar`.
#include <ostream>

#include "torch_api.hpp"

namespace {

using c10::ScalarType;

enum class Family : uint8_t { integer, real, complex, other };

struct Facts {
  ScalarType type;
  const char* name;
  const char* in_python;
  const char* in_cpp;
  size_t bytes;
  Family family;
  /// The range of an integer or a real number.
  long double least = 0;
  long double most = 0;
};

template <class T>
constexpr Facts number(ScalarType type, const char* name, const char* in_python, const char* in_cpp) {
  const Family family = std::is_integral_v<T> ? Family::integer : Family::real;
  return {type,
          name,
          in_python,
          in_cpp,
          sizeof(T),
          family,
          std::numeric_limits<T>::lowest(),
          std::numeric_limits<T>::max()};
}

constexpr auto kDtypes = std::to_array<Facts>({
    number<uint8_t>(ScalarType::Byte, "Byte", "uint8", "unsigned char"),
    number<int8_t>(ScalarType::Char, "Char", "int8", "signed char"),
    number<int16_t>(ScalarType::Short, "Short", "int16", "short int"),
    number<int32_t>(ScalarType::Int, "Int", "int32", "int"),
    number<int64_t>(ScalarType::Long, "Long", "int64", "long int"),
    {ScalarType::Half, "Half", "float16", "c10::Half", 2, Family::real, -65504, 65504},
    number<float>(ScalarType::Float, "Float", "float32", "float"),
    number<double>(ScalarType::Double, "Double", "float64", "double"),
    {ScalarType::ComplexHalf, "ComplexHalf", "complex32", "c10::complex<c10::Half>", 4, Family::complex},
    {ScalarType::ComplexFloat, "ComplexFloat", "complex64", "c10::complex<float>", 8, Family::complex},
    {ScalarType::ComplexDouble, "ComplexDouble", "complex128", "c10::complex<double>", 16, Family::complex},
    {ScalarType::Bool, "Bool", "bool", "bool", 1, Family::other},
    {ScalarType::QInt8, "QInt8", "qint8", "c10::qint8", 1, Family::other},
    {ScalarType::QUInt8, "QUInt8", "quint8", "c10::quint8", 1, Family::other},
    {ScalarType::QInt32, "QInt32", "qint32", "c10::qint32", 4, Family::other},
    {ScalarType::BFloat16, "BFloat16", "bfloat16", "c10::BFloat16", 2, Family::real, -0x1.fep127, 0x1.fep127},
    {ScalarType::QUInt4x2, "QUInt4x2", "quint4x2", "c10::quint4x2", 1, Family::other},
    {ScalarType::QUInt2x4, "QUInt2x4", "quint2x4", "c10::quint2x4", 1, Family::other},
    {ScalarType::Bits1x8, "Bits1x8", "bits1x8", "c10::bits1x8", 1, Family::other},
    {ScalarType::Bits2x4, "Bits2x4", "bits2x4", "c10::bits2x4", 1, Family::other},
    {ScalarType::Bits4x2, "Bits4x2", "bits4x2", "c10::bits4x2", 1, Family::other},
    {ScalarType::Bits8, "Bits8", "bits8", "c10::bits8", 1, Family::other},
    {ScalarType::Bits16, "Bits16", "bits16", "c10::bits16", 2, Family::other},
    {ScalarType::Float8_e5m2, "Float8_e5m2", "float8_e5m2", "c10::Float8_e5m2", 1, Family::real, -57344, 57344},
    {ScalarType::Float8_e4m3fn, "Float8_e4m3fn", "float8_e4m3fn", "c10::Float8_e4m3fn", 1, Family::real, -448, 448},
    {ScalarType::Float8_e5m2fnuz, "Float8_e5m2fnuz", "float8_e5m2fnuz", "c10::Float8_e5m2fnuz", 1, Family::real, -57344,
     57344},
    {ScalarType::Float8_e4m3fnuz, "Float8_e4m3fnuz", "float8_e4m3fnuz", "c10::Float8_e4m3fnuz", 1, Family::real, -240,
     240},
    number<uint16_t>(ScalarType::UInt16, "UInt16", "uint16", "short unsigned int"),
    number<uint32_t>(ScalarType::UInt32, "UInt32", "uint32", "unsigned int"),
    number<uint64_t>(ScalarType::UInt64, "UInt64", "uint64", "long unsigned int"),
    {ScalarType::Float8_e8m0fnu, "Float8_e8m0fnu", "float8_e8m0fnu", "c10::Float8_e8m0fnu", 1, Family::real, 0,
     0x1p127},
    {ScalarType::Float4_e2m1fn_x2, "Float4_e2m1fn_x2", "float4_e2m1fn_x2", "c10::Float4_e2m1fn_x2", 1, Family::real},
});

constexpr Facts kUnknown{ScalarType::Byte, "UNKNOWN_SCALAR", nullptr, "an unknown type", 0, Family::other};

const Facts& facts_of(ScalarType type) {
  // All but the last few are in the table at their own numbers.
  const auto number = static_cast<size_t>(type);
  if (number < kDtypes.size() && kDtypes[number].type == type) return kDtypes[number];
  const auto* found = std::ranges::find(kDtypes, type, &Facts::type);
  return found == kDtypes.end() ? kUnknown : *found;
}

}  // namespace

const char* cukiln::light::python_name(ScalarType type) { return facts_of(type).in_python; }

std::string_view caffe2::TypeMeta::name() const { return facts_of(toScalarType()).in_cpp; }
std::ostream& caffe2::operator<<(std::ostream& stream, TypeMeta type) { return stream << type.name(); }

namespace c10 {

const char* toString(ScalarType type) { return facts_of(type).name; }
std::ostream& operator<<(std::ostream& stream, ScalarType type) { return stream << toString(type); }
std::ostream& operator<<(std::ostream& stream, const Half& value) { return stream << static_cast<float>(value); }
std::ostream& operator<<(std::ostream& stream, const BFloat16& value) { return stream << static_cast<float>(value); }

size_t elementSize(ScalarType type) {
  const size_t bytes = facts_of(type).bytes;
  TORCH_CHECK(bytes != 0, "cukiln's light headers do not know the size of the dtype ", static_cast<int>(type))
  return bytes;
}

bool isFloatingType(ScalarType type) { return facts_of(type).family == Family::real; }
bool isComplexType(ScalarType type) { return facts_of(type).family == Family::complex; }
bool isIntegralType(ScalarType type, bool includeBool) {
  return facts_of(type).family == Family::integer || (includeBool && type == kBool);
}

SymInt::SymInt(int64_t value) : value_(value) {
  constexpr int64_t kLeast = -(int64_t{1} << 62);
  TORCH_CHECK(value >= kLeast, "a size or an index of ", value, " is out of range")
}

Scalar Scalar::from_parts(double real, double imaginary) {
  Scalar scalar(real);
  scalar.kind_ = Kind::complex;
  scalar.imaginary_ = imaginary;
  return scalar;
}

double Scalar::real_part() const {
  TORCH_CHECK(kind_ <= Kind::boolean, "cukiln's light headers cannot read a symbolic number")
  if (isFloatingPoint() || isComplex()) return real_;
  return kind_ == Kind::large_integer ? static_cast<double>(static_cast<uint64_t>(integer_))
                                      : static_cast<double>(integer_);
}

void Scalar::require_fit(ScalarType type) const {
  const Facts& target = facts_of(type);
  long double value = real_part();
  if (type == kBool) return;
  bool fits = !isComplex() || imaginary_ == 0;
  if (isIntegral(true)) {
    value = kind_ == Kind::large_integer ? static_cast<long double>(static_cast<uint64_t>(integer_)) : integer_;
    // A negative integer wraps around in an unsigned type.
    if (target.family == Family::integer && target.least == 0) value = std::abs(value);
  }
  if (std::isfinite(value) || target.family != Family::real)
    fits = fits && value >= target.least && value <= target.most;
  TORCH_CHECK(fits, "value cannot be converted to type ", target.in_cpp, " without overflow")
}

double Scalar::toDouble() const { return to<double>(); }
float Scalar::toFloat() const { return to<float>(); }
int64_t Scalar::toLong() const { return to<int64_t>(); }
int Scalar::toInt() const { return to<int>(); }
bool Scalar::toBool() const { return to<bool>(); }

}  // namespace c10
