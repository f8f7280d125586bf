// A deployed library is a hit if it was built from the same flags and the same files of the user's, and runs with this
// torch, this Python and this CPU. As with a bundle's kernels, the compiler and its headers are not compared.
//
// The kernels are not in the library. They are found as any program's are, so the sources must be deployed too.
#include "extension/deployed.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "bundle/reader.hpp"
#include "driver/device_list.hpp"
#include "extension/flags.hpp"
#include "extension/host_cache.hpp"
#include "extension/portable_request.hpp"
#include "extension/support/abi.h"
#include "source/options.hpp"
#include "util/digest.hpp"
#include "util/json_codec.hpp"
#include "util/log.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

// Enough for the versions of torch, the CPUs and the flags that share one cache.
constexpr std::size_t kLibrariesPerName = 16;

std::vector<Requirement> requirements_of(const ExtensionSpec& spec) {
  utsname system{};
  ::uname(&system);
  std::vector<Requirement> requirements;
  for (const auto& [name, version] : spec.platform.versions) requirements.push_back({name, version});
  if (spec.with_cuda && spec.platform.cuda_version != 0)
    requirements.push_back({"CUDA", std::to_string(spec.platform.cuda_version / 1000)});
  requirements.push_back({"CPU", system.machine});
  requirements.push_back({"cukiln interface", std::to_string(cukiln_abi_version)});
  return requirements;
}

// With light headers, only a file that has asked about torch's release or Python's version is tied to it.
bool is_independent_of(const Requirement& requirement, const ExtensionState& state) {
  return std::ranges::all_of(state.files, [&](const BuiltFile& built) {
    const FileDescription& file = built.description;
    return file.headers.are_light && ((requirement.name == "torch" && !file.needs_torch_release) ||
                                      (requirement.name == "Python" && !file.needs_python_release));
  });
}

// The instruction sets that a compiler may use. On x86, the kernel lists much else among them.
std::vector<std::string> cpu_features() {
  constexpr std::string_view kStartsOnX86 =
      "abm adx aes amx apx avx bmi f16c fma gfni movbe pclmul pni popcnt sha sse ssse vaes vpclmul xop";
  std::ifstream file("/proc/cpuinfo");
  std::set<std::string> features;
  for (std::string line; std::getline(file, line) && !line.empty();) {
    const bool is_x86 = line.starts_with("flags");
    if (!is_x86 && !line.starts_with("Features")) continue;
    for (const std::string_view word : split(std::string_view(line).substr(line.find(':') + 1), " ")) {
      const auto starts = [&](std::string_view start) { return word.starts_with(start); };
      if (!is_x86 || std::ranges::any_of(split(kStartsOnX86, " "), starts)) features.emplace(word);
    }
  }
  return {features.begin(), features.end()};
}

bool is_for_native_cpu(const std::string& flag) {
  return contains(flag, "-march=native") || contains(flag, "-mcpu=native");
}

std::vector<Target> nvcc_targets_of(const ExtensionSpec& spec, std::size_t index) {
  std::vector<std::string> unknown;
  std::vector<std::string> archs = parse_options({}, cuda_flags_of(spec, index).device, &unknown).built_archs();
  if (archs.empty()) {
    for (const Device& device : list_devices().devices)
      archs.push_back(fmt::format("{}.{}+PTX", device.sm / 10, device.sm % 10));
  }
  return parse_targets(archs);
}

// Why the library cannot run on this machine; empty if it can.
std::string platform_difference(const ExtensionSpec& spec, const ExtensionLibrary& library) {
  const std::vector<Requirement> current = requirements_of(spec);
  for (const auto& [name, value] : library.requirements) {
    const auto ours = std::ranges::find(current, name, &Requirement::name);
    if (ours != current.end() && ours->value == value) continue;
    return fmt::format("it was built for {} {}, and here there is {}", name, value,
                       ours == current.end() ? "none" : ours->value);
  }
  if (!library.cpu_features.empty()) {
    std::vector<std::string> lacking;
    std::ranges::set_difference(library.cpu_features, cpu_features(), std::back_inserter(lacking));
    if (!lacking.empty())
      return fmt::format("it was built for a CPU with {}, which this one lacks", list_text(lacking));
  }
  if (library.nvcc_targets.empty()) return {};
  for (const Device& device : list_devices().devices) {
    if (!best_target(library.nvcc_targets, device.sm))
      return fmt::format("nvcc built no kernels of it for sm_{}", device.sm);
  }
  return {};
}

// The cache has a list of the libraries of each name, and the bytes of each under their digest.
struct CachedLibrary {
  ExtensionLibrary library;
  std::string data_key;
};

void fields(Is<CachedLibrary> auto& self, auto&& visit) {
  visit("library", self.library);
  visit("data_key", self.data_key);
}

std::string list_key(const std::string& name) { return digest(encode("deployed libraries", build_revision(), name)); }

std::vector<CachedLibrary> cached_libraries(const HostCache& cache, const std::string& name) {
  return cache.get<std::vector<CachedLibrary>>(list_key(name)).value_or(std::vector<CachedLibrary>());
}

class LibrarySearch {
 public:
  explicit LibrarySearch(const ExtensionSpec& spec) : spec_(spec) {}

  DeployedExtension run() {
    std::optional<ExtensionLibrary> library = search_bundles();
    if (!library) library = search_cache();
    if (!library) return {.state = nullptr, .reason_for_miss = reason_};
    if (Recorder* recorder = configuration_->recorder())
      recorder->note_library(*library, {spec_.sources.begin(), spec_.sources.end()});
    return {.state = state_of(std::move(*library)), .reason_for_miss = {}};
  }

