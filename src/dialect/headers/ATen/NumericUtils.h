// torch's tests for NaN and infinity, and its fast `exp`, `log` and `tan`.
#pragma once

#include <cukiln/torch.h>

namespace at {

template <class _Tp>
__CUKILN_SHARED inline bool _isnan(_Tp __value) {
  return opmath_type<_Tp>(__value) != opmath_type<_Tp>(__value);
}

template <class _Tp>
__CUKILN_SHARED inline bool _isinf(_Tp __value) {
  return __CUKILN_MATH isinf(opmath_type<_Tp>(__value));
}

#ifdef __CUDACC__
// torch takes the fast intrinsic for all but double.
#define __CUKILN_FAST_MATH(__name)              \
  template <class _Tp>                          \
  __device__ inline _Tp __name(_Tp __x) {       \
    return __##__name##f(__x);                  \
  }                                             \
  template <>                                   \
  __device__ inline double __name(double __x) { \
    return ::__name(__x);                       \
  }
__CUKILN_FAST_MATH(exp)
__CUKILN_FAST_MATH(log)
__CUKILN_FAST_MATH(tan)
#endif

}  // namespace at
