// The parts of CUB that device code names, in place of <cub/cub.cuh>. Its device-wide algorithms are host code.
#pragma once

#include <cukiln/cub_macros.h>

// The host's parts bring these along.
#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include <cukiln/cccl_begin.h>

#if defined(__cukiln_uses_cuda) && THRUST_VERSION >= 200800
#include <cuda/functional>
#endif
#ifdef __cukiln_uses_cuda
#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#endif

#ifdef __cukiln_uses_cub
#include <cub/thread/thread_load.cuh>
#include <cub/thread/thread_operators.cuh>
#include <cub/thread/thread_store.cuh>
#include <cub/util_math.cuh>
#include <cub/util_ptx.cuh>
#include <cub/util_type.cuh>
#ifdef __cukiln_uses_BlockAdjacentDifference
#include <cub/block/block_adjacent_difference.cuh>
#endif
#ifdef __cukiln_uses_BlockDiscontinuity
#include <cub/block/block_discontinuity.cuh>
#endif
#ifdef __cukiln_uses_BlockExchange
#include <cub/block/block_exchange.cuh>
#endif
#if defined(__cukiln_uses_BlockHistogram) || defined(__cukiln_uses_BLOCK_HISTO_)
#include <cub/block/block_histogram.cuh>
#endif
#if defined(__cukiln_uses_BlockLoad) || defined(__cukiln_uses_BLOCK_LOAD_) || defined(__cukiln_uses_LoadDirect) || \
    defined(__cukiln_uses_InternalLoadDirect)
#include <cub/block/block_load.cuh>
#endif
#if defined(__cukiln_uses_BlockMergeSort) || defined(__cukiln_uses_MergePath) || defined(__cukiln_uses_SerialMerge)
#include <cub/block/block_merge_sort.cuh>
#endif
#if defined(__cukiln_uses_BlockRadix) || defined(__cukiln_uses_RadixRank) || defined(__cukiln_uses_RADIX_RANK_) || \
    defined(__cukiln_uses_WarpMatchAlgorithm) || defined(__cukiln_uses_WARP_MATCH_)
#include <cub/block/block_radix_sort.cuh>
#endif
#if defined(__cukiln_uses_RadixSortTwiddle) || defined(__cukiln_uses_BaseDigitExtractor) || \
    defined(__cukiln_uses_BFEDigitExtractor) || defined(__cukiln_uses_ShiftDigitExtractor)
#include <cub/block/radix_rank_sort_operations.cuh>
#endif
#ifdef __cukiln_uses_BlockRakingLayout
#include <cub/block/block_raking_layout.cuh>
#endif
#if defined(__cukiln_uses_BlockReduce) || defined(__cukiln_uses_BLOCK_REDUCE_)
#include <cub/block/block_reduce.cuh>
#endif
#ifdef __cukiln_uses_BlockRunLengthDecode
#include <cub/block/block_run_length_decode.cuh>
#endif
#if defined(__cukiln_uses_BlockScan) || defined(__cukiln_uses_BLOCK_SCAN_)
#include <cub/block/block_scan.cuh>
#endif
#ifdef __cukiln_uses_BlockShuffle
#include <cub/block/block_shuffle.cuh>
#endif
#if defined(__cukiln_uses_BlockStore) || defined(__cukiln_uses_BLOCK_STORE_) || defined(__cukiln_uses_StoreDirect)
#include <cub/block/block_store.cuh>
#endif
#if defined(__cukiln_uses_WarpBitonicSort) && __has_include(<cub/warp/warp_bitonic_sort.cuh>)
#include <cub/warp/warp_bitonic_sort.cuh>
#endif
#if defined(__cukiln_uses_WarpExchange) || defined(__cukiln_uses_WARP_EXCHANGE_)
#include <cub/warp/warp_exchange.cuh>
#endif
#if defined(__cukiln_uses_WarpLoad) || defined(__cukiln_uses_WARP_LOAD_)
#include <cub/warp/warp_load.cuh>
#endif
#ifdef __cukiln_uses_WarpMergeSort
#include <cub/warp/warp_merge_sort.cuh>
#endif
#ifdef __cukiln_uses_WarpReduce
#include <cub/warp/warp_reduce.cuh>
#endif
#ifdef __cukiln_uses_WarpScan
#include <cub/warp/warp_scan.cuh>
#endif
#if defined(__cukiln_uses_WarpStore) || defined(__cukiln_uses_WARP_STORE_)
#include <cub/warp/warp_store.cuh>
#endif
#ifdef __cukiln_uses_ThreadReduce
#include <cub/thread/thread_reduce.cuh>
#endif
#ifdef __cukiln_uses_ThreadScan
#include <cub/thread/thread_scan.cuh>
#endif
#if defined(__cukiln_uses_LowerBound) || defined(__cukiln_uses_UpperBound) || defined(__cukiln_uses_MergePathSearch)
#include <cub/thread/thread_search.cuh>
#endif
#if defined(__cukiln_uses_StableOddEvenSort) || defined(__cukiln_uses_Swap)
#include <cub/thread/thread_sort.cuh>
#endif
#if defined(__cukiln_uses_GridEvenShare) || defined(__cukiln_uses_GridMappingStrategy) || \
    defined(__cukiln_uses_GRID_MAPPING_)
#include <cub/grid/grid_even_share.cuh>
#endif
#ifdef __cukiln_uses_GridQueue
#include <cub/grid/grid_queue.cuh>
#endif
#ifdef __cukiln_uses_ArgIndexInputIterator
#include <cub/iterator/arg_index_input_iterator.cuh>
#endif
#ifdef __cukiln_uses_CacheModifiedInputIterator
#include <cub/iterator/cache_modified_input_iterator.cuh>
#endif
#ifdef __cukiln_uses_CacheModifiedOutputIterator
#include <cub/iterator/cache_modified_output_iterator.cuh>
#endif
#if defined(__cukiln_uses_ConstantInputIterator) && __has_include(<cub/iterator/constant_input_iterator.cuh>)
#include <cub/iterator/constant_input_iterator.cuh>
#endif
#if defined(__cukiln_uses_CountingInputIterator) && __has_include(<cub/iterator/counting_input_iterator.cuh>)
#include <cub/iterator/counting_input_iterator.cuh>
#endif
#if defined(__cukiln_uses_DiscardOutputIterator) && __has_include(<cub/iterator/discard_output_iterator.cuh>)
#include <cub/iterator/discard_output_iterator.cuh>
#endif
#if defined(__cukiln_uses_TransformInputIterator) && __has_include(<cub/iterator/transform_input_iterator.cuh>)
#include <cub/iterator/transform_input_iterator.cuh>
#endif
#ifdef __cukiln_uses_ChainedPolicy
#include <cub/util_device.cuh>
#endif
#endif

#include <cukiln/cccl_end.h>
