// A name has a stand-in if src/dialect/headers has a file of that name, which the build embeds in the library, or if it
// is one of the C++ library's headers, or if it belongs to one of the families below, whose members all share one
// stand-in.
#include "dialect/stand_ins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "dialect/cccl_headers.hpp"
#include "dialect/cxx_headers.hpp"
#include "dialect/host_libraries.hpp"
#include "dialect/include_guards.hpp"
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
  /// Their functions in the global namespace, likewise with `*`, if host_lists/ does not have them.
  std::string_view unlisted_functions = {};
};

// The target of a header that is used as it is where the system has it, and is empty elsewhere.
constexpr std::string_view kSystemsOwn = "*";

constexpr std::string_view kTorchMacros =
    "TORCH_VERSION* TORCH_ABI_* TORCH_FEATURE_* TORCH_CHECK* TORCH_INTERNAL_* TORCH_LIBRARY* STD_TORCH_* AT_* C10_* "
    "CAFFE2_* PY_* PYBIND11_*";

// A name belongs to the first family that has it.
constexpr auto kFamilies = std::to_array<Family>({
    {"THC/THCAtomics.cuh", "ATen/cuda/Atomic.cuh", kTorchMacros},
    {"THC/THCDeviceUtils.cuh", "ATen/cuda/DeviceUtils.cuh", kTorchMacros},
    {"ATen/cuda/detail/IndexUtils.cuh", "ATen/cuda/detail/TensorInfo.cuh", kTorchMacros},
    {"ATen/cuda/cub_definitions.cuh", "ATen/cuda/cub.cuh", kTorchMacros},
    {"ATen/native/cuda/Loops.cuh", "ATen/native/cuda/MemoryAccess.cuh", kTorchMacros},
    {"c10/util/IntegerDivider.h", "ATen/cuda/detail/IntegerDivider.cuh", kTorchMacros},
    {"c10/cuda/CUDADeviceAssertionHost.h", "c10/cuda/CUDADeviceAssertion.h", kTorchMacros},
    {"ATen/cuda/CUDAContext* ATen/cuda/Exceptions.h ATen/cuda/CUDABlas.h", "cukiln/torch/cuda_context.h", kTorchMacros},
    {"torch/version.h torch/headeronly/version.h torch/all.h torch/torch.h torch/extension.h torch/csrc/stable/*",
     "cukiln/torch/version.h", kTorchMacros},
    {"ATen/* c10/* torch/* THC/* caffe2/*", "cukiln/torch.h", kTorchMacros},
    {"cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h device_atomic_functions.h "
     "math_functions.h host_defines.h channel_descriptor.h texture_fetch_functions.h cuda_texture_types.h "
     "cuda_profiler_api.h cuda_occupancy.h nvml.h nvrtc.h",
     "", ""},
    {"nvtx3/* nvToolsExt.h nvToolsExtCuda.h cuda_gl_interop.h", "stdint.h", ""},
    {"Python.h pybind11/* nanobind/*", "cstdint", "PY_* PYBIND11_* NB_*"},
    {"numpy/*", "cstdint", "PY_* NPY_*", "npy_* Npy* NPY_* _import_*"},
    {"cblas.h lapacke.h mkl.h mkl_*", "cstdint", "OPENBLAS_* LAPACK_* INTEL_MKL_*", "*"},
    {"opencv2/*", "cstdint", "CV_*", "cv*"},
    {"glog/* gflags/* gtest/* spdlog/* fmt/* nlohmann/*", "cstdint",
     "GLOG_* GFLAGS_* GTEST_* SPDLOG_* FMT_* NLOHMANN_*"},
    // The C library. What is not here has a file of its own.
    {"cassert", "assert.h", ""},
    {"cerrno", "errno.h", ""},
    {"cfenv", "fenv.h", ""},
    {"cfloat", "float.h", ""},
    {"clocale", "locale.h", ""},
    {"cstdarg", "stdarg.h", ""},
    {"cstddef", "cukiln/std_byte.h", ""},
    {"cwchar", "wchar.h", ""},
    {"cwctype", "wctype.h", ""},
    {"limits.h climits", "cukiln/c/integer_limits.h", "_POSIX_*"},
    {"math.h cmath", "cukiln/c/math_macros.h", ""},
    {"stdio.h stdlib.h time.h endian.h sys/types.h cstdio cstdlib ctime", "cukiln/c/types_and_macros.h", ""},
    {"alloca.h ctype.h iso646.h memory.h stdalign.h stdbool.h stddef.h string.h strings.h cctype ciso646 cstdalign "
     "cstdbool cstring",
     "", ""},
    {"csetjmp", "setjmp.h", ""},
    {"csignal", "signal.h", ""},
    {"sys/* linux/* arpa/* netinet/* byteswap.h dirent.h dlfcn.h execinfo.h fcntl.h features.h getopt.h libgen.h "
     "malloc.h pthread.h sched.h semaphore.h setjmp.h signal.h unistd.h",
     kSystemsOwn, "_POSIX_* _SC_* O_* S_I* MAP_* PROT_* SIG_* LINUX_VERSION*"},
    {"cxxabi.h omp.h cpuid.h", "", ""},
    {"immintrin.h x86intrin.h xmmintrin.h emmintrin.h", "", "", "_*"},
    {"arm_neon.h", "stdint.h", "", "v*"},
    {"mpi.h", "stdint.h", "MPI_* OMPI_*"},
});

