// torch's random state, which `cukiln.torch.philox_state` fills.
#pragma once

#include "/<flags>/torch/has_wide_philox_offset"
#ifdef __cukiln_uses_unpack
#ifdef __CUDACC_RTC__
#include <cukiln/std/tuple.h>
#endif
#endif

namespace at {

struct PhiloxCudaState {
  PhiloxCudaState() = default;
  __CUKILN_SHARED PhiloxCudaState(uint64_t __seed, uint64_t __offset) : seed_{__seed}, offset_{__offset} {}
  __CUKILN_SHARED PhiloxCudaState(int64_t* __seed, int64_t* __offset, uint64_t __offset_in_graph)
      : offset_intragraph_(__offset_in_graph), captured_(true) {
    seed_.ptr = __seed;
    offset_.ptr = __offset;
  }

  union Payload {
    uint64_t val;
    int64_t* ptr;
  };

  Payload seed_{};
  Payload offset_{};
#if __cukiln_torch_has_wide_philox_offset
  uint64_t offset_intragraph_ = 0;
#else
  uint32_t offset_intragraph_ = 0;
#endif
  /// The seed and the offset are then in device memory, which each replay of the graph fills anew.
  bool captured_ = false;
};

#if defined(__cukiln_uses_unpack) && defined(__CUDACC__)
namespace cuda::philox {

__device__ inline std::tuple<uint64_t, uint64_t> unpack(PhiloxCudaState __state) {
  if (!__state.captured_) return {__state.seed_.val, __state.offset_.val};
  return {static_cast<uint64_t>(*__state.seed_.ptr), *__state.offset_.ptr + __state.offset_intragraph_};
}

}  // namespace cuda::philox
#endif

}  // namespace at
