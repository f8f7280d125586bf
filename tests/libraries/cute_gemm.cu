// C = A * B^T for row-major A (M x K) and B (N x K) of halves, with CuTe. Each block of one warpgroup computes a tile
// of C. For each step along K, TMA brings a tile of A and one of B into swizzled shared memory, and wgmma multiplies
// them.
#include <cutlass/arch/barrier.h>

#include <cute/tensor.hpp>

using namespace cute;

struct Operands {
  int k;
  TmaDescriptor a, b;
};

constexpr int kTile = 64;
using TileLayout = decltype(tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, Shape<Int<kTile>, Int<kTile>>{}));

__global__ void __launch_bounds__(128) gemm_tma(const __grid_constant__ Operands operands, float* c, int m, int n) {
  __shared__ alignas(1024) half_t tiles[2][cosize_v<TileLayout>];
  __shared__ uint64_t barrier;
  using Barrier = cutlass::arch::ClusterTransactionBarrier;
  if (threadIdx.x == 0) {
    Barrier::init(&barrier, 1);
    cutlass::arch::fence_barrier_init();
  }
  __syncthreads();

  auto mma = make_tiled_mma(SM90_64x64x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>{});
  auto mine = mma.get_slice(threadIdx.x);
  Tensor whole = make_tensor(make_gmem_ptr(c), make_shape(m, n), make_stride(n, _1{}));
  Tensor out = mine.partition_C(local_tile(whole, Shape<Int<kTile>, Int<kTile>>{}, make_coord(blockIdx.x, blockIdx.y)));
  Tensor a = mine.make_fragment_A(mine.partition_A(make_tensor(make_smem_ptr(&tiles[0][0]), TileLayout{})));
  Tensor b = mine.make_fragment_B(mine.partition_B(make_tensor(make_smem_ptr(&tiles[1][0]), TileLayout{})));
  Tensor sums = mine.make_fragment_C(out);
  clear(sums);

  for (int step = 0; step * kTile < operands.k; ++step) {
    if (threadIdx.x == 0) {
      const auto hint = static_cast<uint64_t>(TMA::CacheHintSm90::EVICT_NORMAL);
      Barrier::arrive_and_expect_tx(&barrier, sizeof(tiles));
      SM90_TMA_LOAD::copy(&operands.a, &barrier, hint, tiles[0], step * kTile, blockIdx.x * kTile);
      SM90_TMA_LOAD::copy(&operands.b, &barrier, hint, tiles[1], step * kTile, blockIdx.y * kTile);
    }
    Barrier::wait(&barrier, step % 2);
    warpgroup_fence_operand(sums);
    warpgroup_arrive();
    gemm(mma, a, b, sums);
    warpgroup_commit_batch();
    warpgroup_wait<0>();
    warpgroup_fence_operand(sums);
    __syncthreads();
  }
  copy(sums, out);
}
