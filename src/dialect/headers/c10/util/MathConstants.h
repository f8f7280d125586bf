// torch's mathematical constants, for float and double.
#pragma once

#include <cukiln/torch.h>

namespace c10 {

template <class _Tp>
constexpr _Tp e = static_cast<_Tp>(2.71828182845904523536);
template <class _Tp>
constexpr _Tp euler = static_cast<_Tp>(0.577215664901532860607);
template <class _Tp>
constexpr _Tp frac_1_pi = static_cast<_Tp>(0.318309886183790671538);
template <class _Tp>
constexpr _Tp frac_1_sqrt_pi = static_cast<_Tp>(0.564189583547756286948);
template <class _Tp>
constexpr _Tp frac_sqrt_2 = static_cast<_Tp>(0.707106781186547524401);
template <class _Tp>
constexpr _Tp frac_sqrt_3 = static_cast<_Tp>(0.577350269189625764509);
template <class _Tp>
constexpr _Tp golden_ratio = static_cast<_Tp>(1.6180339887498948482);
template <class _Tp>
constexpr _Tp ln_10 = static_cast<_Tp>(2.30258509299404568402);
template <class _Tp>
constexpr _Tp ln_2 = static_cast<_Tp>(0.693147180559945309417);
template <class _Tp>
constexpr _Tp log_10_e = static_cast<_Tp>(0.434294481903251827651);
template <class _Tp>
constexpr _Tp log_2_e = static_cast<_Tp>(1.44269504088896340736);
template <class _Tp>
constexpr _Tp pi = static_cast<_Tp>(3.14159265358979323846);
template <class _Tp>
constexpr _Tp sqrt_2 = static_cast<_Tp>(1.4142135623730950488);
template <class _Tp>
constexpr _Tp sqrt_3 = static_cast<_Tp>(1.73205080756887729353);

}  // namespace c10
