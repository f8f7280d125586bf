// Each path of the list is a `Location`, which keeps its readers from one request to the next and reuses those whose
// files have not changed. Each request gets layers of its own, so the damage that it reports is damage that it met.
#include "bundle/search_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <map>
#include <system_error>

#include "bundle/reader.hpp"
#include "cache/disk/disk_store.hpp"
#include "cache/store_layer.hpp"
#include "util/counters.hpp"
#include "util/guarded.hpp"
#include "util/log.hpp"
#include "util/watchdog.hpp"

namespace cukiln {
namespace {

using Layers = std::vector<std::shared_ptr<Layer>>;
using ReaderPtr = std::shared_ptr<BundleReader>;

// One bundle for one request. It turns damage into misses, and remembers it in case the request cannot do without.
class BundleLayer final : public Layer {
 public:
  explicit BundleLayer(ReaderPtr reader) : reader_(std::move(reader)) {}
  explicit BundleLayer(const FormatError& error) { note_damage(error); }

  [[nodiscard]] Origin origin() const override { return Origin::bundle; }

  std::vector<std::string> list(const ProgramKey& program, std::string_view kernel) override {
    return look_up([&](BundleReader& reader) { return reader.list(program, kernel); });
  }

  std::vector<std::string> list_namesakes(const std::string& program_name) override {
    return look_up([&](BundleReader& reader) { return reader.list_namesakes(program_name); });
  }

  EntryPtr load(const std::string& name) override {
    return look_up([&](BundleReader& reader) { return reader.load(name); });
  }

  EntryPtr describe(const std::string& name) override {
    return look_up([&](BundleReader& reader) { return reader.describe(name); });
  }

  std::optional<std::string> tuning(const std::string& key) override {
    return look_up([&](BundleReader& reader) { return reader.tuning(key); });
  }

  [[nodiscard]] std::string damage() const override { return *damage_.lock(); }

  /// Null if the bundle could not be opened, or may not be used.
  ReaderPtr usable_reader() {
    return look_up([&](BundleReader& reader) { return reader.shared_from_this(); });
  }

 private:
  template <class Lookup>
  std::invoke_result_t<Lookup, BundleReader&> look_up(const Lookup& lookup) {
    try {
      if (reader_) return retry_on_latest(lookup);
    } catch (const FormatError& error) {
      note_damage(error);
    } catch (const HungError&) {  // NOLINT(bugprone-empty-catch): the watchdog has logged it.
    }
    if (!has_failed_.exchange(true)) ++counters().store_errors;
    return {};
  }

  // The file may have been overwritten since the request began.
  template <class Lookup>
  auto retry_on_latest(const Lookup& lookup) {
    try {
      reader_->require_trust();
      return lookup(*reader_);
    } catch (const FormatError&) {
      const ReaderPtr latest = BundleReader::latest(reader_);
      if (latest == reader_) throw;
      latest->require_trust();
      return lookup(*latest);
    }
  }

  void note_damage(const FormatError& error) {
    log_once(error.what(), fmt::format("{}; going on without it", error.what()));
    *damage_.lock() = error.what();
  }

  /// Null if the bundle could not be opened.
  ReaderPtr reader_;
  Guarded<std::string> damage_;
  std::atomic<bool> has_failed_ = false;
};

using Readers = std::map<fs::path, ReaderPtr>;

// What one path of the list holds at one time.
struct Opened {
  Layers layers;
  Readers readers;

  // Uses the reader in `known` if its file has not changed.
  void add_bundle(const fs::path& path, Discovery discovery, const Readers& known) {
    try {
      const auto found = known.find(path);
      const ReaderPtr reader =
          found == known.end() ? std::make_shared<BundleReader>(path, discovery) : BundleReader::latest(found->second);
      readers[path] = reader;
      layers.push_back(std::make_shared<BundleLayer>(reader));
    } catch (const FormatError& error) {
      layers.push_back(std::make_shared<BundleLayer>(error));
    }
  }

