// <vector>.
#pragma once

#include <cukiln/std/host/container.h>

#define __CUKILN_VECTOR(_Bytes, _StartsSafely)                         \
  __CUKILN_MOVABLE(vector, _Bytes)                                     \
  __CUKILN_SEQUENCE(vector, _StartsSafely, true)                       \
  __CUKILN_REVERSIBLE                                                  \
  __host__ reference operator[](size_t) noexcept;                      \
  __host__ const_reference operator[](size_t) const noexcept;          \
  __CUKILN_LACKS(at, back, pop_back, capacity, reserve, shrink_to_fit) \
  __CUKILN_LACKS_TEMPLATES(emplace, emplace_back)

__CUKILN_BEGIN_STD

template <class _Tp, class _Allocator = allocator<_Tp>>
class vector {
 public:
  __CUKILN_ELEMENTS(_Tp)
  __CUKILN_VECTOR(24, true)
  __CUKILN_PUSH_BACK
  __host__ _Tp* data() noexcept;
  __host__ const _Tp* data() const noexcept;
};
template <class _Allocator>
class vector<bool, _Allocator> {
 public:
  using value_type = bool;
  using reference = __lacking<vector, bool&>;
  using const_reference = bool;
  using pointer = reference*;
  using const_pointer = const bool*;
  __CUKILN_VECTOR(40, false)
  __host__ void push_back(bool);
  __CUKILN_LACKS(flip)

 protected:
  __host__ void data() = delete;
};
__CUKILN_CONTAINER_ORDER(vector)
__CUKILN_LACKS_REMOVAL(erase, vector)
__CUKILN_LACKS_REMOVAL(erase_if, vector)

template <class _Allocator>
struct hash<vector<bool, _Allocator>> {
  __CUKILN_HASHES(vector<bool, _Allocator>)
};

__CUKILN_END_STD
