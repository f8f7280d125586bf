// What a host compile has read, and whether that still holds.
//
// The user's files are compared by their text. The other headers, of which torch has thousands, are compared by size
// and time, and by their text only if those differ. A file that would now be found ahead of one that was read is a
// change too, so the names that were absent from each folder are kept.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialect/host_skeleton.hpp"
#include "extension/tools.hpp"
#include "model/request.hpp"

namespace cukiln {

struct Stamp {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint64_t modified = 0;
  /// Empty for a program or a library, which is too large to read.
  std::string digest;
};

void fields(Is<Stamp> auto& self, auto&& visit) {
  visit("name", self.name);
  visit("bytes", self.bytes);
  visit("modified", self.modified);
  visit("digest", self.digest);
}

struct FolderState {
  /// It may be relative to the spec's working directory.
  std::string path;
  std::vector<Stamp> files;
  /// Sorted.
  std::vector<std::string> absent;
};

void fields(Is<FolderState> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("files", self.files);
  visit("absent", self.absent);
}

struct UserFile {
  std::string path;
  Skeleton skeleton;
};

void fields(Is<UserFile> auto& self, auto&& visit) {
  visit("path", self.path);
  visit("skeleton", self.skeleton);
}

/// Tells the user's files from those of the platform, of CUDA and of the compiler. One thread uses it.
class UserFileTest {
 public:
  /// `more_dirs` hold no files of the user's either.
  UserFileTest(const Tools& tools, const Words& compiler, const std::vector<fs::path>& more_dirs = {});

  bool operator()(const std::string& path);

 private:
  fs::path working_dir_;
  std::vector<std::string> system_dirs_;
  std::map<std::string, bool> is_user_dir_;
};

/// What a compile has read, by the paths that the compiler gave.
struct FilesRead {
  /// The source is the first. Each has the bodies that the host view has dropped of it.
  std::vector<std::pair<std::string, DroppedBodies>> user;
  std::set<std::string> system;
  SearchList search;
  std::chrono::system_clock::time_point start;
};

/// Thrown where one of the user's files has changed since the compile began, so that its result is of no known text.
class ChangedInputError : public CompileError {
 public:
  using CompileError::CompileError;
};

/// Throws that error if the file has changed since `start`, or is gone.
void require_unchanged(const fs::path& path, std::chrono::system_clock::time_point start);

struct TrackedInputs {
  std::vector<UserFile> user;
  std::vector<FolderState> folders;
};

TrackedInputs track_inputs(const FilesRead& read, const fs::path& working_dir);

/// The stamps of programs and libraries.
std::vector<FolderState> stamps_of(const std::set<std::string>& paths, const fs::path& working_dir);

bool still_hold(const std::vector<FolderState>& folders, const fs::path& working_dir);

/// One of the user's files as it is now.
struct CurrentFile {
  Input input;
  std::vector<Hole> holes;
};

/// Nothing if any of them has changed outside its holes.
std::optional<std::vector<CurrentFile>> match_user_files(const std::vector<UserFile>& files,
                                                         const fs::path& working_dir);

/// The files that a dependency file, as `-MD` writes it, lists for its first target.
std::vector<std::string> read_dependencies(std::string_view text);

}  // namespace cukiln
