// torch's 16-bit floats. Each is its bits in `x`, converts through float, and rounds to the nearest, ties to even.
#pragma once

namespace c10 {

#define __CUKILN_NARROW_MEMBERS(_Tp, _Bits)                          \
  _Bits x;                                                           \
  struct from_bits_t {};                                             \
  __device__ static constexpr from_bits_t from_bits() { return {}; } \
  _Tp() = default;                                                   \
  __device__ constexpr _Tp(_Bits __bits, from_bits_t) : x(__bits) {}

// Two of a kind give that kind, as does one with an integer, which is rounded to it first. With a float or a double,
// the result is that. They are no templates, so that arguments convert as they do for torch's.
#define __CUKILN_NARROW_OPERATOR(_Tp, __op)                                                                   \
  __device__ inline _Tp operator __op(const _Tp& __a, const _Tp& __b) { return float(__a) __op float(__b); }  \
  __device__ inline _Tp& operator __op## = (_Tp & __a, const _Tp& __b) { return __a = __a __op __b; }         \
  __device__ inline float& operator __op## = (float& __a, const _Tp& __b) { return __a __op## = float(__b); } \
  __device__ inline float operator __op(_Tp __a, float __b) { return float(__a) __op __b; }                   \
  __device__ inline float operator __op(float __a, _Tp __b) { return __a __op float(__b); }                   \
  __device__ inline double operator __op(_Tp __a, double __b) { return double(float(__a)) __op __b; }         \
  __device__ inline double operator __op(double __a, _Tp __b) { return __a __op double(float(__b)); }         \
  __device__ inline _Tp operator __op(_Tp __a, int __b) { return __a __op _Tp(__b); }                         \
  __device__ inline _Tp operator __op(int __a, _Tp __b) { return _Tp(__a) __op __b; }                         \
  __device__ inline _Tp operator __op(_Tp __a, int64_t __b) { return __a __op _Tp(__b); }                     \
  __device__ inline _Tp operator __op(int64_t __a, _Tp __b) { return _Tp(__a) __op __b; }
#define __CUKILN_NARROW_OPERATORS(_Tp) \
  __CUKILN_NARROW_OPERATOR(_Tp, +)     \
  __CUKILN_NARROW_OPERATOR(_Tp, -)     \
  __CUKILN_NARROW_OPERATOR(_Tp, *)     \
  __CUKILN_NARROW_OPERATOR(_Tp, /)

struct alignas(2) Half {
  __CUKILN_NARROW_MEMBERS(Half, unsigned short)
  __device__ Half(float __value) : x(__half_as_ushort(__float2half(__value))) {}
  __device__ Half(const __half& __value) : x(__half_as_ushort(__value)) {}
  __device__ operator float() const { return __half2float(__ushort_as_half(x)); }
  __device__ operator __half() const { return __ushort_as_half(x); }
};
__CUKILN_NARROW_OPERATORS(Half)
__device__ inline Half operator-(const Half& __a) { return __hneg(__a); }
__device__ inline Half __ldg(const Half* __address) { return ::__ldg(reinterpret_cast<const __half*>(__address)); }

struct alignas(2) BFloat16 {
  __CUKILN_NARROW_MEMBERS(BFloat16, unsigned short)
#if __CUDA_ARCH__ >= 800
  __device__ BFloat16(float __value) : x(__bfloat16_as_ushort(__float2bfloat16(__value))) {}
#else
  __device__ BFloat16(float __value)
      : x(__value != __value ? 0x7fc0 : __bfloat16_as_ushort(__float2bfloat16(__value))) {}
#endif
  __device__ BFloat16(const __nv_bfloat16& __value) : x(__bfloat16_as_ushort(__value)) {}
  __device__ operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
  __device__ explicit operator __nv_bfloat16() const { return __ushort_as_bfloat16(x); }
};
__CUKILN_NARROW_OPERATORS(BFloat16)
__device__ inline BFloat16 operator-(const BFloat16& __a) { return -float(__a); }
__device__ inline BFloat16 __ldg(const BFloat16* __address) {
  return BFloat16(::__ldg(&__address->x), BFloat16::from_bits());
}
__device__ inline BFloat16& operator|(BFloat16& __a, const BFloat16& __b) { return __a.x |= __b.x, __a; }
__device__ inline BFloat16& operator^(BFloat16& __a, const BFloat16& __b) { return __a.x ^= __b.x, __a; }
__device__ inline BFloat16& operator&(BFloat16& __a, const BFloat16& __b) { return __a.x &= __b.x, __a; }

#ifdef __cukiln_uses_Float4_
struct alignas(1) Float4_e2m1fn_x2 {
  uint8_t val_;
  Float4_e2m1fn_x2() = default;
  __device__ explicit Float4_e2m1fn_x2(uint8_t __bits) : val_(__bits) {}
};
__device__ inline bool operator==(const Float4_e2m1fn_x2& __a, const Float4_e2m1fn_x2& __b) {
  return __a.val_ == __b.val_;
}
__device__ inline bool operator!=(const Float4_e2m1fn_x2& __a, const Float4_e2m1fn_x2& __b) {
  return __a.val_ != __b.val_;
}
#endif

}  // namespace c10
