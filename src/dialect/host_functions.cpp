// An entry of a list is a name, which a slash and the count of parameters may follow: `select/5`. Those of
// torch's start with their namespace.
#include "dialect/host_functions.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "dialect/host_lists.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Scope = HostFunction::Scope;

// clang-format off
constexpr auto kStarts = std::to_array<std::string_view>({
    "cublas", "cudnn", "cufft", "cusolver", "cusparse", "curandCreate", "curandDestroy", "curandGe", "curandSet",
    "cudaGL", "cudaGraphicsGL", "cudaOcc", "nccl", "nvml", "nvrtc", "nvtx", "omp_", "MPI_", "_mm", "cblas_", "LAPACKE_",
    "mkl_", "Py", "_Py"});
// clang-format on

// The result is never destroyed, since other threads may still compile during exit.
const std::vector<HostFunction>& read_functions() {
  auto* const functions = new std::vector<HostFunction>;
  const auto add_list = [&](const std::string& file, Scope scope) {
    const auto count_before = std::ssize(*functions);
    for (const std::string_view entry : entries_of_host_list(file)) {
      const std::size_t slash = entry.find('/');
      functions->push_back({.name = entry.substr(0, slash), .scope = scope});
      if (slash != std::string_view::npos) functions->back().parameter_count = parse_unsigned(entry.substr(slash + 1));
    }
    // Each list is sorted.
    std::ranges::inplace_merge(*functions, functions->begin() + count_before, {}, &HostFunction::name);
  };
  add_list("c_functions.txt", Scope::global);
  add_list("std_functions.txt", Scope::in_std);
  add_list("other_functions.txt", Scope::global);
  return *functions;
}

// It is never destroyed either.
const std::multimap<std::string_view, std::string_view>& read_torch_functions() {
  auto* const functions = new std::multimap<std::string_view, std::string_view>;
  for (const std::string_view entry : entries_of_host_list("torch_functions.txt")) {
    const std::size_t colons = entry.rfind("::");
    functions->emplace(entry.substr(colons + 2), entry.substr(0, colons));
  }
  return *functions;
}

}  // namespace

bool is_spelled_as_host_function(std::string_view name) {
  // `PyLong_FromLong`, but not `Pyramid` or `cublasStatus_t`.
  if (name.ends_with("_t") || (name.starts_with("Py") && !contains(name, "_"))) return false;
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

std::span<const HostFunction> listed_host_functions() {
  static const std::vector<HostFunction>& functions = read_functions();
  return functions;
}

const std::multimap<std::string_view, std::string_view>& torch_functions() {
  static const auto& functions = read_torch_functions();
  return functions;
}

std::span<const std::string_view> starts_of_unlisted_host_functions() { return kStarts; }

std::optional<HostFunction> find_host_function(std::string_view name) {
  const std::span<const HostFunction> listed = listed_host_functions();
  const auto found = std::ranges::lower_bound(listed, name, {}, &HostFunction::name);
  if (found != listed.end() && found->name == name) return *found;
  if (is_spelled_as_host_function(name)) return HostFunction{.name = name};
  return std::nullopt;
}

}  // namespace cukiln
