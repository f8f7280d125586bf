// `char_traits`, as far as `string_view` needs it.
#pragma once

#include <cukiln/std/lacking.h>
#include <cukiln/std/type_traits.h>
#if __cplusplus >= 202002L
#include <cukiln/std/compare.h>
#endif

__CUKILN_BEGIN_STD

template <class _Char>
struct char_traits {
  __CUKILN_MAY_LACK(char_traits)
  using char_type = _Char;
  using int_type = __choose<is_same<_Char, char>::value, int, __choose<sizeof(_Char) == 2, unsigned short, unsigned>>;
  using off_type = long;
  using pos_type = __lacking<off_type>;
  using state_type = __lacking<char_traits<char>, pos_type>;
  __CUKILN_SINCE20(using comparison_category = strong_ordering;)
  __CUKILN_LACKS(assign, copy, move, eof, not_eof, eq_int_type, to_char_type, to_int_type)
  // A `char` is ordered as an unsigned one.
  using __rank = __choose<is_same<_Char, char>::value, unsigned char, _Char>;

  static __CUKILN_CONSTEXPR bool eq(_Char __a, _Char __b) noexcept { return __a == __b; }
  static __CUKILN_CONSTEXPR bool lt(_Char __a, _Char __b) noexcept { return __rank(__a) < __rank(__b); }
  static __CUKILN_CONSTEXPR17 size_t length(const _Char* __text) {
    size_t __size = 0;
    while (__text[__size] != _Char()) ++__size;
    return __size;
  }
  static __CUKILN_CONSTEXPR17 int compare(const _Char* __a, const _Char* __b, size_t __size) {
    for (size_t __i = 0; __i < __size; ++__i) {
      if (!eq(__a[__i], __b[__i])) return lt(__a[__i], __b[__i]) ? -1 : 1;
    }
    return 0;
  }
  static __CUKILN_CONSTEXPR17 const _Char* find(const _Char* __text, size_t __size, const _Char& __c) {
    for (; __size > 0; --__size, ++__text) {
      if (eq(*__text, __c)) return __text;
    }
    return nullptr;
  }
};

__CUKILN_END_STD
