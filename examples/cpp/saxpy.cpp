// A kernel from text, launched and checked with no Python, no nvcc and no CUDA library to link.
//
// To need no allocator, it keeps its arrays in `__device__` variables. A program that has one passes its pointers, or
// `cukiln::Tensor` views, as arguments. With an architecture as its argument, it only compiles, and needs no GPU.
#include <cstring>
#include <cukiln/cukiln.hpp>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

constexpr int kCount = 1000;

constexpr const char* kSource = R"(
__device__ float x[COUNT], y[COUNT];

template <int kBlock>
__global__ void saxpy(float a, int n) {
  const int i = blockIdx.x * kBlock + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

int run(const std::vector<std::string>& arguments) {
  const cukiln::Program program(kSource, {.name = "saxpy.cu", .defines = {{"COUNT", std::to_string(kCount)}}});
  const cukiln::Kernel saxpy = program.kernel("saxpy", {256});
  if (!arguments.empty()) {
    const cukiln::Binary binary = saxpy.compile(arguments.front());
    std::cout << binary.kernel << " for " << binary.arch << ": " << cukiln::origin_name(binary.origin) << '\n';
    return 0;
  }

  std::vector<float> values(kCount);
  std::iota(values.begin(), values.end(), 0.0F);
  program.write_variable("x", std::as_bytes(std::span(values)));
  program.write_variable("y", std::as_bytes(std::span(values)));
  saxpy({.grid = (kCount + 255) / 256, .block = 256}, 2.0, kCount);

  const std::string result = program.read_variable("y");
  std::memcpy(values.data(), result.data(), result.size());
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += values[i] == 3.0F * static_cast<float>(i) ? 0 : 1;
  std::cout << "saxpy on " << cukiln::device_info().name << ": " << wrong << " of " << kCount << " wrong\n";
  return wrong == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
