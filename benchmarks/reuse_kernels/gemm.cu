// A GEMM of halves for Hopper, from CUTLASS's builders. Its kernel is `cutlass::device_kernel<Gemm<N>>`.
#include <cutlass/device_kernel.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
using Cluster = cute::Shape<cute::_1, cute::_1, cute::_1>;

template <int N>
using Tile = cute::Shape<cute::_128, cute::Int<N>, cute::_64>;

template <int N>
using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile<N>, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, Half, Rows, 8, Half, Rows, 8,
    cutlass::epilogue::collective::EpilogueScheduleAuto>::CollectiveOp;

template <int N>
using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Half, Rows, 8, Half, Columns, 8, float, Tile<N>, Cluster,
    cutlass::gemm::collective::StageCount<3>, cutlass::gemm::collective::KernelScheduleAuto>::CollectiveOp;

template <int N>
using Gemm = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop<N>, Epilogue<N>>;
