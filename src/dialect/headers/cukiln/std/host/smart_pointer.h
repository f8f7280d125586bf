// What `unique_ptr` and `shared_ptr` share.
#pragma once

#include <cukiln/std/host/opaque.h>

// `_Nothrow` is `noexcept` or nothing. A test for null never throws.
#define __CUKILN_POINTER_AND_NULL(_Left, _Right, _Nothrow)                   \
  __CUKILN_HOST_EQUALITY(_Left, _Right, noexcept, template <class... _Args>) \
  __CUKILN_HOST_RANKING(_Left, _Right, _Nothrow, strong_ordering, template <class... _Args>)
#define __CUKILN_POINTER_FUNCTIONS(_Class, _Nothrow)                                                \
  __CUKILN_HOST_ORDER(const _Class<_Left...>&, const _Class<_Right...>&, _Nothrow, strong_ordering, \
                      template <class... _Left, class... _Right>)                                   \
  __CUKILN_POINTER_AND_NULL(const _Class<_Args...>&, nullptr_t, _Nothrow)                           \
  __CUKILN_BEFORE20(__CUKILN_POINTER_AND_NULL(nullptr_t, const _Class<_Args...>&, _Nothrow))        \
  template <class... _Args>                                                                         \
  struct hash<_Class<_Args...>> {                                                                   \
    __CUKILN_HASHES(_Class<_Args...>)                                                               \
  };

__CUKILN_BEGIN_STD

// A pointer to one object has `*` and `->`, and a pointer to an array has `[]`. `_Self` only makes each base a type of
// its own.
template <class _Self, class _Tp, class _Pointer = _Tp*, bool = is_void<_Tp>::value>
struct __pointer_operators {
  __host__ _Tp& operator*() const noexcept;
  __host__ _Pointer operator->() const noexcept;
};
template <class _Self, class _Tp, class _Pointer>
struct __pointer_operators<_Self, _Tp, _Pointer, true> {
  __host__ _Pointer operator->() const noexcept;
};
template <class _Self, class _Tp, class _Pointer>
struct __pointer_operators<_Self, _Tp[], _Pointer, false> {
  __host__ _Tp& operator[](size_t) const;
};

// Whether a pointer to `_From` may become one to `_To`, where either may be an array.
template <class _From, class _To>
using __if_points = __when<is_convertible<_From*, _To*>::value>;

__CUKILN_END_STD
