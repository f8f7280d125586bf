// The vector that kernels load and store in one access.
#pragma once

#include <ATen/cuda/detail/OffsetCalculator.cuh>

namespace at::native::memory {

template <class _Tp, int _Size>
struct alignas(_Size * sizeof(_Tp)) aligned_vector {
  _Tp val[_Size];
};

template <int _Size, class _Tp>
__device__ aligned_vector<_Tp, _Size> load_vector(const _Tp* __address, uint32_t __i) {
  return reinterpret_cast<const aligned_vector<_Tp, _Size>*>(__address)[__i];
}

// A tensor's `bool` may be other than 0 and 1.
template <int _Size>
__device__ aligned_vector<bool, _Size> load_vector(const bool* __address, uint32_t __i) {
  const auto __bytes = load_vector<_Size>(reinterpret_cast<const uint8_t*>(__address), __i);
  aligned_vector<bool, _Size> __result;
  for (int __lane = 0; __lane < _Size; ++__lane) __result.val[__lane] = __bytes.val[__lane];
  return __result;
}

}  // namespace at::native::memory
