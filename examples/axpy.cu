// A torch extension as it would be written for torch's own builder: a kernel, its host code and its binding.
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

template <class T>
__global__ void axpy_kernel(T* y, const T* x, T a, int64_t n) {
  const int64_t i = blockIdx.x * 256LL + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

// y += a * x
void axpy(torch::Tensor y, torch::Tensor x, double a) {
  TORCH_CHECK(y.is_cuda() && x.device() == y.device(), "x and y must be on one GPU");
  TORCH_CHECK(x.is_contiguous() && y.is_contiguous() && x.numel() == y.numel(), "x and y must be dense, of one size");
  const int64_t n = y.numel();
  AT_DISPATCH_FLOATING_TYPES(y.scalar_type(), "axpy", [&] {
    axpy_kernel<scalar_t><<<(n + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(y.data_ptr<scalar_t>(),
                                                                                          x.data_ptr<scalar_t>(), a, n);
  });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("axpy", axpy); }