const Family* family_of(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kFamilies, [&](const Family& family) { return matches_any(family.headers, name); });
  return found == kFamilies.end() ? nullptr : found;
}

std::optional<std::string> text_without_guards(std::string_view name) {
  if (const auto text = embedded_file(fmt::format("src/dialect/headers/{}", name))) return std::string(*text);
  if (auto text = cccl_stand_in(name)) return text;
  if (auto text = cxx_header(name)) return text;
  if (const CudaHostLibrary* library = cuda_host_library_of(name)) return library->stand_in(name);
  const Family* family = family_of(name);
  if (family == nullptr) return std::nullopt;
  if (family->target == kSystemsOwn) return fmt::format("#include_next <{}>\n", name);
  return family->target.empty() ? "\n" : fmt::format("#include <{}>\n", family->target);
}

}  // namespace

std::optional<std::string> stand_in(std::string_view name) {
  std::optional<std::string> text = text_without_guards(name);
  if (text) *text += include_guard_lines(name);
  return text;
}

Pinned read_with_stand_ins(Snapshot& snapshot, const std::string& path, std::span<const fs::path> toolchain_dirs) {
  if (!path.starts_with(kStandInRoot)) return snapshot.read(path, toolchain_dirs);
  const std::string name = fs::path(path.substr(kStandInRoot.size() + 1)).lexically_normal();
  std::optional<std::string> text = stand_in(name);
  if (!text) return {};
  return {.file = make_source(std::move(*text), name), .identity = "stand-in:" + name};
}

bool may_use_real_header(std::string_view name) {
  const Family* family = family_of(name);
  return cuda_host_library_of(name) != nullptr || (family != nullptr && family->target == kSystemsOwn);
}

bool may_define(std::string_view name, std::string_view macro) {
  if (const CudaHostLibrary* library = cuda_host_library_of(name)) return library->may_declare(macro);
  const Family* family = family_of(name);
  return family != nullptr && matches_any(family->macros, macro);
}

std::string_view unlisted_functions_of(std::string_view name) {
  const Family* family = family_of(name);
  return family == nullptr ? "" : family->unlisted_functions;
}

std::set<std::string_view> open_gates(std::string_view text, const std::set<std::string, std::less<>>& words,
                                      std::span<const std::string_view> pieces) {
  std::set<std::string_view> gates;
  constexpr std::string_view kPrefix = "__cukiln_uses_";
  for (std::size_t at = text.find(kPrefix); at != std::string_view::npos; at = text.find(kPrefix, at + 1)) {
    const std::string_view gate = text.substr(at, text.find_first_of(" \n)<`", at) - at);
    const std::string_view start = gate.substr(kPrefix.size());
    const auto word = words.lower_bound(start);
    const bool is_named = word != words.end() && word->starts_with(start);
    const bool may_be_pasted = std::ranges::any_of(pieces, [&](auto piece) { return start.starts_with(piece); });
    if (!start.empty() && (is_named || may_be_pasted)) gates.insert(gate);
  }
  return gates;
}

}  // namespace cukiln
