// `shared_ptr` and `weak_ptr`.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class shared_ptr {
  __CUKILN_CHEAP_TO_COPY(shared_ptr, 16)
  using element_type = typename remove_extent<_Tp>::type;
  __host__ shared_ptr(nullptr_t) noexcept;
  __host__ explicit shared_ptr(element_type*);
  __host__ element_type* get() const noexcept;
};
template <class _Tp>
class weak_ptr {
  __CUKILN_CHEAP_TO_COPY(weak_ptr, 16)
};
template <class _Tp>
class enable_shared_from_this {
  weak_ptr<_Tp> __self;

 protected:
  enable_shared_from_this() = default;
  enable_shared_from_this(const enable_shared_from_this&) = default;
  enable_shared_from_this& operator=(const enable_shared_from_this&) = default;
  ~enable_shared_from_this() = default;
};
template <class _Tp, class... _Args>
__host__ shared_ptr<_Tp> make_shared(_Args&&...);
// clang-format off
__CUKILN_HOST_FUNCTION(static_pointer_cast) __CUKILN_HOST_FUNCTION(dynamic_pointer_cast)
__CUKILN_HOST_FUNCTION(const_pointer_cast)
// clang-format on

__CUKILN_END_STD
