// `cukiln doctor`. It examines each part of the installation in turn, and a failure in one does not stop the others.
//
// A problem is something that the user has asked for or will need, and that does not work; it makes the exit status 1.
// Advice is about a state that may be intended, such as a build machine with no GPU.
#include <fmt/format.h>
#include <unistd.h>

#include <cukiln/ops.hpp>
#include <cukiln/settings.hpp>
#include <map>

#include "bundle/reader.hpp"
#include "bundle/trust.hpp"
#include "commands.hpp"
#include "compiler/compile.hpp"
#include "driver/device_list.hpp"
#include "output.hpp"
#include "resolve/configuration.hpp"
#include "runtime/state.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln::tool {
namespace {

// Whether files can be made in `dir`, which need not exist yet.
bool can_write_to(fs::path dir) {
  while (::access(dir.c_str(), F_OK) != 0) dir = dir.parent_path();
  return fs::is_directory(dir) && ::access(dir.c_str(), W_OK) == 0;
}

// Gathers each finding twice: for people and as JSON.
class Examination {
 public:
  int run(const Arguments& arguments) {
    rows_.push_back({"cukiln", version()});
    json_["version"] = version();
    examine_devices();
    attempt([&] { examine_toolchains(); });
    attempt([&] { examine_cache(); });
    examine_bundles();
    attempt([&] { examine_remote(); });
    examine_operators();
    json_["problems"] = problems_;
    json_["advice"] = advice_;
    for (const std::string& problem : problems_) rows_.push_back({"problem", problem});
    for (const std::string& advice : advice_) rows_.push_back({"advice", advice});
    if (arguments.json) {
      print_json(json_);
    } else {
      print_table(rows_);
    }
    return problems_.empty() ? 0 : 1;
  }

 private:
  template <class Action>
  void attempt(const Action& action) {
    try {
      action();
    } catch (const std::runtime_error& error) {
      problems_.emplace_back(error.what());
    }
  }

  void examine_devices() {
    json_["driver"] = nullptr;
    json_["devices"] = Object::array();
    if (device_list_.devices.empty()) {
      rows_.push_back({"driver", "none"});
      advice_.push_back(device_list_.problem + ". Kernels can be compiled for a named architecture, and not launched");
      return;
    }
    const std::string driver = version_text(device_list_.devices.front().driver_version);
    json_["driver"] = driver;
    rows_.push_back({"driver", "for CUDA " + driver});
    for (std::size_t i = 0; i < device_list_.devices.size(); ++i) {
      const Device& device = device_list_.devices[i];
      json_["devices"].push_back({{"index", i},
                                  {"name", device.name},
                                  {"arch", arch_name({device.sm})},
                                  {"multiprocessors", device.multiprocessors}});
      rows_.push_back({fmt::format("cuda:{}", i),
                       fmt::format("{}, sm_{}, {} multiprocessors", device.name, device.sm, device.multiprocessors)});
    }
  }

  // The first GPU, or with none a target that every supported NVRTC has.
  [[nodiscard]] Destination trial_destination() const {
    if (device_list_.devices.empty()) return {{80}};
    const Device& device = device_list_.devices.front();
    return {native_target(device.sm), device.driver_version};
  }

  void note_missing_nvrtc() {
    rows_.push_back({"NVRTC", "none"});
    const bool is_intended = settings_->toolchain.nvrtc == "none" || settings_->on_miss == OnMiss::never;
    std::vector<std::string>& findings = is_intended ? advice_ : problems_;
    findings.push_back("with no NVRTC, only cached and bundled kernels run; to compile, " +
                       install_advice(trial_destination()));
  }

  void examine_toolchains() {
    json_["toolchain"] = nullptr;
    json_["toolchains"] = Object::array();
    const std::vector<Toolchain> toolchains = find_toolchains(toolchain_search(*settings_));
    const Destination destination = trial_destination();
    const Toolchain* chosen = choose_toolchain(toolchains, destination);
    for (const Toolchain& toolchain : toolchains) {
      const Object json{{"kind", toolchain.kind},
                        {"version", version_text(toolchain.version)},
                        {"library", toolchain.library},
                        {"build_id", toolchain.build_id},
                        {"include_dirs", toolchain.include_dirs},
                        {"missing", toolchain.missing}};
      json_["toolchains"].push_back(json);
      if (&toolchain == chosen) json_["toolchain"] = json;
      rows_.push_back({&toolchain == chosen ? "NVRTC" : "other NVRTC",
                       fmt::format("{} ({}) at {}, build {:.12}", version_text(toolchain.version), toolchain.kind,
                                   toolchain.library.native(), toolchain.build_id)});
    }
    if (chosen == nullptr) return note_missing_nvrtc();
    rows_.push_back({"headers", list_text({chosen->include_dirs.begin(), chosen->include_dirs.end()})});
    for (std::string& line : chosen->advice()) advice_.push_back(std::move(line));
    try_compiler(*chosen, destination);
  }

