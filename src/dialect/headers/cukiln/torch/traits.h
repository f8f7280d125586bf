// The types that torch computes and accumulates in on a GPU, and those that its dtypes stand for.
#pragma once

namespace at {

template <class _Tp>
struct OpMathType {
  using type = _Tp;
};
template <class _Tp>
using opmath_type = typename OpMathType<_Tp>::type;

template <class _Tp, DeviceType _Device>
struct AccumulateTypeDevice {};
template <class _Tp, bool _IsCuda>
struct AccumulateType : AccumulateTypeDevice<_Tp, _IsCuda ? DeviceType::CUDA : DeviceType::CPU> {};
template <class _Tp, bool _IsCuda>
using acc_type = typename AccumulateType<_Tp, _IsCuda>::type;
template <class _Tp, DeviceType _Device>
using acc_type_device = typename AccumulateTypeDevice<_Tp, _Device>::type;

#define __CUKILN_ACCUMULATES(_Tp, _OnGpu, _OnCpu)      \
  template <>                                          \
  struct AccumulateTypeDevice<_Tp, DeviceType::CUDA> { \
    using type = _OnGpu;                               \
  };                                                   \
  template <>                                          \
  struct AccumulateTypeDevice<_Tp, DeviceType::CPU> {  \
    using type = _OnCpu;                               \
  };
#define __CUKILN_WIDENS(_Tp, _Wider)        \
  __CUKILN_ACCUMULATES(_Tp, _Wider, _Wider) \
  template <>                               \
  struct OpMathType<_Tp> {                  \
    using type = _Wider;                    \
  };

// clang-format off
__CUKILN_WIDENS(Half, float) __CUKILN_WIDENS(BFloat16, float) __CUKILN_WIDENS(Float8_e4m3fn, float)
__CUKILN_WIDENS(Float8_e5m2, float) __CUKILN_WIDENS(Float8_e4m3fnuz, float) __CUKILN_WIDENS(Float8_e5m2fnuz, float)
__CUKILN_WIDENS(complex<Half>, complex<float>)
#ifdef __CUKILN_HAS_CUDAS_FLOATS
__CUKILN_ACCUMULATES(__half, float, float)
#endif
__CUKILN_ACCUMULATES(float, float, double)
__CUKILN_ACCUMULATES(double, double, double) __CUKILN_ACCUMULATES(bool, bool, bool)
__CUKILN_ACCUMULATES(char, int64_t, int64_t) __CUKILN_ACCUMULATES(int8_t, int64_t, int64_t)
__CUKILN_ACCUMULATES(uint8_t, int64_t, int64_t) __CUKILN_ACCUMULATES(int16_t, int64_t, int64_t)
__CUKILN_ACCUMULATES(int32_t, int64_t, int64_t) __CUKILN_ACCUMULATES(int64_t, int64_t, int64_t)
__CUKILN_ACCUMULATES(complex<float>, complex<float>, complex<double>)
__CUKILN_ACCUMULATES(complex<double>, complex<double>, complex<double>)
    // clang-format on

    namespace Reduction {
  enum Reduction { None, Mean, Sum, END };
}

}  // namespace at

#if defined(__cukiln_uses_is_complex) || defined(__cukiln_uses_is_reduced_floating_point) || \
    defined(__cukiln_uses_scalar_value_type) || defined(__cukiln_uses_convert) ||            \
    defined(__cukiln_uses_static_cast_with)
#ifdef __CUDACC_RTC__
#include <cukiln/std/type_traits.h>
#endif

namespace std {
template <class _Tp>
class complex;
}

namespace c10 {

template <class _Tp>
struct scalar_value_type {
  using type = _Tp;
};
template <class _Tp>
struct scalar_value_type<complex<_Tp>> : scalar_value_type<_Tp> {};
template <class _Tp>
struct scalar_value_type<::std::complex<_Tp>> : scalar_value_type<_Tp> {};
template <class _Tp>
struct is_complex : ::std::bool_constant<!::std::is_same_v<typename scalar_value_type<_Tp>::type, _Tp>> {};

template <class _Tp>
constexpr bool is_reduced_floating_point_v = ::std::is_same_v<_Tp, Half> || ::std::is_same_v<_Tp, BFloat16>;
template <class _Tp>
struct is_reduced_floating_point : ::std::bool_constant<is_reduced_floating_point_v<_Tp>> {};

}  // namespace c10
#endif

#if defined(__cukiln_uses_ScalarTypeToCPPType) || defined(__cukiln_uses_CppTypeToScalarType)
namespace c10 {

template <class _Tp>
struct CppTypeToScalarType;
namespace impl {
template <ScalarType _Type>
struct ScalarTypeToCPPType;
template <ScalarType _Type>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<_Type>::type;
}  // namespace impl

#define __CUKILN_DTYPE(__name, _Tp)                         \
  template <>                                               \
  struct CppTypeToScalarType<_Tp> {                         \
    static constexpr ScalarType value = ScalarType::__name; \
  };                                                        \
  template <>                                               \
  struct impl::ScalarTypeToCPPType<ScalarType::__name> {    \
    using type = _Tp;                                       \
  };

// clang-format off
__CUKILN_DTYPE(Byte, uint8_t) __CUKILN_DTYPE(Char, int8_t) __CUKILN_DTYPE(Short, int16_t) __CUKILN_DTYPE(Int, int32_t)
__CUKILN_DTYPE(Long, int64_t) __CUKILN_DTYPE(Half, Half) __CUKILN_DTYPE(Float, float) __CUKILN_DTYPE(Double, double)
__CUKILN_DTYPE(Bool, bool) __CUKILN_DTYPE(BFloat16, BFloat16) __CUKILN_DTYPE(Float8_e5m2, Float8_e5m2)
__CUKILN_DTYPE(Float8_e4m3fn, Float8_e4m3fn) __CUKILN_DTYPE(ComplexFloat, complex<float>)
__CUKILN_DTYPE(ComplexDouble, complex<double>) __CUKILN_DTYPE(ComplexHalf, complex<Half>)
__CUKILN_DTYPE(Float8_e5m2fnuz, Float8_e5m2fnuz) __CUKILN_DTYPE(Float8_e4m3fnuz, Float8_e4m3fnuz)
__CUKILN_DTYPE(UInt16, uint16_t) __CUKILN_DTYPE(UInt32, uint32_t) __CUKILN_DTYPE(UInt64, uint64_t)
// clang-format on

}  // namespace c10
#endif
