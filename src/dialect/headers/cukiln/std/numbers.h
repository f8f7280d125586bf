// <numbers>.
#pragma once

#include <cukiln/std/type_traits.h>

namespace std::numbers {

#define __CUKILN_NUMBER(_Name, _Value)                                                 \
  template <class _Tp>                                                                 \
  inline constexpr _Tp _Name##_v = enable_if_t<is_floating_point_v<_Tp>, _Tp>(_Value); \
  inline constexpr double _Name = _Name##_v<double>;
__CUKILN_NUMBER(e, 2.71828182845904523536)
__CUKILN_NUMBER(log2e, 1.44269504088896340736)
__CUKILN_NUMBER(log10e, 0.43429448190325182765)
__CUKILN_NUMBER(pi, 3.14159265358979323846)
__CUKILN_NUMBER(inv_pi, 0.31830988618379067154)
__CUKILN_NUMBER(inv_sqrtpi, 0.56418958354775628695)
__CUKILN_NUMBER(ln2, 0.69314718055994530942)
__CUKILN_NUMBER(ln10, 2.30258509299404568402)
__CUKILN_NUMBER(sqrt2, 1.41421356237309504880)
__CUKILN_NUMBER(sqrt3, 1.73205080756887729353)
__CUKILN_NUMBER(inv_sqrt3, 0.57735026918962576451)
__CUKILN_NUMBER(egamma, 0.57721566490153286061)
__CUKILN_NUMBER(phi, 1.61803398874989484820)

}  // namespace std::numbers
