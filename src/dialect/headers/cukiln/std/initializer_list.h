// What <initializer_list> has besides the class, which is built into NVRTC.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

template <class _Tp>
__CUKILN_CONSTEXPR const _Tp* begin(initializer_list<_Tp> __list) noexcept {
  return __list.begin();
}
template <class _Tp>
__CUKILN_CONSTEXPR const _Tp* end(initializer_list<_Tp> __list) noexcept {
  return __list.end();
}

__CUKILN_END_STD
