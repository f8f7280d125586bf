// `allocator` and its traits.
#pragma once

#include <cukiln/std/host/opaque.h>

__CUKILN_BEGIN_STD

template <class _Tp>
class allocator {
 public:
  using value_type = _Tp;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
#if __cplusplus < 202002L
  using pointer = _Tp*;
  using const_pointer = const _Tp*;
  using reference = __lvalue<_Tp>;
  using const_reference = __lvalue<const _Tp>;
  template <class _Up>
  struct rebind {
    using other = allocator<_Up>;
  };
#endif
  __CUKILN_CONSTEXPR20 allocator() noexcept {}
  __CUKILN_CONSTEXPR20 allocator(const allocator&) noexcept {}
  template <class _Up>
  __CUKILN_CONSTEXPR20 allocator(const allocator<_Up>&) noexcept {}
  allocator& operator=(const allocator&) = default;
  __CUKILN_CONSTEXPR20 ~allocator() {}
  __host__ _Tp* allocate(size_t);
  __host__ void deallocate(_Tp*, size_t);
};
template <class>
struct allocator_traits;

__CUKILN_END_STD
