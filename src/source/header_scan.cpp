// The walk is breadth first. It follows the includes that spell out a name until none is left, then those whose name a
// macro gives, and starts again if that led to new files, which may hold more definitions.
//
// A library such as CUTLASS has many megabytes of headers, which every warm start must read. So before the walk takes a
// step, a few threads read and scan the files that it is likely to find there. That changes nothing but the time.
#include "source/header_scan.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>

#include "model/limits.hpp"
#include "model/virtual_path.hpp"
#include "util/parallel.hpp"

namespace cukiln {
namespace {

// A header that a macro names may define the macro that names the next. Past this many in a chain, they are read late.
constexpr int kMostRounds = 16;

}  // namespace

Snapshot::HeaderScan::HeaderScan(Snapshot& snapshot, std::span<const std::string> flags)
    : snapshot_(snapshot), roots_(snapshot.roots()) {
  if (!snapshot.tree_.cpath_dirs.empty()) roots_.emplace_back(kCpathRoot);
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (flag.starts_with("-D") && equals != std::string::npos)
      flag_definitions_.push_back(flag.substr(2, equals - 2) + " " + flag.substr(equals + 1));
  }
  for (const std::string& definition : flag_definitions_) macros_.define(definition);
}

LateIncludes Snapshot::HeaderScan::run(std::span<const std::string> pre_includes) {
  const SourcePtr& source = snapshot_.tree_.source;
  snapshot_.named_files_ = {source};
  files_.push_back({.folder = fmt::format("{}/", kSourceRoot), .directives = scan_directives(source->text)});
  for (const std::string& name : pre_includes) search(files_.front(), {.name = name, .quoted = true}, {});

  // Macros are expanded only once all the definitions that can be reached without them are known.
  std::size_t scanned = 0;
  for (int round = 0; scanned < files_.size(); ++round) {
    while (scanned < files_.size()) {
      read_ahead(scanned);
      for (const std::size_t end = files_.size(); scanned < end; ++scanned) follow_spelled(files_[scanned]);
    }
    for (std::size_t i = 0; i < scanned && round < kMostRounds; ++i) follow_computed(files_[i]);
  }
  return late_includes_;
}

// A name that has been met before nearly always leads to the same file, so only new names are read ahead.
void Snapshot::HeaderScan::read_ahead(std::size_t first_file) {
  struct Search {
    std::vector<std::string> places;
    SourcePtr found = {};
    Directives directives = {};
  };
  std::vector<Search> searches;
  for (std::size_t i = first_file; i < files_.size(); ++i) {
    for (const HeaderUse& use : files_[i].directives.uses) {
      const auto header = spelled_header(use.operand);
      if (header && names_read_ahead_.insert(header->name).second) searches.push_back({places_for(files_[i], *header)});
    }
  }
  constexpr std::size_t kFilesPerThread = 6;
  if (searches.size() < 2 * kFilesPerThread) return;

  for_each_in_parallel(searches.size(), kFilesPerThread, [&](std::size_t i) {
    Search& search = searches[i];
    try {
      for (const std::string& path : search.places) {
        if (search.found || is_replaced(path)) break;
        search.found = snapshot_.read(path).file;
      }
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): the walk meets the error too.
    }
    if (search.found) search.directives = scan_directives(search.found->text);
  });
  for (Search& search : searches) {
    if (search.found) scanned_ahead_.try_emplace(search.found.get(), std::move(search.directives));
  }
}

// Whether a stand-in takes the place of the header at `path`.
bool Snapshot::HeaderScan::is_replaced(const std::string& path) const {
  const auto exists = [&](const std::string& other) { return snapshot_.read(other).file != nullptr; };
  return is_header_of(kReplacedLibraries, path, exists);
}

Directives Snapshot::HeaderScan::take_directives(const SourceFile& file) {
  auto ahead = scanned_ahead_.extract(&file);
  return ahead ? std::move(ahead.mapped()) : scan_directives(file.text);
}

