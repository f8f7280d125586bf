// Opening a bundle reads only bundle.json, which has the SHA-256 of each shard of the index. A shard is read when a key
// falls in it, and has the SHA-256 of each of its modules. A lookup therefore costs the same in a bundle of any size.
#include "bundle/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "bundle/compression.hpp"
#include "bundle/signature.hpp"
#include "bundle/trust.hpp"
#include "bundle/version_1.hpp"
#include "model/limits.hpp"
#include "util/guarded.hpp"
#include "util/json_codec.hpp"
#include "util/shared_values.hpp"
#include "util/text.hpp"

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

// A member that the index leads to, by its name before compression.
struct Member {
  std::string name;
  std::string sha256;
  /// The name of its base, if it has one.
  std::string base = {};
  std::uint64_t limit = limits::kEntryBytes;
};

Member member_of(const BundledLibrary& library) {
  return {.name = bundle::library_member(library.sha256), .sha256 = library.sha256};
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
    const std::string text = file.read(bundle::kRootMember, limits::kIndexBytes);
    root_hash = bundle::sha256(text);
    const Json root = parse(bundle::kRootMember, text);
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
    if (root.contains("part")) read_json(root["part"], part);
    shards.lock()->resize(hashes.size());
  }

  static Json parse(const std::string& member, const std::string& text) {
    Json json = Json::parse(text, nullptr, false);
    if (!json.is_object()) throw FormatError(fmt::format("its member {} is not a JSON object", member));
    return json;
  }

  [[nodiscard]] bool is_compressed() const { return version >= bundle::kFirstCompressedVersion; }

  [[nodiscard]] std::string stored_name(const Member& member) const {
    return is_compressed() ? member.name + bundle::kCompressed : member.name;
  }

  // A base needs no check of its own, since a wrong one gives bytes that fail this member's.
  [[nodiscard]] std::string read(const BundleFile& file, const Member& member) const {
    const auto unpack = [&](const std::string& name, std::string_view base) {
      const std::string stored = name + bundle::kCompressed;
      return bundle::decompress(stored, file.read(stored, member.limit), base, member.limit);
    };
    std::string bytes = is_compressed() ? unpack(member.name, member.base.empty() ? "" : unpack(member.base, {}))
                                        : file.read(member.name, member.limit);
    if (bundle::sha256(bytes) != member.sha256)
      throw FormatError(fmt::format("its member {} was altered: the SHA-256 is wrong", stored_name(member)));
    return bytes;
  }

  [[nodiscard]] Member member_of_shard(std::size_t number) const {
    return {.name = bundle::shard_member(number),
            .sha256 = hashes[number],
            .base = number == 0 ? "" : bundle::shard_member(0),
            .limit = limits::kIndexBytes};
  }

  Member member_of_module(const BundleFile& file, const std::string& name) {
    const Json& found = record(file, name);
    const Output output = json_as<Target>(found.value("target", Json::object())).output;
    Member member{.name = bundle::module_member(name, output), .sha256 = string_from_json(found["sha256"])};
    if (found.contains("base")) member.base = bundle::module_member(string_from_json(found["base"]), output);
    return member;
  }

  // All that the index leads to, and the index itself.
  std::vector<Member> members(BundleReader& reader) {
    std::vector<Member> all;
    for (std::size_t i = 0; i < hashes.size(); ++i) all.push_back(member_of_shard(i));
    for (const std::string& name : reader.modules()) all.push_back(member_of_module(reader.file_, name));
    std::ranges::transform(reader.libraries(), std::back_inserter(all), member_of);
    return all;
  }

  const Json& shard(const BundleFile& file, std::size_t number) {
    if (const Json* known = shards.lock()->at(number).get()) return *known;
    const Member member = member_of_shard(number);
    auto parsed = std::make_unique<const Json>(parse(member.name, read(file, member)));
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
    entry.folded_inputs = json_as<FoldedInputs>(record.value("folded_inputs", Json::object()));
    return entry;
  }

  std::uint32_t version = 0;
  /// The SHA-256 of bundle.json.
  std::string root_hash;
  bundle::Part part;
  /// Nothing until the signatures have been checked.
  Guarded<std::optional<std::vector<PublicKey>>> signers;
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
    entry.data = index_->read(file_, index_->member_of_module(file_, name));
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
  bundled.library.data = with_path_in_errors(path(), [&] { return index_->read(file_, member_of(bundled)); });
  return std::move(bundled.library);
}

BundleContents BundleReader::contents() {
  verify();
  BundleContents contents{.part = part()};
  for (const std::string& name : modules()) contents.entries.push_back(load(name));
  for (BundledLibrary& bundled : libraries())
    contents.libraries.push_back(std::make_shared<const ExtensionLibrary>(load(std::move(bundled))));
  with_path_in_errors(path(), [&] {
    index_->for_each_key(file_, bundle::tuning_key(""), [&](const std::string& key, const Json& choice) {
      contents.tunings[key] = string_from_json(choice);
    });
  });
  return contents;
}

const bundle::Part& BundleReader::part() const { return index_->part; }

void BundleReader::verify() {
  for (const std::string& name : modules()) describe(name);
  const std::vector<Member> members = index_->members(*this);
  with_path_in_errors(path(), [&] {
    std::set<std::string> expected{bundle::kRootMember};
    for (const Member& member : members) {
      static_cast<void>(index_->read(file_, member));
      expected.insert(index_->stored_name(member));
    }
    for (const ZipMember& member : file_.members()) {
      if (!bundle::is_signature_member(member.name) && expected.erase(member.name) == 0)
        throw FormatError(fmt::format("its index does not list the member {}", member.name));
    }
  });
  signers();
}

void BundleReader::for_each_file(const std::function<void(const std::string&, const std::string&)>& take) {
  verify();
  for (const Member& member : index_->members(*this))
    take(member.name, with_path_in_errors(path(), [&] { return index_->read(file_, member); }));
}

std::vector<PublicKey> BundleReader::signers() {
  if (const auto known = *index_->signers.lock()) return *known;
  auto keys = with_path_in_errors(path(), [&] { return bundle::signers_of(file_, index_->root_hash); });
  *index_->signers.lock() = keys;
  return keys;
}

void BundleReader::require_trust() {
  if (!requires_signatures()) return;
  const std::vector<PublicKey> keys = signers();
  if (has_trusted_key(keys)) return;
  with_path_in_errors(path(), [&] {
    if (keys.empty()) throw FormatError("it is not signed, and CUKILN_TRUST is set");
    std::vector<std::string> texts;
    std::ranges::transform(keys, std::back_inserter(texts), &PublicKey::text);
    throw FormatError(fmt::format("it is signed by {}, which CUKILN_TRUST does not list", list_text(texts)));
  });
}

std::string BundleReader::signed_by(const PrivateKey& key) {
  verify();
  return with_path_in_errors(path(), [&] { return bundle::with_signature(file_, index_->root_hash, key); });
}

}  // namespace cukiln
