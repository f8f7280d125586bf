// <bitset>, of which little is `constexpr`.
#pragma once

#include <cukiln/std/hash.h>
#include <cukiln/std/host/iosfwd.h>
#include <cukiln/std/type_traits.h>

__CUKILN_BEGIN_STD

template <size_t _Words>
struct __bitset_words {
  unsigned long __words[_Words];
  __CUKILN_CONSTEXPR __bitset_words(unsigned long __first) noexcept : __words{__first} {}
  __CUKILN_CONSTEXPR unsigned long __word(size_t __i) const noexcept { return __words[__i]; }
};
template <>
struct __bitset_words<0> {
  __CUKILN_CONSTEXPR __bitset_words(unsigned long) noexcept {}
  __CUKILN_CONSTEXPR unsigned long __word(size_t) const noexcept { return 0; }
};

template <size_t _Size>
class bitset : private __bitset_words<(_Size + 63) / 64> {
  __CUKILN_MAY_LACK(bitset)
  using reference = __lacking<bitset, bool&>;

  __CUKILN_CONSTEXPR bitset(unsigned long long __bits = 0) noexcept
      : bitset::__bitset_words(_Size < 64 ? __bits & ((1ULL << _Size % 64) - 1) : __bits) {}
  __CUKILN_CONSTEXPR size_t size() const noexcept { return _Size; }
  __CUKILN_CONSTEXPR bool operator[](size_t __i) const { return this->__word(__i / 64) >> __i % 64 & 1; }
  __host__ reference operator[](size_t);

  template <class _Char, class... _Rest, class... _More>
  __host__ explicit bitset(const basic_string<_Char, _Rest...>&, _More...);
  template <class _Char, class... _More>
  __host__ explicit bitset(const _Char*, _More...);
  __host__ bitset operator~() const noexcept;
  __host__ bitset operator<<(size_t) const noexcept;
  __host__ bitset operator>>(size_t) const noexcept;
  __host__ bitset& operator<<=(size_t) noexcept;
  __host__ bitset& operator>>=(size_t) noexcept;
  __host__ bitset& operator&=(const bitset&) noexcept;
  __host__ bitset& operator|=(const bitset&) noexcept;
  __host__ bitset& operator^=(const bitset&) noexcept;
  __host__ bool operator==(const bitset&) const noexcept;
  __CUKILN_BEFORE20(__host__ bool operator!=(const bitset&) const noexcept;)
  __CUKILN_LACKS(all, any, none, count, test, set, reset, flip)
  __CUKILN_LACKS(to_ulong, to_ullong)
  __CUKILN_LACKS_TEMPLATES(to_string)
};
#define __CUKILN_BITSET_OPERATOR(_Sign) \
  template <size_t _Size>               \
  __host__ bitset<_Size> operator _Sign(const bitset<_Size>&, const bitset<_Size>&) noexcept;
// clang-format off
__CUKILN_EACH(__CUKILN_BITSET_OPERATOR, &, |, ^)
// clang-format on

template <size_t _Size>
struct hash<bitset<_Size>> : __class_hashing<bitset<_Size>> {};

__CUKILN_END_STD
