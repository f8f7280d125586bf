// Applies GELU to vectors of halves with CUTLASS's arrays, conversions and activations.
#include <cutlass/array.h>
#include <cutlass/epilogue/thread/activation.h>
#include <cutlass/numeric_conversion.h>

template <int N>
__global__ void k(cutlass::Array<cutlass::half_t, 8>* x) {
  auto& mine = x[blockIdx.x * N + threadIdx.x];
  const auto wide = cutlass::NumericArrayConverter<float, cutlass::half_t, 8>()(mine);
  auto result = cutlass::epilogue::thread::GELU_taylor<cutlass::Array<float, 8>>()(wide);
  result[0] += 1.0f;
  mine = cutlass::NumericArrayConverter<cutlass::half_t, float, 8>()(result);
}
