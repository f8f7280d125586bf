// What the containers share. In these macros, `_Allocator` is the template parameter of that name.
#pragma once

#include <cukiln/std/host/allocator.h>
#include <cukiln/std/iterator_traits.h>

// The last arguments are the allocator and the function objects, which add to the size if they have members.
#define __CUKILN_CONTAINER(_Class, ...)                                                                          \
  static_assert(::std::__stateless<__VA_ARGS__>::value, "cukiln does not know the size of this host container"); \
  __CUKILN_MAY_LACK(_Class)                                                                                      \
  using allocator_type = _Allocator;                                                                             \
  using size_type = size_t;                                                                                      \
  using difference_type = ptrdiff_t;                                                                             \
  __host__ _Class(const _Class&, const _Allocator&);                                                             \
  __host__ _Class& operator=(initializer_list<value_type>);                                                      \
  __host__ bool empty() const noexcept;                                                                          \
  __host__ void clear() noexcept;                                                                                \
  __CUKILN_LACKS(get_allocator, max_size, swap)
#define __CUKILN_ELEMENTS(...)               \
  using value_type = __VA_ARGS__;            \
  using reference = value_type&;             \
  using const_reference = const value_type&; \
  using pointer = value_type*;               \
  using const_pointer = const value_type*;
#define __CUKILN_ITERATORS(_Family, ...)            \
  using iterator = __lacking<_Family, __VA_ARGS__>; \
  using const_iterator = __lacking<_Family, const value_type>;
// Traits that recognise containers ask for these most often, so they get an answer.
#define __CUKILN_BEGIN_AND_END                     \
  __host__ iterator begin() noexcept;              \
  __host__ iterator end() noexcept;                \
  __host__ const_iterator begin() const noexcept;  \
  __host__ const_iterator end() const noexcept;    \
  __host__ const_iterator cbegin() const noexcept; \
  __host__ const_iterator cend() const noexcept;
#define __CUKILN_PUSH_BACK                    \
  __host__ void push_back(const value_type&); \
  __host__ void push_back(value_type&&);
#define __CUKILN_REVERSIBLE                                             \
  using reverse_iterator = std::reverse_iterator<iterator>;             \
  using const_reverse_iterator = std::reverse_iterator<const_iterator>; \
  __host__ size_t size() const noexcept;                                \
  __CUKILN_LACKS(rbegin, rend, crbegin, crend, erase)                   \
  __CUKILN_LACKS_TEMPLATES(insert)

// The two conditions say whether it never throws when it is made from an allocator, and when it is moved to one.
#define __CUKILN_SEQUENCE(_Class, _StartsSafely, _MovesSafely)                     \
  __CUKILN_CONTAINER(_Class, _Allocator)                                           \
  __CUKILN_ITERATORS(_Class, value_type)                                           \
  __CUKILN_BEGIN_AND_END                                                           \
  __host__ explicit _Class(const _Allocator&) noexcept(_StartsSafely);             \
  __host__ _Class(_Class&&, const _Allocator&) noexcept(_MovesSafely);             \
  __host__ explicit _Class(size_t, const _Allocator& = _Allocator());              \
  __host__ _Class(size_t, const value_type&, const _Allocator& = _Allocator());    \
  __host__ _Class(initializer_list<value_type>, const _Allocator& = _Allocator()); \
  template <class _It, __if_iterator<_It> = 0>                                     \
  __host__ _Class(_It, _It, const _Allocator& = _Allocator());                     \
  __CUKILN_LACKS(front, resize)                                                    \
  __CUKILN_LACKS_TEMPLATES(assign)
#define __CUKILN_LINKED                                  \
  __CUKILN_LACKS(push_front, pop_front, remove, reverse) \
  __CUKILN_LACKS_TEMPLATES(emplace_front, merge, remove_if, sort, unique)

// These two declare the constructors that start with some parameters, in the template whose head is the first argument.
#define __CUKILN_TREE_FROM(_Head, _Class, ...)                                                  \
  _Head __host__ _Class(__VA_ARGS__, const _Less& = _Less(), const _Allocator& = _Allocator()); \
  _Head __host__ _Class(__VA_ARGS__, const _Allocator&);
#define __CUKILN_TABLE_FROM(_Head, _Class, ...)                                                    \
  _Head __host__ _Class(__VA_ARGS__, size_t = 0, const _Hash& = _Hash(), const _Equal& = _Equal(), \
                        const _Allocator& = _Allocator());                                         \
  _Head __host__ _Class(__VA_ARGS__, size_t, const _Allocator&);                                   \
  _Head __host__ _Class(__VA_ARGS__, size_t, const _Hash&, const _Allocator&);

// It is a template only from C++14 on.
#if __cplusplus >= 201402L
#define __CUKILN_TREE_COUNT __CUKILN_LACKS_TEMPLATES(count)
#else
#define __CUKILN_TREE_COUNT __CUKILN_LACKS(count)
#endif

