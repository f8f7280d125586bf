// The files of this folder have the types that only host code can use. A struct that has such a member may still be
// passed to a kernel, or hold its constants, so each type has libstdc++'s size, or is incomplete. Their members are
// just those that declarations and default values tend to name.
#pragma once

#include <cukiln/std/type_traits.h>

#define __CUKILN_STORAGE(_Bytes) \
 private:                        \
  void* __words[(_Bytes) / 8];   \
                                 \
 public:

// Each of these adds the special members of one kind of class, so that traits give libstdc++'s answers.
#define __CUKILN_OPAQUE(_Class, _Bytes)      \
  __CUKILN_STORAGE(_Bytes)                   \
  __host__ _Class();                         \
  __host__ _Class(const _Class&);            \
  __host__ _Class& operator=(const _Class&); \
  __host__ ~_Class();
#define __CUKILN_MOVE_ONLY(_Class, _Bytes)       \
  __CUKILN_STORAGE(_Bytes)                       \
  __host__ _Class() noexcept;                    \
  __host__ _Class(_Class&&) noexcept;            \
  __host__ _Class& operator=(_Class&&) noexcept; \
  __host__ ~_Class();
#define __CUKILN_MOVABLE(_Class, _Bytes) \
  __CUKILN_MOVE_ONLY(_Class, _Bytes)     \
  __host__ _Class(const _Class&);        \
  __host__ _Class& operator=(const _Class&);
#define __CUKILN_CHEAP_TO_COPY(_Class, _Bytes) \
  __CUKILN_MOVE_ONLY(_Class, _Bytes)           \
  __host__ _Class(const _Class&) noexcept;     \
  __host__ _Class& operator=(const _Class&) noexcept;
#define __CUKILN_IMMOVABLE(_Class, _Bytes) \
  __CUKILN_STORAGE(_Bytes)                 \
  __host__ _Class() noexcept;              \
  __host__ _Class(const _Class&) = delete; \
  __host__ _Class& operator=(const _Class&) = delete;

// This adds the last 8 bytes of a class that has no standard layout.
#define __CUKILN_MIXED_ACCESS \
 private:                     \
  __mixed_word __last_word;   \
                              \
 public:

// The last arguments are the allocator and the function objects, which add to the size if they have members.
#define __CUKILN_CONTAINER(_Class, _Element, ...)                                                                \
  static_assert(::std::__stateless<__VA_ARGS__>::value, "cukiln does not know the size of this host container"); \
  using value_type = _Element;                                                                                   \
  using allocator_type = _Allocator;                                                                             \
  using size_type = size_t;                                                                                      \
  using difference_type = ptrdiff_t;                                                                             \
  using reference = value_type&;                                                                                 \
  using const_reference = const value_type&;                                                                     \
  using pointer = value_type*;                                                                                   \
  using const_pointer = const value_type*;                                                                       \
  class iterator;                                                                                                \
  class const_iterator;                                                                                          \
  class reverse_iterator;                                                                                        \
  class const_reverse_iterator;                                                                                  \
  __host__ _Class(initializer_list<value_type>);                                                                 \
  __host__ size_t size() const noexcept;                                                                         \
  __host__ bool empty() const noexcept;
#define __CUKILN_SEQUENCE(_Class)                              \
  __CUKILN_CONTAINER(_Class, _Tp, _Allocator)                  \
  __host__ explicit _Class(size_t);                            \
  __host__ _Class(size_t, const _Tp&);                         \
  template <class _It, class = decltype(*std::declval<_It>())> \
  __host__ _Class(_It, _It);
#define __CUKILN_MAP(_Class, ...)                                                           \
  __CUKILN_CONTAINER(_Class, __CUKILN_TYPE(pair<const _Key, _Tp>), _Allocator, __VA_ARGS__) \
  using key_type = _Key;                                                                    \
  using mapped_type = _Tp;

__CUKILN_BEGIN_STD

class __mixed_word {
  alignas(void*) int __low;

 public:
  int __high;
};

template <class... _Types>
struct __stateless : __every<is_empty<_Types>...> {};

__CUKILN_END_STD
