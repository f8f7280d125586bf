// torch's complex numbers, with its arithmetic.
#pragma once

#ifdef __CUDACC_RTC__
#include <cukiln/std/type_traits.h>
#endif

#include "/<flags>/torch/divides_complex_in_float"

namespace __cukiln_complex {

// `int` for `std::complex`, Thrust's and libcu++'s, and no type for torch's own.
template <class _Other>
struct _IfForeign {
  typedef int _Type;
};
template <class _Tp>
struct _IfForeign<c10::complex<_Tp>> {};
template <class _Other>
using _ForForeign = decltype(void(static_cast<_Other*>(nullptr)->imag()), typename _IfForeign<_Other>::_Type());

}  // namespace __cukiln_complex

namespace c10 {

template <class _Tp>
struct alignas(2 * sizeof(_Tp)) complex {
  using value_type = _Tp;
  _Tp real_ = _Tp(0);
  _Tp imag_ = _Tp(0);

  constexpr complex() = default;
  __CUKILN_SHARED constexpr complex(const _Tp& __re, const _Tp& __im = _Tp()) : real_(__re), imag_(__im) {}
  template <class _Up, char (*)[sizeof(_Up) == 4 && sizeof(_Tp) == 8 ? 1 : -1] = nullptr>
  __CUKILN_SHARED constexpr complex(const complex<_Up>& __narrower)
      : real_(__narrower.real_), imag_(__narrower.imag_) {}
  template <class _Up, int (*)[sizeof(_Up) == 8 && sizeof(_Tp) == 4 ? 1 : -1] = nullptr>
  __CUKILN_SHARED explicit constexpr complex(const complex<_Up>& __wider)
      : real_(__wider.real_), imag_(__wider.imag_) {}
  template <template <class> class _Other, class _Up, __cukiln_complex::_ForForeign<_Other<_Up>> = 0>
  __CUKILN_SHARED explicit constexpr complex(const _Other<_Up>& __other)
      : real_(__other.real()), imag_(__other.imag()) {}
  template <template <class> class _Other, class _Up, __cukiln_complex::_ForForeign<_Other<_Up>> = 0>
  __CUKILN_SHARED explicit constexpr operator _Other<_Up>() const {
    return _Other<_Up>(real_, imag_);
  }

  __CUKILN_SHARED constexpr complex& operator=(_Tp __other) { return *this = complex(__other); }
  template <template <class> class _Other, class _Up, class = decltype(static_cast<_Other<_Up>*>(nullptr)->imag())>
  __CUKILN_SHARED constexpr complex& operator=(const _Other<_Up>& __other) {
    return *this = complex(__other.real(), __other.imag());
  }

  __CUKILN_SHARED constexpr _Tp real() const { return real_; }
  __CUKILN_SHARED constexpr _Tp imag() const { return imag_; }
  __CUKILN_SHARED constexpr void real(_Tp __value) { real_ = __value; }
  __CUKILN_SHARED constexpr void imag(_Tp __value) { imag_ = __value; }
  __CUKILN_SHARED explicit constexpr operator bool() const { return real_ || imag_; }

