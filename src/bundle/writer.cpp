// Everything goes through sorted maps, and a module is named by its contents, so the same entries always give the same
// bytes. The index is built whole, and then dealt into shards.
#include "bundle/writer.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "bundle/archive.hpp"
#include "bundle/compression.hpp"
#include "bundle/format.hpp"
#include "model/virtual_path.hpp"
#include "util/digest.hpp"
#include "util/json_codec.hpp"
#include "util/parallel.hpp"

namespace cukiln {
namespace {

constexpr std::size_t kShardBytes = 32 << 10;

// What the index says of a module. Its inputs are only the user's, so that a bundle outlives upgrades of the toolchain.
Json record_of(Entry entry) {
  const FoldedInputs folded = entry.folded_inputs ? *entry.folded_inputs : fold_inputs(entry.inputs);
  std::erase_if(entry.inputs, [](const Input& input) { return !is_user_path(input.path); });
  const std::string hash = bundle::sha256(std::exchange(entry.data, {}));
  Json record = as_json(entry);
  // Only a cache needs it, and it is not worked out for a bundle.
  record.erase("equals_specific_build");
  record.erase("log");
  record.erase("data");
  record["sha256"] = hash;
  record["folded_inputs"] = as_json(folded);
  return record;
}

// A member before it is compressed.
struct Member {
  std::string bytes;
  /// The name of its base, if it has one.
  std::string base = {};
};

using Members = std::map<std::string, Member>;
using Index = std::map<std::string, Json>;

// The modules of programs with one name are much alike. So for each target, the largest is the base of the others.
void choose_bases(const std::map<std::string, EntryPtr>& modules, Members& members, Index& index) {
  std::map<std::pair<std::string, Target>, std::vector<std::string>> families;
  for (const auto& [name, entry] : modules) families[{entry->program.name, entry->target}].push_back(name);
  for (const auto& [family, names] : families) {
    const auto size_of = [&](const std::string& name) { return modules.at(name)->data.size(); };
    const std::string base = *std::ranges::max_element(names, {}, size_of);
    const Output output = family.second.output;
    for (const std::string& name : names) {
      if (name == base) continue;
      members[bundle::module_member(name, output)].base = bundle::module_member(base, output);
      index[bundle::module_key(name)]["base"] = base;
    }
  }
}

// Adds the code of each entry to `members`, and returns the keys of the index that lead to it.
Index add_modules(const std::vector<EntryPtr>& entries, Members& members) {
  Index index;
  std::map<std::string, EntryPtr> modules;
  std::map<std::string, std::set<std::string>> modules_by_kernel;
  std::map<std::string, std::map<std::string, std::set<std::string>>> modules_by_program;
  for (const EntryPtr& entry : entries) {
    Json record = record_of(*entry);
    const std::string name = target_name(entry->target) + "-" + bundle::sha256(record.dump()).substr(0, kDigestLength);
    const std::string id = bundle::program_id(entry->program);
    index[bundle::module_key(name)] = std::move(record);
    members[bundle::module_member(name, entry->target.output)] = {entry->data};
    modules[name] = entry;
    modules_by_program[bundle::program_key(entry->program.name)][id].insert(name);
    if (entry->requested.kernels.empty()) modules_by_kernel[bundle::kernel_key(id, "")].insert(name);
    for (const KernelRecord& kernel : entry->kernels)
      modules_by_kernel[bundle::kernel_key(id, kernel.name)].insert(name);
  }
  choose_bases(modules, members, index);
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
    members[bundle::library_member(hash)] = {library->data};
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

// Adds the shards. Returns the text of the root member, which has their hashes.
std::string add_index(const std::vector<Json>& shards, const bundle::Part& part, Members& members) {
  Json root{{"format", bundle::kFormat}, {"version", bundle::kVersion}, {"index", Json::array()}};
  if (part.count != 0) root["part"] = as_json(part);
  for (std::size_t i = 0; i < shards.size(); ++i) {
    std::string text = shards[i].dump() + "\n";
    root["index"].push_back(bundle::sha256(text));
    members[bundle::shard_member(i)] = {.bytes = std::move(text), .base = i == 0 ? "" : bundle::shard_member(0)};
  }
  return root.dump(1) + "\n";
}

std::map<std::string, std::string> compressed(const Members& members) {
  std::map<std::string, std::string> files;
  std::vector<std::pair<const Member*, std::string*>> work;
  for (const auto& [name, member] : members) work.emplace_back(&member, &files[name + bundle::kCompressed]);
  for_each_in_parallel(work.size(), 1, [&](std::size_t i) {
    const auto& [member, file] = work[i];
    *file = bundle::compress(member->bytes, member->base.empty() ? std::string_view() : members.at(member->base).bytes);
  });
  return files;
}

}  // namespace

WrittenBundle write_bundle(const BundleContents& contents) {
  Members members;
  Index index = add_modules(contents.entries, members);
  const std::size_t modules = members.size();
  add_libraries(contents.libraries, members, index);
  const std::size_t libraries = members.size() - modules;
  for (const auto& [key, choice] : contents.tunings) index[bundle::tuning_key(key)] = as_json(choice);
  std::string root = add_index(split_into_shards(std::move(index)), contents.part, members);
  std::map<std::string, std::string> files = compressed(members);
  files[bundle::kRootMember] = std::move(root);
  return {.bytes = write_zip(files), .modules = modules, .libraries = libraries};
}

}  // namespace cukiln
