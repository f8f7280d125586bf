// Sums the norms of complex numbers with cooperative groups and libcu++.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>
#include <cuda/std/complex>

template <int N>
__global__ void k(const cuda::std::complex<float>* x, float* total) {
  namespace cg = cooperative_groups;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const float sum = cg::reduce(warp, cuda::std::norm(x[blockIdx.x * N + threadIdx.x]), cg::plus<float>());
  if (warp.thread_rank() == 0) cuda::atomic_ref<float, cuda::thread_scope_device>(*total).fetch_add(sum + 1.0f);
}