  __CUKILN_SHARED constexpr complex& operator+=(_Tp __other) { return *this = complex{real_ + __other, imag_}; }
  __CUKILN_SHARED constexpr complex& operator-=(_Tp __other) { return *this = complex{real_ - __other, imag_}; }
  __CUKILN_SHARED constexpr complex& operator*=(_Tp __other) {
    return *this = complex{real_ * __other, imag_ * __other};
  }
  __CUKILN_SHARED constexpr complex& operator/=(_Tp __other) {
    return *this = complex{real_ / __other, imag_ / __other};
  }
  template <class _Up>
  __CUKILN_SHARED constexpr complex& operator+=(const complex<_Up>& __other) {
    return *this = complex(real_ + __other.real_, imag_ + __other.imag_);
  }
  template <class _Up>
  __CUKILN_SHARED constexpr complex& operator-=(const complex<_Up>& __other) {
    return *this = complex(real_ - __other.real_, imag_ - __other.imag_);
  }
  template <class _Up>
  __CUKILN_SHARED constexpr complex& operator*=(const complex<_Up>& __other) {
    return *this =
               complex(real_ * __other.real_ - imag_ * __other.imag_, real_ * __other.imag_ + imag_ * __other.real_);
  }
  // Smith's method, which divides through by the larger part of the divisor. The order of its steps decides which of
  // them ptxas fuses, and so the last bit.
  template <class _Up>
  __CUKILN_SHARED complex& operator/=(const complex<_Up>& __other) {
    // Earlier releases take the inverse in double.
    using _One = ::std::conditional_t<__cukiln_torch_divides_complex_in_float, _Up, double>;
    const _Up __x = __other.real_, __y = __other.imag_;
    if (__x == 0 && __y == 0) return *this = complex(real_ / __CUKILN_MATH fabs(__x), imag_ / __CUKILN_MATH fabs(__y));
    if (__CUKILN_MATH fabs(__x) >= __CUKILN_MATH fabs(__y)) {
      const _Up __ratio = __y / __x;
      const auto __inverse = _One(1) / (__x + __y * __ratio);
      return *this = complex((real_ + imag_ * __ratio) * __inverse, (imag_ - real_ * __ratio) * __inverse);
    }
    const _Up __ratio = __x / __y;
    const auto __inverse = _One(1) / (__y + __x * __ratio);
    return *this = complex((real_ * __ratio + imag_) * __inverse, (imag_ * __ratio - real_) * __inverse);
  }
};

// It computes in float, and has only these operators.
template <>
struct alignas(4) complex<Half> {
  Half real_;
  Half imag_;

  complex() = default;
  __CUKILN_SHARED explicit complex(const Half& __re, const Half& __im) : real_(__re), imag_(__im) {}
  __CUKILN_SHARED complex(const complex<float>& __wider) : real_(__wider.real_), imag_(__wider.imag_) {}
  __CUKILN_SHARED operator complex<float>() const { return {real_, imag_}; }

  __CUKILN_SHARED constexpr Half real() const { return real_; }
  __CUKILN_SHARED constexpr Half imag() const { return imag_; }

