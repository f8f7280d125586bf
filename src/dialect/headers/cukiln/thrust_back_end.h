// Stands in for Thrust's CUDA back end, thrust/system/cuda/detail. On the host, its algorithms launch kernels. Inside a
// kernel, they call those of the sequential back end, which the policies here therefore inherit.
#pragma once

#include <thrust/detail/config.h>
#include <thrust/system/cpp/detail/execution_policy.h>
#include <thrust/system/detail/sequential/execution_policy.h>
// Newer releases rely on the back end for this.
#if __has_include(<cuda/__nvtx/nvtx.h>)
#include <cuda/__nvtx/nvtx.h>
#endif

THRUST_NAMESPACE_BEGIN
namespace cuda_cub {

struct tag;

template <class _Derived>
struct execution_policy;

template <>
struct execution_policy<tag> : system::detail::sequential::execution_policy<tag> {
  using tag_type = tag;
};

struct tag : execution_policy<tag> {};

template <class _Derived>
struct execution_policy : system::detail::sequential::execution_policy<_Derived> {
  using tag_type = tag;
  __host__ __device__ operator tag() const { return {}; }
};

struct par_t : execution_policy<par_t> {};

static constexpr __device__ par_t par{};

// A kernel's raw pointers count as the host's, and so `*wrapped = value` is between two systems.
template <class _Device, class _Host>
__host__ __device__ tag select_system(const execution_policy<_Device>&, const cpp::execution_policy<_Host>&) {
  return {};
}
template <class _Host, class _Device>
__host__ __device__ tag select_system(const cpp::execution_policy<_Host>&, const execution_policy<_Device>&) {
  return {};
}

}  // namespace cuda_cub

namespace system {
namespace cuda {

using cuda_cub::execution_policy;
using cuda_cub::par;
using cuda_cub::tag;

namespace detail {

using cuda_cub::execution_policy;
using cuda_cub::par_t;
using cuda_cub::tag;

// An algorithm calls this when the device's heap has no room for its temporary array.
__device__ inline void terminate_with_message(const char* __message) {
  printf("%s\n", __message);
  __trap();
}

}  // namespace detail
}  // namespace cuda
}  // namespace system

namespace cuda {

using cuda_cub::execution_policy;
using cuda_cub::par;
using cuda_cub::tag;

}  // namespace cuda
THRUST_NAMESPACE_END
