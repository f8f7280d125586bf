// Warp intrinsics under torch's names.
#pragma once

#include <cukiln/torch.h>

__device__ inline unsigned ACTIVE_MASK() { return __activemask(); }
__device__ inline void WARP_SYNC(unsigned __mask = ~0U) { __syncwarp(__mask); }
__device__ inline unsigned WARP_BALLOT(int __predicate, unsigned __mask = ~0U) {
  return __ballot_sync(__mask, __predicate);
}

#define __CUKILN_SHUFFLE(__name, _Lane, __intrinsic)                                                       \
  template <class _Tp>                                                                                     \
  __device__ inline _Tp __name(_Tp __value, _Lane __lane, int __width = warpSize, unsigned __mask = ~0U) { \
    return __intrinsic(__mask, __value, __lane, __width);                                                  \
  }
__CUKILN_SHUFFLE(WARP_SHFL, int, __shfl_sync)
__CUKILN_SHUFFLE(WARP_SHFL_XOR, int, __shfl_xor_sync)
__CUKILN_SHUFFLE(WARP_SHFL_UP, unsigned, __shfl_up_sync)
__CUKILN_SHUFFLE(WARP_SHFL_DOWN, unsigned, __shfl_down_sync)

template <>
__device__ inline c10::Half WARP_SHFL_DOWN(c10::Half __value, unsigned __lane, int __width, unsigned __mask) {
  return {WARP_SHFL_DOWN(__value.x, __lane, __width, __mask), c10::Half::from_bits()};
}

#ifdef __cukiln_uses_complex
template <class _Tp>
__device__ inline c10::complex<_Tp> WARP_SHFL_DOWN(c10::complex<_Tp> __value, unsigned __lane, int __width = warpSize,
                                                   unsigned __mask = ~0U) {
  return {WARP_SHFL_DOWN(__value.real_, __lane, __width, __mask),
          WARP_SHFL_DOWN(__value.imag_, __lane, __width, __mask)};
}
#endif

template <class _Tp>
__device__ inline _Tp doLdg(const _Tp* __address) {
  return __ldg(__address);
}
