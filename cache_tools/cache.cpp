// `cukiln cache`, which inspects and trims the disk cache. Other processes may be using the folder, so an entry that
// was listed may be gone when it is read. All work on the folder runs under the watchdog.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <limits>

#include "cache/entry_format.hpp"
#include "output.hpp"
#include "request.hpp"
#include "util/text.hpp"
#include "util/watchdog.hpp"

namespace cukiln::tool {
namespace {

// The cache folder that the settings name.
struct Cache {
  std::shared_ptr<const Settings> settings = current_settings();
  fs::path dir = cache_dir(*settings);
  CacheFolder folder{dir};

  [[nodiscard]] std::vector<StoredItem> entries() const {
    return get_watched(dir, [folder = folder] { return folder.all_entries(); });
  }

  [[nodiscard]] Usage usage() const {
    return get_watched(dir, [folder = folder] { return usage_of(folder.all_items()); });
  }

  /// Evicts down to `cap`, and removes what dead processes left. Returns what was evicted.
  [[nodiscard]] Usage tidy(const Usage& cap, std::chrono::seconds scratch_life) const {
    return get_watched(dir, [folder = folder, cap, scratch_life] {
      const Usage evicted = prune(folder, cap);
      folder.sweep_scratch(scratch_life);
      folder.sweep_unsharded_sources();
      folder.sweep_marks(std::numeric_limits<std::size_t>::max());
      folder.sweep_locks();
      return evicted;
    });
  }
};

// An entry, a choice of autotuning, host code, or what is wrong with it. All are empty for a file of another version,
// or one that is gone.
struct Stored {
  EntryPtr entry = nullptr;
  std::optional<std::string> choice = {};
  bool is_host_code = false;
  std::string damage = {};
};

Stored read_stored(const Cache& cache, const std::string& name) {
  try {
    const auto bytes = DiskStore(cache.dir, std::nullopt).get(name);
    if (!bytes) return {};
    if (target_of_entry(name)) return {.entry = read_entry(*bytes, name)};
    if (is_host_code_name(name)) return {.is_host_code = read_host_code(*bytes, name).has_value()};
    return {.choice = read_tuning(*bytes, name)};
  } catch (const HungError&) {
    throw;
  } catch (const std::runtime_error& error) {
    return {.damage = error.what()};
  }
}

// The name of an entry's program, or else what the file is.
std::string kind_text(const Stored& stored) {
  if (stored.entry) return stored.entry->program.name;
  if (stored.choice) return "(autotuning)";
  if (stored.is_host_code) return "(host code)";
  return stored.damage.empty() ? "(another version)" : "(damaged)";
}

std::string reason_for_no_module(const Stored& stored) {
  if (stored.choice) return "it is the choice " + *stored.choice;
  if (stored.is_host_code) return "it is host code of an extension";
  return stored.damage.empty() ? "it is of another version" : stored.damage;
}

// It uses `strftime`, since recent clang, and so clang-tidy, cannot parse the <fmt/chrono.h> of fmt 10.
std::string time_text(const StoredItem& stored) {
  const std::time_t time = std::chrono::system_clock::to_time_t(stored.used);
  std::tm parts{};
  ::gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::vector<std::string> kernel_names(const Entry& entry) {
  std::vector<std::string> names;
  std::ranges::transform(entry.kernels, std::back_inserter(names), &KernelRecord::name);
  return names;
}

// Whether `key` is the start of a name such as "sm_80.cubin-DIGEST", or the start of its digest.
bool is_key_of(std::string_view key, std::string_view name) {
  return name.starts_with(key) || name.substr(name.find('-') + 1).starts_with(key);
}

StoredItem find_entry(const Cache& cache, const std::string& key) {
  std::vector<StoredItem> matches = cache.entries();
  std::erase_if(matches, [&](const StoredItem& stored) { return !is_key_of(key, stored.name); });
  if (matches.size() != 1)
    throw Error(fmt::format("{} entries of {} match `{}`; `cukiln cache list` shows the keys", matches.size(),
                            cache.dir.native(), key));
  return matches.front();
}

void print_entry(const Entry& entry, const StoredItem& stored) {
  print_table({{"key", entry.name},
               {"program", entry.program.name},
               {"target", target_name(entry.target)},
               {"compiler", fmt::format("{} {} (build {})", enum_name(entry.program.compiler),
                                        version_text(entry.compiler.version), entry.compiler.build_id)},
               {"options", fmt::format("{}", fmt::join(entry.program.options, " "))},
               {"size", size_text(stored.bytes)},
               {"last used", time_text(stored)}});
  std::vector<std::vector<std::string>> rows{{}, {"REGISTERS", "SPILL STORES", "SPILL LOADS", "SHARED", "KERNEL"}};
  for (const KernelRecord& kernel : entry.kernels) {
    const Resources& used = kernel.resources;
    rows.push_back({std::to_string(used.registers), size_text(used.spill_store_bytes), size_text(used.spill_load_bytes),
                    size_text(used.static_shared_bytes), declaration(kernel)});
  }
  print_table(rows);
  rows = {{}, {"DIGEST", "INPUT"}, {entry.program.source, entry.program.name}};
  for (const auto& inputs : {entry.program.headers, entry.inputs}) {
    for (const Input& input : inputs) rows.push_back({input.digest.empty() ? "(absent)" : input.digest, input.path});
  }
  print_table(rows);
  if (!entry.log.empty()) print_line("\n" + entry.log);
}

// Returns the amount that was removed.
Usage remove_damaged(const Cache& cache) {
  std::vector<StoredItem> removed;
  for (const StoredItem& stored : cache.entries()) {
    if (read_stored(cache, stored.name).damage.empty()) continue;
    const Removal removal =
        get_watched(cache.dir, [folder = cache.folder, stored] { return folder.remove(stored.name); });
    if (removal != Removal::failed) removed.push_back(stored);
  }
  return usage_of(removed);
}

int report_removal(const Arguments& arguments, const Cache& cache, const Usage& removed) {
  const Usage left = cache.usage();
  if (arguments.json) {
    print_json({{"removed", removed.entries},
                {"removed_bytes", removed.bytes},
                {"entries", left.entries},
                {"bytes", left.bytes}});
  } else {
    print_line(fmt::format("removed {} entries ({}); {} remain ({})", removed.entries, size_text(removed.bytes),
                           left.entries, size_text(left.bytes)));
  }
  return 0;
}

}  // namespace

int cache_stats(const Arguments& arguments) {
  const Cache cache;
  const Usage usage = cache.usage();
  const Usage& cap = cache.settings->cap;
  if (arguments.json) {
    print_json({{"dir", cache.dir},
                {"entries", usage.entries},
                {"bytes", usage.bytes},
                {"max_entries", cap.entries},
                {"max_size", cap.bytes}});
  } else {
    print_table({{"folder", cache.dir},
                 {"entries", fmt::format("{} of {}", usage.entries, cap.entries)},
                 {"size", fmt::format("{} of {}", size_text(usage.bytes), size_text(cap.bytes))}});
  }
  return 0;
}

int cache_list(const Arguments& arguments) {
  const Cache cache;
  std::vector<StoredItem> entries = cache.entries();
  std::ranges::sort(entries, std::greater(), &StoredItem::used);
  std::vector<std::vector<std::string>> rows{{"KEY", "SIZE", "LAST USED", "PROGRAM", "KERNELS"}};
  for (const StoredItem& stored : entries) {
    const Stored contents = read_stored(cache, stored.name);
    const auto& [entry, choice, is_host_code, damage] = contents;
    Object json{{"key", stored.name}, {"bytes", stored.bytes}, {"last_used", time_text(stored)}};
    if (entry)
      json.update({{"program", entry->program.name},
                   {"arch", arch_name(entry->target)},
                   {"output", output_name(entry->target.output)},
                   {"kernels", kernel_names(*entry)}});
    if (choice) json["choice"] = *choice;
    if (is_host_code) json["host_code"] = true;
    if (!damage.empty()) json["damage"] = damage;
    if (arguments.json) print_json(json);
    rows.push_back({stored.name, size_text(stored.bytes), time_text(stored), kind_text(contents),
                    entry ? list_text(kernel_names(*entry), 3) : choice.value_or(damage)});
  }
  if (!arguments.json) print_table(rows);
  return 0;
}

int cache_show(const Arguments& arguments) {
  const Cache cache;
  const StoredItem stored = find_entry(cache, arguments.key);
  const Stored contents = read_stored(cache, stored.name);
  const EntryPtr& entry = contents.entry;
  if (!entry) throw Error(fmt::format("{} holds no module: {}", stored.name, reason_for_no_module(contents)));
  if (!arguments.out.empty()) write_output(arguments.out, entry->data, {});
  if (!arguments.json) {
    print_entry(*entry, stored);
    return 0;
  }
  Object json{{"key", stored.name},
              {"bytes", stored.bytes},
              {"last_used", time_text(stored)},
              {"log", entry->log},
              {"kernels", Object::array()}};
  json.update(entry_json(*entry));
  for (const KernelRecord& kernel : entry->kernels) json["kernels"].push_back(kernel_json(kernel));
  print_json(json);
  return 0;
}

int cache_verify(const Arguments& arguments) {
  const Cache cache;
  const std::vector<StoredItem> entries = cache.entries();
  Object damaged = Object::array();
  for (const StoredItem& stored : entries) {
    const std::string damage = read_stored(cache, stored.name).damage;
    if (damage.empty()) continue;
    damaged.push_back({{"key", stored.name}, {"damage", damage}});
    if (!arguments.json) print_line(fmt::format("{} is damaged: {}", stored.name, damage));
  }
  if (arguments.json) print_json({{"entries", entries.size()}, {"ok", damaged.empty()}, {"damaged", damaged}});
  if (!arguments.json)
    print_line(fmt::format("{} entries, {} damaged{}", entries.size(), damaged.size(),
                           damaged.empty() ? "" : "; `cukiln cache prune` removes them"));
  return damaged.empty() ? 0 : 1;
}

int cache_prune(const Arguments& arguments) {
  const Cache cache;
  Usage cap = cache.settings->cap;
  if (!arguments.max_size.empty()) cap.bytes = as_usage([&] { return parse_size(arguments.max_size); });
  if (arguments.max_entries) cap.entries = *arguments.max_entries;
  const Usage damaged = remove_damaged(cache);
  const Usage evicted = cache.tidy(cap, DiskStore::kScratchLife);
  return report_removal(arguments, cache,
                        {.bytes = damaged.bytes + evicted.bytes, .entries = damaged.entries + evicted.entries});
}

int cache_clear(const Arguments& arguments) {
  const Cache cache;
  const std::size_t before = cache.entries().size();
  const Usage removed = cache.tidy({}, std::chrono::seconds(0));
  report_removal(arguments, cache, removed);
  if (removed.entries == 0 && before > 0)
    throw Error(fmt::format("cannot remove the entries of {}", cache.dir.native()));
  return 0;
}

}  // namespace cukiln::tool
