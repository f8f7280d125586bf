// Copies tiles through registers with CuTe.
#include <cute/tensor.hpp>

template <int N>
__global__ void k(const float* x, float* y, int rows, int columns) {
  using namespace cute;
  const auto tile = make_shape(Int<N>{}, Int<16>{});
  const auto place = make_coord(blockIdx.x, blockIdx.y);
  const auto threads = make_layout(make_shape(Int<32>{}, Int<4>{}));
  const auto from = local_tile(make_tensor(make_gmem_ptr(x), make_shape(rows, columns)), tile, place);
  const auto to = local_tile(make_tensor(make_gmem_ptr(y), make_shape(rows, columns)), tile, place);
  const auto mine = local_partition(from, threads, threadIdx.x);
  auto values = make_tensor_like(mine);
  copy(mine, values);
  for (int i = 0; i < size(values); ++i) values(i) += 1.0f;
  copy(values, local_partition(to, threads, threadIdx.x));
}
