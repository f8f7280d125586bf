// torch's `fastAtomicAdd`, and the offsets in an image.
#pragma once

#include <ATen/cuda/Atomic.cuh>

namespace at::native {

__device__ inline size_t idx(size_t __plane, size_t __height, size_t __width, size_t __row, size_t __column) {
  return (__plane * __height + __row) * __width + __column;
}
__device__ inline size_t idx_cl(size_t __image, size_t __row, size_t __column, size_t __channel, size_t __height,
                                size_t __width, size_t __channels) {
  return idx(__image, __height, __width, __row, __column) * __channels + __channel;
}

#if defined(__cukiln_uses_fastAtomicAdd) || defined(__cukiln_uses_fastSpecializedAtomicAdd)
#include "/<flags>/torch/pairs_with_negative_zero"

// A pair of 16-bit floats is added to faster than one, so the neighbour gets a zero.
template <class _Pair, class _Tp, class _Index>
__device__ inline void __add_in_pair(_Tp* __tensor, _Index __index, _Index __count, _Tp __value) {
  const bool __is_first = reinterpret_cast<size_t>(__tensor + __index) % sizeof(_Pair) == 0;
  if (__is_first ? __index >= __count - 1 : __index <= 0) return gpuAtomicAddNoReturn(__tensor + __index, __value);
  const _Tp __zero(__cukiln_torch_pairs_with_negative_zero ? 0x8000 : 0, _Tp::from_bits());
  const _Tp __parts[] = {__is_first ? __value : __zero, __is_first ? __zero : __value};
  _Pair __pair;
  memcpy(&__pair, __parts, sizeof(__pair));
  atomicAdd(reinterpret_cast<_Pair*>(__tensor + __index - !__is_first), __pair);
}

template <class _Tp, class _Index>
__device__ inline void fastSpecializedAtomicAdd(_Tp* __tensor, _Index __index, const _Index, _Tp __value) {
  gpuAtomicAddNoReturn(__tensor + __index, __value);
}
#if __CUDA_ARCH__ >= 700
template <class _Index>
__device__ inline void fastSpecializedAtomicAdd(Half* __tensor, _Index __index, const _Index __count, Half __value) {
  __add_in_pair<__half2>(__tensor, __index, __count, __value);
}
#endif
#if __CUDA_ARCH__ >= 800
template <class _Index>
__device__ inline void fastSpecializedAtomicAdd(BFloat16* __tensor, _Index __index, const _Index __count,
                                                BFloat16 __value) {
  __add_in_pair<__nv_bfloat162>(__tensor, __index, __count, __value);
}
#endif

template <class _Tp, class _Index>
__device__ inline void fastAtomicAdd(_Tp* __tensor, _Index __index, const _Index __count, _Tp __value,
                                     bool __may_pair) {
  if (__may_pair) return fastSpecializedAtomicAdd(__tensor, __index, __count, __value);
  gpuAtomicAddNoReturn(__tensor + __index, __value);
}
#endif

}  // namespace at::native
