// Opening a bundle reads only bundle.json, which has the SHA-256 of each shard of the index. A shard is read when a key
// falls in it, and has the SHA-256 of each of its modules. A lookup therefore costs the same in a bundle of any size.
#include "bundle/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "bundle/format.hpp"
#include "bundle/version_1.hpp"
#include "model/limits.hpp"
#include "util/guarded.hpp"
#include "util/json_codec.hpp"
#include "util/shared_values.hpp"

namespace cukiln {
namespace {

// Runs `action`, and adds the bundle's path to any `FormatError` that it throws.
template <class Action>
auto with_path_in_errors(const fs::path& path, const Action& action) {
  try {
    return action();
  } catch (const FormatError& error) {
    throw FormatError(fmt::format("cannot use the bundle {}: {}", path.native(), error.what()));
  }
}

std::string read_checked(const BundleFile& file, const std::string& member, const std::string& hash,
                         std::uint64_t limit) {
  std::string bytes = file.read(member, limit);
  if (bundle::sha256(bytes) != hash)
    throw FormatError(fmt::format("its member {} was altered: the SHA-256 is wrong", member));
  return bytes;
}

void add_libraries(const Json& records, std::vector<BundledLibrary>& libraries) {
  for (const Json& record : records) {
    if (!record.contains("sha256")) throw FormatError("a library in its index has no SHA-256");
    libraries.push_back({.library = json_as<ExtensionLibrary>(record), .sha256 = string_from_json(record["sha256"])});
  }
}

}  // namespace

struct BundleReader::Index {
  explicit Index(const BundleFile& file) {
    const Json root = parse(bundle::kRootMember, file.read(bundle::kRootMember, limits::kIndexBytes));
    const bool is_our_format = root.contains("format") && root["format"] == bundle::kFormat;
    if (!is_our_format || !root.contains("version") || !root.contains("index"))
      throw FormatError("its bundle.json is not that of a cukiln bundle");
    read_json(root["version"], version);
    if (version < bundle::kOldestVersion || version > bundle::kVersion) {
      throw FormatError(fmt::format("its format is version {}, and this cukiln reads up to version {}; upgrade cukiln",
                                    version, bundle::kVersion));
    }
    read_json(root["index"], hashes);
    if (hashes.empty()) throw FormatError("it has no index");
    shards.lock()->resize(hashes.size());
  }

  static Json parse(const std::string& member, const std::string& text) {
    Json json = Json::parse(text, nullptr, false);
    if (!json.is_object()) throw FormatError(fmt::format("its member {} is not a JSON object", member));
    return json;
  }

  const Json& shard(const BundleFile& file, std::size_t number) {
    if (const Json* known = shards.lock()->at(number).get()) return *known;
    const std::string member = bundle::shard_member(number);
    auto parsed =
        std::make_unique<const Json>(parse(member, read_checked(file, member, hashes[number], limits::kIndexBytes)));
    // Another thread may have read it meanwhile, and handed out references to its copy.
    const auto all = shards.lock();
    if (!all->at(number)) all->at(number) = std::move(parsed);
    return *all->at(number);
  }

  const Json* find(const BundleFile& file, const std::string& key) {
    const Json& object = shard(file, bundle::shard_of(key, hashes.size()));
    const auto found = object.find(key);
    return found == object.end() ? nullptr : &*found;
  }

  const Json& record(const BundleFile& file, const std::string& name) {
    const Json* found = find(file, bundle::module_key(name));
    if (found == nullptr || !found->contains("sha256"))
      throw FormatError(fmt::format("its index lacks the module {}", name));
    return *found;
  }

  // Calls `visit` with the rest of each key that starts with `prefix`, and with its value.
  void for_each_key(const BundleFile& file, const std::string& prefix, const auto& visit) {
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      for (const auto& item : shard(file, i).items()) {
        if (item.key().starts_with(prefix)) visit(item.key().substr(prefix.size()), item.value());
      }
    }
  }

  [[nodiscard]] Entry entry_of(const Json& record) const {
    auto entry = json_as<Entry>(record);
    if (version == 1) bundle::upgrade_from_version_1(entry);
    return entry;
  }

  std::uint32_t version = 0;
  /// The SHA-256 of each shard.
  std::vector<std::string> hashes;
  /// Null for a shard that has not been read yet.
  Guarded<std::vector<std::unique_ptr<const Json>>> shards;
  /// The kernels of one module tend to be asked for in a row.
  Guarded<std::pair<std::string, EntryPtr>> last_loaded;
};

