// The walk that fills a new snapshot: from the source, through every header that it may include on any architecture.
#pragma once

#include <deque>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "source/header_macros.hpp"
#include "source/snapshot.hpp"

namespace cukiln {

class Snapshot::HeaderScan {
 public:
  HeaderScan(Snapshot& snapshot, std::span<const std::string> flags);

  /// Reads the headers, and says whether a macro names any, in which case it may have missed some.
  LateIncludes run(std::span<const std::string> pre_includes);

 private:
  struct File {
    /// The virtual path of its folder, with a slash at the end.
    std::string folder;
    Directives directives;
    /// The length of the chain of includes that led to it.
    std::size_t depth = 1;
    /// Whether it is the source or a header in memory, and was reached through no other kind of file.
    bool is_own = true;
    /// Those of its uses in which a macro gives the name.
    std::vector<HeaderUse> computed_uses = {};
    /// The headers that its macros have led to so far.
    std::set<std::string> followed = {};
  };

  void read_ahead(std::size_t first_file);
  [[nodiscard]] std::vector<std::string> places_for(const File& from, const Include& header) const;
  void follow_spelled(File& file);
  void follow_computed(File& file);
  void search(const File& from, const Include& header, const HeaderUse& use);
  bool ends_search(const File& from, const std::string& path);
  bool visit(const File& from, const std::string& path);
  [[nodiscard]] bool is_replaced(const std::string& path) const;
  Directives take_directives(const SourceFile& file);
  [[nodiscard]] std::string place_of(const std::string& path) const;

  Snapshot& snapshot_;
  std::vector<std::string> roots_;
  std::vector<std::string> flag_definitions_;
  HeaderMacros macros_;
  /// A deque, so that a file stays where it is while its headers are added.
  std::deque<File> files_;
  /// For each virtual path that has been visited, whether a search ends there.
  std::unordered_map<std::string, bool> visited_;
  std::unordered_set<std::string> seen_places_;
  std::unordered_set<std::string> seen_identities_;
  std::unordered_set<std::string> names_read_ahead_;
  /// The directives of the files that were read ahead, until the walk comes to them.
  std::unordered_map<const SourceFile*, Directives> scanned_ahead_;
  LateIncludes late_includes_ = LateIncludes::none;
};

}  // namespace cukiln
