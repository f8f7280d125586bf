// The types and concepts that C++20 has for iterators, without the customisation points of `std::ranges`.
#pragma once

#include <cukiln/std/iterator.h>

__CUKILN_BEGIN_STD

struct identity {
  using is_transparent = void;
  template <class _Tp>
  __CUKILN_CONSTEXPR _Tp&& operator()(_Tp&& __x) const noexcept {
    return static_cast<_Tp&&>(__x);
  }
};
struct default_sentinel_t {};
inline constexpr default_sentinel_t default_sentinel{};

// A specialisation of `iterator_traits` comes first.
template <class _It, class _Otherwise>
using __traits_or = __choose<__is_base_of(__primary_traits, iterator_traits<_It>), _Otherwise, iterator_traits<_It>>;
template <class _It>
using iter_difference_t = typename __traits_or<__bare<_It>, incrementable_traits<__bare<_It>>>::difference_type;
template <class _It>
using iter_value_t = typename __traits_or<__bare<_It>, indirectly_readable_traits<__bare<_It>>>::value_type;
template <class _It>
using iter_reference_t = decltype(*std::declval<_It&>());

template <class _It>
__host__ __device__ auto __concept_of() {
  using _Traits = __traits_or<_It, _It>;
  if constexpr (requires { typename _Traits::iterator_concept; })
    return typename _Traits::iterator_concept();
  else if constexpr (requires { typename _Traits::iterator_category; })
    return typename _Traits::iterator_category();
  else
    return random_access_iterator_tag();
}
template <class _It, class _Tag>
concept __claims = derived_from<decltype(std::__concept_of<_It>()), _Tag>;

template <class _It>
concept indirectly_readable = requires(const __bare<_It> __i) {
  { *__i } -> same_as<iter_reference_t<_It>>;
} && common_reference_with<iter_reference_t<_It>&&, iter_value_t<_It>&>;
template <class _It, class _Tp>
concept indirectly_writable = requires(_It&& __i, _Tp&& __x) {
  *__i = static_cast<_Tp&&>(__x);
  const_cast<const iter_reference_t<_It>&&>(*__i) = static_cast<_Tp&&>(__x);
};
template <class _It>
concept weakly_incrementable = movable<_It> && signed_integral<iter_difference_t<_It>> && requires(_It __i) {
  { ++__i } -> same_as<_It&>;
  __i++;
};
template <class _It>
concept incrementable = regular<_It> && weakly_incrementable<_It> && requires(_It __i) {
  { __i++ } -> same_as<_It>;
};
template <class _It>
concept input_or_output_iterator = requires { typename __void<iter_reference_t<_It>&>; } && weakly_incrementable<_It>;
template <class _End, class _It>
concept sentinel_for =
    semiregular<_End> && input_or_output_iterator<_It> && __has_equality<_End, _It> && __has_equality<_It, _End>;
template <class _End, class _It>
concept sized_sentinel_for = sentinel_for<_End, _It> && requires(const _It& __i, const _End& __end) {
  { __end - __i } -> same_as<iter_difference_t<_It>>;
  { __i - __end } -> same_as<iter_difference_t<_It>>;
};

template <class _It>
concept input_iterator = input_or_output_iterator<_It> && indirectly_readable<_It> && __claims<_It, input_iterator_tag>;
template <class _It, class _Tp>
concept output_iterator = input_or_output_iterator<_It> && indirectly_writable<_It, _Tp> &&
                          requires(_It __i, _Tp&& __x) { *__i++ = static_cast<_Tp&&>(__x); };
template <class _It>
concept forward_iterator =
    input_iterator<_It> && __claims<_It, forward_iterator_tag> && incrementable<_It> && sentinel_for<_It, _It>;
template <class _It>
concept bidirectional_iterator =
    forward_iterator<_It> && __claims<_It, bidirectional_iterator_tag> && requires(_It __i) {
      { --__i } -> same_as<_It&>;
      { __i-- } -> same_as<_It>;
    };
template <class _It>
concept random_access_iterator =
    bidirectional_iterator<_It> && __claims<_It, random_access_iterator_tag> && totally_ordered<_It> &&
    sized_sentinel_for<_It, _It> && requires(_It __i, const _It __j, const iter_difference_t<_It> __n) {
      { __i += __n } -> same_as<_It&>;
      { __i -= __n } -> same_as<_It&>;
      { __j + __n } -> same_as<_It>;
      { __n + __j } -> same_as<_It>;
      { __j - __n } -> same_as<_It>;
      { __j[__n] } -> same_as<iter_reference_t<_It>>;
    };
template <class _It>
concept contiguous_iterator =
    random_access_iterator<_It> && __claims<_It, contiguous_iterator_tag> &&
    is_lvalue_reference_v<iter_reference_t<_It>> && same_as<iter_value_t<_It>, __bare<iter_reference_t<_It>>>;

__CUKILN_END_STD