BundleReader::BundleReader(const fs::path& path, Discovery discovery)
    : file_(with_path_in_errors(path, [&] { return BundleFile(path, discovery); })) {
  index_ = with_path_in_errors(path, [&] {
    return process_wide<SharedValues<Index>>().obtain(file_.stamp(), [&] { return std::make_shared<Index>(file_); });
  });
}

std::shared_ptr<BundleReader> BundleReader::latest(const std::shared_ptr<BundleReader>& reader) {
  if (!reader->file_.has_changed()) return reader;
  return std::make_shared<BundleReader>(reader->path(), reader->file_.discovery());
}

std::vector<std::string> BundleReader::list(const ProgramKey& program, std::string_view kernel) {
  return with_path_in_errors(path(), [&] {
    const Json* names = index_->find(file_, bundle::kernel_key(bundle::program_id(program), kernel));
    return names == nullptr ? std::vector<std::string>() : json_as<std::vector<std::string>>(*names);
  });
}

std::map<std::string, std::vector<std::string>> BundleReader::programs_named(const std::string& program_name) {
  return with_path_in_errors(path(), [&] {
    std::map<std::string, std::vector<std::string>> programs;
    const Json* found = index_->find(file_, bundle::program_key(program_name));
    if (found == nullptr) return programs;
    for (const auto& item : found->items()) {
      read_json(item.value(), programs[item.key()]);
      if (programs[item.key()].empty()) throw FormatError(fmt::format("its program {} has no module", program_name));
    }
    return programs;
  });
}

std::vector<std::string> BundleReader::list_namesakes(const std::string& program_name) {
  std::vector<std::string> names;
  for (const auto& [id, modules] : programs_named(program_name))
    names.insert(names.end(), modules.begin(), modules.end());
  return names;
}

EntryPtr BundleReader::describe(const std::string& name) {
  return with_path_in_errors(path(), [&] { return seal(index_->entry_of(index_->record(file_, name))); });
}

EntryPtr BundleReader::load(const std::string& name) {
  if (const auto last = index_->last_loaded.lock(); last->first == name) return last->second;
  return with_path_in_errors(path(), [&] {
    const Json& record = index_->record(file_, name);
    Entry entry = index_->entry_of(record);
    entry.data = read_checked(file_, bundle::module_member(name, entry.target.output),
                              string_from_json(record["sha256"]), limits::kEntryBytes);
    EntryPtr sealed = seal(std::move(entry));
    *index_->last_loaded.lock() = {name, sealed};
    return sealed;
  });
}

std::optional<std::string> BundleReader::tuning(const std::string& key) {
  return with_path_in_errors(path(), [&] {
    const Json* choice = index_->find(file_, bundle::tuning_key(key));
    return choice == nullptr ? std::nullopt : std::optional(string_from_json(*choice));
  });
}

std::vector<std::string> BundleReader::modules() {
  return with_path_in_errors(path(), [&] {
    std::vector<std::string> names;
    index_->for_each_key(file_, bundle::module_key(""),
                         [&](std::string name, const Json& /*record*/) { names.push_back(std::move(name)); });
    std::ranges::sort(names);
    return names;
  });
}

std::vector<BundledLibrary> BundleReader::libraries_named(const std::string& extension_name) {
  return with_path_in_errors(path(), [&] {
    std::vector<BundledLibrary> found;
    if (const Json* records = index_->find(file_, bundle::library_key(extension_name))) add_libraries(*records, found);
    return found;
  });
}

std::vector<BundledLibrary> BundleReader::libraries() {
  return with_path_in_errors(path(), [&] {
    std::vector<BundledLibrary> all;
    index_->for_each_key(file_, bundle::library_key(""),
                         [&](const std::string& /*name*/, const Json& records) { add_libraries(records, all); });
    return all;
  });
}

ExtensionLibrary BundleReader::load(BundledLibrary bundled) {
  bundled.library.data = with_path_in_errors(path(), [&] {
    return read_checked(file_, bundle::library_member(bundled.sha256), bundled.sha256, limits::kEntryBytes);
  });
  return std::move(bundled.library);
}

void BundleReader::verify() {
  std::multiset<std::string> expected{bundle::kRootMember};
  for (std::size_t i = 0; i < index_->hashes.size(); ++i) expected.insert(bundle::shard_member(i));
  for (const std::string& name : modules()) expected.insert(bundle::module_member(name, load(name)->target.output));
  for (const BundledLibrary& bundled : libraries()) {
    load(bundled);
    expected.insert(bundle::library_member(bundled.sha256));
  }
  with_path_in_errors(path(), [&] {
    for (const std::string& member : file_.members()) {
      if (!member.ends_with('/') && expected.erase(member) == 0)
        throw FormatError(fmt::format("its index does not list the member {}", member));
    }
  });
}

}  // namespace cukiln
