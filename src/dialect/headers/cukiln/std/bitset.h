// <bitset>, of which little is `constexpr`.
#pragma once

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
 public:
  class reference;

  __CUKILN_CONSTEXPR bitset(unsigned long long __bits = 0) noexcept
      : bitset::__bitset_words(_Size < 64 ? __bits & ((1ULL << _Size % 64) - 1) : __bits) {}
  __CUKILN_CONSTEXPR size_t size() const noexcept { return _Size; }
  __CUKILN_CONSTEXPR bool operator[](size_t __i) const { return this->__word(__i / 64) >> __i % 64 & 1; }
  __host__ reference operator[](size_t);
};

__CUKILN_END_STD
