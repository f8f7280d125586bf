// The functions of torch's complex numbers. Most are Thrust's, as in torch, and so round as they do there.
#pragma once

// Thrust's header is slow to compile, so it is read only once one of these functions has an instance. nvcc cannot
// be asked to start again.
#if defined(__cukiln_uses_thrust) || !defined(__CUDACC_RTC__)
// clang-format off
#include <cukiln/cccl_begin.h>
#include <thrust/complex.h>
#include <cukiln/cccl_end.h>
// clang-format on
#define __CUKILN_RETURN_THRUSTS(...) return c10::complex<_Tp>(thrust::__VA_ARGS__)
#else
#define __CUKILN_RETURN_THRUSTS(...)                             \
  static_assert(sizeof(_Tp) == 0, __CUKILN_NEEDS_WORD "thrust"); \
  return {}
#endif
#define __CUKILN_TO_THRUST(__z) thrust::complex<_Tp>(__z.real(), __z.imag())

namespace c10_complex_math {

#define __CUKILN_FROM_THRUST(__name)                                              \
  template <class _Tp>                                                            \
  __CUKILN_SHARED inline c10::complex<_Tp> __name(const c10::complex<_Tp>& __z) { \
    __CUKILN_RETURN_THRUSTS(__name(__CUKILN_TO_THRUST(__z)));                     \
  }
// clang-format off
__CUKILN_FROM_THRUST(exp) __CUKILN_FROM_THRUST(log) __CUKILN_FROM_THRUST(log10) __CUKILN_FROM_THRUST(sqrt)
__CUKILN_FROM_THRUST(sin) __CUKILN_FROM_THRUST(cos) __CUKILN_FROM_THRUST(tan)
__CUKILN_FROM_THRUST(asin) __CUKILN_FROM_THRUST(acos) __CUKILN_FROM_THRUST(atan)
__CUKILN_FROM_THRUST(sinh) __CUKILN_FROM_THRUST(cosh) __CUKILN_FROM_THRUST(tanh)
__CUKILN_FROM_THRUST(asinh) __CUKILN_FROM_THRUST(acosh) __CUKILN_FROM_THRUST(atanh);
// clang-format on

// With mixed types, torch rounds the result to the first of them.
template <class _Tp, class _Up>
__CUKILN_SHARED inline c10::complex<decltype(_Tp() * _Up())> pow(const c10::complex<_Tp>& __a,
                                                                 const c10::complex<_Up>& __b) {
  __CUKILN_RETURN_THRUSTS(pow(__CUKILN_TO_THRUST(__a), __CUKILN_TO_THRUST(__b)));
}
template <class _Tp, class _Up>
__CUKILN_SHARED inline c10::complex<decltype(_Tp() * _Up())> pow(const c10::complex<_Tp>& __a, const _Up& __b) {
  __CUKILN_RETURN_THRUSTS(pow(__CUKILN_TO_THRUST(__a), __b));
}
template <class _Tp, class _Up>
__CUKILN_SHARED inline c10::complex<decltype(_Tp() * _Up())> pow(const _Tp& __a, const c10::complex<_Up>& __b) {
  __CUKILN_RETURN_THRUSTS(pow(__a, __CUKILN_TO_THRUST(__b)));
}

template <class _Tp>
__CUKILN_SHARED inline c10::complex<_Tp> log2(const c10::complex<_Tp>& __z) {
  return c10_complex_math::log(__z) / c10::complex<_Tp>(::log(2.));
}

// Near zero, |1 + z|^2 - 1 is computed without the ones, which would cancel.
template <class _Tp>
__CUKILN_SHARED inline c10::complex<_Tp> log1p(const c10::complex<_Tp>& __z) {
  const _Tp __a = __z.real_, __b = __z.imag_, __angle = ::atan2(__b, __a + 1);
  if (!(::std::abs(__z) < _Tp(0.5))) return {::log(::hypot(__a + 1, __b)), __angle};
  const _Tp __excess = __a * (2 + __a) + __b * __b;
  return {__excess == 0 ? __a : _Tp(0.5) * ::log1p(__excess), __angle};
}

// cos(b) - 1 is -2 sin(b / 2)^2.
template <class _Tp>
__CUKILN_SHARED inline c10::complex<_Tp> expm1(const c10::complex<_Tp>& __z) {
  const _Tp __a = __z.real_, __b = __z.imag_, __sine = ::sin(__b / 2);
  return {::expm1(__a) * ::cos(__b) - 2 * __sine * __sine, ::exp(__a) * ::sin(__b)};
}

}  // namespace c10_complex_math

#define __CUKILN_PUBLISH(__name)  \
  using c10_complex_math::__name; \
  namespace std {                 \
  using c10_complex_math::__name; \
  }
// clang-format off
__CUKILN_PUBLISH(exp) __CUKILN_PUBLISH(expm1) __CUKILN_PUBLISH(sqrt) __CUKILN_PUBLISH(pow)
__CUKILN_PUBLISH(log) __CUKILN_PUBLISH(log2) __CUKILN_PUBLISH(log10) __CUKILN_PUBLISH(log1p)
__CUKILN_PUBLISH(sin) __CUKILN_PUBLISH(cos) __CUKILN_PUBLISH(tan) __CUKILN_PUBLISH(sinh) __CUKILN_PUBLISH(cosh)
__CUKILN_PUBLISH(tanh) __CUKILN_PUBLISH(asin) __CUKILN_PUBLISH(acos) __CUKILN_PUBLISH(atan) __CUKILN_PUBLISH(asinh)
__CUKILN_PUBLISH(acosh) __CUKILN_PUBLISH(atanh)
