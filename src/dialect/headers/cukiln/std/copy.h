// The algorithms that copy, move and fill, which nvcc gives with no include. They need nothing else, so that a kernel
// that only calls NVRTC's own `std::move` pays little for its namesake.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out copy(_In __first, _In __last, _Out __out) {
  __CUKILN_NEEDS_CXX20(copy);
  for (; __first != __last; ++__first, void(++__out)) *__out = *__first;
  return __out;
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out copy_backward(_In __first, _In __last, _Out __out) {
  __CUKILN_NEEDS_CXX20(copy_backward);
  while (__first != __last) *--__out = *--__last;
  return __out;
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out move(_In __first, _In __last, _Out __out) {
  __CUKILN_NEEDS_CXX20(move);
  for (; __first != __last; ++__first, void(++__out)) *__out = std::move(*__first);
  return __out;
}
template <class _In, class _Out>
__CUKILN_CONSTEXPR20 _Out move_backward(_In __first, _In __last, _Out __out) {
  __CUKILN_NEEDS_CXX20(move_backward);
  while (__first != __last) *--__out = std::move(*--__last);
  return __out;
}
template <class _Out, class _Tp>
__CUKILN_CONSTEXPR20 void fill(_Out __first, _Out __last, const _Tp& __value) {
  __CUKILN_NEEDS_CXX20(fill);
  for (; __first != __last; ++__first) *__first = __value;
}
template <class _Out, class _Size, class _Tp>
__CUKILN_CONSTEXPR20 _Out fill_n(_Out __out, _Size __count, const _Tp& __value) {
  __CUKILN_NEEDS_CXX20(fill_n);
  for (ptrdiff_t __left = __count; __left > 0; --__left, void(++__out)) *__out = __value;
  return __out;
}

__CUKILN_END_STD
