// A name has a stand-in if src/dialect/headers has a file of that name, which the build embeds in the library, or if it
// is one of the C++ library's headers, or if it belongs to one of the families below, whose members all share one
// stand-in.
#include "dialect/stand_ins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "dialect/cccl_headers.hpp"
#include "dialect/cxx_headers.hpp"
#include "source/host_folders.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct Family {
  /// Their names, with spaces between. A name that ends in `*` stands for all that start like it.
  std::string_view headers;
  /// The stand-in that they include; empty for none. cukiln/nvcc.h is included ahead of every file anyway.
  std::string_view target;
  /// The macros that the real ones define, likewise with `*`.
  std::string_view macros;
};

constexpr std::string_view kTorchMacros =
    "TORCH_VERSION* TORCH_ABI_* TORCH_FEATURE_* TORCH_CHECK* TORCH_INTERNAL_* TORCH_LIBRARY* STD_TORCH_* AT_* C10_* "
    "CAFFE2_* PY_* PYBIND11_*";
constexpr std::string_view kSystemMacros = "__GLIBC* _POSIX_* __WORDSIZE PATH_MAX";

// A name belongs to the first family that has it.
constexpr auto kFamilies = std::to_array<Family>({
    {"THC/THCAtomics.cuh", "ATen/cuda/Atomic.cuh", kTorchMacros},
    {"THC/THCDeviceUtils.cuh", "ATen/cuda/DeviceUtils.cuh", kTorchMacros},
    {"ATen/cuda/detail/IndexUtils.cuh", "ATen/cuda/detail/TensorInfo.cuh", kTorchMacros},
    {"ATen/cuda/cub_definitions.cuh", "ATen/cuda/cub.cuh", kTorchMacros},
    {"ATen/native/cuda/Loops.cuh", "ATen/native/cuda/MemoryAccess.cuh", kTorchMacros},
    {"ATen/* c10/* torch/* THC/* caffe2/*", "cukiln/torch.h", kTorchMacros},
    {"cudaTypedefs.h", "cuda.h", ""},
    {"cfloat", "float.h", ""},
    {"cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h device_atomic_functions.h "
     "math_functions.h host_defines.h channel_descriptor.h texture_fetch_functions.h cuda_texture_types.h "
     "cuda_profiler_api.h cuda_occupancy.h nvtx3/* nvToolsExt.h nvToolsExtCuda.h nvml.h nvrtc.h cuda_gl_interop.h",
     "", ""},
    {"cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h", "cukiln/cublas.h", "CUBLAS*"},
    {"cudnn* cusparse* cusolver* cufft.h cufftXt.h curand.h nccl.h", "cukiln/cublas.h",
     "CUDNN_* CUSPARSE_* CUSOLVER_* CUFFT_* CURAND_VER* NCCL_*"},
    {"Python.h pybind11/* nanobind/* numpy/*", "cukiln/c_integers.h", "PY_* PYBIND11_* NB_* NPY_*"},
    {"cblas.h lapacke.h mkl.h mkl_* glog/* gflags/* gtest/* spdlog/* fmt/* nlohmann/* opencv2/*", "cukiln/c_integers.h",
     "OPENBLAS_* LAPACK_* INTEL_MKL_* GLOG_* GFLAGS_* GTEST_* SPDLOG_* FMT_* NLOHMANN_* CV_*"},
    {"assert.h ctype.h errno.h fenv.h limits.h locale.h malloc.h math.h memory.h setjmp.h signal.h stdalign.h "
     "stdarg.h stdbool.h stddef.h alloca.h features.h iso646.h libgen.h stdio.h stdlib.h string.h strings.h time.h "
     "wchar.h cassert cctype cerrno cfenv climits clocale cmath csetjmp csignal cstdarg cstdbool cstddef cstdio "
     "cstdlib cstring ctime cwchar ciso646",
     "", kSystemMacros},
    {"stdint.h inttypes.h cstdint cinttypes", "cukiln/c_integers.h", kSystemMacros},
    {"sys/* linux/* arpa/* netinet/* unistd.h fcntl.h dlfcn.h dirent.h pthread.h sched.h semaphore.h getopt.h "
     "execinfo.h cxxabi.h omp.h mpi.h immintrin.h x86intrin.h xmmintrin.h emmintrin.h cpuid.h arm_neon.h",
     "", "__GLIBC* _POSIX_* MPI_* OMPI_*"},
});

const Family* family_of(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kFamilies, [&](const Family& family) { return matches_any(family.headers, name); });
  return found == kFamilies.end() ? nullptr : found;
}

}  // namespace

std::optional<std::string> stand_in(std::string_view name) {
  if (const auto text = embedded_file(fmt::format("src/dialect/headers/{}", name))) return std::string(*text);
  if (auto text = cccl_stand_in(name)) return text;
  if (auto text = cxx_header(name)) return text;
  const Family* family = family_of(name);
  if (family == nullptr) return std::nullopt;
  return family->target.empty() ? "\n" : fmt::format("#include <{}>\n", family->target);
}

Pinned read_with_stand_ins(Snapshot& snapshot, const std::string& path, std::span<const fs::path> toolchain_dirs) {
  if (!path.starts_with(kStandInRoot)) return snapshot.read(path, toolchain_dirs);
  const std::string name = fs::path(path.substr(kStandInRoot.size() + 1)).lexically_normal();
  std::optional<std::string> text = stand_in(name);
  if (!text) return {};
  return {.file = make_source(std::move(*text), name), .identity = "stand-in:" + name};
}

bool may_define(std::string_view name, std::string_view macro) {
  const Family* family = family_of(name);
  return family != nullptr && matches_any(family->macros, macro);
}

std::set<std::string_view> open_gates(std::string_view text, const std::set<std::string, std::less<>>& words) {
  std::set<std::string_view> gates;
  constexpr std::string_view kPrefix = "__cukiln_uses_";
  for (std::size_t at = text.find(kPrefix); at != std::string_view::npos; at = text.find(kPrefix, at + 1)) {
    const std::string_view gate = text.substr(at, text.find_first_of(" \n)<`", at) - at);
    const std::string_view start = gate.substr(kPrefix.size());
    const auto word = words.lower_bound(start);
    if (!start.empty() && word != words.end() && word->starts_with(start)) gates.insert(gate);
  }
  return gates;
}

}  // namespace cukiln
