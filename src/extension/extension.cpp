// Builds an extension: the object of each file side by side, and then the library.
//
// The device side of a lazy file is read before its host side, and an edit while the host compiles starts the build
// again. So the two sides are always of one text.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <system_error>

#include "extension/deployed.hpp"
#include "extension/lazy_file.hpp"
#include "extension/link.hpp"
#include "runtime/state.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

// torch builds for a GPU's plain architecture, where a `Program` would take sm_90a for sm_90, and so other `#if`
// branches.
constexpr std::string_view kPlainArchs = "5.0 5.2 6.0 6.1 7.0 7.2 7.5 8.0 8.6 8.7 8.9 9.0 10.0 10.3 11.0 12.0 12.1";

void check_spec(const ExtensionSpec& spec) {
  if (spec.name.empty() || spec.name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
    throw ArgumentError(fmt::format("`{}` is not a name for an extension", spec.name));
  if (spec.sources.empty()) throw ArgumentError(fmt::format("the extension {} has no sources", spec.name));
  for (const fs::path& source : spec.sources) {
    std::error_code error;
    if (!fs::is_regular_file(source, error))
      throw CompileError(
          fmt::format("Error building extension '{}': there is no source file {}", spec.name, source.native()));
  }
}

class Builder {
 public:
  explicit Builder(const ExtensionSpec& spec)
      : tools_(spec), cache_(tools_), devices_(count()), nvcc_reasons_(count()), files_(count()) {}

  std::shared_ptr<ExtensionState> build() {
    tools_.job().run(count(), [&](std::size_t i) {
      read_device_source(i);
      files_[i] = cache_.find_or_compile(i, nvcc_reasons_[i], ObjectCache::Need::record);
      if (tools_.spec().output == ExtensionOutput::portable_library) send_to_nvcc_if_trial_fails(i);
    });
    send_to_nvcc_if_called_past_wrappers();
    auto state = std::make_shared<ExtensionState>();
    state->name = tools_.spec().name;
    state->library = find_or_link(tools_, files_, [&] { read_objects(); });
    for (std::size_t i = 0; i < count(); ++i) {
      FileObject& file = files_[i];
      const bool is_lazy = file.record.description.route == Route::lazy;
      for (const Input& input : file.user_inputs) require_unchanged(input.path, start_);
      log_route(file);
      state->files.push_back({.description = std::move(file.record.description),
                              .device = is_lazy ? std::move(devices_[i]) : std::nullopt,
                              .user_inputs = std::move(file.user_inputs),
                              .was_cached = file.was_cached});
    }
    return state;
  }

 private:
  [[nodiscard]] std::size_t count() const { return tools_.spec().sources.size(); }

  void read_device_source(std::size_t i) {
    if (!is_cuda_source(tools_.spec(), i) || !cuda_flags_of(tools_.spec(), i).nvcc_reason.empty()) return;
    try {
      devices_[i] = device_source_of(tools_.spec(), i);
    } catch (const CompileError& error) {
      nvcc_reasons_[i] = error.what();
    }
  }

  void send_to_nvcc_if_trial_fails(std::size_t i) {
    const FileDescription& description = files_[i].record.description;
    const std::optional<DeviceSource>& device = devices_[i];
    if (description.stubs.empty() || !device) return;
    nvcc_reasons_[i] = fault_in_trial(description, device->program, tools_.job());
    if (!nvcc_reasons_[i].empty()) files_[i] = cache_.find_or_compile(i, nvcc_reasons_[i], ObjectCache::Need::record);
  }

  // Any file's kernel may be the one that is passed to such a call.
  void send_to_nvcc_if_called_past_wrappers() {
    const auto caller =
        std::ranges::find_if(files_, [](const FileObject& file) { return !file.record.unwrapped_call.empty(); });
    if (caller == files_.end()) return;
    const std::string reason =
        fmt::format("{} calls {}, which takes no lazy kernel or variable",
                    fs::path(caller->record.description.path).filename().native(), caller->record.unwrapped_call);
    tools_.job().run(count(), [&](std::size_t i) {
      const FileDescription& file = files_[i].record.description;
      if (file.stubs.empty() && file.shadows.empty()) return;
      nvcc_reasons_[i] = reason;
      files_[i] = cache_.find_or_compile(i, reason, ObjectCache::Need::record);
    });
  }

  void read_objects() {
    tools_.job().run(count(), [&](std::size_t i) {
      FileObject& file = files_[i];
      if (!file.object) file.object = tools_.cache().get<HostObject>(file.record.object_key);
      if (!file.object) file = cache_.find_or_compile(i, nvcc_reasons_[i], ObjectCache::Need::object);
    });
  }

  void log_route(const FileObject& file) const {
    if (!tools_.spec().verbose && !tools_.cache().settings().log) return;
    const FileDescription& description = file.record.description;
    log_line(fmt::format("{} of {}: {}, {}{}{}", fs::path(description.path).filename().native(), tools_.spec().name,
                         route_name(description.route), file.was_cached ? "cached" : "compiled",
                         description.reason.empty() ? "" : ", since ", description.reason));
  }

  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
  Tools tools_;
  ObjectCache cache_;
  /// These are by the index of each source.
  std::vector<std::optional<DeviceSource>> devices_;
  std::vector<std::string> nvcc_reasons_;
  std::vector<FileObject> files_;
};

std::shared_ptr<ExtensionState> build_from_sources(const ExtensionSpec& spec) {
  constexpr int kMostTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return Builder(spec).build();
    } catch (const ChangedInputError&) {
      if (tries == kMostTries) throw;
    }
  }
}

