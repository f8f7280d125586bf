// The loops of launches from C++, as a library for launch.py, so that all run in one process, context and thread.
#include <cuda.h>

#include <array>
#include <cukiln/cukiln.hpp>
#include <optional>

#include "load_function.hpp"

#define DRIVER(name) LOAD("libcuda.so.1", name)

namespace {

constexpr std::array<std::int64_t, 1> kShape{32};
std::optional<cukiln::Kernel> kernel;
CUfunction function = nullptr;

cukiln::Tensor view(void* data) { return {data, cukiln::DType::float32, 0, kShape}; }

}  // namespace

/// Returns whether the driver took the module.
extern "C" bool prepare(const char* source_path) {
  const cukiln::Binary binary = kernel.emplace(cukiln::Program::from_file(source_path).kernel("add")).compile();
  CUmodule module = nullptr;
  return DRIVER(cuModuleLoadData)(&module, binary.data.data()) == CUDA_SUCCESS &&
         DRIVER(cuModuleGetFunction)(&function, module, binary.symbol.c_str()) == CUDA_SUCCESS;
}

/// `arrays` has three addresses for each launch.
extern "C" void launch_bare(void** arrays, int launches) {
  static const auto launch_kernel = DRIVER(cuLaunchKernel);
  for (int count = kShape[0]; launches > 0; --launches, arrays += 3) {
    std::array<void*, 4> parameters{static_cast<void*>(arrays), static_cast<void*>(arrays + 1),
                                    static_cast<void*>(arrays + 2), &count};
    if (launch_kernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, parameters.data(), nullptr) != CUDA_SUCCESS)
      std::abort();
  }
}

extern "C" void launch_with_cukiln(void** arrays, int launches) {
  for (; kernel && launches > 0; --launches, arrays += 3)
    (*kernel)({.grid = 1, .block = 32}, view(arrays[0]), view(arrays[1]), view(arrays[2]), kShape[0]);
}
