// `unique_ptr`.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class _Tp>
struct default_delete {};
template <class _Tp, class _Deleter = default_delete<_Tp>>
class unique_ptr {
  // A deleter that has members comes before the pointer.
  struct __with_deleter {
    _Deleter __deleter;
    __mixed_word __pointer;
  };
  __choose<__is_empty(_Deleter) && !__is_final(_Deleter), __mixed_word, __with_deleter> __state;

 public:
  using element_type = typename remove_extent<_Tp>::type;
  using pointer = element_type*;
  using deleter_type = _Deleter;
  template <class _Own = _Deleter, __when<!is_pointer<_Own>::value && is_default_constructible<_Own>::value> = 0>
  __host__ unique_ptr(nullptr_t = nullptr) noexcept;
  __host__ explicit unique_ptr(pointer) noexcept;
  __host__ unique_ptr(pointer, _Deleter) noexcept;
  __host__ unique_ptr(unique_ptr&&) noexcept;
  __host__ unique_ptr& operator=(unique_ptr&&) noexcept;
  __host__ ~unique_ptr();
  __host__ pointer get() const noexcept;
};
#if __cplusplus >= 201402L
template <class _Tp, class... _Args>
__host__ unique_ptr<_Tp> make_unique(_Args&&...);
#endif

__CUKILN_END_STD
