// torch's Python API has no way to reserve random numbers inside a capture, so its C++ one is called by name.
#include <dlfcn.h>

#include <array>
#include <cstring>

#include "bindings.hpp"

namespace cukiln::python {
namespace {

// `at::PhiloxCudaState`, with room to spare. Inside a capture, the first two are addresses on the device. The third has
// 32 bits in older releases.
struct TorchState {
  std::uint64_t seed;
  std::uint64_t offset;
  std::uint32_t offset_in_graph;
  std::array<std::uint64_t, 5> rest;
};

using Reserve = TorchState (*)(void* generator, std::uint64_t increment);

Reserve find_reserve() {
  void* library = ::dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  void* function = library == nullptr ? nullptr : ::dlsym(library, "_ZN2at17CUDAGeneratorImpl17philox_cuda_stateEm");
  if (function == nullptr) throw LaunchError("this torch has no CUDA generator that cukiln knows");
  return reinterpret_cast<Reserve>(function);
}

}  // namespace

void bind_philox(py::module_& module) {
  module.def("reserve_philox", [](py::handle generator, std::uint64_t increment) {
    if (!py::isinstance(generator, py::module_::import("torch").attr("Generator")) ||
        generator.attr("device").attr("type").cast<std::string>() != "cuda") {
      throw ArgumentError("`generator` must be a torch.Generator on a GPU");
    }
    static const Reserve reserve = find_reserve();
    // Older releases want a multiple of 4, which newer ones round up to.
    const TorchState state =
        reserve(PyLong_AsVoidPtr(py::object(generator.attr("_cdata")).ptr()), (increment + 3) / 4 * 4);
    return py::make_tuple(state.seed, state.offset, state.offset_in_graph);
  });
}

}  // namespace cukiln::python
