// torch's reductions, in its order of operations. Only the first thread has the result.
#pragma once

#include <ATen/NumericUtils.h>

#include <ATen/cuda/DeviceUtils.cuh>
#include <ATen/cuda/NumericLimits.cuh>

namespace __cukiln_reduce {

struct _Sum {
  template <class _Tp>
  __device__ _Tp warp_shfl_down(_Tp __value, int __step) const {
    return WARP_SHFL_DOWN(__value, __step);
  }
  template <class _Tp>
  __device__ _Tp combine(_Tp __own, _Tp __other) const {
    return __own += __other;
  }
};

struct _Max : _Sum {
  template <class _Tp>
  __device__ _Tp combine(_Tp __own, _Tp __other) const {
    return at::_isnan(__other) || __own < __other ? __other : __own;
  }
};

}  // namespace __cukiln_reduce

namespace at::native::cuda_utils {

constexpr int kCUDABlockReduceNumThreads = 512;

struct Block1D {
  __device__ static int Tid() { return threadIdx.x; }
  __device__ static int Warps() { return blockDim.x / 32; }
};

struct Block2D {
  __device__ static int Tid() { return threadIdx.y * blockDim.x + threadIdx.x; }
  __device__ static int Warps() { return blockDim.y * blockDim.x / 32; }
};

template <class _Tp, class _Op>
__device__ inline _Tp WarpReduce(_Tp __value, const _Op& __op) {
#pragma unroll
  for (int __step = 16; __step > 0; __step /= 2) __value = __op.combine(__value, __op.warp_shfl_down(__value, __step));
  return __value;
}

template <class _Tp, class _Op, class _Block = Block1D>
__device__ inline _Tp BlockReduce(_Tp __value, const _Op& __op, const _Tp& __identity, _Tp* __scratch) {
  const int __thread_index = _Block::Tid();
  __value = WarpReduce(__value, __op);
  __syncthreads();
  if (__thread_index % 32 == 0) __scratch[__thread_index / 32] = __value;
  __syncthreads();
  __value = __thread_index < _Block::Warps() ? __scratch[__thread_index] : __identity;
  return __thread_index < 32 ? WarpReduce(__value, __op) : __value;
}

template <class _Tp>
__device__ inline _Tp WarpReduceSum(_Tp __value) {
  return WarpReduce(__value, __cukiln_reduce::_Sum());
}
template <class _Tp>
__device__ inline _Tp WarpReduceMax(_Tp __value) {
  return WarpReduce(__value, __cukiln_reduce::_Max());
}
template <class _Tp, class _Block = Block1D>
__device__ inline _Tp BlockReduceSum(_Tp __value, _Tp* __scratch) {
  return BlockReduce<_Tp, __cukiln_reduce::_Sum, _Block>(__value, {}, _Tp(0), __scratch);
}
template <class _Tp, class _Block = Block1D>
__device__ inline _Tp BlockReduceMax(_Tp __value, _Tp* __scratch) {
  return BlockReduce<_Tp, __cukiln_reduce::_Max, _Block>(__value, {}, numeric_limits<_Tp>::lowest(), __scratch);
}

}  // namespace at::native::cuda_utils
