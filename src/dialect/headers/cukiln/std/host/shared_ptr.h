// `shared_ptr` and `weak_ptr`.
#pragma once

#include <cukiln/std/host/smart_pointer.h>

__CUKILN_BEGIN_STD

template <class, class>
class unique_ptr;
template <class>
class weak_ptr;

template <class _Tp>
class shared_ptr : public __pointer_operators<shared_ptr<_Tp>, _Tp> {
  __CUKILN_CHEAP_TO_COPY(shared_ptr, 16)
  __CUKILN_MAY_LACK(shared_ptr)
  using element_type = typename remove_extent<_Tp>::type;
  __CUKILN_SINCE17(using weak_type = weak_ptr<_Tp>;)
  template <class _Up>
  using __if_owns =
      __when<is_array<_Tp>::value ? is_same<const _Up, const element_type>::value : is_convertible<_Up*, _Tp*>::value>;

  __host__ shared_ptr(nullptr_t) noexcept;
  template <class _Up, __if_owns<_Up> = 0>
  __host__ explicit shared_ptr(_Up*);
  template <class _Up, class _Deleter, class _Allocator = int, __if_owns<_Up> = 0>
  __host__ shared_ptr(_Up*, _Deleter, _Allocator = _Allocator());
  template <class _Deleter, class _Allocator = int>
  __host__ shared_ptr(nullptr_t, _Deleter, _Allocator = _Allocator());
  template <class _Up>
  __host__ shared_ptr(const shared_ptr<_Up>&, element_type*) noexcept;
  template <class _Up, __if_points<_Up, _Tp> = 0>
  __host__ shared_ptr(const shared_ptr<_Up>&) noexcept;
  template <class _Up, __if_points<_Up, _Tp> = 0>
  __host__ explicit shared_ptr(const weak_ptr<_Up>&);
  template <class _Up, class _Deleter, __if_points<_Up, _Tp> = 0>
  __host__ shared_ptr(unique_ptr<_Up, _Deleter>&&);
  __host__ explicit operator bool() const noexcept;
  __host__ element_type* get() const noexcept;
  __CUKILN_LACKS(swap, unique, use_count)
  __CUKILN_LACKS_TEMPLATES(reset, owner_before)
};
__CUKILN_POINTER_FUNCTIONS(shared_ptr, noexcept)

template <class _Tp>
class weak_ptr {
  __CUKILN_CHEAP_TO_COPY(weak_ptr, 16)
  __CUKILN_MAY_LACK(weak_ptr)
  using element_type = typename remove_extent<_Tp>::type;
  template <class _Up, __if_points<_Up, _Tp> = 0>
  __host__ weak_ptr(const shared_ptr<_Up>&) noexcept;
  template <class _Up, __if_points<_Up, _Tp> = 0>
  __host__ weak_ptr(const weak_ptr<_Up>&) noexcept;
  __CUKILN_LACKS(expired, lock, reset, swap, use_count)
  __CUKILN_LACKS_TEMPLATES(owner_before)
};

template <class _Tp>
class enable_shared_from_this {
  weak_ptr<_Tp> __self;

 public:
  __host__ shared_ptr<_Tp> shared_from_this();
  __host__ shared_ptr<const _Tp> shared_from_this() const;
#if __cplusplus >= 201703L || !defined(__STRICT_ANSI__)
  __host__ weak_ptr<_Tp> weak_from_this() noexcept;
  __host__ weak_ptr<const _Tp> weak_from_this() const noexcept;
#endif

 protected:
  enable_shared_from_this() = default;
  enable_shared_from_this(const enable_shared_from_this&) = default;
  enable_shared_from_this& operator=(const enable_shared_from_this&) = default;
  ~enable_shared_from_this() = default;
};

template <class _Tp, class... _Args>
__host__ shared_ptr<_Tp> make_shared(_Args&&...);
template <class _Tp, class _Up>
__host__ shared_ptr<_Tp> static_pointer_cast(const shared_ptr<_Up>&) noexcept;
template <class _Tp, class _Up>
__host__ shared_ptr<_Tp> dynamic_pointer_cast(const shared_ptr<_Up>&) noexcept;
template <class _Tp, class _Up>
__host__ shared_ptr<_Tp> const_pointer_cast(const shared_ptr<_Up>&) noexcept;

template <class>
struct __is_shared : false_type {};
template <class _Tp>
struct __is_shared<shared_ptr<_Tp>> : true_type {};
template <class _Tp>
struct __is_shared<shared_ptr<_Tp>*> : true_type {};
template <class _Tp>
struct __is_shared<const shared_ptr<_Tp>*> : true_type {};
#define __CUKILN_LACKS_FOR_SHARED(_Name) __CUKILN_LACKS_FUNCTION_OF(__is_shared, _Name)
// clang-format off
__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, get_deleter, atomic_is_lock_free, atomic_load, atomic_load_explicit)
__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, atomic_store, atomic_store_explicit, atomic_exchange)
__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, atomic_exchange_explicit, atomic_compare_exchange_weak)
__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, atomic_compare_exchange_weak_explicit, atomic_compare_exchange_strong)
__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, atomic_compare_exchange_strong_explicit)
__CUKILN_SINCE17(__CUKILN_EACH(__CUKILN_LACKS_FOR_SHARED, reinterpret_pointer_cast))
// clang-format on

__CUKILN_END_STD
