// A tensor of any rank by value, and the offset of its element at a flat index.
#pragma once

#include <cukiln/torch.h>
#ifdef __CUDACC_RTC__
#include <cukiln/std/config.h>
#endif

#define MAX_TENSORINFO_DIMS 25

namespace at::cuda::detail {

template <class _Tp, class _Index>
struct TensorInfo {
#ifdef __CUDACC_RTC__
  TensorInfo() = default;
  __CUKILN_BEGIN_HOST
  __host__ TensorInfo(_Tp*, int, _Index*, _Index*);
  __host__ void reduceDim(int);
  __host__ int collapseDims(int = -1);
  __CUKILN_END_HOST
#endif
  __CUKILN_SHARED bool isContiguous() const { return dims == 1 && strides[0] == 1; }

  _Tp* data = nullptr;
  _Index sizes[MAX_TENSORINFO_DIMS];
  _Index strides[MAX_TENSORINFO_DIMS];
  int dims = 0;
};

/// `_Rank` is -1 where only `info` knows it.
template <class _Tp, class _Index, int _Rank>
struct IndexToOffset {
  __CUKILN_SHARED static _Index get(_Index __flat, const TensorInfo<_Tp, _Index>& __info) {
    _Index __offset = 0;
    for (int __i = (_Rank < 0 ? __info.dims : _Rank) - 1; __i > 0; __flat /= __info.sizes[__i--])
      __offset += __flat % __info.sizes[__i] * __info.strides[__i];
    return __offset + __flat * __info.strides[0];
  }
};

}  // namespace at::cuda::detail
