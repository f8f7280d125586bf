// A torch extension as people write them: kernels, launchers and bindings in one file. The tests build it both with
// torch's builder and with cukiln, and compare the bits.
#include <ATen/AccumulateType.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/detail/KernelUtils.h>
#include <torch/extension.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/DeviceUtils.cuh>
#include <ATen/native/cuda/block_reduce.cuh>
#include <cmath>
#include <limits>
#include <vector>

namespace {

constexpr int kThreads = 256;

// The operators of the narrow types, with integers, floats and doubles.
template <typename T>
__global__ void arithmetic(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    T value = x[i] * y[i] + 1001;
    value -= -x[i] / 3;
    out[i] = value * 0.1 + x[i] * 0.3f / y[i];
  }
}

// Overloads whose precision depends on the types of their arguments.
template <typename T>
__global__ void functions(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    const float value = x[i];
    out[i] = pow(value, 3) / sqrt(7) + std::exp(y[i]) * M_1_PI + fmax(value, 0.1) +
             std::min<T>(y[i], std::numeric_limits<T>::epsilon());
  }
}

template <typename T>
__global__ void C10_LAUNCH_BOUNDS_1(kThreads) warp_sums(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    at::acc_type<T, true> sum = static_cast<at::acc_type<T, true>>(x[i]) * y[i];
    for (int step = C10_WARP_SIZE / 2; step > 0; step /= 2) sum += WARP_SHFL_XOR(sum, step);
    out[i] = sum;
  }
}

template <typename T>
__global__ void block_reductions(const T* x, const T* y, T* out, int n) {
  __shared__ float shared[kThreads / C10_WARP_SIZE];
  CUDA_KERNEL_LOOP(i, n) {
    const float sum = at::native::cuda_utils::BlockReduceSum<float>(x[i], shared);
    const float most = at::native::cuda_utils::BlockReduceMax<float>(y[i], shared);
    if (threadIdx.x == 0) out[i] = sum, out[i + 1] = most;
  }
}

// Each thread has an element of its own, so the order is fixed.
template <typename T>
__global__ void atomics(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    gpuAtomicAdd(out + i, x[i]);
    gpuAtomicMul(out + i, y[i]);
    gpuAtomicMax(out + i, y[i]);
    atomicAdd(out + i, x[i]);
  }
}

template <typename T>
__global__ void eight_bits(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    const float values[] = {c10::Float8_e4m3fn(x[i]), c10::Float8_e5m2(x[i]), c10::Float8_e4m3fnuz(x[i]),
                            c10::Float8_e5m2fnuz(x[i]), c10::Float8_e4m3fn(x[i]) * c10::Float8_e4m3fn(y[i])};
    out[i] = values[i % 5];
  }
}

template <typename T>
__global__ void complex_numbers(const T* x, const T* y, T* out, int n) {
  CUDA_KERNEL_LOOP(i, n) {
    const c10::complex<float> a(x[i], y[i]), b(y[i], 0.5f);
    const c10::complex<float> c = i % 2 == 0 ? a * b : a / b;
    out[i] = i % 4 < 2 ? c.real() : std::abs(c);
  }
}

template <typename T>
__global__ void transposed(const torch::PackedTensorAccessor32<T, 2, torch::RestrictPtrTraits> x,
                           torch::PackedTensorAccessor64<T, 2> out) {
  out[blockIdx.x][threadIdx.x] = x[threadIdx.x][blockIdx.x] * x.size(0);
}

}  // namespace

#define LAUNCHER(kernel)                                                                                            \
  [](const torch::Tensor& x, const torch::Tensor& y, const torch::Tensor& out) {                                    \
    AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), #kernel, [&] {                       \
      kernel<<<64, kThreads, 0, at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), \
                                                                    out.data_ptr<scalar_t>(), x.numel());           \
    });                                                                                                             \
  }

void launch_transposed(const torch::Tensor& x, const torch::Tensor& out) {
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "transposed", [&] {
    transposed<scalar_t><<<x.size(1), x.size(0)>>>(x.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>(),
                                                   out.packed_accessor64<scalar_t, 2>());
  });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("arithmetic", LAUNCHER(arithmetic));
  m.def("functions", LAUNCHER(functions));
  m.def("warp_sums", LAUNCHER(warp_sums));
  m.def("block_reductions", LAUNCHER(block_reductions));
  m.def("atomics", LAUNCHER(atomics));
  m.def("eight_bits", LAUNCHER(eight_bits));
  m.def("complex_numbers", LAUNCHER(complex_numbers));
  m.def("transposed", launch_transposed);
}