  __CUKILN_SHARED complex& operator+=(const complex& __other) { return *this = __widened() += __other.__widened(); }
  __CUKILN_SHARED complex& operator-=(const complex& __other) { return *this = __widened() -= __other.__widened(); }
  __CUKILN_SHARED complex& operator*=(const complex& __other) { return *this = __widened() *= __other.__widened(); }
  __CUKILN_SHARED complex<float> __widened() const { return {real_, imag_}; }
};

#define __CUKILN_COMPLEX_OPERATOR(__op, __scalar_first)                                             \
  template <class _Tp>                                                                              \
  __CUKILN_SHARED constexpr complex<_Tp> operator __op(complex<_Tp> __a, const complex<_Tp>& __b) { \
    return __a __op## = __b;                                                                        \
  }                                                                                                 \
  template <class _Tp>                                                                              \
  __CUKILN_SHARED constexpr complex<_Tp> operator __op(complex<_Tp> __a, const _Tp& __b) {          \
    return __a __op## = __b;                                                                        \
  }                                                                                                 \
  template <class _Tp>                                                                              \
  __CUKILN_SHARED constexpr complex<_Tp> operator __op(const _Tp& __a, const complex<_Tp>& __b) {   \
    return __scalar_first;                                                                          \
  }                                                                                                 \
  template <class _Tp, class _Up, ::std::enable_if_t<::std::is_integral_v<_Up>, int> = 0>           \
  __CUKILN_SHARED constexpr complex<_Tp> operator __op(const complex<_Tp>& __a, const _Up& __b) {   \
    return __a __op _Tp(__b);                                                                       \
  }                                                                                                 \
  template <class _Tp, class _Up, ::std::enable_if_t<::std::is_integral_v<_Up>, int> = 0>           \
  __CUKILN_SHARED constexpr complex<_Tp> operator __op(const _Up& __a, const complex<_Tp>& __b) {   \
    return _Tp(__a) __op __b;                                                                       \
  }

template <class _Tp>
__CUKILN_SHARED constexpr complex<_Tp> operator+(const complex<_Tp>& __a) {
  return __a;
}
template <class _Tp>
__CUKILN_SHARED constexpr complex<_Tp> operator-(const complex<_Tp>& __a) {
  return {-__a.real_, -__a.imag_};
}
__CUKILN_COMPLEX_OPERATOR(+, __b + __a)
__CUKILN_COMPLEX_OPERATOR(-, -__b + __a)
__CUKILN_COMPLEX_OPERATOR(*, __b* __a)
__CUKILN_COMPLEX_OPERATOR(/, complex<_Tp>(__a) / __b)

template <class _Tp>
__CUKILN_SHARED constexpr bool operator==(const complex<_Tp>& __a, const complex<_Tp>& __b) {
  return __a.real_ == __b.real_ && __a.imag_ == __b.imag_;
}
template <class _Tp>
__CUKILN_SHARED constexpr bool operator!=(const complex<_Tp>& __a, const complex<_Tp>& __b) {
  return !(__a == __b);
}

template <class _Tp>
__CUKILN_SHARED constexpr bool operator==(const complex<_Tp>& __a, const _Tp& __b) {
  return __a == complex<_Tp>(__b);
}
template <class _Tp>
__CUKILN_SHARED constexpr bool operator==(const _Tp& __a, const complex<_Tp>& __b) {
  return complex<_Tp>(__a) == __b;
}
template <class _Tp>
__CUKILN_SHARED constexpr bool operator!=(const complex<_Tp>& __a, const _Tp& __b) {
  return !(__a == __b);
}
template <class _Tp>
__CUKILN_SHARED constexpr bool operator!=(const _Tp& __a, const complex<_Tp>& __b) {
  return !(__a == __b);
}

template <class _Tp>
__CUKILN_SHARED complex<_Tp> polar(const _Tp& __magnitude, const _Tp& __angle = _Tp()) {
  return {__magnitude * __CUKILN_MATH cos(__angle), __magnitude * __CUKILN_MATH sin(__angle)};
}

}  // namespace c10

namespace std {

template <class _Tp>
__CUKILN_SHARED constexpr _Tp real(const c10::complex<_Tp>& __z) {
  return __z.real_;
}
template <class _Tp>
__CUKILN_SHARED constexpr _Tp imag(const c10::complex<_Tp>& __z) {
  return __z.imag_;
}
template <class _Tp>
__CUKILN_SHARED constexpr _Tp norm(const c10::complex<_Tp>& __z) {
  return __z.real_ * __z.real_ + __z.imag_ * __z.imag_;
}
template <class _Tp>
__CUKILN_SHARED constexpr c10::complex<_Tp> conj(const c10::complex<_Tp>& __z) {
  return {__z.real_, -__z.imag_};
}
template <class _Tp>
__CUKILN_SHARED _Tp abs(const c10::complex<_Tp>& __z) {
  return __CUKILN_MATH hypot(__z.real_, __z.imag_);
}
template <class _Tp>
__CUKILN_SHARED _Tp arg(const c10::complex<_Tp>& __z) {
  return __CUKILN_MATH atan2(__z.imag_, __z.real_);
}
template <class _Tp>
__CUKILN_SHARED bool isnan(const c10::complex<_Tp>& __z) {
  return __CUKILN_MATH isnan(__z.real_) || __CUKILN_MATH isnan(__z.imag_);
}

}  // namespace std

#if defined(__cukiln_uses_exp) || defined(__cukiln_uses_log) || defined(__cukiln_uses_sqrt) ||  \
    defined(__cukiln_uses_pow) || defined(__cukiln_uses_sin) || defined(__cukiln_uses_cos) ||   \
    defined(__cukiln_uses_tan) || defined(__cukiln_uses_asin) || defined(__cukiln_uses_acos) || \
    defined(__cukiln_uses_atan) || defined(__cukiln_uses_thrust)
// A host compiler would need other functions than Thrust's, so host code that calls one gets torch's own headers.
#ifndef __CUKILN_HOST_COMPILER
#include "complex_math.h"
#endif
#endif
