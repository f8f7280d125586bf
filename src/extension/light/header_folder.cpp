// The folder has a file for each header of torch's that the source names, the files that those include, and
// cukiln/generated.h. Types that kernels share come from the stand-ins of the device side.
#include "extension/light/header_folder.hpp"

#include <fmt/format.h>

#include <array>

#include "dialect/stand_ins.hpp"
#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"
#include "source/includes.hpp"
#include "source/torch_release.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kGenerated = "cukiln/generated.h";
constexpr std::string_view kForPython = "#include <cukiln/light/python.h>\n";
constexpr std::string_view kForCuda = "#include <cukiln/light/cuda.h>\n";
// Python's header defines these for all the code after it.
constexpr std::string_view kConfiguredByPython = "HAVE_* SIZEOF_* WITH_THREAD";

struct Family {
  /// Their names, with spaces between. A name that ends in `*` stands for all that start like it.
  std::string_view headers;
  /// What they have besides cukiln/torch.h.
  std::string_view text;
};

// A name belongs to the first family that has it. <math.h> changes which function `sqrt(1.f)` calls, so it is included
// where torch's header includes it.
constexpr auto kFamilies = std::to_array<Family>({
    {"torch/extension.h torch/python.h torch/csrc/utils/pybind.h pybind11/pybind11.h pybind11/stl.h pybind11/pytypes.h",
     kForPython},
    {"torch/torch.h", "#ifdef TORCH_API_INCLUDE_EXTENSION_H\n#include <cukiln/light/python.h>\n#endif\n"},
    {"ATen/cuda/CUDAGeneratorImpl.h ATen/cuda/Philox* ATen/cuda/detail/* c10/cuda/*", kForCuda},
    {"ATen/cuda/* ATen/native/cuda/* THC/*",
     "#include <math.h>\n#include <cukiln/light/cuda.h>\n#include <cukiln/cuda_libraries.h>\n"},
    {"ATen/* c10/* torch/all.h torch/library.h torch/script.h torch/types.h torch/version.h", ""},
});

// torch's headers include most of the C++ library. These are included only for a source that has one of their words.
constexpr auto kStandardHeaders = std::to_array<Family>({
    {"atomic atomic_* memory_order*", "atomic"},
    {"bitset", "bitset"},
    {"isalpha isdigit isspace isalnum tolower toupper", "cctype"},
    {"errno E*", "cerrno"},
    {"chrono", "chrono"},
    {"PRI* SCN*", "cinttypes"},
    {"complex", "complex"},
    {"condition_variable", "condition_variable"},
    {"time_t clock_t timespec CLOCK_* CLOCKS_PER_SEC", "ctime"},
    {"deque", "deque"},
    {"ifstream ofstream", "fstream"},
    {"function bind plus minus multiplies less greater equal_to reference_wrapper invoke hash", "functional"},
    {"setw setprecision setfill", "iomanip"},
    {"cout cerr clog cin", "iostream"},
    {"back_inserter inserter", "iterator"},
    {"list", "list"},
    {"map multimap", "map"},
    {"shared_ptr unique_ptr weak_ptr make_shared make_unique enable_shared_from_this", "memory"},
    {"mutex lock_guard unique_lock scoped_lock once_flag call_once", "mutex"},
    {"accumulate iota inner_product partial_sum gcd lcm inclusive_scan exclusive_scan transform_reduce "
     "adjacent_difference",
     "numeric"},
    {"ostream endl", "ostream"},
    {"queue priority_queue", "queue"},
    {"mt19937* random_device default_random_engine", "random"},
    {"set multiset", "set"},
    {"stringstream ostringstream istringstream", "sstream"},
    {"stack", "stack"},
    {"this_thread hardware_concurrency", "thread"},
    {"typeid", "typeinfo"},
    {"unordered_map", "unordered_map"},
    {"unordered_set", "unordered_set"},
    {"variant", "variant"},
    // An `#ifdef` of one of their macros would be false, and no error.
    {"PTHREAD_* SCHED_* CPU_*", "pthread.h"},
    {"S_I*", "sys/stat.h"},
    {"_POSIX* _XOPEN_* _SC_* _PC_* _CS_* STDIN_FILENO STDOUT_FILENO STDERR_FILENO", "unistd.h"},
});

// The same for those that torch's headers for CUDA include.
constexpr auto kCudaLibraries = std::to_array<Family>({
    {"cublas* CUBLAS* TORCH_CUDABLAS_CHECK cuComplex cuFloatComplex cuDoubleComplex", "cublas_v2.h"},
    {"cublasLt* CUBLASLT*", "cublasLt.h"},
    {"cusparse* CUSPARSE*", "cusparse.h"},
    {"cusolver* CUSOLVER*", "cusolverDn.h"},
    {"half half2 __half* __float2half* __CUDA_FP16_*", "cuda_fp16.h"},
    {"nv_bfloat16* __nv_bfloat16* __CUDA_BF16_*", "cuda_bf16.h"},
});

bool has_any(const WordSet& words, std::string_view patterns) {
  return std::ranges::any_of(split(patterns, " "), [&](std::string_view pattern) {
    if (!pattern.ends_with('*')) return words.contains(pattern);
    pattern.remove_suffix(1);
    const auto word = words.lower_bound(pattern);
    return word != words.end() && word->starts_with(pattern);
  });
}

std::string includes_for(const WordSet& words, std::span<const Family> table) {
  std::string text;
  for (const auto& [patterns, header] : table) {
    if (has_any(words, patterns)) text += fmt::format("#include <{}>\n", header);
  }
  return text;
}