 private:
  std::optional<ExtensionLibrary> search_bundles() {
    std::vector<fs::path> paths = configuration_->settings().bundles;
    for (const fs::path& path : spec_.bundles) paths.push_back(fs::absolute(path));
    const OpenBundles bundles = BundleSearchPath(paths).bundles();
    if (!bundles.damage.empty()) reason_ = bundles.damage.front();
    for (const std::shared_ptr<BundleReader>& reader : bundles.readers) {
      try {
        for (BundledLibrary& bundled : reader->libraries_named(spec_.name)) {
          if (will_do(bundled.library, reader->path())) return reader->load(std::move(bundled));
        }
      } catch (const FormatError& error) {
        reason_ = error.what();
        log_once(reason_, fmt::format("{}; going on without it", reason_));
      } catch (const HungError&) {  // NOLINT(bugprone-empty-catch): the watchdog has logged it.
      }
    }
    return std::nullopt;
  }

  std::optional<ExtensionLibrary> search_cache() {
    const HostCache cache;
    for (CachedLibrary& cached : cached_libraries(cache, spec_.name)) {
      if (!will_do(cached.library, "the cache")) continue;
      std::optional<std::string> data = cache.get<std::string>(cached.data_key);
      if (!data) continue;
      cached.library.data = std::move(*data);
      return std::move(cached.library);
    }
    return std::nullopt;
  }

  bool will_do(const ExtensionLibrary& library, const std::string& place) {
    if (!request_) request_.emplace(spec_);
    const std::string of_platform = platform_difference(spec_, library);
    const std::string difference = of_platform.empty() ? request_->difference_from(library) : of_platform;
    // A library for this platform is nearer to a hit than any other.
    if (!difference.empty() && (reason_.empty() || of_platform.empty()))
      reason_ = fmt::format("the library of {} in {} will not do, since {}", spec_.name, place, difference);
    return difference.empty();
  }

  [[nodiscard]] std::shared_ptr<ExtensionState> state_of(ExtensionLibrary library) const {
    const PortableRequest request(spec_);
    std::map<std::string, std::size_t> indices;
    for (std::size_t i = 0; i < spec_.sources.size(); ++i)
      indices[request.to_virtual(fs::absolute(spec_.sources[i]))] = i;

    auto state =
        std::make_shared<ExtensionState>(ExtensionState{.name = spec_.name, .library = std::move(library.data)});
    for (FileDescription& description :
         json_as<std::vector<FileDescription>>(Json::parse(library.files, nullptr, false))) {
      const auto index = indices.find(description.path);
      if (index == indices.end())
        throw FormatError(
            fmt::format("the deployed library of {} has the unknown file {}", spec_.name, description.path));
      description.path = fs::absolute(spec_.sources[index->second]);
      BuiltFile& file = state->files.emplace_back(BuiltFile{.description = std::move(description), .was_cached = true});
      if (file.description.route == Route::lazy) file.device = device_source_of(spec_, index->second);
    }
    return state;
  }

  const ExtensionSpec& spec_;
  std::shared_ptr<Configuration> configuration_ = Configuration::current();
  /// It is made once there is a library to compare.
  std::optional<PortableRequest> request_;
  std::string reason_;
};

}  // namespace

DeployedExtension find_deployed(const ExtensionSpec& spec) { return LibrarySearch(spec).run(); }

std::optional<ExtensionLibrary> library_of(const ExtensionSpec& spec, const ExtensionState& state) {
  const PortableRequest request(spec);
  ExtensionLibrary library{.name = spec.name,
                           .arguments = request.arguments(),
                           .requirements = requirements_of(spec),
                           .data = state.library};
  std::erase_if(library.requirements, [&](const Requirement& one) { return is_independent_of(one, state); });
  if (std::ranges::any_of(library.arguments, is_for_native_cpu)) library.cpu_features = cpu_features();
  std::vector<Input> read;
  std::vector<FileDescription> descriptions;
  for (std::size_t i = 0; i < state.files.size(); ++i) {
    const BuiltFile& file = state.files[i];
    read.insert(read.end(), file.user_inputs.begin(), file.user_inputs.end());
    descriptions.emplace_back(file.description).path = request.to_virtual(file.description.path);
    if (file.description.route != Route::nvcc) continue;
    for (const Target& target : nvcc_targets_of(spec, i)) {
      if (!has(library.nvcc_targets, target)) library.nvcc_targets.push_back(target);
    }
  }
  library.files = as_json(descriptions).dump();
  std::optional<std::vector<Input>> inputs = request.inputs_of(read);
  if (!inputs) return std::nullopt;
  library.inputs = std::move(*inputs);
  return library;
}

void record_library(const ExtensionSpec& spec, const ExtensionState& state) {
  const auto configuration = Configuration::current();
  if (configuration->recorder() == nullptr) return;
  const std::optional<ExtensionLibrary> library = library_of(spec, state);
  if (!library)
    return log_line(fmt::format("the recording will be incomplete: a file of {} has just changed", spec.name));
  std::vector<std::string> sources;
  for (const BuiltFile& file : state.files)
    std::ranges::transform(file.user_inputs, std::back_inserter(sources), &Input::path);
  configuration->recorder()->note_library(*library, sources);
}

void keep_in_cache(const ExtensionLibrary& library) {
  const HostCache cache;
  CachedLibrary kept{.library = library, .data_key = digest(library.data)};
  cache.put(kept.data_key, library.data);
  std::vector<CachedLibrary> libraries = cached_libraries(cache, library.name);
  std::erase_if(libraries, [&](const CachedLibrary& other) { return encode(other.library) == encode(library); });
  libraries.insert(libraries.begin(), std::move(kept));
  libraries.resize(std::min(libraries.size(), kLibrariesPerName));
  cache.put(list_key(library.name), libraries);
}

}  // namespace cukiln
