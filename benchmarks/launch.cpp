// The host time of a launch from C++: cukiln beside a bare `cuLaunchKernel` loop.
//
// For each line on stdin it times one round of both and prints the nanoseconds a launch, so that launch.py can
// interleave it with the rounds that it times from Python.
#include <cuda.h>

#include <array>
#include <chrono>
#include <cukiln/cukiln.hpp>
#include <iostream>

#include "load_function.hpp"

#define DRIVER(name) LOAD("libcuda.so.1", name)

namespace {

constexpr int kLaunches = 500;
constexpr int kSets = 8;

void check(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error("the driver failed with " + std::to_string(result));
}

template <class Launch>
double time_round(const Launch& launch) {
  check(DRIVER(cuCtxSynchronize)());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kLaunches; ++i) launch(i % kSets);
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;
  check(DRIVER(cuCtxSynchronize)());
  return elapsed.count() / kLaunches;
}

void run(const char* source_path) {
  CUcontext context = nullptr;
  check(DRIVER(cuInit)(0));
  check(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  check(DRIVER(cuCtxSetCurrent)(context));
  const cukiln::Kernel kernel = cukiln::Program::from_file(source_path).kernel("add");
  const cukiln::Binary binary = kernel.compile();
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  check(DRIVER(cuModuleLoadData)(&module, binary.data.data()));
  check(DRIVER(cuModuleGetFunction)(&function, module, binary.symbol.c_str()));

  static constexpr std::array<std::int64_t, 1> kShape{32};
  std::array<std::array<cukiln::Tensor, 3>, kSets> sets;
  for (auto& set : sets) {
    for (cukiln::Tensor& tensor : set) {
      tensor = {nullptr, cukiln::DType::float32, 0, kShape};
      check(DRIVER(cuMemAlloc)(reinterpret_cast<CUdeviceptr*>(&tensor.data), kShape[0] * sizeof(float)));
    }
  }
  const auto launch_kernel = DRIVER(cuLaunchKernel);
  const auto bare = [&](int i) {
    int count = kShape[0];
    std::array<void*, 4> parameters{&sets[i][0].data, &sets[i][1].data, &sets[i][2].data, &count};
    check(launch_kernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, parameters.data(), nullptr));
  };
  const auto ours = [&](int i) { kernel({.grid = 1, .block = 32}, sets[i][0], sets[i][1], sets[i][2], kShape[0]); };
  bool bare_first = true;
  for (std::string line; std::getline(std::cin, line); bare_first = !bare_first) {
    // The first round after a pause runs on a cold core.
    time_round(bare);
    const double first = bare_first ? time_round(bare) : time_round(ours);
    const double second = bare_first ? time_round(ours) : time_round(bare);
    std::cout << (bare_first ? first : second) << ' ' << (bare_first ? second : first) << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: launch_benchmark FILE.cu");
    run(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
