// <string_view>. Where libstdc++ would throw, a kernel traps.
#pragma once

#include <cukiln/std/char_traits.h>
#include <cukiln/std/hash.h>
#include <cukiln/std/iterator.h>
#include <cukiln/std/min_max.h>

__CUKILN_BEGIN_STD

template <class _Char, class _Traits = char_traits<_Char>>
class basic_string_view {
  size_t __size;
  const _Char* __text;

  // The first position from `__from` on, or the last up to it, that is before `__end` and passes the test.
  template <class _Test>
  static __CUKILN_CONSTEXPR size_t __first(size_t __from, size_t __end, _Test __passes) {
    for (; __from < __end; ++__from) {
      if (__passes(__from)) return __from;
    }
    return npos;
  }
  template <class _Test>
  static __CUKILN_CONSTEXPR size_t __last(size_t __from, size_t __end, _Test __passes) {
    for (size_t __i = __from < __end ? __from + 1 : __end; __i-- > 0;) {
      if (__passes(__i)) return __i;
    }
    return npos;
  }
  __CUKILN_CONSTEXPR bool __has(_Char __c) const { return _Traits::find(__text, __size, __c) != nullptr; }

  __CUKILN_MAY_LACK(basic_string_view)
  using traits_type = _Traits;
  using value_type = _Char;
  using size_type = size_t;
  using difference_type = ptrdiff_t;
  using pointer = _Char*;
  using const_pointer = const _Char*;
  using reference = _Char&;
  using const_reference = const _Char&;
  using iterator = const _Char*;
  using const_iterator = iterator;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = reverse_iterator;
  static constexpr size_t npos = size_t(-1);

  __CUKILN_CONSTEXPR basic_string_view() noexcept : __size(0), __text(nullptr) {}
  __CUKILN_CONSTEXPR basic_string_view(const _Char* __s) noexcept : __size(_Traits::length(__s)), __text(__s) {}
  __CUKILN_CONSTEXPR basic_string_view(const _Char* __s, size_t __n) noexcept : __size(__n), __text(__s) {}

  __CUKILN_CONSTEXPR const _Char* data() const noexcept { return __text; }
  __CUKILN_CONSTEXPR size_t size() const noexcept { return __size; }
  __CUKILN_CONSTEXPR size_t length() const noexcept { return __size; }
  __CUKILN_CONSTEXPR bool empty() const noexcept { return __size == 0; }
  __CUKILN_CONSTEXPR iterator begin() const noexcept { return __text; }
  __CUKILN_CONSTEXPR iterator end() const noexcept { return __text + __size; }
  __CUKILN_CONSTEXPR iterator cbegin() const noexcept { return begin(); }
  __CUKILN_CONSTEXPR iterator cend() const noexcept { return end(); }
  __CUKILN_CONSTEXPR reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  __CUKILN_CONSTEXPR reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
  __CUKILN_LACKS(crbegin, crend, max_size, copy, swap)
  __CUKILN_CONSTEXPR const _Char& operator[](size_t __i) const noexcept { return __text[__i]; }
  __CUKILN_CONSTEXPR const _Char& front() const noexcept { return __text[0]; }
  __CUKILN_CONSTEXPR const _Char& back() const noexcept { return __text[__size - 1]; }
  __CUKILN_CONSTEXPR const _Char& at(size_t __i) const {
    if (__i >= __size) __trap();
    return __text[__i];
  }

