// Host code that uses torch's CUDA state. test_light.py runs it with each set of headers.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <curand_kernel.h>
#include <torch/extension.h>

#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <ATen/cuda/detail/OffsetCalculator.cuh>

using torch::Tensor;

__global__ void uniform_kernel(float* out, at::PhiloxCudaState philox) {
  const auto [seed, offset] = at::cuda::philox::unpack(philox);
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, offset, &state);
  out[threadIdx.x] = curand_uniform4(&state).x;
}

Tensor uniform(int count, std::optional<at::Generator> given) {
  Tensor out = torch::empty({count}, torch::kCUDA);
  auto* generator =
      at::get_generator_or_default<at::CUDAGeneratorImpl>(given, at::cuda::detail::getDefaultCUDAGenerator());
  at::PhiloxCudaState philox;
  {
    const std::lock_guard<std::mutex> lock(generator->mutex_);
    philox = generator->philox_cuda_state(4);
  }
  uniform_kernel<<<1, count, 0, at::cuda::getCurrentCUDAStream()>>>(out.data_ptr<float>(), philox);
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}

template <class T>
__global__ void scale_kernel(const T* x, T* y, OffsetCalculator<1> offsets, T factor) {
  y[threadIdx.x] = x[offsets.get(threadIdx.x)[0]] * factor;
}

// It goes by way of scratch memory, and rounds its factor on the host.
Tensor scaled(const Tensor& x, double factor) {
  const at::cuda::OptionalCUDAGuard guard(x.device());
  const int64_t sizes[] = {x.size(1), x.size(0)};
  const int64_t strides[] = {x.stride(1), x.stride(0)};
  const int64_t* all_strides[] = {strides};
  const auto scratch = c10::cuda::CUDACachingAllocator::get()->allocate(x.nbytes());
  AT_DISPATCH_FLOATING_AND_COMPLEX_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "scaled", [&] {
    scale_kernel<scalar_t><<<1, x.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), static_cast<scalar_t*>(scratch.get()), OffsetCalculator<1>(2, sizes, all_strides),
        static_cast<scalar_t>(factor));
  });
  return torch::from_blob(scratch.get(), x.sizes(), x.options()).clone();
}

float dot(const Tensor& x) {
  float result = 0;
  const float* data = x.data_ptr<float>();
  TORCH_CUDABLAS_CHECK(cublasSdot(at::cuda::getCurrentCUDABlasHandle(), x.numel(), data, 1, data, 1, &result));
  return result;
}

uintptr_t current_stream() { return reinterpret_cast<uintptr_t>(at::cuda::getCurrentCUDAStream().stream()); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("uniform", uniform).def("scaled", scaled).def("dot", dot).def("current_stream", current_stream);
  m.def("multiprocessors", [] { return at::cuda::getCurrentDeviceProperties()->multiProcessorCount; });
  m.def("on_a_side_stream", [](const Tensor& x) {
    const at::cuda::CUDAStream side = at::cuda::getStreamFromPool();
    at::cuda::getCurrentCUDAStream().synchronize();
    const at::cuda::CUDAStreamGuard guard(side);
    Tensor sum = x.sum();
    side.synchronize();
    return std::make_pair(sum.cpu(), current_stream());
  });
}
