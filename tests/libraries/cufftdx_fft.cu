// Each block transforms one row of 128 complex numbers in place.
#include <cufftdx.hpp>

using namespace cufftdx;
using Fft = decltype(Block() + Size<128>() + Type<fft_type::c2c>() + Direction<fft_direction::forward>() +
                     Precision<float>() + ElementsPerThread<8>() + FFTsPerBlock<1>() + SM<900>());

__global__ void __launch_bounds__(Fft::max_threads_per_block) transform(float2* rows) {
  using Complex = Fft::value_type;
  __shared__ alignas(16) char scratch[Fft::shared_memory_size];
  Complex* row = reinterpret_cast<Complex*>(rows) + blockIdx.x * size_of<Fft>::value;
  Complex mine[Fft::storage_size];
  for (unsigned i = 0; i < Fft::elements_per_thread; ++i) mine[i] = row[threadIdx.x + i * Fft::stride];
  Fft().execute(mine, scratch);
  for (unsigned i = 0; i < Fft::elements_per_thread; ++i) row[threadIdx.x + i * Fft::stride] = mine[i];
}
