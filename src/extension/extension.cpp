// `Extension`, which is a deployed library if one will do, and is otherwise built.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <system_error>

#include "extension/build.hpp"
#include "extension/deployed.hpp"
#include "extension/flags.hpp"
#include "extension/lazy_file.hpp"
#include "resolve/configuration.hpp"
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
  append(for_nvcc.options, split_flags(spec.platform.cflags));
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

HostHeaders Extension::host_headers() const {
  return state_->files.empty() ? HostHeaders() : state_->files.front().description.headers;
}

std::vector<Kernel> Extension::kernels() const {
  std::vector<Kernel> kernels;
  for (const BuiltFile& file : state_->files) std::ranges::move(kernels_of(file), std::back_inserter(kernels));
  return kernels;
}

}  // namespace cukiln
