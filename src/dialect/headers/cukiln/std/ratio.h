// <ratio>. Common factors are taken out before terms are multiplied, and what still overflows is an error.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

__CUKILN_CONSTEXPR long __common_factor(long __a, long __b) {
  return __b != 0 ? __common_factor(__b, __a % __b) : (__a < 0 ? -__a : __a);
}

template <long _Numerator, long _Denominator = 1>
struct ratio {
  static_assert(_Denominator != 0, "the denominator of a ratio cannot be zero");
  static constexpr long num = (_Denominator < 0 ? -_Numerator : _Numerator) / __common_factor(_Numerator, _Denominator);
  static constexpr long den =
      (_Denominator < 0 ? -_Denominator : _Denominator) / __common_factor(_Numerator, _Denominator);
  using type = ratio<num, den>;
};

template <class _A, class _B, long _Up = __common_factor(_A::num, _B::den),
          long _Down = __common_factor(_B::num, _A::den)>
struct __ratio_product : ratio<(_A::num / _Up) * (_B::num / _Down), (_A::den / _Down) * (_B::den / _Up)> {};
template <class _A, class _B, long _Shared = __common_factor(_A::den, _B::den)>
struct __ratio_sum : ratio<_A::num*(_B::den / _Shared) + _B::num*(_A::den / _Shared), _A::den / _Shared * _B::den> {};

template <class _A, class _B>
using ratio_multiply = typename __ratio_product<_A, _B>::type;
template <class _A, class _B>
using ratio_divide = ratio_multiply<_A, ratio<_B::den, _B::num>>;
template <class _A, class _B>
using ratio_add = typename __ratio_sum<_A, _B>::type;
template <class _A, class _B>
using ratio_subtract = ratio_add<_A, ratio<-_B::num, _B::den>>;

// Compares the whole parts, and then the reciprocals of what is left, so that nothing overflows.
__CUKILN_CONSTEXPR long __floor_quotient(long __a, long __b) { return __a / __b - (__a % __b < 0); }
__CUKILN_CONSTEXPR long __floor_remainder(long __a, long __b) { return __a % __b + (__a % __b < 0 ? __b : 0); }
__CUKILN_CONSTEXPR bool __is_less_fraction(long __a, long __b, long __c, long __d) {
  return __floor_quotient(__a, __b) != __floor_quotient(__c, __d)
             ? __floor_quotient(__a, __b) < __floor_quotient(__c, __d)
             : __c % __d != 0 && (__a % __b == 0 || __is_less_fraction(__d, __floor_remainder(__c, __d), __b,
                                                                       __floor_remainder(__a, __b)));
}

// clang-format off
__CUKILN_TRAIT2(ratio_equal, _Tp::num == _Up::num && _Tp::den == _Up::den)
__CUKILN_TRAIT2(ratio_not_equal, !ratio_equal<_Tp, _Up>::value)
__CUKILN_TRAIT2(ratio_less, __is_less_fraction(_Tp::num, _Tp::den, _Up::num, _Up::den))
__CUKILN_TRAIT2(ratio_greater, ratio_less<_Up, _Tp>::value)
__CUKILN_TRAIT2(ratio_less_equal, !ratio_less<_Up, _Tp>::value)
__CUKILN_TRAIT2(ratio_greater_equal, !ratio_less<_Tp, _Up>::value)

using atto = ratio<1, 1000000000000000000>;
using femto = ratio<1, 1000000000000000>;
using pico = ratio<1, 1000000000000>;
using nano = ratio<1, 1000000000>;
using micro = ratio<1, 1000000>;
using milli = ratio<1, 1000>;
using centi = ratio<1, 100>;
using deci = ratio<1, 10>;
using deca = ratio<10>;
using hecto = ratio<100>;
using kilo = ratio<1000>;
using mega = ratio<1000000>;
using giga = ratio<1000000000>;
using tera = ratio<1000000000000>;
using peta = ratio<1000000000000000>;
using exa = ratio<1000000000000000000>;
// clang-format on

__CUKILN_END_STD
