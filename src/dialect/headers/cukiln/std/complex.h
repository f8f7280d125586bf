// <complex>. A number is aligned like one of its parts.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class complex {
  using __is_builtin = __floating<_Tp>;
  template <class _Up>
  using __narrows = __bool_constant<__is_builtin::value && (sizeof(_Up) > sizeof(_Tp))>;
  template <class _Up>
  using __converts = __bool_constant<!__is_builtin::value || __floating<_Up>::value>;

  _Tp __re;
  _Tp __im;

  __CUKILN_CONSTEXPR20 complex& __set(_Tp __new_re, _Tp __new_im) {
    __CUKILN_NEEDS_CXX20(complex_arithmetic);
    __re = __new_re;
    __im = __new_im;
    return *this;
  }

 public:
  using value_type = _Tp;

  __CUKILN_CONSTEXPR complex(const _Tp& __real_part = _Tp(), const _Tp& __imaginary_part = _Tp())
      : __re(__real_part), __im(__imaginary_part) {}
  template <class _Up, __when<__converts<_Up>::value && !__narrows<_Up>::value> = 0>
  __CUKILN_CONSTEXPR complex(const complex<_Up>& __z) : __re(__z.real()), __im(__z.imag()) {}
  template <class _Up, __when<__converts<_Up>::value && __narrows<_Up>::value> = 0>
  __CUKILN_CONSTEXPR explicit complex(const complex<_Up>& __z) : __re(__z.real()), __im(__z.imag()) {}

  __CUKILN_CONSTEXPR _Tp real() const { return __re; }
  __CUKILN_CONSTEXPR _Tp imag() const { return __im; }
  __CUKILN_CONSTEXPR20 void real(_Tp __x) { __re = __x; }
  __CUKILN_CONSTEXPR20 void imag(_Tp __x) { __im = __x; }

  __CUKILN_CONSTEXPR20 complex& operator=(const _Tp& __x) { return __set(__x, _Tp()); }
  __CUKILN_CONSTEXPR20 complex& operator+=(const _Tp& __x) { return __set(__re + __x, __im); }
  __CUKILN_CONSTEXPR20 complex& operator-=(const _Tp& __x) { return __set(__re - __x, __im); }
  __CUKILN_CONSTEXPR20 complex& operator*=(const _Tp& __x) { return __set(__re * __x, __im * __x); }
  __CUKILN_CONSTEXPR20 complex& operator/=(const _Tp& __x) { return __set(__re / __x, __im / __x); }
  template <class _Up>
  __CUKILN_CONSTEXPR20 complex& operator=(const complex<_Up>& __z) {
    return __set(__z.real(), __z.imag());
  }
  template <class _Up>
  __CUKILN_CONSTEXPR20 complex& operator+=(const complex<_Up>& __z) {
    return __set(__re + __z.real(), __im + __z.imag());
  }
  template <class _Up>
  __CUKILN_CONSTEXPR20 complex& operator-=(const complex<_Up>& __z) {
    return __set(__re - __z.real(), __im - __z.imag());
  }
  template <class _Up>
  __CUKILN_CONSTEXPR20 complex& operator*=(const complex<_Up>& __z) {
    return __set(__re * __z.real() - __im * __z.imag(), __re * __z.imag() + __im * __z.real());
  }
  template <class _Up>
  __CUKILN_CONSTEXPR20 complex& operator/=(const complex<_Up>& __z) {
    const _Tp __norm = __z.real() * __z.real() + __z.imag() * __z.imag();
    const _Tp __new_re = __re * __z.real() + __im * __z.imag();
    return __set(__new_re / __norm, (__im * __z.real() - __re * __z.imag()) / __norm);
  }
};

#define __CUKILN_COMPLEX_OPERATOR(_Operator)                                                               \
  template <class _Tp>                                                                                     \
  __CUKILN_CONSTEXPR20 complex<_Tp> operator _Operator(const complex<_Tp>& __a, const complex<_Tp>& __b) { \
    return complex<_Tp>(__a) _Operator## = __b;                                                            \
  }                                                                                                        \
  template <class _Tp>                                                                                     \
  __CUKILN_CONSTEXPR20 complex<_Tp> operator _Operator(const complex<_Tp>& __a, const _Tp& __b) {          \
    return complex<_Tp>(__a) _Operator## = __b;                                                            \
  }                                                                                                        \
  template <class _Tp>                                                                                     \
  __CUKILN_CONSTEXPR20 complex<_Tp> operator _Operator(const _Tp& __a, const complex<_Tp>& __b) {          \
    return complex<_Tp>(__a) _Operator## = __b;                                                            \
  }
