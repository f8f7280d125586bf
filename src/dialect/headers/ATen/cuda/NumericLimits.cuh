// The finite limits of a type, and its bounds, which are infinite where it can be.
#pragma once

#include <cukiln/torch.h>

namespace at {

template <class _Tp>
struct numeric_limits;

#if defined(__cukiln_uses_numeric_limits) || defined(__cukiln_uses_BlockReduceMax)
template <class _Tp>
struct numeric_limits {
  using _Limits = ::std::numeric_limits<_Tp>;
  __CUKILN_SHARED static _Tp lowest() { return _Limits::lowest(); }
  __CUKILN_SHARED static _Tp max() { return _Limits::max(); }
  __CUKILN_SHARED static _Tp upper_bound() { return _Limits::has_infinity ? _Limits::infinity() : max(); }
  __CUKILN_SHARED static _Tp lower_bound() { return _Limits::has_infinity ? _Tp(-upper_bound()) : lowest(); }
};
#endif

}  // namespace at
