// torch's 16-bit floats. Each is its bits in `x`, converts through float, and rounds to the nearest, ties to even.
#pragma once

#include "bits.h"

namespace c10 {

#define __CUKILN_NARROW_MEMBERS(_Tp, _Bits)                               \
  _Bits x;                                                                \
  struct from_bits_t {};                                                  \
  __CUKILN_SHARED static constexpr from_bits_t from_bits() { return {}; } \
  _Tp() = default;                                                        \
  __CUKILN_SHARED constexpr _Tp(_Bits __bits, from_bits_t) : x(__bits) {}

// Two of a kind give that kind, as does one with an integer, which is rounded to it first. With a float or a double,
// the result is that. They are no templates, so that arguments convert as they do for torch's.
#define __CUKILN_NARROW_OPERATOR(_Tp, __op)                                                                        \
  __CUKILN_SHARED inline _Tp operator __op(const _Tp& __a, const _Tp& __b) { return float(__a) __op float(__b); }  \
  __CUKILN_SHARED inline _Tp& operator __op## = (_Tp & __a, const _Tp& __b) { return __a = __a __op __b; }         \
  __CUKILN_SHARED inline float& operator __op## = (float& __a, const _Tp& __b) { return __a __op## = float(__b); } \
  __CUKILN_SHARED inline float operator __op(_Tp __a, float __b) { return float(__a) __op __b; }                   \
  __CUKILN_SHARED inline float operator __op(float __a, _Tp __b) { return __a __op float(__b); }                   \
  __CUKILN_SHARED inline double operator __op(_Tp __a, double __b) { return double(float(__a)) __op __b; }         \
  __CUKILN_SHARED inline double operator __op(double __a, _Tp __b) { return __a __op double(float(__b)); }         \
  __CUKILN_SHARED inline _Tp operator __op(_Tp __a, int __b) { return __a __op _Tp(__b); }                         \
  __CUKILN_SHARED inline _Tp operator __op(int __a, _Tp __b) { return _Tp(__a) __op __b; }                         \
  __CUKILN_SHARED inline _Tp operator __op(_Tp __a, int64_t __b) { return __a __op _Tp(__b); }                     \
  __CUKILN_SHARED inline _Tp operator __op(int64_t __a, _Tp __b) { return _Tp(__a) __op __b; }
#define __CUKILN_NARROW_OPERATORS(_Tp) \
  __CUKILN_NARROW_OPERATOR(_Tp, +)     \
  __CUKILN_NARROW_OPERATOR(_Tp, -)     \
  __CUKILN_NARROW_OPERATOR(_Tp, *)     \
  __CUKILN_NARROW_OPERATOR(_Tp, /)

struct alignas(2) Half {
  __CUKILN_NARROW_MEMBERS(Half, unsigned short)
  __CUKILN_SHARED Half(float __value) : x(__cukiln_bits::__to_half(__value)) {}
  __CUKILN_SHARED operator float() const { return __cukiln_bits::__from_half(x); }
#ifdef __CUKILN_HAS_CUDAS_FLOATS
  __CUKILN_SHARED Half(const __half& __value) : x(static_cast<__half_raw>(__value).x) {}
  __CUKILN_SHARED operator __half() const { return __half_raw{x}; }
#endif
};
__CUKILN_NARROW_OPERATORS(Half)
#ifdef __CUDA_ARCH__
__CUKILN_SHARED inline Half operator-(const Half& __a) { return __hneg(__a); }
#else
__CUKILN_SHARED inline Half operator-(const Half& __a) { return -float(__a); }
#endif

struct alignas(2) BFloat16 {
  __CUKILN_NARROW_MEMBERS(BFloat16, unsigned short)
  __CUKILN_SHARED BFloat16(float __value) : x(__cukiln_bits::__to_bfloat16(__value)) {}
  __CUKILN_SHARED operator float() const { return __cukiln_bits::__from_bfloat16(x); }
#ifdef __CUKILN_HAS_CUDAS_FLOATS
  __CUKILN_SHARED BFloat16(const __nv_bfloat16& __value) : x(static_cast<__nv_bfloat16_raw>(__value).x) {}
  __CUKILN_SHARED explicit operator __nv_bfloat16() const { return __nv_bfloat16_raw{x}; }
#endif
};
__CUKILN_NARROW_OPERATORS(BFloat16)
__CUKILN_SHARED inline BFloat16 operator-(const BFloat16& __a) { return -float(__a); }

#ifdef __CUKILN_HAS_CUDAS_FLOATS
__device__ inline Half __ldg(const Half* __address) { return ::__ldg(reinterpret_cast<const __half*>(__address)); }
__device__ inline BFloat16 __ldg(const BFloat16* __address) {
  return BFloat16(::__ldg(&__address->x), BFloat16::from_bits());
}
#endif
__CUKILN_SHARED inline BFloat16& operator|(BFloat16& __a, const BFloat16& __b) { return __a.x |= __b.x, __a; }
__CUKILN_SHARED inline BFloat16& operator^(BFloat16& __a, const BFloat16& __b) { return __a.x ^= __b.x, __a; }
__CUKILN_SHARED inline BFloat16& operator&(BFloat16& __a, const BFloat16& __b) { return __a.x &= __b.x, __a; }

#ifdef __cukiln_uses_Float4_
struct alignas(1) Float4_e2m1fn_x2 {
  uint8_t val_;
  Float4_e2m1fn_x2() = default;
  __CUKILN_SHARED explicit Float4_e2m1fn_x2(uint8_t __bits) : val_(__bits) {}
};
__CUKILN_SHARED inline bool operator==(const Float4_e2m1fn_x2& __a, const Float4_e2m1fn_x2& __b) {
  return __a.val_ == __b.val_;
}
__CUKILN_SHARED inline bool operator!=(const Float4_e2m1fn_x2& __a, const Float4_e2m1fn_x2& __b) {
  return __a.val_ != __b.val_;
}
#endif

}  // namespace c10
