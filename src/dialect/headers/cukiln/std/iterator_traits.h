// `iterator_traits`, and the tags of iterators.
#pragma once

#include <cukiln/std/type_traits.h>
#if __cplusplus >= 202002L
#include <cukiln/std/compare.h>
#endif

__CUKILN_BEGIN_STD

struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};
#if __cplusplus >= 202002L
struct contiguous_iterator_tag : random_access_iterator_tag {};
#endif

template <class _Category, class _Tp, class _Distance = ptrdiff_t, class _Pointer = _Tp*, class _Reference = _Tp&>
struct iterator {
  using iterator_category = _Category;
  using value_type = _Tp;
  using difference_type = _Distance;
  using pointer = _Pointer;
  using reference = _Reference;
};

// A base of `iterator_traits` where nobody has specialised it.
struct __primary_traits {};

template <class _It>
struct __inferred_traits {};

#if __cplusplus >= 202002L
template <class>
struct incrementable_traits {};
template <class _Tp>
  requires is_object_v<_Tp>
struct incrementable_traits<_Tp*> {
  using difference_type = ptrdiff_t;
};
template <class _It>
concept __declares_difference = requires { typename _It::difference_type; };
template <__declares_difference _It>
struct incrementable_traits<_It> {
  using difference_type = typename _It::difference_type;
};
template <class _It>
  requires(!__declares_difference<_It> && !is_pointer_v<_It>) && requires(const _It& __i) {
    { __i - __i } -> integral;
  }
struct incrementable_traits<_It> {
  using difference_type = make_signed_t<decltype(std::declval<_It>() - std::declval<_It>())>;
};

template <class>
struct indirectly_readable_traits {};
template <class _Tp>
  requires is_object_v<_Tp>
struct indirectly_readable_traits<_Tp*> {
  using value_type = remove_cv_t<_Tp>;
};
template <class _Tp>
  requires is_array_v<_Tp>
struct indirectly_readable_traits<_Tp> : indirectly_readable_traits<decay_t<_Tp>> {};
template <class _It>
  requires is_object_v<typename _It::value_type>
struct indirectly_readable_traits<_It> : indirectly_readable_traits<typename _It::value_type*> {};
template <class _It>
  requires(is_object_v<typename _It::element_type> && !requires { typename _It::value_type; })
struct indirectly_readable_traits<_It> : indirectly_readable_traits<typename _It::element_type*> {};

// From C++20 on, the traits that an iterator does not declare are worked out from what it can do.
template <class _It>
concept __steps = requires(_It __i) {
  { ++__i } -> same_as<_It&>;
  typename __void<decltype(*__i)&, decltype(*__i++)&>;
} && copyable<_It>;
template <class _It>
concept __reads =
    __steps<_It> && equality_comparable<_It> && signed_integral<typename incrementable_traits<_It>::difference_type> &&
    requires { typename indirectly_readable_traits<_It>::value_type; };
template <class _It>
concept __declares_four_traits = requires {
  typename __void<typename _It::iterator_category, typename _It::value_type, typename _It::difference_type,
                  typename _It::reference>;
};

template <class _It>
__host__ __device__ auto __category_by_operations(_It __i) {
  using _Distance = typename incrementable_traits<_It>::difference_type;
  if constexpr (requires { typename _It::iterator_category; })
    return typename _It::iterator_category();
  else if constexpr (!constructible_from<_It> || !is_lvalue_reference_v<decltype(*__i)>)
    return input_iterator_tag();
  else if constexpr (!requires { --__i, __i--; })
    return forward_iterator_tag();
  else if constexpr (!totally_ordered<_It> || !requires(_Distance __n) {
                       __i += __n, __i -= __n, __i + __n, __n + __i, __i - __n, __i - __i, __i[__n];
                     })
    return bidirectional_iterator_tag();
  else
    return random_access_iterator_tag();
}
template <class _It>
__host__ __device__ auto __pointer_by_operations(_It __i) {
  if constexpr (requires { typename _It::pointer; })
    return __same<typename _It::pointer>();
  else if constexpr (requires { __i.operator->(); })
    return __same<decltype(__i.operator->())>();
  else
    return __same<void>();
}
template <class _It>
__host__ __device__ auto __reference_by_operations(_It __i) {
  if constexpr (requires { typename _It::reference; })
    return __same<typename _It::reference>();
  else
    return __same<decltype(*__i)>();
}
template <class _It>
__host__ __device__ auto __infer_traits() {
  if constexpr (__declares_four_traits<_It>) {
    return iterator<typename _It::iterator_category, typename _It::value_type, typename _It::difference_type, void,
                    typename _It::reference>();
  } else if constexpr (__reads<_It>) {
    return iterator<decltype(std::__category_by_operations(std::declval<_It>())),
                    typename indirectly_readable_traits<_It>::value_type,
                    typename incrementable_traits<_It>::difference_type,
                    typename decltype(std::__pointer_by_operations(std::declval<_It>()))::type,
                    typename decltype(std::__reference_by_operations(std::declval<_It>()))::type>();
  } else if constexpr (requires { typename incrementable_traits<_It>::difference_type; }) {
    return iterator<output_iterator_tag, void, typename incrementable_traits<_It>::difference_type, void, void>();
  } else {
    return iterator<output_iterator_tag, void, void, void, void>();
  }
}
template <class _It>
  requires __declares_four_traits<_It> || __steps<_It>
struct __inferred_traits<_It> : decltype(std::__infer_traits<_It>()) {};
#endif

template <class _It, class = void>
struct __declared_traits : __inferred_traits<_It> {};
template <class _It>
struct __declared_traits<_It, __void<typename _It::iterator_category, typename _It::value_type,
                                     typename _It::difference_type, typename _It::pointer, typename _It::reference>> {
  using iterator_category = typename _It::iterator_category;
  using value_type = typename _It::value_type;
  using difference_type = typename _It::difference_type;
  using pointer = typename _It::pointer;
  using reference = typename _It::reference;
};
template <class _It>
struct iterator_traits : __declared_traits<_It>, __primary_traits {};
#if __cplusplus >= 202002L
template <class _Tp>
  requires is_object_v<_Tp>
struct iterator_traits<_Tp*> {
  using iterator_concept = contiguous_iterator_tag;
  using value_type = remove_cv_t<_Tp>;
#else
template <class _Tp>
struct iterator_traits<_Tp*> {
  using value_type = typename remove_const<_Tp>::type;
#endif
  using iterator_category = random_access_iterator_tag;
  using difference_type = ptrdiff_t;
  using pointer = _Tp*;
  using reference = _Tp&;
};

__CUKILN_END_STD
