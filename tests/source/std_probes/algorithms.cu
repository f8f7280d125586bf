// clang-format off
#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include "probes.h"
using namespace std;

// Items are ordered by their tens, so that the units show where equal ones end up.
struct ByTens { HD constexpr bool operator()(int a, int b) const { return a / 10 < b / 10; } };
struct SameTens { HD constexpr bool operator()(int a, int b) const { return a / 10 == b / 10; } };
struct IsOdd { HD constexpr bool operator()(int a) const { return a % 2; } };
struct Skewed { HD constexpr int operator()(int a, int b) const { return (a * 3 + b * 5 + 1) % 1009; } };
enum Shape { scattered, sorted, against_quicksort };

// A digest of the result of `f`, and of what it leaves in the items and in a second range.
template <int N, Shape shape = scattered, class F> HD constexpr double run(F f, int seed) {
  int a[N + 1] = {}, out[2 * N + 1] = {};
  for (int i = 0; i < N; ++i) {
    seed = seed * 75 % 65537;
    a[i] = shape == sorted ? i * 2 / 3 * 10 + seed % 10 : seed % 130;
    if (shape == against_quicksort) a[i] = (i < N / 2 ? (i % 2 ? N / 2 + i : i + 1) : (i - N / 2 + 1) * 2) / 2 * 10 + seed % 10;
  }
  long digest = f(a, a + N, out);
  for (int value : a) digest = (digest * 131 + value) % 1000000007;
  for (int value : out) digest = (digest * 131 + value) % 1000000007;
  return digest;
}
// nvcc miscompiles many of these in device code, so only its constants can be trusted.
#ifdef AT_RUN_TIME
template <int N, Shape shape, class F> __device__ __noinline__ double run_apart(F f, int seed) { return run<N, shape>(f, seed); }
#define ON(N, shape, ...) COMPUTED(run_apart<N, shape>([](int* a, int* z, int* out) -> long { return __VA_ARGS__; }, int(x[0])))
#else
#define ON(N, shape, ...) CONSTANT(run<N, shape>([](int* a, int* z, int* out) -> long { return __VA_ARGS__; }, 1))
#endif
#define ANY(...) ON(23, scattered, __VA_ARGS__)
#define SORTED(...) ON(23, sorted, __VA_ARGS__)

