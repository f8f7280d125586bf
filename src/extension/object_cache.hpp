// Finds the object of one file in the cache, or compiles it.
//
// A file's path and flags lead to a few records, each of the inputs of one earlier compile. A record that still holds
// names its object without running any tool, and holds through any edit inside a kernel. If none does, a CUDA source is
// preprocessed, and its host view may still be one that the cache has.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "extension/compile.hpp"

namespace cukiln {

struct FileRecord {
  std::vector<UserFile> user_files;
  /// The key of the states of all the other inputs, which many files share.
  std::string folders_key;
  /// Empty unless nvcc built it.
  std::string nvcc_key;
  std::string object_key;
  FileDescription description;
  /// What `unwrapped_call_in` gives for the object.
  std::string unwrapped_call;
  std::vector<LineEntry> lines;
  bool has_fixed_line = false;
};

void fields(Is<FileRecord> auto& self, auto&& visit) {
  visit("user_files", self.user_files);
  visit("folders_key", self.folders_key);
  visit("nvcc_key", self.nvcc_key);
  visit("object_key", self.object_key);
  visit("description", self.description);
  visit("unwrapped_call", self.unwrapped_call);
  visit("lines", self.lines);
  visit("has_fixed_line", self.has_fixed_line);
}

struct FileObject {
  FileRecord record;
  /// The user's files as they are now, and the table of lines for those.
  std::vector<Input> user_inputs = {};
  std::vector<std::uint32_t> lines = {};
  /// It is read only if there is a link to make.
  std::optional<HostObject> object = {};
  bool was_cached = true;
};

/// Any thread may use it.
class ObjectCache {
 public:
  /// `beside_compile` is called on another thread with the index of a source, as the compile of that starts.
  ObjectCache(const Tools& tools, std::function<void(std::size_t)> beside_compile)
      : tools_(tools), beside_compile_(std::move(beside_compile)) {}

  /// How much of a hit is needed.
  enum class Need : std::uint8_t { record, object };

  /// With an `nvcc_reason`, a CUDA source takes that route whatever it holds.
  FileObject find_or_compile(std::size_t index, const std::string& nvcc_reason, Need need) const;

  /// Whether `find_or_compile` would compile nothing for this source, given no reason for nvcc.
  [[nodiscard]] bool has_record(std::size_t index) const;

 private:
  [[nodiscard]] std::string key_of(std::size_t index, const std::string& nvcc_reason) const;
  [[nodiscard]] std::optional<FileObject> find(std::size_t index, const std::string& key, Need need) const;
  [[nodiscard]] FileObject compile(std::size_t index, const std::string& key, const std::string& nvcc_reason) const;
  [[nodiscard]] bool folders_hold(const std::string& key) const;

  const Tools& tools_;
  std::function<void(std::size_t)> beside_compile_;
  /// The keys of the folders' states that have been seen to hold.
  Guarded<std::set<std::string>> holding_;
};

}  // namespace cukiln
