// What `stack`, `queue` and `priority_queue` share.
#pragma once

#include <cukiln/std/host/container.h>

#define __CUKILN_ADAPTOR(_Class)                                                                   \
  _Container __container;                                                                          \
  __CUKILN_MAY_LACK(_Class)                                                                        \
  using container_type = _Container;                                                               \
  using value_type = typename _Container::value_type;                                              \
  using reference = typename _Container::reference;                                                \
  using const_reference = typename _Container::const_reference;                                    \
  using size_type = typename _Container::size_type;                                                \
  template <class _Allocator, class _Own = _Container>                                             \
  using __if_allocator = __when<is_convertible<_Allocator, typename _Own::allocator_type>::value>; \
  template <class _Allocator, __if_allocator<_Allocator> = 0>                                      \
  __host__ explicit _Class(const _Allocator&);                                                     \
  template <class _Allocator, __if_allocator<_Allocator> = 0>                                      \
  __host__ _Class(const _Class&, const _Allocator&);                                               \
  __host__ _Class();                                                                               \
  __CUKILN_LACKS(empty, size, push, pop, swap)                                                     \
  __CUKILN_LACKS_TEMPLATES(emplace)
#define __CUKILN_PLAIN_ADAPTOR(_Class)                        \
  __CUKILN_ADAPTOR(_Class)                                    \
  __host__ explicit _Class(const _Container&);                \
  template <class _Allocator, __if_allocator<_Allocator> = 0> \
  __host__ _Class(const _Container&, const _Allocator&);
