// `hash`, which only host code can call, and which headers specialise for their types.
#pragma once

#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <class _Tp, bool = is_scalar<_Tp>::value && !is_member_pointer<_Tp>::value>
struct __hashing {
  __host__ __hashing(__hashing&&) = delete;
};
template <class _Tp>
struct __hashing<_Tp, true> {
  using argument_type = _Tp;
  using result_type = size_t;
  __host__ size_t operator()(_Tp) const noexcept;
};
template <class _Tp>
struct hash : __hashing<_Tp> {};

__CUKILN_END_STD
