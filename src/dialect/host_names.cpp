// A name that these lists lack costs an error, and never a wrong kernel.
#include "dialect/host_names.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "dialect/host_lists.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool starts_with_any(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

bool is_capital_at(std::string_view word, std::size_t i) { return i < word.size() && word[i] >= 'A' && word[i] <= 'Z'; }

// `cudaMalloc` and `cuInit`, but not `current`.
bool is_cuda_name(std::string_view word) {
  if (word.starts_with("cuda") && is_capital_at(word, 4)) return true;
  if (word.starts_with("cu") && is_capital_at(word, 2)) return true;
  if (word.starts_with("CU") && !is_capital_at(word, 2)) return true;
  return starts_with_any(
      word, {"CUDA", "cublas", "CUBLAS", "cudnn", "CUDNN", "cufft", "CUFFT", "curand", "CURAND", "cusparse", "CUSPARSE",
             "cusolver", "CUSOLVER", "nccl", "NCCL", "nvtx", "nvml", "nvrtc"});
}

}  // namespace

bool is_library_namespace(std::string_view word) {
  return has(
      std::array{"std", "__gnu_cxx", "at", "c10", "torch", "caffe2", "thrust",   "cub",    "at_cuda_detail", "pybind11",
                 "py",  "nanobind",  "nb", "cv",  "fmt",   "spdlog", "nlohmann", "google", "testing",        "nvtx3"},
      word);
}

bool is_library_name(std::string_view word) {
  return may_be_for_device(word) || is_hosts_c_function(word) || word.ends_with("_t") ||
         starts_with_any(word, {"Py", "MPI_", "omp_", "__m", "_mm"});
}

bool may_be_for_device(std::string_view word) {
  return is_library_namespace(word) || is_cuda_name(word) ||
         starts_with_any(word, {"AT_", "C10_", "TORCH_", "THC", "__builtin_"});
}

bool is_hosts_c_function(std::string_view word) {
  static const HostList& names = read_host_list("c_functions.txt");
  return names.contains(word);
}

bool is_registration_macro(std::string_view word) {
  // gflags has `DEFINE_bool` and `DECLARE_string`.
  const bool is_flag = (word.starts_with("DEFINE_") || word.starts_with("DECLARE_")) && word.back() >= 'a';
  return is_flag || has(std::array{"TEST", "TEST_F", "TEST_P", "TYPED_TEST"}, word) ||
         starts_with_any(word, {"PYBIND11_",        "NB_",
                                "TORCH_LIBRARY",    "STABLE_TORCH_LIBRARY",
                                "TORCH_META_FUNC",  "TORCH_IMPL_FUNC",
                                "TORCH_DECLARE_",   "REGISTER_",
                                "ALSO_REGISTER_",   "DEFINE_DISPATCH",
                                "DECLARE_DISPATCH", "C10_REGISTER_",
                                "C10_DECLARE_",     "C10_DEFINE_",
                                "C10_DIAGNOSTIC_",  "C10_CLANG_DIAGNOSTIC_",
                                "CAFFE_KNOWN_TYPE", "PyDoc_",
                                "NLOHMANN_",        "DEFINE_int",
                                "DEFINE_uint",      "INSTANTIATE_TEST_",
                                "TYPED_TEST_"});
}

bool is_visibility_macro(std::string_view word) {
  const bool is_of_library = starts_with_any(word, {"TORCH_", "C10_", "CAFFE2_", "PYBIND11_", "NB_", "THC_"});
  return is_of_library && (word.ends_with("_API") || word.ends_with("_EXPORT") || word.ends_with("_IMPORT") ||
                           word.ends_with("_HIDDEN") || word.ends_with("_UNUSED") || word.ends_with("_NOINLINE"));
}

}  // namespace cukiln
