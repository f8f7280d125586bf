// The parts of Thrust that device code names, in place of the headers of its containers and algorithms. Those bring so
// many of each other along that it does not matter which was included.
#pragma once

#include <cukiln/cub_macros.h>

#ifdef __cukiln_uses_thrust
#include <cukiln/cccl_begin.h>

// Newer releases do not include these under NVRTC, and still declare host code that needs them.
#if THRUST_VERSION >= 300100
#include <memory>
#include <ostream>
#include <stdexcept>
#endif

#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>
#ifdef __cukiln_uses_swap
#include <thrust/swap.h>
#endif
#if defined(__cukiln_uses_min) || defined(__cukiln_uses_max)
#include <thrust/extrema.h>
#endif
#ifdef __cukiln_uses_addressof
#include <thrust/addressof.h>
#endif
#if defined(__cukiln_uses_advance) || defined(__cukiln_uses_next) || defined(__cukiln_uses_prev)
#include <thrust/advance.h>
#endif
#ifdef __cukiln_uses_distance
#include <thrust/distance.h>
#endif
#if defined(__cukiln_uses_device_ptr) || defined(__cukiln_uses_device_pointer_cast) || \
    defined(__cukiln_uses_device_reference)
#include <thrust/device_ptr.h>
#endif
#if defined(__cukiln_uses_raw_pointer_cast) || defined(__cukiln_uses_raw_reference_cast)
#include <thrust/memory.h>
#endif
#ifdef __cukiln_uses_iterator_
#include <thrust/iterator/iterator_adaptor.h>
#endif
#if defined(__cukiln_uses_constant_iterator) || defined(__cukiln_uses_make_constant_iterator)
#include <thrust/iterator/constant_iterator.h>
#endif
#if defined(__cukiln_uses_counting_iterator) || defined(__cukiln_uses_make_counting_iterator)
#include <thrust/iterator/counting_iterator.h>
#endif
#if defined(__cukiln_uses_discard_iterator) || defined(__cukiln_uses_make_discard_iterator)
#include <thrust/iterator/discard_iterator.h>
#endif
#if defined(__cukiln_uses_permutation_iterator) || defined(__cukiln_uses_make_permutation_iterator)
#include <thrust/iterator/permutation_iterator.h>
#endif
#if defined(__cukiln_uses_reverse_iterator) || defined(__cukiln_uses_make_reverse_iterator)
#include <thrust/iterator/reverse_iterator.h>
#endif
#if defined(__cukiln_uses_transform_iterator) || defined(__cukiln_uses_make_transform_iterator)
#include <thrust/iterator/transform_iterator.h>
#endif
#if defined(__cukiln_uses_transform_output_iterator) || defined(__cukiln_uses_make_transform_output_iterator)
#include <thrust/iterator/transform_output_iterator.h>
#endif
#if defined(__cukiln_uses_zip_iterator) || defined(__cukiln_uses_make_zip_iterator)
#include <thrust/iterator/zip_iterator.h>
#endif

// Device code can call an algorithm only with a policy: `seq`, `device` or `cuda::par`.
#if defined(__cukiln_uses_seq) || defined(__cukiln_uses_device) || defined(__cukiln_uses_par)
#include <thrust/execution_policy.h>
#ifdef __cukiln_uses_adjacent_difference
#include <thrust/adjacent_difference.h>
#endif
#if defined(__cukiln_uses_binary_search) || defined(__cukiln_uses_equal_range) || \
    defined(__cukiln_uses_lower_bound) || defined(__cukiln_uses_upper_bound)
#include <thrust/binary_search.h>
#endif
#ifdef __cukiln_uses_copy
#include <thrust/copy.h>
#endif
#ifdef __cukiln_uses_count
#include <thrust/count.h>
#endif
#ifdef __cukiln_uses_equal
#include <thrust/equal.h>
#endif
#ifdef __cukiln_uses_fill
#include <thrust/fill.h>
#endif
#ifdef __cukiln_uses_find
#include <thrust/find.h>
#endif
#ifdef __cukiln_uses_for_each
#include <thrust/for_each.h>
#endif
#ifdef __cukiln_uses_gather
#include <thrust/gather.h>
#endif
#ifdef __cukiln_uses_generate
#include <thrust/generate.h>
#endif
#ifdef __cukiln_uses_inner_product
#include <thrust/inner_product.h>
#endif
#if defined(__cukiln_uses_all_of) || defined(__cukiln_uses_any_of) || defined(__cukiln_uses_none_of)
#include <thrust/logical.h>
#endif
#if defined(__cukiln_uses_malloc) || defined(__cukiln_uses_free) || defined(__cukiln_uses_get_temporary_buffer)
#include <thrust/memory.h>
#endif
#ifdef __cukiln_uses_merge
#include <thrust/merge.h>
#endif
#ifdef __cukiln_uses_mismatch
#include <thrust/mismatch.h>
#endif
#if defined(__cukiln_uses_partition) || defined(__cukiln_uses_is_partitioned) || defined(__cukiln_uses_stable_partition)
#include <thrust/partition.h>
#endif
#ifdef __cukiln_uses_reduce
#include <thrust/reduce.h>
#endif
#ifdef __cukiln_uses_remove
#include <thrust/remove.h>
#endif
#ifdef __cukiln_uses_replace
#include <thrust/replace.h>
#endif
#ifdef __cukiln_uses_reverse
#include <thrust/reverse.h>
#endif
#if defined(__cukiln_uses_inclusive_scan) || defined(__cukiln_uses_exclusive_scan)
#include <thrust/scan.h>
#endif
#ifdef __cukiln_uses_scatter
#include <thrust/scatter.h>
#endif
#ifdef __cukiln_uses_sequence
#include <thrust/sequence.h>
#endif
#if defined(__cukiln_uses_set_difference) || defined(__cukiln_uses_set_intersection) || \
    defined(__cukiln_uses_set_symmetric_difference) || defined(__cukiln_uses_set_union)
#include <thrust/set_operations.h>
#endif
#ifdef __cukiln_uses_shuffle
#include <thrust/shuffle.h>
#endif
#if defined(__cukiln_uses_sort) || defined(__cukiln_uses_is_sorted) || defined(__cukiln_uses_stable_sort)
#include <thrust/sort.h>
#endif
#ifdef __cukiln_uses_tabulate
#include <thrust/tabulate.h>
#endif
#ifdef __cukiln_uses_transform
#include <thrust/transform.h>
#endif
#ifdef __cukiln_uses_transform_reduce
#include <thrust/transform_reduce.h>
#endif
#if defined(__cukiln_uses_transform_inclusive_scan) || defined(__cukiln_uses_transform_exclusive_scan)
#include <thrust/transform_scan.h>
#endif
#ifdef __cukiln_uses_uninitialized_copy
#include <thrust/uninitialized_copy.h>
#endif
#ifdef __cukiln_uses_uninitialized_fill
#include <thrust/uninitialized_fill.h>
#endif
#ifdef __cukiln_uses_unique
#include <thrust/unique.h>
#endif
#endif

#include <cukiln/cccl_end.h>
#endif