extern "C" __global__ void k(double* o, const float* x) {
  ANY(copy(a, z, out) - out)
  ANY(copy_n(a, 3, out) - out)
  ANY(copy_n(a, -1, out) - out)
  ANY(copy_if(a, z, out, IsOdd()) - out)
  ANY(copy_backward(a, z - 2, z) - a)
  ANY(move(a + 2, z, a) - a)
  ANY(move_backward(a, a + 4, a + 5) - a)
  ANY(fill(a, a + 3, 2.5), 0)
  ANY(fill_n(a, 3u, 7) - a)
  ANY(swap_ranges(a, z, out) - out)
  ANY(iter_swap(a, z - 1), 0)
  ANY(find(a, z, a[7]) - a)
  ANY(find(a, z, -1) - a)
  ANY(find_if(a + 1, z, IsOdd()) - a)
  ANY(find_if_not(a, z, IsOdd()) - a)
  ANY(count(a, z, a[3]) + 100 * count_if(a, z, IsOdd()))
  ANY(bits(all_of(a, a, IsOdd()), all_of(a, z, IsOdd()), any_of(a, z, IsOdd()), none_of(a, z, IsOdd())))
  ANY(adjacent_find(a, z, SameTens()) - a)
  ANY(find_first_of(a + 3, z, a, a + 3, SameTens()) - a)
  ANY(search(a, z, a + 9, a + 11) - a)
  ANY(search(a, z, a, a) - a)
  ANY(search(a, a + 3, a + 2, a + 4) - a)
  ANY(find_end(a, z, a + 1, a + 2, SameTens()) - a)
  ANY(find_end(a, z, a, a) - a)
  ANY(search_n(a, z, 1, a[5]) - a)
  ANY(search_n(a, z, 0, 1) - a)
  ANY(search_n(a, z, 2, 0, [](int v, int) { return v % 2; }) - a)
  ANY(search_n(a, z, 9, a[5]) - a)
  ANY(mismatch(a, z, a, SameTens()).first - a)
  ANY(mismatch(a, z, a, a + 3).second - a)
  ANY(bits(equal(a, z, a), equal(a, z, a, z - 1), equal(a, z, out), equal(a, z, a, z, SameTens())))
  ANY(bits(lexicographical_compare(a, z - 1, a, z), lexicographical_compare(a, z, a, z), lexicographical_compare(a + 1, z, a, z, ByTens())))
  ANY(lexicographical_compare_three_way(a, z, a, z - 1) > 0)
  ANY(reverse_copy(a, z, out), bits(is_permutation(a, z, out), is_permutation(a, z, out + 1), is_permutation(a, z, out, out + 3)))
  ANY(for_each(a, z, [](int& v) { v *= 2; }), for_each_n(a, 2, [](int& v) { ++v; }) - a)
  ANY(transform(a, z, out, negate<>()) - out)
  ANY(transform(a, z - 1, a + 1, out, Skewed()) - out)
  ANY(generate(a, a + 4, [n = 0]() mutable { return ++n; }), generate_n(out, 2, [] { return 3; }) - out)
  ANY(replace(a, z, +a[4], 1), replace_if(a, z, IsOdd(), 2), 0)
  ANY(replace_copy(a, z, out, a[2], 0) - out)
  ANY(remove(a, z, +a[4]) - a)
  ANY(remove_if(a, z, IsOdd()) - a)
  ANY(remove_copy_if(a, z, out, IsOdd()) - out)
  ANY(remove_copy(a, z, out, a[0]) - out)
  ANY(reverse(a, z), reverse(a, z - 1), reverse(a, a), 0)
  ANY(rotate(a, a + 5, z) - a)
  ANY(rotate(a, a + 17, z) - a)
  ANY(rotate(a, a, z) - a)
  ANY(rotate(a, z, z) - a)
  ANY(rotate_copy(a, a + 5, z, out) - out)
  ANY(shift_left(a, z, 3) - a)
  ANY(shift_right(a, z, 3) - a)
  ANY((shift_left(a, z, 30) - a) * 100 + (shift_right(a, z, 30) - a))
  ANY(next_permutation(a, z, ByTens()) + next_permutation(a, z))
  ANY(prev_permutation(a, z, ByTens()))
  ANY(partition(a, z, IsOdd()) - a)
  ANY(partition(a, z, IsOdd()), is_partitioned(a, z, IsOdd()) * 100 + (partition_point(a, z, IsOdd()) - a))
  ANY(partition_copy(a, z, out, out + 23, IsOdd()).second - out)
  ANY((is_sorted_until(a, z) - a) * 100 + (is_heap_until(a, z) - a) + is_sorted(a, a))
  ANY((min_element(a, z, ByTens()) - a) * 100 + (max_element(a, z, ByTens()) - a))
  ANY((minmax_element(a, z, ByTens()).first - a) * 100 + (minmax_element(a, z, ByTens()).second - a))
  ANY(make_heap(a, z, ByTens()), is_heap(a, z, ByTens()))
  ANY(make_heap(a, z - 1, ByTens()), push_heap(a, z, ByTens()), pop_heap(a, z, ByTens()), pop_heap(a, z - 1, ByTens()), 0)
  ANY(make_heap(a, z, ByTens()), sort_heap(a, z, ByTens()), 0)
  ANY(partial_sort(a, a + 8, z, ByTens()), 0)
  ANY(partial_sort_copy(a, z, out, out + 8, ByTens()) - out)
  ANY(partial_sort_copy(a, a + 5, out, out + 8, ByTens()) - out)
  ANY(sort(make_reverse_iterator(z), make_reverse_iterator(a), ByTens()), 0)
  ANY(iota(a, z, -3), 0)
  ANY(accumulate(a, z, 1, Skewed()))
  ANY(inner_product(a, z - 1, a + 1, 0, Skewed(), Skewed()))
  ANY(inner_product(a, z, a, 0L))
  ANY(partial_sum(a, z, out, Skewed()) - out)
  ANY(adjacent_difference(a, z, a, Skewed()) - a)
  ANY(adjacent_difference(a, z, out) - out)
  ANY(reduce(a, z))
  ANY(reduce(a, z, 1, Skewed()))
  ANY(transform_reduce(a, z, 1, Skewed(), IsOdd()))
  ANY(transform_reduce(a, z - 1, a + 1, 1, Skewed(), Skewed()))
  ANY(transform_reduce(a, z, a, 0))
  ANY(exclusive_scan(a, z, a, 1, Skewed()) - a)
  ANY(inclusive_scan(a, z, out) - out)
  ANY(inclusive_scan(a, z, out, Skewed(), 2) - out)
  ANY(transform_inclusive_scan(a, z, out, Skewed(), negate<>()) - out)
  ANY(transform_exclusive_scan(a, z, out, 1, Skewed(), IsOdd()) - out)
  SORTED(unique(a, z, SameTens()) - a)
  SORTED(unique_copy(a, z, out, SameTens()) - out)
  SORTED((lower_bound(a, z, 60, ByTens()) - a) * 100 + (upper_bound(a, z, 60, ByTens()) - a))
  SORTED((equal_range(a, z, 40, ByTens()).second - a) + binary_search(a, z, 999, ByTens()))
  SORTED(merge(a, z, a + 4, a + 9, out, ByTens()) - out)
  SORTED(bits(includes(a, z, a + 4, a + 9, ByTens()), includes(a, a + 4, a + 3, a + 5, ByTens())))
  SORTED(set_union(a, a + 13, a + 6, z, out, ByTens()) - out)
  SORTED(set_intersection(a, a + 13, a + 6, z, out, ByTens()) - out)
  SORTED(set_difference(a, a + 13, a + 6, z, out, ByTens()) - out)
  SORTED(set_symmetric_difference(a, a + 13, a + 6, z, out, ByTens()) - out)
  ON(0, scattered, sort(a, z, ByTens()), 0)
  ON(0, scattered, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  ON(16, scattered, sort(a, z, ByTens()), 0)
  ON(16, scattered, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  ON(17, scattered, sort(a, z, ByTens()), 0)
  ON(17, scattered, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  ON(90, scattered, sort(a, z, ByTens()), 0)
  ON(90, scattered, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  ON(40, sorted, sort(a, z, ByTens()), 0)
  ON(40, sorted, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  ON(128, against_quicksort, sort(a, z, ByTens()), 0)
  ON(128, against_quicksort, nth_element(a, a + (z - a) * 2 / 3, z, ByTens()), 0)
  float v[7] = {x[9], x[0], x[1], x[2], x[6], -x[9], x[0]};
  COMPUTED(accumulate(v, v + 7, 0.f))
  COMPUTED(accumulate(v, v + 7, 0))
  COMPUTED(reduce(v, v + 7))
  COMPUTED(reduce(v, v + 7, 0.0))
  COMPUTED(inner_product(v, v + 3, v + 4, 0.f))
  COMPUTED(transform_reduce(v + 1, v + 6, x, 0.f))
}
