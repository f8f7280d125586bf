// A kernel on libtorch's tensors, with their checks and on their current stream.
#include <ATen/ops/randn.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cukiln/torch.hpp>
#include <iostream>

namespace {

constexpr const char* kSource = R"(
template <class T>
__global__ void saxpy(const T* x, T* y, float a, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

void saxpy(const at::Tensor& x, const at::Tensor& y, double a) {
  static const cukiln::Program program(kSource, {.name = "saxpy.cu"});
  const cukiln::Kernel kernel = program.kernel("saxpy", {cukiln::torch::dtype(x.scalar_type())});
  cukiln::torch::launch(kernel, {.grid = (x.numel() + 255) / 256, .block = 256}, x, y, a, x.numel());
}

int run() {
  const at::Tensor x = at::randn({1000, 1000}, at::kCUDA);
  at::Tensor y = x.clone();
  saxpy(x, y, 0);
  static_cast<void>(y.cpu());

  // All of this is queued on another stream, behind work that takes a while.
  const c10::StreamGuard guard(c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(x.device()));
  for (int i = 0; i < 1000; ++i) y.copy_(x);
  saxpy(x, y, 2);
  const bool is_right = y.allclose(x.mul(3));
  std::cout << (is_right ? "right" : "wrong") << '\n';

  try {
    saxpy(x.t(), y, 2);
  } catch (const cukiln::ArgumentError& error) {
    std::cout << error.what() << '\n';
  }
  return is_right ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