void Snapshot::HeaderScan::follow_spelled(File& file) {
  for (const std::string_view definition : file.directives.definitions) macros_.define(definition);
  for (const HeaderUse& use : file.directives.uses) {
    if (const auto header = spelled_header(use.operand)) {
      search(file, *header, use);
    } else {
      file.computed_uses.push_back(use);
    }
  }
}

void Snapshot::HeaderScan::follow_computed(File& file) {
  for (const HeaderUse& use : file.computed_uses) {
    late_includes_ = LateIncludes::possible;
    if (file.is_own && use.need == HeaderUse::Need::never) snapshot_.has_computed_test_ = true;
    for (const Include& header : macros_.headers_named_by(use.operand)) {
      const bool is_new = file.followed.insert(encode(header.name, header.quoted, use.need, use.is_next)).second;
      if (is_new) search(file, header, use);
    }
  }
}

// The places that the compiler would try, in its order.
std::vector<std::string> Snapshot::HeaderScan::places_for(const File& from, const Include& header) const {
  if (header.name.starts_with('/')) return {header.name};
  std::vector<std::string> places;
  places.reserve(roots_.size() + 1);
  if (header.quoted) places.push_back(from.folder + header.name);
  for (const std::string& root : roots_) places.push_back(root + "/" + header.name);
  return places;
}

void Snapshot::HeaderScan::search(const File& from, const Include& header, const HeaderUse& use) {
  HeaderSearch done{.name = header.name, .need = use.need};
  // The header that has this include may itself be included only under an `#if`.
  if (from.depth > 1 && use.need == HeaderUse::Need::always) done.need = HeaderUse::Need::sometimes;
  for (std::string& path : places_for(from, header)) {
    done.paths.push_back(std::move(path));
    // An `#include_next` may skip any of the places, so all are read.
    if (ends_search(from, done.paths.back()) && !use.is_next) break;
  }
  if (from.is_own) snapshot_.own_searches_.push_back(std::move(done));
}

// In a large tree, most paths are tried many times.
bool Snapshot::HeaderScan::ends_search(const File& from, const std::string& path) {
  const auto [answer, is_new] = visited_.try_emplace(path);
  if (is_new) answer->second = visit(from, path);
  return answer->second;
}

// Reads the file at `path`, and queues it to be scanned. Returns whether a search ends there.
bool Snapshot::HeaderScan::visit(const File& from, const std::string& path) {
  snapshot_.rename_source_if_taken(path);
  Pinned pinned;
  try {
    if (is_replaced(path)) return true;
    pinned = snapshot_.read(path);
  } catch (const CompileError&) {
    // It may lie in a branch that is never taken. If the compiler wants it, the error comes again.
    snapshot_.check_file_count();
    return true;
  }
  snapshot_.scanned_digests_.try_emplace(path, pinned.file ? std::string_view(pinned.file->digest) : "");
  if (!pinned.file) return false;
  snapshot_.named_paths_.insert(path);
  if (path == snapshot_.main_path_ || !seen_places_.insert(place_of(path)).second) return true;

  if (from.depth > limits::kIncludeDepth) {
    throw CompileError(fmt::format("the includes of {} are nested deeper than the limit of {}, at {}",
                                   snapshot_.tree_.name, limits::kIncludeDepth, snapshot_.display(path)));
  }
  if (seen_identities_.insert(pinned.identity).second) snapshot_.named_files_.push_back(pinned.file);
  files_.push_back({.folder = path.substr(0, path.rfind('/') + 1),
                    .directives = take_directives(*pinned.file),
                    .depth = from.depth + 1,
                    .is_own = from.is_own && snapshot_.header_at(path) != nullptr});
  return true;
}

// Equal for the paths that give the same file with the same neighbours. A symbolic link to a file has other neighbours.
std::string Snapshot::HeaderScan::place_of(const std::string& path) const {
  const auto location = snapshot_.locate(path, {});
  if (!location || snapshot_.tree_.is_closed || snapshot_.header_at(path) != nullptr) return normal_path(path);
  return snapshot_.disk_.real_folder_of(*location) + location->substr(location->rfind('/') + 1);
}

}  // namespace cukiln
