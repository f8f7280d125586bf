// `shift_left` and `shift_right`.
#pragma once

#include <cukiln/std/copy.h>
#include <cukiln/std/iterator.h>

__CUKILN_BEGIN_STD

template <class _It>
__CUKILN_CONSTEXPR _It shift_left(_It __first, _It __last, __difference_of<_It> __count) {
  if (__count == 0) return __last;
  if (__count >= std::distance(__first, __last)) return __first;
  return std::move(std::next(__first, __count), __last, __first);
}
template <class _It>
__CUKILN_CONSTEXPR _It shift_right(_It __first, _It __last, __difference_of<_It> __count) {
  if (__count == 0) return __first;
  if (__count >= std::distance(__first, __last)) return __last;
  return std::move_backward(__first, std::prev(__last, __count), __last);
}

__CUKILN_END_STD
