// The object of each file is built side by side, and then the library. All that is first tried with the light headers.
//
// The device side of a lazy file is read before its host side, and an edit while the host compiles starts the build
// again. So the two sides are always of one text.
#include "extension/build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <ranges>

#include "driver/device_list.hpp"
#include "extension/lazy_file.hpp"
#include "extension/light/light_link.hpp"
#include "extension/light/light_source.hpp"
#include "extension/link.hpp"
#include "resolve/background.hpp"
#include "resolve/destination.hpp"
#include "runtime/state.hpp"
#include "util/digest.hpp"
#include "util/environment.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

constexpr const char* kHeadersVariable = "CUKILN_HOST_HEADERS";

class Builder {
 public:
  Builder(const ExtensionSpec& spec, const HostHeaders& headers)
      : tools_(spec, headers),
        cache_(tools_, [this](std::size_t i) { give_device_head_start(i); }),
        head_starts_(count()),
        devices_(count()),
        nvcc_reasons_(count()),
        files_(count()) {}

  [[nodiscard]] bool has_all_records() const {
    return std::ranges::all_of(std::views::iota(std::size_t{0}, count()),
                               [&](std::size_t i) { return cache_.has_record(i); });
  }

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
      if (const std::optional<CompileFuture>& started = head_starts_[i]; started && !is_lazy) started->cancel();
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

  // While a core would be idle beside the host compiler, NVRTC compiles the file without any template instance. That
  // leaves its headers parsed for the first launch. With no headers of a platform, the host is done too soon to gain.
  void give_device_head_start(std::size_t i) {
    const ExtensionSpec& spec = tools_.spec();
    const bool has_idle_cores = 2 * count() <= tools_.job().width();
    const bool may_compile =
        spec.output == ExtensionOutput::local_library && tools_.cache().settings().on_miss == OnMiss::allow;
    const std::optional<DeviceSource>& device = devices_[i];
    if (!device || !has_idle_cores || !may_compile || spec.platform.include_dirs.empty()) return;
    try {
      const RecipePtr& recipe = device->program.state().recipe;
      head_starts_[i] = resolve_in_background(recipe, destination_for(*recipe, describe_current_device()), {}, nullptr);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no GPU, or its launch will tell.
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
  std::vector<std::optional<CompileFuture>> head_starts_;
  std::vector<std::optional<DeviceSource>> devices_;
  std::vector<std::string> nvcc_reasons_;
  std::vector<FileObject> files_;
};

// As far as that can be told without a compiler.
HostHeaders headers_to_try(const ExtensionSpec& spec, const std::string& setting) {
  if (!setting.empty() && setting != "light" && setting != "real")
    throw ArgumentError(fmt::format("{} is `{}`, and must be `light` or `real`", kHeadersVariable, setting));
  if (spec.platform.operator_schemas.empty()) return {};
  if (setting == "real") return {.reason = fmt::format("{} says so", kHeadersVariable)};
  if (spec.output == ExtensionOutput::executable) return {.reason = "a standalone program runs without Python"};
  for (const fs::path& path : {spec.platform.operator_schemas, light_runtime()}) {
    if (!fs::exists(path)) return {.reason = fmt::format("there is no {}", path.native())};
  }
  return {.are_light = true};
}

// The light headers are tried again only once some host code has changed, and so has to be compiled anyway.
std::shared_ptr<ExtensionState> build_with_best_headers(const ExtensionSpec& spec) {
  const std::string setting = environment(kHeadersVariable);
  const HostHeaders first_choice = headers_to_try(spec, setting);
  if (!first_choice.are_light) return Builder(spec, first_choice).build();

  const HostCache cache;
  Words sources;
  for (const fs::path& source : spec.sources) sources.push_back(fs::absolute(source));
  const std::string reason_key =
      digest(encode("real headers", build_revision(), spec.name, sources, spec.cflags, spec.cuda_cflags, spec.ldflags));
  if (const auto reason = cache.get<std::string>(reason_key); reason && setting.empty()) {
    Builder real(spec, {.reason = *reason});
    if (real.has_all_records()) return real.build();
  }
  try {
    return Builder(spec, first_choice).build();
  } catch (const LightHeadersLack& lack) {
    const std::string reason = lack.what();
    const std::string notice = fmt::format("{} needs torch's real headers, since {}", spec.name, reason);
    if (!setting.empty()) throw CompileError(fmt::format("{}; and {} forbids them", notice, kHeadersVariable));
    std::shared_ptr<ExtensionState> state = Builder(spec, {.reason = reason}).build();
    // Had the user's own error been the cause, that build would have reported it.
    log_line(notice);
    cache.put(reason_key, reason);
    return state;
  }
}

}  // namespace

std::shared_ptr<ExtensionState> build_from_sources(const ExtensionSpec& spec) {
  constexpr int kMostTries = 3;
  for (int tries = 1;; ++tries) {
    try {
      return build_with_best_headers(spec);
    } catch (const ChangedInputError&) {
      if (tries == kMostTries) throw;
    }
  }
}

}  // namespace cukiln
