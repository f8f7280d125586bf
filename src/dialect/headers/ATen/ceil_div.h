// Integer division that rounds up.
#pragma once

#include <cukiln/torch.h>

namespace at {

template <class _Tp>
__CUKILN_SHARED inline _Tp ceil_div(_Tp __a, _Tp __b) {
  return (__a + __b - 1) / __b;
}

template <class _Tp>
__CUKILN_SHARED inline _Tp round_up(_Tp __a, _Tp __b) {
  return ceil_div(__a, __b) * __b;
}

}  // namespace at
