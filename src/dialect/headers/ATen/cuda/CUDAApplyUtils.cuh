// Device code includes torch's header of this name only for the headers that it includes.
#pragma once

#include <ATen/ceil_div.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/detail/TensorInfo.cuh>

namespace at::cuda {

template <class _Tp>
__CUKILN_SHARED inline _Tp ATenCeilDiv(_Tp __a, _Tp __b) {
  return ceil_div(__a, __b);
}

}  // namespace at::cuda
