// CUTLASS's warp-specialised GEMM for Hopper, D = A * B^T. The host fills its `Params`, which hold TMA descriptors.
#include <cutlass/cutlass.h>
#include <cutlass/device_kernel.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Tile = cute::Shape<cute::_128, cute::_64, cute::_64>;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto,
    float, float, Half, Rows, 8, Half, Rows, 8, cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Mainloop =
    cutlass::gemm::collective::CollectiveBuilder<cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, Rows, 8,
                                                 Half, cutlass::layout::ColumnMajor, 8, float, Tile, Cluster,
                                                 cutlass::gemm::collective::StageCount<3>,
                                                 cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Gemm = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;

// Writes the kernel's parameter to `bytes`, and its grid, block and shared memory to `launch`. Returns the size.
extern "C" int prepare(const Half* a, const Half* b, Half* d, int m, int n, int k, char* bytes, unsigned* launch) {
  Gemm::Arguments arguments{cutlass::gemm::GemmUniversalMode::kGemm, {m, n, k, 1}};
  arguments.mainloop = {a, {k, {}, 0}, b, {k, {}, 0}};
  arguments.epilogue = {{1.0f, 0.0f}, d, {n, {}, 0}, d, {n, {}, 0}};
  const Gemm::Params params = Gemm::to_underlying_arguments(arguments, nullptr);
  memcpy(bytes, &params, sizeof(params));
  const dim3 grid = Gemm::get_grid_shape(params);
  const unsigned numbers[] = {grid.x, grid.y, grid.z, Gemm::get_block_shape().x, Gemm::SharedStorageSize};
  memcpy(launch, numbers, sizeof(numbers));
  return sizeof(params);
}
