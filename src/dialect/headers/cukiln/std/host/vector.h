// <vector>.
#pragma once

#include <cukiln/std/host/allocator.h>

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class vector {
  __CUKILN_MOVABLE(vector, (is_same<_Tp, bool>::value ? 40 : 24))
  __CUKILN_SEQUENCE(vector)
  __host__ _Tp* data() noexcept;
  __host__ const _Tp* data() const noexcept;
  __host__ _Tp& operator[](size_t);
  __host__ const _Tp& operator[](size_t) const;
};

__CUKILN_END_STD
