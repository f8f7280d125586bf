// The order of equal keys and the random numbers are Thrust's own, and so show that the real one is used.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

struct Square {
  __host__ __device__ int operator()(int n) const { return n * n; }
};

extern "C" __global__ void k(double* o, const float* x) {
  constexpr int kCount = 12;
  thrust::default_random_engine engine(x[7]);
  thrust::uniform_int_distribution<int> die(1, 6);
  int keys[kCount], places[kCount];
  for (int i = 0; i < kCount; ++i) {
    keys[i] = die(engine);
    places[i] = i;
  }
  thrust::sort_by_key(thrust::seq, keys, keys + kCount, places, thrust::greater<int>());
  thrust::copy(thrust::device, places, places + kCount, o);
  o += kCount;

  o[0] = thrust::lower_bound(thrust::seq, keys, keys + kCount, 3, thrust::greater<int>()) - keys;
  o[1] = *thrust::max_element(thrust::device, places, places + 5);
  const thrust::counting_iterator<int> first(1);
  o[2] = thrust::transform_reduce(thrust::device, first, first + keys[0], Square(), 0, thrust::plus<int>());
  thrust::inclusive_scan(thrust::seq, keys, keys + kCount, keys);
  o[3] = thrust::get<1>(thrust::make_zip_iterator(thrust::make_tuple(places + 0, keys + 0))[7]);
  o[4] = thrust::min(x[0], x[2]);
  o[5] = thrust::uniform_real_distribution<float>()(engine);
  o[6] = thrust::taus88(7)();
  thrust::device_ptr<double> wrapped(o);
  wrapped[7] = 42;
  thrust::swap(o[7], o[8]);
}

int host_sum(const thrust::device_vector<int>& numbers) { return thrust::reduce(numbers.begin(), numbers.end()); }