// Where nothing can be built, the user needs to know why the deployed library was not used.
std::shared_ptr<ExtensionState> build_after_miss(const ExtensionSpec& spec, const std::string& reason) {
  if (reason.empty()) return build_from_sources(spec);
  const auto settings = current_settings();
  if (spec.verbose || settings->log || settings->on_miss == OnMiss::warn) log_line(reason);
  try {
    return build_from_sources(spec);
  } catch (const ToolchainError& error) {
    throw NotCachedError(fmt::format("{}; and {}", reason, error.what()));
  } catch (const NotCachedError& error) {
    throw NotCachedError(fmt::format("{}; and {}", reason, error.what()));
  }
}

}  // namespace

std::string_view route_name(Route route) { return enum_name(route); }

DeviceSource device_source_of(const ExtensionSpec& spec, std::size_t index) {
  const fs::path path = fs::absolute(spec.sources.at(index));
  ProgramOptions options{.options = cuda_flags_of(spec, index).device, .bundles = spec.bundles};
  for (const fs::path& dir : spec.include_dirs) options.include_dirs.push_back(fs::absolute(dir));
  if (!names_architecture(options.options)) append(options.options, arch_flags_of_list(kPlainArchs));
  ProgramOptions for_nvcc = options;
  for_nvcc.compiler = Compiler::nvcc;
  for (const fs::path& dir : spec.platform.include_dirs) append(for_nvcc.options, {"-isystem", dir});
  const Program program = Program::from_file(path, options);
  for_nvcc.name = program.name();
  // It has the source as it is now, since `load_inline` writes each later text to the same file.
  const auto make_nvcc_program = [source = recipe_of(program).snapshot->tree().source, path, for_nvcc] {
    return make_program(recipe_of_source(source, path, for_nvcc, {}));
  };
  return {.program = program, .make_nvcc_program = make_nvcc_program};
}

Extension Extension::build(const ExtensionSpec& spec) {
  check_spec(spec);
  try {
    if (spec.output != ExtensionOutput::local_library) return Extension(build_from_sources(spec));
    const DeployedExtension deployed = find_deployed(spec);
    if (deployed.state) return Extension(deployed.state);
    const std::shared_ptr<ExtensionState> state = build_after_miss(spec, deployed.reason_for_miss);
    record_library(spec, *state);
    return Extension(state);
  } catch (const std::system_error& error) {
    throw ToolchainError(fmt::format("cannot build the extension {}: {}", spec.name, error.what()));
  }
}

const std::string& Extension::library() const { return state_->library; }

std::string Extension::fingerprint() const {
  std::string parts = digest(state_->library);
  for (const BuiltFile& file : state_->files) {
    if (!file.device) continue;
    const Recipe& recipe = recipe_of(file.device->program);
    parts += encode(recipe.key, recipe.snapshot->named_digest(), recipe.flag_targets);
  }
  return digest(parts);
}

std::vector<ExtensionFile> Extension::files() const {
  std::vector<ExtensionFile> files;
  for (std::size_t i = 0; i < state_->files.size(); ++i) {
    const FileDescription& description = state_->files[i].description;
    ExtensionFile& file = files.emplace_back(ExtensionFile{.path = description.path,
                                                           .route = description.route,
                                                           .reason = description.reason,
                                                           .kernels = {},
                                                           .was_cached = state_->files[i].was_cached});
    for (const StubDescription& stub : description.stubs) file.kernels.push_back(stub.name);
    if (i >= state_->lazy_files.size() || !state_->lazy_files[i]) continue;
    file.reason = state_->lazy_files[i]->nvcc_reason();
    if (!file.reason.empty()) file.route = Route::nvcc;
  }
  return files;
}

std::vector<Kernel> Extension::kernels() const {
  std::vector<Kernel> kernels;
  for (const BuiltFile& file : state_->files) std::ranges::move(kernels_of(file), std::back_inserter(kernels));
  return kernels;
}

}  // namespace cukiln