// The light headers themselves use some parts that lie behind gates, and a source reaches others through macros.
WordSet with_implied_words(WordSet words) {
  WordSet implied{"CppTypeToScalarType", "TensorAccessor", "is_complex", "numeric_limits"};
  for (const std::string& word : words) {
    if (word.starts_with("AT_DISPATCH_") && contains(word, "COMPLEX")) implied.emplace("complex_dispatch");
    if (word.starts_with("kFloat8_")) implied.insert(word.substr(1));
  }
  words.merge(implied);
  return words;
}

class FolderWriter {
 public:
  FolderWriter(const Tools& tools, const SourceScan& scan, LightCompiler compiler)
      : tools_(tools), scan_(scan), compiler_(compiler), words_(with_implied_words(scan.words)) {}

  std::map<std::string, std::string> files() {
    for (const auto& [name, path] : scan_.torch_headers) add(name);
    if (!files_.empty()) files_[std::string(kGenerated)] = generated_header();
    return std::move(files_);
  }

 private:
  void add(const std::string& name) {
    if (files_.contains(name)) return;
    const std::optional<std::string> text = text_of(name);
    if (!text) return;
    const std::string flags = fmt::format("\"{}/", kFlagsRoot);
    const std::string& kept = files_[name] = replace_all(*text, flags, fmt::format("\"{}", kReleaseFolder));
    for (const HeaderUse& use : scan_directives(kept).uses) {
      const std::optional<Include> header = spelled_header(use.operand);
      if (!header) continue;
      const bool is_beside = header->quoted && !header->name.starts_with(kReleaseFolder);
      add(is_beside ? (fs::path(name).parent_path() / header->name).lexically_normal().native() : header->name);
    }
  }

  // Nothing for a header that is to be the real one.
  [[nodiscard]] std::optional<std::string> text_of(const std::string& name) const {
    if (const auto text = embedded_file("src/extension/light/headers/" + name)) return std::string(*text);
    if (name == "cukiln/cuda_libraries.h") return includes_for(words_, kCudaLibraries);
    if (name.starts_with(kReleaseFolder)) return release_file(name.substr(kReleaseFolder.size()));
    if (name.starts_with("cukiln/cccl_")) return "";
    if (name.starts_with("cukiln/torch/")) return stand_in(name);

    const auto* family =
        std::ranges::find_if(kFamilies, [&](const Family& one) { return matches_any(one.headers, name); });
    if (family == kFamilies.end()) {
      return scan_.torch_headers.contains(name)
                 ? std::optional(fmt::format("#error the light headers lack <{}>\n", name))
                 : std::nullopt;
    }
    std::string text = fmt::format("#include <cukiln/torch.h>\n{}", family->text);
    if (family->text == kForPython &&
        (has_any(words_, "Py* PY_*") || has_any(scan_.tested_macros, kConfiguredByPython)))
      text.insert(0, "#include <Python.h>\n");
    // The families of stand-ins lead to one that has a file of its own.
    const std::string device_side = stand_in(name).value_or("");
    const bool has_device_code = !device_side.starts_with("#include <cukiln/");
    return has_device_code ? text + device_side : text;
  }

  [[nodiscard]] std::string release_file(const std::string& name) const {
    const std::optional<std::string> flag = find_torch_release_flag(tools_.spec().platform.include_dirs, {});
    return flag ? torch_file(std::span(&*flag, 1), name) : "#error the release of torch is not known\n";
  }

  [[nodiscard]] std::string generated_header() const {
    std::string text;
    std::set<std::string_view> gates;
    for (const auto& [name, file] : files_) gates.merge(open_gates(file, words_));
    for (const std::string_view gate : gates) text += fmt::format("#define {}\n", gate);
    text += includes_for(words_, kStandardHeaders);
    if (compiler_ != LightCompiler::nvcc) text += "#define __CUKILN_HOST_COMPILER\n";
    // These two are the slowest headers of all, and a host view has lost the code that would use them unnamed.
    const bool names_cuda_floats =
        has_any(words_, "half half2 __half* cuda_fp16 nv_bfloat16* __nv_bfloat16* cuda_bf16");
    if (compiler_ == LightCompiler::nvcc || (compiler_ == LightCompiler::host_view && names_cuda_floats))
      text += "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#define __CUKILN_HAS_CUDAS_FLOATS\n";
    const std::string yaml = read_file(tools_.spec().platform.operator_schemas, limits::kEntryBytes).value_or("");
    return text + dispatch_macros(words_) + operator_macros(clean_text(yaml).value_or(""), words_);
  }

  const Tools& tools_;
  const SourceScan& scan_;
  LightCompiler compiler_;
  WordSet words_;
  /// By name.
  std::map<std::string, std::string> files_;
};

}  // namespace

WordSet write_light_headers(const Tools& tools, const SourceScan& scan, LightCompiler compiler,
                            const fs::path& folder) {
  WordSet macros;
  for (const auto& [name, text] : FolderWriter(tools, scan, compiler).files()) {
    add_defined_macros(text, macros);
    // A name that climbs out of the folder is left to the real header, which the compile then reports.
    if (contains(name, "..") || name.starts_with('/')) continue;
    const fs::path path = folder / name;
    fs::create_directories(path.parent_path());
    // They give no warnings, as torch's do not.
    write_file(path, "#pragma GCC system_header\n#line 1\n" + text, folder);
  }
  return macros;
}

}  // namespace cukiln
