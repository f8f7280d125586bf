// `unique_ptr`.
#pragma once

#include <cukiln/std/host/smart_pointer.h>

__CUKILN_BEGIN_STD

template <class _Tp>
struct default_delete {
  default_delete() = default;
  template <class _Up, __if_points<_Up, _Tp> = 0>
  __host__ default_delete(const default_delete<_Up>&) noexcept;
  __host__ void operator()(typename remove_extent<_Tp>::type*) const;
};

// A deleter may name the type of the pointer.
template <class _Tp, class _Deleter, class = void>
struct __owned_pointer : __same<typename remove_extent<_Tp>::type*> {};
template <class _Tp, class _Deleter>
struct __owned_pointer<_Tp, _Deleter, __void<typename __bare<_Deleter>::pointer>>
    : __same<typename __bare<_Deleter>::pointer> {};

template <class _Tp, class _Deleter = default_delete<_Tp>>
class unique_ptr
    : public __pointer_operators<unique_ptr<_Tp, _Deleter>, _Tp, typename __owned_pointer<_Tp, _Deleter>::type> {
  // A deleter that has members comes before the pointer.
  struct __with_deleter {
    _Deleter __deleter;
    __mixed_word __pointer;
  };
  __choose<__is_empty(_Deleter) && !__is_final(_Deleter), __mixed_word, __with_deleter> __state;

  template <class _Own>
  using __if_deleter_is_made = __when<!is_pointer<_Own>::value && is_default_constructible<_Own>::value>;
  template <class _Up, class _Other>
  using __if_takes = __when<is_convertible<_Other, _Deleter>::value, __if_points<_Up, _Tp>>;

  __CUKILN_MAY_LACK(unique_ptr)
  using element_type = typename remove_extent<_Tp>::type;
  using pointer = typename __owned_pointer<_Tp, _Deleter>::type;
  using deleter_type = _Deleter;
  template <class _Own = _Deleter, __if_deleter_is_made<_Own> = 0>
  __host__ unique_ptr(nullptr_t = nullptr) noexcept;
  template <class _Own = _Deleter, __if_deleter_is_made<_Own> = 0>
  __host__ explicit unique_ptr(pointer) noexcept;
  __host__ unique_ptr(pointer, _Deleter) noexcept;
  __host__ unique_ptr(unique_ptr&&) noexcept;
  template <class _Up, class _Other, __if_takes<_Up, _Other> = 0>
  __host__ unique_ptr(unique_ptr<_Up, _Other>&&) noexcept;
  __host__ unique_ptr& operator=(unique_ptr&&) noexcept;
  template <class _Up, class _Other, __if_takes<_Up, _Other> = 0>
  __host__ unique_ptr& operator=(unique_ptr<_Up, _Other>&&) noexcept;
  __host__ unique_ptr& operator=(nullptr_t) noexcept;
  __host__ ~unique_ptr();
  __host__ explicit operator bool() const noexcept;
  __host__ pointer get() const noexcept;
  __CUKILN_LACKS(get_deleter, release, reset, swap)
};
__CUKILN_POINTER_FUNCTIONS(unique_ptr, )
#if __cplusplus >= 201402L
template <class _Tp, class... _Args>
__host__ unique_ptr<_Tp> make_unique(_Args&&...);
#endif

__CUKILN_END_STD
