// Two things must hold: no header that the bundled compile read is on disk, and some include would fail without them.
#include "resolve/undeployed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The program or one that it is linked with, and the headers on disk that its compile read.
struct UnitHeaders {
  Snapshot* snapshot;
  std::set<std::string> paths = {};
};

std::vector<UnitHeaders> headers_by_unit(Snapshot& snapshot, std::span<const Input> inputs) {
  const auto& links = snapshot.tree().links;
  std::vector<UnitHeaders> units;
  for (const auto& linked : links) units.push_back({linked.get()});
  units.push_back({&snapshot});
  for (const Input& input : inputs) {
    if (input.digest.empty() || !is_user_path(input.path) || contains(input.path, kFlagsRoot)) continue;
    std::size_t index = 0;
    while (index < links.size() && !input.path.starts_with(link_root(index))) ++index;
    const std::string path = input.path.substr(index < links.size() ? link_root(index).size() : 0);
    if (units[index].snapshot->header_at(path) == nullptr) units[index].paths.insert(path);
  }
  return units;
}

// It is where it was, or in an include folder under any name by which it may have been included.
bool is_deployed(Snapshot& snapshot, const std::string& path) {
  const auto is_header_on_disk = [&](const std::string& place) {
    const SourcePtr file = snapshot.header_at(place) == nullptr ? snapshot.read(place).file : nullptr;
    return file != nullptr && file != snapshot.tree().source;
  };
  if (is_header_on_disk(path)) return true;
  for (std::size_t slash = path.find('/', 1); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    for (std::size_t i = 0; i < snapshot.tree().include_dirs.size(); ++i) {
      if (is_header_on_disk(include_root(i) + path.substr(slash))) return true;
    }
  }
  return false;
}

// A header of the user's may have stood before one of CUDA's or a stand-in, which would now take its place.
bool is_system_header(Snapshot& snapshot, const std::string& name, std::span<const fs::path> toolchain_dirs) {
  for (std::size_t i = 0; i < toolchain_dirs.size(); ++i) {
    if (snapshot.read(fmt::format("{}/{}", toolchain_root(i), name), toolchain_dirs).file) return true;
  }
  return stand_in(name).has_value();
}

// A compile would go as the bundled one did, up to the first search for a header that is gone. It fails for sure if
// each search that may be the first is an `#include` with nothing to fall back on, or if one such is in no `#if`.
bool needs_its_headers(const UnitHeaders& unit, std::span<const fs::path> toolchain_dirs) {
  std::set<std::string> gone;
  for (const std::string& path : unit.paths) gone.insert(normal_path(path));
  const auto is_gone = [&](const std::string& path) { return gone.contains(normal_path(path)); };
  bool may_fail = false;
  bool may_go_on = unit.snapshot->has_computed_test();
  for (const HeaderSearch& search : unit.snapshot->own_searches()) {
    if (std::ranges::none_of(search.paths, is_gone)) continue;
    const bool is_harmless =
        search.need == HeaderUse::Need::never || is_system_header(*unit.snapshot, search.name, toolchain_dirs);
    if (!is_harmless && search.need == HeaderUse::Need::always) return true;
    may_go_on = may_go_on || is_harmless;
    may_fail = may_fail || !is_harmless;
  }
  return may_fail && !may_go_on;
}

}  // namespace

bool are_headers_undeployed(Snapshot& snapshot, std::span<const Input> inputs,
                            std::span<const fs::path> toolchain_dirs) {
  const std::vector<UnitHeaders> units = headers_by_unit(snapshot, inputs);
  try {
    for (const UnitHeaders& unit : units) {
      if (std::ranges::any_of(unit.paths, [&](const std::string& path) { return is_deployed(*unit.snapshot, path); }))
        return false;
    }
    return std::ranges::any_of(units, [&](const UnitHeaders& unit) { return needs_its_headers(unit, toolchain_dirs); });
  } catch (const CompileError&) {
    // Something is there, though it cannot be read.
    return false;
  }
}

}  // namespace cukiln