// `_Element` is what an iterator refers to.
#define __CUKILN_ASSOCIATIVE(_Class, _Family, _Element)                             \
  using key_type = _Key;                                                            \
  __host__ _Class(_Class&&, const _Allocator&) noexcept;                            \
  __CUKILN_ITERATORS(_Family, _Element)                                             \
  __CUKILN_LACKS(begin, end, cbegin, cend)                                          \
  __CUKILN_SINCE17(using node_type = __lacking<__node_family, _Family, value_type>; \
                   __CUKILN_LACKS(extract) __CUKILN_LACKS_TEMPLATES(merge))         \
  __CUKILN_SINCE20(__CUKILN_LACKS_TEMPLATES(contains))                              \
  __CUKILN_LACKS_TEMPLATES(find, equal_range, emplace, emplace_hint)
#define __CUKILN_TREE(_Class, _Element)                                     \
  __CUKILN_MOVABLE(_Class, 40)                                              \
  __CUKILN_MIXED_ACCESS                                                     \
  __CUKILN_CONTAINER(_Class, _Allocator, _Less)                             \
  __CUKILN_ASSOCIATIVE(_Class, __tree_family, _Element)                     \
  __CUKILN_REVERSIBLE                                                       \
  using key_compare = _Less;                                                \
  __host__ explicit _Class(const _Allocator&);                              \
  __host__ explicit _Class(const _Less&, const _Allocator& = _Allocator()); \
  __CUKILN_TREE_FROM(, _Class, initializer_list<value_type>)                \
  __CUKILN_TREE_FROM(template <class _It>, _Class, _It, _It)                \
  __CUKILN_LACKS(key_comp, value_comp)                                      \
  __CUKILN_TREE_COUNT                                                       \
  __CUKILN_LACKS_TEMPLATES(lower_bound, upper_bound)
#define __CUKILN_TABLE(_Class, _Element)                                                                             \
  __CUKILN_MOVABLE(_Class, 56)                                                                                       \
  __CUKILN_CONTAINER(_Class, _Allocator, _Hash, _Equal)                                                              \
  __CUKILN_ASSOCIATIVE(_Class, __table_family, _Element)                                                             \
  using hasher = _Hash;                                                                                              \
  using key_equal = _Equal;                                                                                          \
  using local_iterator = __lacking<__bucket_family, _Element>;                                                       \
  using const_local_iterator = __lacking<__bucket_family, const value_type>;                                         \
  __host__ explicit _Class(const _Allocator&);                                                                       \
  __host__ explicit _Class(size_t, const _Hash& = _Hash(), const _Equal& = _Equal(),                                 \
                           const _Allocator& = _Allocator());                                                        \
  __host__ _Class(size_t, const _Allocator&);                                                                        \
  __host__ _Class(size_t, const _Hash&, const _Allocator&);                                                          \
  __CUKILN_TABLE_FROM(, _Class, initializer_list<value_type>)                                                        \
  __CUKILN_TABLE_FROM(template <class _It>, _Class, _It, _It)                                                        \
  __host__ size_t size() const noexcept;                                                                             \
  __CUKILN_LACKS(bucket, bucket_count, bucket_size, max_bucket_count, load_factor, max_load_factor, rehash, reserve) \
  __CUKILN_LACKS(erase, hash_function, key_eq)                                                                       \
  __CUKILN_BEFORE20(__CUKILN_LACKS(count))                                                                           \
  __CUKILN_SINCE20(__CUKILN_LACKS_TEMPLATES(count))                                                                  \
  __CUKILN_LACKS_TEMPLATES(insert)
#define __CUKILN_MAP                       \
  __CUKILN_ELEMENTS(pair<const _Key, _Tp>) \
  using mapped_type = _Tp;
#define __CUKILN_UNIQUE_KEYS __CUKILN_SINCE17(using insert_return_type = __lacking<node_type>;)
#define __CUKILN_UNIQUE_MAP              \
  __CUKILN_UNIQUE_KEYS                   \
  __host__ _Tp& operator[](const _Key&); \
  __host__ _Tp& operator[](_Key&&);      \
  __CUKILN_LACKS(at)                     \
  __CUKILN_SINCE17(__CUKILN_LACKS_TEMPLATES(try_emplace, insert_or_assign))

// These follow the class. The first refuses C++20's functions that remove elements.
#define __CUKILN_LACKS_REMOVAL(_Name, _Class)                                                                   \
  __CUKILN_SINCE20(template <class... _Args, class _Which, bool = __lacking<_Class<_Args...>, _Which>::__value> \
                   __host__ void _Name(_Class<_Args...>&, const _Which&);)
#define __CUKILN_CONTAINER_EQUALITY(_Class) \
  __CUKILN_HOST_EQUALITY(const _Class<_Args...>&, const _Class<_Args...>&, , template <class... _Args>)
#define __CUKILN_CONTAINER_ORDER(_Class)                                  \
  __CUKILN_HOST_ORDER(const _Class<_Args...>&, const _Class<_Args...>&, , \
                      __order_of<typename _Class<_Args...>::value_type>, template <class... _Args>)

__CUKILN_BEGIN_STD

template <class>
class reverse_iterator;

template <class... _Types>
struct __stateless : __every<is_empty<_Types>...> {};

template <class _It>
using __if_iterator =
    __when<is_convertible<typename iterator_traits<_It>::iterator_category, input_iterator_tag>::value>;

// Containers of one family share the types of their iterators and nodes.
struct __tree_family;
struct __table_family;
struct __bucket_family;
struct __node_family;

__CUKILN_END_STD
