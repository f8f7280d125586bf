// The small tools of `c10` that device code uses.
#pragma once

#if __cplusplus >= 202002L && defined(__cukiln_uses_bit_cast)
#include <bit>
#endif
#ifdef __CUDACC_RTC__
#ifdef __cukiln_uses_irange
#include <cukiln/std/iterator_traits.h>
#endif
#if __cplusplus >= 201703L && (defined(__cukiln_uses_optional) || defined(__cukiln_uses_nullopt))
#include <cukiln/std/optional.h>
#endif
#endif

namespace c10 {

#ifdef __cukiln_uses_load
// A `bool` is read as a byte, since a tensor's may be other than 0 and 1.
template <class _Tp>
__CUKILN_SHARED constexpr _Tp load(const void* __address) {
  return *static_cast<const _Tp*>(__address);
}
template <>
__CUKILN_SHARED constexpr bool load<bool>(const void* __address) {
  return *static_cast<const unsigned char*>(__address);
}
template <class _Tp>
__CUKILN_SHARED constexpr _Tp load(const _Tp* __address) {
  return c10::load<_Tp>(static_cast<const void*>(__address));
}
#endif

#ifdef __cukiln_uses_bit_cast
#if __cplusplus >= 202002L
using ::std::bit_cast;
#else
template <class _To, class _From, char (*)[sizeof(_To) == sizeof(_From) ? 1 : -1] = nullptr>
__CUKILN_SHARED _To bit_cast(const _From& __value) noexcept {
  return __builtin_bit_cast(_To, __value);
}
#endif
#endif

#if defined(__cukiln_uses_optional) || defined(__cukiln_uses_nullopt)
#if __cplusplus >= 201703L
using ::std::nullopt;
using ::std::optional;
#endif
#endif

#ifdef __cukiln_uses_fp32_
namespace detail {
__CUKILN_SHARED inline float fp32_from_bits(uint32_t __bits) { return __cukiln_bits::__as_float(__bits); }
__CUKILN_SHARED inline uint32_t fp32_to_bits(float __value) { return __cukiln_bits::__of(__value); }
}  // namespace detail
#endif

#ifdef __cukiln_uses_irange
template <class _Tp>
struct integer_iterator {
  using iterator_category = ::std::input_iterator_tag;
  using value_type = _Tp;
  using difference_type = long;
  using pointer = _Tp*;
  using reference = _Tp&;

  __CUKILN_SHARED constexpr _Tp operator*() const { return __value; }
  __CUKILN_SHARED constexpr const _Tp* operator->() const { return &__value; }
  __CUKILN_SHARED constexpr integer_iterator& operator++() { return ++__value, *this; }
  __CUKILN_SHARED constexpr integer_iterator operator++(int) { return {__value++}; }
  __CUKILN_SHARED constexpr bool operator==(const integer_iterator& __other) const {
    return __value == __other.__value;
  }
  __CUKILN_SHARED constexpr bool operator!=(const integer_iterator& __other) const {
    return __value != __other.__value;
  }

  _Tp __value;
};
template <class _Tp>
struct integer_range {
  using iterator = integer_iterator<_Tp>;

  __CUKILN_SHARED constexpr iterator begin() const { return {__first}; }
  // A range whose end lies before its start is empty.
  __CUKILN_SHARED constexpr iterator end() const { return {__last < __first ? __first : __last}; }

  _Tp __first, __last;
};
template <class _Tp>
__CUKILN_SHARED constexpr integer_range<_Tp> irange(_Tp __last) {
  return {_Tp(), __last};
}
template <class _Up, class _Tp>
__CUKILN_SHARED constexpr integer_range<_Tp> irange(_Up __first, _Tp __last) {
  return {static_cast<_Tp>(__first), __last};
}
#endif

}  // namespace c10
