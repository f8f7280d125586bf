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

// The members of the `hash` of a class.
template <class _Tp, bool _NeverThrows = true>
struct __class_hashing {
  __CUKILN_BEFORE20(using argument_type = _Tp; using result_type = size_t;)
  __host__ size_t operator()(const _Tp&) const noexcept(_NeverThrows);
};

// The `hash` of a class that holds other types works only if theirs do.
template <class _Tp>
using __hash_of = hash<typename remove_const<_Tp>::type>;
template <class _Tp, class = void>
struct __hash_never_throws : false_type {};
template <class _Tp>
struct __hash_never_throws<_Tp, __when<noexcept(std::declval<__hash_of<_Tp>>()(std::declval<const _Tp&>())), void>>
    : true_type {};
template <class _Tp, class... _Held>
using __holder_hashing = __choose<__every<is_default_constructible<__hash_of<_Held>>...>::value,
                                  __class_hashing<_Tp, __every<__hash_never_throws<_Held>...>::value>, __hashing<_Tp>>;

__CUKILN_END_STD
