// Everything goes through sorted maps, and a module is named by its contents, so the same entries always give the same
// bytes. The index is built whole, and then dealt into shards.
#include "bundle/writer.hpp"

#include <set>
#include <utility>

#include "bundle/archive.hpp"
#include "bundle/format.hpp"
#include "model/virtual_path.hpp"
#include "util/digest.hpp"
#include "util/json_codec.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kShardBytes = 32 << 10;

// What the index says of a module. It lists only the user's inputs, so that a bundle outlives upgrades of the
// toolchain.
Json record_of(Entry entry) {
  std::erase_if(entry.inputs, [](const Input& input) { return !is_user_path(input.path); });
  const std::string hash = bundle::sha256(std::exchange(entry.data, {}));
  Json record = as_json(entry);
  // Only a cache needs it, and it is not worked out for a bundle.
  record.erase("equals_specific_build");
  record.erase("log");
  record.erase("data");
  record["sha256"] = hash;
  return record;
}

using Members = std::map<std::string, std::string>;
using Index = std::map<std::string, Json>;

// Adds the code of each entry to `members`, and returns the keys of the index that lead to it.
Index add_modules(const std::vector<EntryPtr>& entries, Members& members) {
  Index index;
  std::map<std::string, std::set<std::string>> modules_by_kernel;
  std::map<std::string, std::map<std::string, std::set<std::string>>> modules_by_program;
  for (const EntryPtr& entry : entries) {
    Json record = record_of(*entry);
    const std::string name = target_name(entry->target) + "-" + bundle::sha256(record.dump()).substr(0, kDigestLength);
    const std::string id = bundle::program_id(entry->program);
    index[bundle::module_key(name)] = std::move(record);
    members[bundle::module_member(name, entry->target.output)] = entry->data;
    modules_by_program[bundle::program_key(entry->program.name)][id].insert(name);
    if (entry->requested.kernels.empty()) modules_by_kernel[bundle::kernel_key(id, "")].insert(name);
    for (const KernelRecord& kernel : entry->kernels)
      modules_by_kernel[bundle::kernel_key(id, kernel.name)].insert(name);
  }
  index.insert(modules_by_kernel.begin(), modules_by_kernel.end());
  index.insert(modules_by_program.begin(), modules_by_program.end());
  return index;
}

void add_libraries(const std::vector<ExtensionLibraryPtr>& libraries, Members& members, Index& index) {
  std::map<std::string, std::set<Json>> records_by_key;
  for (const ExtensionLibraryPtr& library : libraries) {
    const std::string hash = bundle::sha256(library->data);
    Json record = as_json(*library);
    record["sha256"] = hash;
    records_by_key[bundle::library_key(library->name)].insert(std::move(record));
    members[bundle::library_member(hash)] = library->data;
  }
  index.insert(records_by_key.begin(), records_by_key.end());
}

// Objects of about `kShardBytes` each.
std::vector<Json> split_into_shards(Index index) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : index) bytes += key.size() + value.dump().size();
  std::vector<Json> shards((bytes / kShardBytes) + 1, Json::object());
  for (auto& [key, value] : index) shards[bundle::shard_of(key, shards.size())][key] = std::move(value);
  return shards;
}

// Adds the shards, and the root member that has their hashes.
void add_index(const std::vector<Json>& shards, Members& members) {
  Json root{{"format", bundle::kFormat}, {"version", bundle::kVersion}, {"index", Json::array()}};
  for (std::size_t i = 0; i < shards.size(); ++i) {
    std::string text = shards[i].dump() + "\n";
    root["index"].push_back(bundle::sha256(text));
    members[bundle::shard_member(i)] = std::move(text);
  }
  members[bundle::kRootMember] = root.dump(1) + "\n";
}

}  // namespace

std::string write_bundle(const BundleContents& contents) {
  Members members;
  Index index = add_modules(contents.entries, members);
  add_libraries(contents.libraries, members, index);
  for (const auto& [key, choice] : contents.tunings) index[bundle::tuning_key(key)] = as_json(choice);
  add_index(split_into_shards(std::move(index)), members);
  return write_zip(members);
}

}  // namespace cukiln
