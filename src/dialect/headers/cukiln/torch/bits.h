// Between floats and their bits. The device has instructions for it, and the host rounds by arithmetic.
#pragma once

namespace __cukiln_bits {

#ifdef __CUDA_ARCH__

__CUKILN_SHARED inline unsigned __of(float __value) { return __float_as_uint(__value); }
__CUKILN_SHARED inline float __as_float(unsigned __bits) { return __uint_as_float(__bits); }
__CUKILN_SHARED inline unsigned short __to_half(float __value) { return __half_as_ushort(__float2half(__value)); }
__CUKILN_SHARED inline float __from_half(unsigned short __bits) { return __half2float(__ushort_as_half(__bits)); }
__CUKILN_SHARED inline unsigned short __to_bfloat16(float __value) {
  if (__CUDA_ARCH__ < 800 && __value != __value) return 0x7fc0;
  return __bfloat16_as_ushort(__float2bfloat16(__value));
}
__CUKILN_SHARED inline float __from_bfloat16(unsigned short __bits) {
  return __bfloat162float(__ushort_as_bfloat16(__bits));
}

#else

__CUKILN_SHARED inline unsigned __of(float __value) {
  unsigned __bits;
  memcpy(&__bits, &__value, sizeof(__bits));
  return __bits;
}
__CUKILN_SHARED inline float __as_float(unsigned __bits) {
  float __value;
  memcpy(&__value, &__bits, sizeof(__value));
  return __value;
}

// Drops the last `count` bits of a number, rounding to the nearest and ties to even.
__CUKILN_SHARED inline unsigned __rounded(unsigned __number, int __count) {
  return (__number + (1U << (__count - 1)) - 1 + (__number >> __count & 1)) >> __count;
}

__CUKILN_SHARED inline unsigned short __to_half(float __value) {
  const unsigned __sign = __of(__value) >> 16 & 0x8000, __magnitude = __of(__value) & 0x7fffffff;
  const int __exponent = static_cast<int>(__magnitude >> 23) - 127;
  if (__magnitude > 0x7f800000) return __sign | 0x7e00;
  if (__exponent > 15) return __sign | 0x7c00;
  if (__exponent >= -14) return __sign | __rounded(__magnitude - ((127 - 15) << 23), 13);
  if (__exponent < -25) return __sign;
  // A subnormal half counts steps of 2^-24.
  return __sign | __rounded((__magnitude & 0x7fffff) | 0x800000, -1 - __exponent);
}

__CUKILN_SHARED inline float __from_half(unsigned short __bits) {
  const unsigned __sign = (__bits & 0x8000U) << 16, __magnitude = __bits & 0x7fff;
  if (__magnitude > 0x7c00) return __as_float(__sign | 0x7fc00000 | __magnitude << 13);
  if (__magnitude == 0x7c00) return __as_float(__sign | 0x7f800000);
  if (__magnitude < 0x400) return __as_float(__sign | __of(__magnitude / 16777216.f));
  return __as_float(__sign | ((__magnitude << 13) + ((127 - 15) << 23)));
}

__CUKILN_SHARED inline unsigned short __to_bfloat16(float __value) {
  return (__of(__value) & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : __rounded(__of(__value), 16);
}
__CUKILN_SHARED inline float __from_bfloat16(unsigned short __bits) { return __as_float(unsigned(__bits) << 16); }

#endif

}  // namespace __cukiln_bits
