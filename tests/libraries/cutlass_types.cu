// What CUTLASS and CuTe would give otherwise if they took their branches for NVRTC.
#include <cutlass/complex.h>
#include <cutlass/numeric_types.h>

#include <cute/arch/copy_sm90_desc.hpp>
#include <cute/layout.hpp>

struct Params {
  int count;
  cute::TmaDescriptor descriptor;
};

template <size_t... kIndices>
__device__ int sum(std::index_sequence<kIndices...>) {
  return (0 + ... + kIndices);
}

extern "C" __global__ void k(double* o, const float* x) {
  o[0] = sizeof(Params);
  o[1] = std::is_same_v<cute::TmaDescriptor, CUtensorMap>;
  o[2] = std::numeric_limits<cutlass::half_t>::digits;
  o[3] = std::numeric_limits<cutlass::bfloat16_t>::is_specialized;
  o[4] = std::numeric_limits<cutlass::float_e4m3_t>::digits;
  o[5] = cutlass::platform::is_trivially_copyable<Params>::value;
  o[6] = sum(cute::make_index_sequence<5>{});
  o[7] = cutlass::complex<float>(make_cuFloatComplex(x[0], x[1])).imag();
  const auto [rows, columns] = cute::shape(cute::make_layout(cute::make_shape(int(x[7]), cute::_4{})));
  o[8] = rows * columns;
}
