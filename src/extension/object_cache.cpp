// A record is written after the object and the states that it names. Each of those may be evicted alone, which is a
// miss.
#include "extension/object_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "util/digest.hpp"
#include "util/log.hpp"
#include "util/sync.hpp"

namespace cukiln {
namespace {

// So an edit that is undone, or a change of branch and back, is a hit.
constexpr std::size_t kRecordsPerFile = 8;

// Nothing if the user's files have changed in a way that the record's object would show.
std::optional<FileObject> match(FileRecord record, const fs::path& working_dir) {
  const auto current = match_user_files(record.user_files, working_dir);
  if (!current) return std::nullopt;
  FileObject file{.record = std::move(record)};
  const auto holes_before = [&](std::size_t i) -> const auto& { return file.record.user_files.at(i).skeleton.holes; };
  for (std::size_t i = 0; i < current->size(); ++i) {
    const bool keeps_lines =
        std::ranges::equal(holes_before(i), (*current)[i].holes, {}, &Hole::last_line, &Hole::last_line);
    if (file.record.has_fixed_line && !keeps_lines) return std::nullopt;
    file.user_inputs.push_back((*current)[i].input);
  }
  for (const LineEntry& entry : file.record.lines)
    file.lines.push_back(moved_line(entry.line, holes_before(entry.file), current->at(entry.file).holes));
  return file;
}

}  // namespace

std::string ObjectCache::key_of(std::size_t index, const std::string& nvcc_reason) const {
  return digest(encode(compile_key(tools_, index), nvcc_reason));
}

bool ObjectCache::has_record(std::size_t index) const {
  return find(index, key_of(index, ""), Need::record).has_value();
}

FileObject ObjectCache::find_or_compile(std::size_t index, const std::string& nvcc_reason, Need need) const {
  const std::string key = key_of(index, nvcc_reason);
  const std::string subject = fmt::format("the host code of {}", tools_.spec().sources.at(index).native());
  std::optional<FileObject> file;
  tools_.cache().find_or_build(
      key, subject, [&] { return (file = find(index, key, need)).has_value(); },
      [&] { file = compile(index, key, nvcc_reason); });
  file->record.description.headers = tools_.headers();  // NOLINT(bugprone-unchecked-optional-access)
  return std::move(*file);  // NOLINT(bugprone-unchecked-optional-access): one of the two has set it.
}

std::optional<FileObject> ObjectCache::find(std::size_t index, const std::string& key, Need need) const {
  for (FileRecord& record : tools_.cache().get<std::vector<FileRecord>>(key).value_or(std::vector<FileRecord>())) {
    std::optional<FileObject> file = match(std::move(record), tools_.spec().working_dir);
    if (!file || !folders_hold(file->record.folders_key)) continue;
    if (file->record.description.route == Route::nvcc && file->record.nvcc_key != nvcc_key(tools_, index)) continue;
    if (need == Need::object) file->object = tools_.cache().get<HostObject>(file->record.object_key);
    if (need == Need::record || file->object) return file;
  }
  return std::nullopt;
}

bool ObjectCache::folders_hold(const std::string& key) const {
  const KeyedLock checking(fmt::format("folders {} {}", fmt::ptr(this), key));
  if (holding_.lock()->contains(key)) return true;
  const auto folders = tools_.cache().get<std::vector<FolderState>>(key);
  if (!folders || !still_hold(*folders, tools_.spec().working_dir)) return false;
  holding_.lock()->insert(key);
  return true;
}

FileObject ObjectCache::compile(std::size_t index, const std::string& key, const std::string& nvcc_reason) const {
  const fs::path& working_dir = tools_.spec().working_dir;
  const std::jthread beside(beside_compile_, index);
  CompiledFile compiled = compile_file(tools_, index, nvcc_reason);
  TrackedInputs inputs = track_inputs(compiled.read, working_dir);
  const FileDescription& description = compiled.object.description;
  const FileRecord record{.user_files = std::move(inputs.user),
                          .folders_key = digest(encode(build_revision(), inputs.folders)),
                          .nvcc_key = description.route == Route::nvcc ? nvcc_key(tools_, index) : "",
                          .object_key = compiled.object_key,
                          .description = description,
                          .unwrapped_call = unwrapped_call_in(compiled.object.bytes),
                          .lines = std::move(compiled.lines),
                          .has_fixed_line = compiled.has_fixed_line};

  const HostCache& cache = tools_.cache();
  if (!compiled.was_cached) cache.put(record.object_key, compiled.object);
  cache.put(record.folders_key, inputs.folders);
  auto records = cache.get<std::vector<FileRecord>>(key).value_or(std::vector<FileRecord>());
  records.insert(records.begin(), record);
  records.resize(std::min(records.size(), kRecordsPerFile));
  cache.put(key, records);

  std::optional<FileObject> file = match(record, working_dir);
  if (!file) throw ChangedInputError(fmt::format("{} kept changing while it was being compiled", description.path));
  file->object = std::move(compiled.object);
  file->was_cached = compiled.was_cached;
  return std::move(*file);
}

}  // namespace cukiln