  void add_folder(const fs::path& folder, const Readers& known) {
    const FolderContents contents = look_in_folder(folder);
    for (const fs::path& bundle : contents.bundles) add_bundle(bundle, Discovery::in_folder, known);
    if (contents.has_cache) {
      layers.push_back(std::make_shared<StoreLayer>(std::make_shared<DiskStore>(folder, std::nullopt), Origin::disk,
                                                    "the read-only cache " + folder.native(), StoreMode::read_only));
    }
    if (!layers.empty()) return;
    log_once(folder, fmt::format("going on without the folder {}: no bundle named *.kiln and no cache was found in it",
                                 folder.native()));
  }
};

Opened open_path(const fs::path& path, const Readers& known) {
  Opened opened;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) {
    opened.add_folder(path, known);
  } else if (fs::exists(status) || known.contains(path)) {
    opened.add_bundle(path, Discovery::named, known);
  } else {
    log_once(path, fmt::format("going on without the bundle {}: {}", path.native(), error.message()));
  }
  return opened;
}

}  // namespace

// One path of the list, with the readers that it had at the last request.
class BundleSearchPath::Location {
 public:
  Location(fs::path path, Replaced replaced) : path_(std::move(path)) {
    layers();
    const Readers known = readers();
    if (replaced == Replaced::kept && known.contains(path_)) original_ = known.at(path_);
  }

  Layers layers() {
    try {
      Opened opened = get_watched(path_, [path = path_, known = readers()] { return open_path(path, known); });
      if (should_search_original(opened.readers))
        opened.layers.insert(opened.layers.begin(), std::make_shared<BundleLayer>(original_));
      // It is a swap so that the old readers close their files after the lock is released.
      readers_.lock()->swap(opened.readers);
      return std::move(opened.layers);
    } catch (const HungError&) {
      return {};
    }
  }

 private:
  [[nodiscard]] Readers readers() const { return *readers_.lock(); }

  // Whether the path now leads to another file, while the first one is still whole.
  [[nodiscard]] bool should_search_original(const Readers& current) const {
    if (!original_) return false;
    const bool is_replaced = !current.contains(path_) || current.at(path_) != original_;
    return is_replaced && !original_->was_overwritten();
  }

  fs::path path_;
  /// The bundle that the path held at first; null unless it is `Replaced::kept`.
  ReaderPtr original_;
  Guarded<Readers> readers_;
};

BundleSearchPath::BundleSearchPath(std::span<const fs::path> paths, Replaced replaced) {
  for (const fs::path& path : paths) {
    // The watchdog must know a folder by one name, whether or not it was written with a slash at its end.
    locations_.push_back(std::make_shared<Location>(path.has_filename() ? path : path.parent_path(), replaced));
  }
}

Layers BundleSearchPath::layers() const {
  Layers layers;
  for (const auto& location : locations_) std::ranges::move(location->layers(), std::back_inserter(layers));
  return layers;
}

OpenBundles BundleSearchPath::bundles() const {
  OpenBundles bundles;
  for (const std::shared_ptr<Layer>& layer : layers()) {
    if (layer->origin() != Origin::bundle) continue;
    if (const ReaderPtr reader = static_cast<BundleLayer&>(*layer).usable_reader()) {
      bundles.readers.push_back(reader);
    } else {
      bundles.damage.push_back(layer->damage());
    }
  }
  return bundles;
}

FolderContents look_in_folder(const fs::path& folder) {
  return get_watched(folder, [folder] {
    FolderContents contents;
    for (const std::string& name : list_dir(folder)) {
      // Tools that copy files give hidden names to the unfinished ones, and to their own notes.
      if (name.ends_with(".kiln") && !name.starts_with('.')) contents.bundles.push_back(folder / name);
    }
    std::ranges::sort(contents.bundles);
    // A folder that may be entered but not listed can still hold a cache.
    std::error_code error;
    contents.has_cache = fs::is_directory(CacheFolder(folder).root(), error);
    return contents;
  });
}

}  // namespace cukiln
