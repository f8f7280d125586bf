// `align` and `assume_aligned`, of <memory>.
#pragma once

#include <cukiln/std/config.h>

__CUKILN_BEGIN_STD

__host__ void* align(size_t, size_t, void*&, size_t&) noexcept;

#if __cplusplus >= 202002L
template <size_t _Alignment, class _Tp>
__CUKILN_CONSTEXPR _Tp* assume_aligned(_Tp* __p) noexcept {
  if (__builtin_is_constant_evaluated()) return __p;
  return static_cast<_Tp*>(__builtin_assume_aligned(__p, _Alignment));
}
#endif

__CUKILN_END_STD