  __CUKILN_CONSTEXPR void remove_prefix(size_t __n) noexcept { *this = {__text + __n, __size - __n}; }
  __CUKILN_CONSTEXPR void remove_suffix(size_t __n) noexcept { __size -= __n; }
  __CUKILN_CONSTEXPR basic_string_view substr(size_t __from = 0, size_t __n = npos) const {
    if (__from > __size) __trap();
    return {__text + __from, std::min(__n, __size - __from)};
  }
  __CUKILN_CONSTEXPR int compare(basic_string_view __other) const noexcept {
    const int __order = _Traits::compare(__text, __other.__text, std::min(__size, __other.__size));
    return __order != 0 ? __order : int(__size - __other.__size);
  }
  __CUKILN_CONSTEXPR int compare(size_t __from, size_t __n, basic_string_view __other) const {
    return substr(__from, __n).compare(__other);
  }
#if __cplusplus >= 202002L
  __CUKILN_CONSTEXPR bool starts_with(basic_string_view __s) const noexcept { return compare(0, __s.__size, __s) == 0; }
  __CUKILN_CONSTEXPR bool starts_with(_Char __c) const noexcept { return starts_with({&__c, 1}); }
  __CUKILN_CONSTEXPR bool ends_with(basic_string_view __s) const noexcept {
    return __size >= __s.__size && compare(__size - __s.__size, npos, __s) == 0;
  }
  __CUKILN_CONSTEXPR bool ends_with(_Char __c) const noexcept { return ends_with({&__c, 1}); }
#endif

#define __CUKILN_STRING_SEARCH(_Name, _Direction, _Start, _End, _Test)                            \
  __CUKILN_CONSTEXPR size_t _Name(basic_string_view __s, size_t __from = _Start) const noexcept { \
    return _Direction(__from, _End, [&](size_t __i) { return _Test; });                           \
  }                                                                                               \
  __CUKILN_CONSTEXPR size_t _Name(_Char __c, size_t __from = _Start) const noexcept {             \
    return _Name(basic_string_view(&__c, 1), __from);                                             \
  }                                                                                               \
  __CUKILN_CONSTEXPR size_t _Name(const _Char* __s, size_t __from, size_t __n) const noexcept {   \
    return _Name(basic_string_view(__s, __n), __from);                                            \
  }
  __CUKILN_STRING_SEARCH(find, __first, 0, __size + 1, compare(__i, __s.__size, __s) == 0)
  __CUKILN_STRING_SEARCH(rfind, __last, npos, __size + 1, compare(__i, __s.__size, __s) == 0)
  __CUKILN_STRING_SEARCH(find_first_of, __first, 0, __size, __s.__has(__text[__i]))
  __CUKILN_STRING_SEARCH(find_last_of, __last, npos, __size, __s.__has(__text[__i]))
  __CUKILN_STRING_SEARCH(find_first_not_of, __first, 0, __size, !__s.__has(__text[__i]))
  __CUKILN_STRING_SEARCH(find_last_not_of, __last, npos, __size, !__s.__has(__text[__i]))

#define __CUKILN_STRING_COMPARISON(_Operator)                                                                \
  friend __CUKILN_CONSTEXPR auto operator _Operator(basic_string_view __a, basic_string_view __b) noexcept { \
    return __a.compare(__b) _Operator 0;                                                                     \
  }
  __CUKILN_STRING_COMPARISON(==)
  __CUKILN_STRING_COMPARISON(!=)
  __CUKILN_STRING_COMPARISON(<)
  __CUKILN_STRING_COMPARISON(>)
  __CUKILN_STRING_COMPARISON(<=)
  __CUKILN_STRING_COMPARISON(>=)
#if __cplusplus >= 202002L
  __CUKILN_STRING_COMPARISON(<=>)
#endif
};

using string_view = basic_string_view<char>;
using wstring_view = basic_string_view<wchar_t>;
using u16string_view = basic_string_view<char16_t>;
using u32string_view = basic_string_view<char32_t>;

#pragma nv_diag_suppress 2506
inline namespace literals {
inline namespace string_view_literals {
__CUKILN_CONSTEXPR string_view operator""sv(const char* __text, size_t __size) noexcept { return {__text, __size}; }
}  // namespace string_view_literals
}  // namespace literals

template <class _Char>
struct hash<basic_string_view<_Char>> : __class_hashing<basic_string_view<_Char>> {};

__CUKILN_END_STD
