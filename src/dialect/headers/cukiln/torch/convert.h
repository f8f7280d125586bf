// `c10::convert`, by which torch's kernels change the type of an element.
#pragma once

#ifdef __CUDACC_RTC__
#include <cukiln/std/type_traits.h>
#endif

#include "/<flags>/torch/rounds_doubles_once"

namespace __cukiln_convert {

template <class _Tp, class = void>
constexpr bool __is_narrow = false;
template <class _Tp>
constexpr bool __is_narrow<_Tp, ::std::void_t<typename _Tp::from_bits_t>> = true;

// A narrow float is made from a float. Later releases keep in its last bit whether the double had more, so that the
// second rounding gives what a single one would.
__CUKILN_SHARED inline float __to_float(double __value) {
  if (!__cukiln_torch_rounds_doubles_once) return __value;
#ifdef __CUDA_ARCH__
  const float __truncated = __double2float_rz(__value);
#else
  const float __nearest = __value;
  const float __truncated = fabs(__nearest) > fabs(__value) ? nextafterf(__nearest, 0) : __nearest;
#endif
  return __cukiln_bits::__as_float(__cukiln_bits::__of(__truncated) | (__value == __value && __truncated != __value));
}

}  // namespace __cukiln_convert

namespace c10 {

template <class _To, class _From>
struct static_cast_with_inter_type {
  __CUKILN_SHARED static _To apply(_From __value) {
    using _Part = typename scalar_value_type<_To>::type;
    if constexpr (is_complex<_From>::value && ::std::is_same_v<_To, bool>) {
      return __value.real() || __value.imag();
    } else if constexpr (is_complex<_From>::value && !is_complex<_To>::value) {
      return static_cast_with_inter_type<_To, decltype(__value.real())>::apply(__value.real());
    } else if constexpr (::std::is_same_v<_To, uint8_t>) {
      // A negative float then wraps.
      return static_cast<uint8_t>(static_cast<int64_t>(__value));
    } else if constexpr (::std::is_same_v<_To, complex<Half>> && is_complex<_From>::value) {
      using _Convert = static_cast_with_inter_type<_Part, decltype(__value.real())>;
      return _To(_Convert::apply(__value.real()), _Convert::apply(__value.imag()));
    } else if constexpr (::std::is_same_v<_To, complex<Half>>) {
      return _To(static_cast_with_inter_type<_Part, _From>::apply(__value), _Part(0));
    } else if constexpr (::std::is_same_v<_From, double> && __cukiln_convert::__is_narrow<_To>) {
      return _To(__cukiln_convert::__to_float(__value));
    } else {
      return static_cast<_To>(__value);
    }
  }
};

template <class _To, class _From>
__CUKILN_SHARED _To convert(_From __value) {
  return static_cast_with_inter_type<_To, _From>::apply(__value);
}

}  // namespace c10
