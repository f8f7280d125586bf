// Atomic arithmetic on each of torch's types.
#pragma once

#include <ATen/NumericUtils.h>
#ifdef __CUDACC_RTC__
#include <cukiln/std/type_traits.h>
#endif

namespace __cukiln_atomic {

template <class _Tp>
__device__ _Tp __as_returned(_Tp __old) {
  return __old;
}

// Earlier releases return the bits of the old value, converted as if they were an integer. Only these functions do.
#if defined(__cukiln_uses_gpuAtomicM) || \
    (__CUDA_ARCH__ < 800 && (defined(__cukiln_uses_gpuAtomicAdd) || defined(__cukiln_uses_atomicAdd)))
#include "/<flags>/torch/returns_old_bfloat16"
__device__ inline c10::BFloat16 __as_returned(c10::BFloat16 __old) {
  return __cukiln_torch_returns_old_bfloat16 ? __old : c10::BFloat16(__old.x);
}
#endif

// Replaces `*address` by `change(*address)` and returns the old value, by a compare-and-swap of the word that holds it.
template <class _Tp, class _Change>
__device__ _Tp __update(_Tp* __address, _Change __change) {
  using _Word = ::std::conditional_t<sizeof(_Tp) == 8, unsigned long long, unsigned>;
  const unsigned __within = reinterpret_cast<size_t>(__address) % sizeof(_Word);
  _Word* const __word = reinterpret_cast<_Word*>(reinterpret_cast<char*>(__address) - __within);
  const _Word __mask = ~_Word(0) >> (8 * (sizeof(_Word) - sizeof(_Tp))) << (8 * __within);
  for (_Word __seen = *__word;;) {
    _Word __bits = __seen >> (8 * __within);
    _Tp __old;
    memcpy(&__old, &__bits, sizeof(_Tp));
    const _Tp __fresh = __change(__old);
    memcpy(&__bits, &__fresh, sizeof(_Tp));
    const _Word __found = atomicCAS(__word, __seen, (__seen & ~__mask) | (__bits << (8 * __within) & __mask));
    if (__found == __seen) return __as_returned(__old);
    __seen = __found;
  }
}

// Whether `value` is a NaN, or `low < high`.
template <class _Tp>
__device__ bool __beats(_Tp __value, _Tp __low, _Tp __high) {
  using _Wide = at::opmath_type<_Tp>;
  return _Wide(__value) != _Wide(__value) || _Wide(__low) < _Wide(__high);
}

}  // namespace __cukiln_atomic

// A maximum or minimum keeps a NaN.
#define __CUKILN_ATOMICS(_Tp)                                                                                       \
  __device__ inline _Tp gpuAtomicMul(_Tp* __address, _Tp __value) {                                                 \
    return __cukiln_atomic::__update(__address, [=](_Tp __old) { return __old * __value; });                        \
  }                                                                                                                 \
  __device__ inline _Tp gpuAtomicMax(_Tp* __address, _Tp __value) {                                                 \
    return __cukiln_atomic::__update(                                                                               \
        __address, [=](_Tp __old) { return __cukiln_atomic::__beats(__value, __old, __value) ? __value : __old; }); \
  }                                                                                                                 \
  __device__ inline _Tp gpuAtomicMin(_Tp* __address, _Tp __value) {                                                 \
    return __cukiln_atomic::__update(                                                                               \
        __address, [=](_Tp __old) { return __cukiln_atomic::__beats(__value, __value, __old) ? __value : __old; }); \
  }                                                                                                                 \
  __device__ inline void gpuAtomicAddNoReturn(_Tp* __address, _Tp __value) { gpuAtomicAdd(__address, __value); }

// For the types that CUDA has an `atomicAdd` of, and those that it has none of.
#define __CUKILN_NATIVE_ADD(_Tp)                                                                            \
  __device__ inline _Tp gpuAtomicAdd(_Tp* __address, _Tp __value) { return atomicAdd(__address, __value); } \
  __CUKILN_ATOMICS(_Tp)
#define __CUKILN_OWN_ADD(_Tp, _Result, ...)                                                                     \
  __device__ inline _Result gpuAtomicAdd(_Tp* __address, _Tp __value) { return (_Result)(__VA_ARGS__); }        \
  __device__ inline _Result atomicAdd(_Tp* __address, _Tp __value) { return gpuAtomicAdd(__address, __value); } \
  __CUKILN_ATOMICS(_Tp)
#define __CUKILN_SWAPPED_ADD(_Tp, _Result) \
  __CUKILN_OWN_ADD(_Tp, _Result, __cukiln_atomic::__update(__address, [=](_Tp __old) { return __old + __value; }))

// clang-format off
__CUKILN_NATIVE_ADD(int32_t) __CUKILN_NATIVE_ADD(float) __CUKILN_NATIVE_ADD(double)
__CUKILN_SWAPPED_ADD(uint8_t, void) __CUKILN_SWAPPED_ADD(int8_t, void) __CUKILN_SWAPPED_ADD(int16_t, void)
__CUKILN_SWAPPED_ADD(bool, void)
__CUKILN_OWN_ADD(int64_t, void, atomicAdd(reinterpret_cast<unsigned long long*>(__address), static_cast<unsigned long long>(__value)))
#if __CUDA_ARCH__ >= 700
__CUKILN_OWN_ADD(at::Half, at::Half, atomicAdd(reinterpret_cast<__half*>(__address), __ushort_as_half(__value.x)))
#else
__CUKILN_SWAPPED_ADD(at::Half, at::Half)
#endif
#if __CUDA_ARCH__ >= 800
__CUKILN_OWN_ADD(at::BFloat16, at::BFloat16, atomicAdd(reinterpret_cast<__nv_bfloat16*>(__address), __ushort_as_bfloat16(__value.x)))
#else
__CUKILN_SWAPPED_ADD(at::BFloat16, at::BFloat16)
#endif

#ifdef __cukiln_uses_complex
template <class _Tp>
__device__ inline void gpuAtomicAdd(c10::complex<_Tp>* __address, c10::complex<_Tp> __value) {
  gpuAtomicAdd(&__address->real_, __value.real_);
  gpuAtomicAdd(&__address->imag_, __value.imag_);
}
template <class _Tp>
__device__ inline void gpuAtomicAddNoReturn(c10::complex<_Tp>* __address, c10::complex<_Tp> __value) {
  gpuAtomicAdd(__address, __value);
}
#endif
