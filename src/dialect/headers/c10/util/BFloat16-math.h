// With this header, the functions of `std` give a Half or a BFloat16 for one, where they would otherwise give a float.
#pragma once

#include <cukiln/torch.h>

namespace std {

#define __CUKILN_NARROW_MATH(__name)                                                                  \
  __CUKILN_SHARED inline c10::Half __name(c10::Half __x) { return __CUKILN_MATH __name(float(__x)); } \
  __CUKILN_SHARED inline c10::BFloat16 __name(c10::BFloat16 __x) { return __CUKILN_MATH __name(float(__x)); }

// clang-format off
__CUKILN_NARROW_MATH(acos) __CUKILN_NARROW_MATH(asin) __CUKILN_NARROW_MATH(atan) __CUKILN_NARROW_MATH(atanh)
__CUKILN_NARROW_MATH(erf) __CUKILN_NARROW_MATH(erfc) __CUKILN_NARROW_MATH(exp) __CUKILN_NARROW_MATH(expm1)
__CUKILN_NARROW_MATH(log) __CUKILN_NARROW_MATH(log10) __CUKILN_NARROW_MATH(log1p) __CUKILN_NARROW_MATH(log2)
__CUKILN_NARROW_MATH(ceil) __CUKILN_NARROW_MATH(cos) __CUKILN_NARROW_MATH(floor) __CUKILN_NARROW_MATH(nearbyint)
__CUKILN_NARROW_MATH(sin) __CUKILN_NARROW_MATH(tan) __CUKILN_NARROW_MATH(sinh) __CUKILN_NARROW_MATH(cosh)
__CUKILN_NARROW_MATH(tanh) __CUKILN_NARROW_MATH(trunc) __CUKILN_NARROW_MATH(lgamma) __CUKILN_NARROW_MATH(sqrt)
__CUKILN_NARROW_MATH(abs);
// clang-format on

template <class _Tp, class = typename _Tp::from_bits_t>
__CUKILN_SHARED inline _Tp pow(_Tp __x, double __y) {
  return ::pow(static_cast<double>(float(__x)), __y);
}
template <class _Tp, class = typename _Tp::from_bits_t>
__CUKILN_SHARED inline _Tp pow(_Tp __x, _Tp __y) {
  return ::powf(__x, __y);
}
template <class _Tp, class = typename _Tp::from_bits_t>
__CUKILN_SHARED inline _Tp fmod(_Tp __x, _Tp __y) {
  return ::fmodf(__x, __y);
}

}  // namespace std