#define __CUKILN_COMPLEX_EQUALITY(_Operator, _Join)                                              \
  template <class _Tp>                                                                           \
  __CUKILN_CONSTEXPR bool operator _Operator(const complex<_Tp>& __a, const complex<_Tp>& __b) { \
    return __a.real() _Operator __b.real() _Join __a.imag() _Operator __b.imag();                \
  }                                                                                              \
  template <class _Tp>                                                                           \
  __CUKILN_CONSTEXPR bool operator _Operator(const complex<_Tp>& __a, const _Tp& __b) {          \
    return __a _Operator complex<_Tp>(__b);                                                      \
  }                                                                                              \
  template <class _Tp>                                                                           \
  __CUKILN_CONSTEXPR bool operator _Operator(const _Tp& __a, const complex<_Tp>& __b) {          \
    return complex<_Tp>(__a) _Operator __b;                                                      \
  }
__CUKILN_COMPLEX_OPERATOR(+)
__CUKILN_COMPLEX_OPERATOR(-)
__CUKILN_COMPLEX_OPERATOR(*)
__CUKILN_COMPLEX_OPERATOR(/)
__CUKILN_COMPLEX_EQUALITY(==, &&)
__CUKILN_COMPLEX_EQUALITY(!=, ||)

template <class _Tp>
__CUKILN_CONSTEXPR20 complex<_Tp> operator+(const complex<_Tp>& __z) {
  return __z;
}
template <class _Tp>
__CUKILN_CONSTEXPR20 complex<_Tp> operator-(const complex<_Tp>& __z) {
  return {_Tp(-__z.real()), _Tp(-__z.imag())};
}
template <class _Tp>
__CUKILN_CONSTEXPR _Tp real(const complex<_Tp>& __z) {
  return __z.real();
}
template <class _Tp>
__CUKILN_CONSTEXPR _Tp imag(const complex<_Tp>& __z) {
  return __z.imag();
}
template <class _Tp>
__CUKILN_CONSTEXPR20 _Tp norm(const complex<_Tp>& __z) {
  return __z.real() * __z.real() + __z.imag() * __z.imag();
}
template <class _Tp>
__CUKILN_CONSTEXPR20 complex<_Tp> conj(const complex<_Tp>& __z) {
  return {__z.real(), _Tp(-__z.imag())};
}

// A real argument counts as a complex one, and an integer as a `double`.
template <class _Tp>
using __promoted =
    __when<__integer<_Tp>::value || __floating<_Tp>::value, __choose<__integer<_Tp>::value, double, _Tp>>;
template <class _Tp>
__CUKILN_CONSTEXPR __promoted<_Tp> real(_Tp __x) {
  return __x;
}
template <class _Tp>
__CUKILN_CONSTEXPR __promoted<_Tp> imag(_Tp) {
  return 0;
}
template <class _Tp>
__CUKILN_CONSTEXPR20 __promoted<_Tp> norm(_Tp __x) {
  return __promoted<_Tp>(__x) * __promoted<_Tp>(__x);
}
template <class _Tp>
__CUKILN_CONSTEXPR20 complex<__promoted<_Tp>> conj(_Tp __x) {
  return {__promoted<_Tp>(__x), -__promoted<_Tp>()};
}

// No standard makes these `constexpr`.
// clang-format off
template <class _Tp> __host__ _Tp abs(const complex<_Tp>&);
template <class _Tp> __host__ _Tp fabs(const complex<_Tp>&);
template <class _Tp> __host__ _Tp arg(const complex<_Tp>&);
template <class _Tp> __host__ __promoted<_Tp> arg(_Tp);
template <class _Tp> __host__ complex<_Tp> polar(const _Tp&, const _Tp& = _Tp());
template <class _Tp> __host__ complex<_Tp> pow(const complex<_Tp>&, const complex<_Tp>&);
template <class _Tp, class _Up>
__host__ complex<decltype(_Tp() + __promoted<_Up>())> pow(const complex<_Tp>&, const _Up&);
template <class _Tp, class _Up>
__host__ complex<decltype(__promoted<_Tp>() + _Up())> pow(const _Tp&, const complex<_Up>&);
#define __CUKILN_COMPLEX_FUNCTION(_Name) template <class _Tp> __host__ complex<_Tp> _Name(const complex<_Tp>&);
__CUKILN_COMPLEX_FUNCTION(proj) __CUKILN_COMPLEX_FUNCTION(sqrt) __CUKILN_COMPLEX_FUNCTION(exp)
__CUKILN_COMPLEX_FUNCTION(log) __CUKILN_COMPLEX_FUNCTION(log10)
__CUKILN_COMPLEX_FUNCTION(sin) __CUKILN_COMPLEX_FUNCTION(cos) __CUKILN_COMPLEX_FUNCTION(tan)
__CUKILN_COMPLEX_FUNCTION(sinh) __CUKILN_COMPLEX_FUNCTION(cosh) __CUKILN_COMPLEX_FUNCTION(tanh)
__CUKILN_COMPLEX_FUNCTION(asin) __CUKILN_COMPLEX_FUNCTION(acos) __CUKILN_COMPLEX_FUNCTION(atan)
__CUKILN_COMPLEX_FUNCTION(asinh) __CUKILN_COMPLEX_FUNCTION(acosh) __CUKILN_COMPLEX_FUNCTION(atanh)

#if __cplusplus >= 201402L
inline namespace literals {
inline namespace complex_literals {}
}
#endif
// clang-format on

__CUKILN_END_STD
