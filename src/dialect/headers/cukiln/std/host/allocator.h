// `allocator` and its traits.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class allocator {
  __CUKILN_MAY_LACK(allocator)
  using value_type = _Tp;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using propagate_on_container_move_assignment = true_type;
  using is_always_equal = true_type;
#if __cplusplus < 202002L
  using pointer = _Tp*;
  using const_pointer = const _Tp*;
  using reference = __lvalue<_Tp>;
  using const_reference = __lvalue<const _Tp>;
  template <class _Up>
  struct rebind {
    using other = allocator<_Up>;
  };
  __CUKILN_LACKS(address, max_size)
  __CUKILN_LACKS_TEMPLATES(construct, destroy)
#endif
  __CUKILN_CONSTEXPR20 allocator() noexcept {}
  __CUKILN_CONSTEXPR20 allocator(const allocator&) noexcept {}
  template <class _Up>
  __CUKILN_CONSTEXPR20 allocator(const allocator<_Up>&) noexcept {}
  allocator& operator=(const allocator&) = default;
  __CUKILN_CONSTEXPR20 ~allocator() {}
  __host__ _Tp* allocate(size_t __CUKILN_BEFORE20(, const void* = nullptr));
  __host__ void deallocate(_Tp*, size_t);
};
__CUKILN_HOST_EQUALITY(const allocator<_Tp>&, const allocator<_Up>&, noexcept, template <class _Tp, class _Up>)

template <class _Allocator>
struct allocator_traits : __lacking<allocator_traits<_Allocator>> {};

__CUKILN_END_STD
