// The offsets, in several tensors of one shape, of the element at a flat index. The first dimension varies fastest.
#pragma once

#include <ATen/cuda/detail/IntegerDivider.cuh>

constexpr int MAX_DIMS = 25;

#if defined(__cukiln_uses_OffsetCalculator) || defined(__cukiln_uses_TrivialOffsetCalculator)
#ifdef __CUDACC_RTC__
#include <cukiln/std/type_traits.h>
#endif

#include "/<flags>/torch/has_offsets_in_std_array"
#if __cukiln_torch_has_offsets_in_std_array
#ifdef __CUDACC_RTC__
#include <cukiln/std/array.h>
#endif
template <class _Tp, int _Size>
using __cukiln_offsets = std::array<_Tp, _Size == 0 ? 1 : _Size>;
#else
#include <ATen/core/Array.h>
template <class _Tp, int _Size>
using __cukiln_offsets = at::detail::Array<_Tp, _Size == 0 ? 1 : _Size>;
#endif

template <int _Size, class _Index = uint32_t, bool _HasSignedStrides = false>
struct OffsetCalculator {
  using stride_t = std::conditional_t<_HasSignedStrides, std::make_signed_t<_Index>, _Index>;
  using offset_type = __cukiln_offsets<stride_t, _Size>;

  // With the sizes of the elements, the strides are given in bytes.
  __CUKILN_SHARED OffsetCalculator(int __rank, const int64_t* __sizes, const int64_t* const* __strides,
                                   const int64_t* __element_sizes = nullptr)
      : dims(__rank) {
#ifndef __CUDA_ARCH__
    TORCH_CHECK(__rank <= MAX_DIMS, "tensor has too many (>", MAX_DIMS, ") dims");
#endif
    for (int __i = 0; __i < __rank; ++__i) {
      sizes_[__i] = at::cuda::detail::IntDivider<_Index>(__sizes[__i]);
      for (int __tensor = 0; __tensor < _Size; ++__tensor)
        strides_[__i][__tensor] =
            __strides[__tensor][__i] / (__element_sizes == nullptr ? 1 : __element_sizes[__tensor]);
    }
  }

  __CUKILN_SHARED offset_type get(_Index __flat) const {
    offset_type __offsets;
#pragma unroll
    for (int __tensor = 0; __tensor < _Size; ++__tensor) __offsets[__tensor] = 0;
#pragma unroll
    for (int __i = 0; __i < MAX_DIMS; ++__i) {
      if (__i == dims) break;
      const auto __parts = sizes_[__i].divmod(__flat);
      __flat = __parts.div;
#pragma unroll
      for (int __tensor = 0; __tensor < _Size; ++__tensor) __offsets[__tensor] += __parts.mod * strides_[__i][__tensor];
    }
    return __offsets;
  }

  int dims;
  at::cuda::detail::IntDivider<_Index> sizes_[MAX_DIMS];
  stride_t strides_[MAX_DIMS][_Size == 0 ? 1 : _Size];
};

template <int _Size, class _Index = uint32_t>
struct TrivialOffsetCalculator {
  using offset_type = __cukiln_offsets<_Index, _Size>;

  __CUKILN_SHARED offset_type get(_Index __flat) const {
    offset_type __offsets;
#pragma unroll
    for (int __tensor = 0; __tensor < _Size; ++__tensor) __offsets[__tensor] = __flat;
    return __offsets;
  }
};
#endif