  void try_compiler(const Toolchain& toolchain, const Destination& destination) {
    const Program program("__global__ void doctor() {}");
    const EntryPtr entry = cukiln::compile(
        {recipe_of(program).key, *recipe_of(program).snapshot, toolchain, destination, {}, settings_->limits});
    std::vector<std::string> archs;
    for (const std::uint32_t sm : entry->compiler.archs) archs.push_back(arch_name({sm}));
    json_["toolchain"]["archs"] = archs;
    rows_.push_back({"builds for", list_text(archs, archs.size())});
  }

  void examine_cache() {
    json_["cache"] = {{"dir", nullptr}};
    if (requires_signatures()) return rows_.push_back({"cache", "in memory only, since CUKILN_TRUST is set"});
    if (!settings_->uses_disk) return rows_.push_back({"cache", "in memory only"});
    const fs::path dir = cache_dir(*settings_);
    const Usage usage = get_watched(dir, [dir] { return usage_of(CacheFolder(dir).all_items()); });
    const bool is_writable = get_watched(dir, [dir] { return can_write_to(dir); });
    json_["cache"] = {{"dir", dir}, {"writable", is_writable}, {"entries", usage.entries}, {"bytes", usage.bytes}};
    rows_.push_back({"cache", fmt::format("{}: {} entries, {} of {}", dir.native(), usage.entries,
                                          size_text(usage.bytes), size_text(settings_->cap.bytes))});
    if (!is_writable)
      advice_.push_back(
          fmt::format("{} cannot be written, so new kernels are kept in memory only; CUKILN_CACHE_DIR names another",
                      dir.native()));
  }

  void examine_bundles() {
    json_["bundles"] = settings_->bundles;
    for (const fs::path& path : settings_->bundles) {
      attempt([&] {
        const bool is_folder = get_watched(path, [path] { return fs::is_directory(path); });
        if (is_folder) return examine_folder(path);
        examine_bundle(path);
      });
    }
  }

  void examine_bundle(const fs::path& path) {
    const std::size_t modules = open_trusted_bundle(path)->modules().size();
    rows_.push_back({"bundle", fmt::format("{}: {} modules", path.native(), modules)});
  }

  void examine_folder(const fs::path& folder) {
    const FolderContents contents = look_in_folder(folder);
    for (const fs::path& path : contents.bundles) attempt([&] { examine_bundle(path); });
    if (contents.has_cache) rows_.push_back({"bundle", folder.native() + ": a read-only cache"});
    if (!contents.has_cache && contents.bundles.empty())
      problems_.push_back(fmt::format("{} holds no bundle named *.kiln and no cache", folder.native()));
  }

  void examine_remote() {
    json_["remote"] = nullptr;
    if (!settings_->remote) return;
    const RemoteSettings& remote = *settings_->remote;
    const std::string& label = remote.address.label();
    json_["remote"] = label;
    rows_.push_back({"remote", label + (remote.mode == StoreMode::read_only ? ", read-only" : "")});
    try {
      // The store is asked directly, since its layer would turn a failure into a miss.
      remote.address.open(remote.timeout)->get("doctor");
    } catch (const std::runtime_error& error) {
      problems_.push_back(fmt::format("cannot reach {}: {}", label, error.what()));
    }
  }

  void examine_operators() {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const std::string& name : ops::names()) {
      const ops::Compatibility verdict = ops::is_compatible(name);
      json_["operators"][name] = {{"compatible", static_cast<bool>(verdict)}, {"reason", verdict.reason}};
      by_reason[verdict.reason].push_back(name);
    }
    for (const auto& [reason, names] : by_reason) {
      rows_.push_back({"operators", reason.empty() ? "these can run:" : fmt::format("these cannot run ({}):", reason)});
      for (const std::string& name : names) rows_.push_back({"", "  " + name});
    }
  }

  std::shared_ptr<const Settings> settings_ = current_settings();
  DeviceList device_list_ = list_devices();
  Object json_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::string> problems_;
  std::vector<std::string> advice_;
};

}  // namespace

int doctor(const Arguments& arguments) { return Examination().run(arguments); }

}  // namespace cukiln::tool
