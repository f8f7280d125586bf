// An extension's spec without the paths of this machine, so that a library which another machine built can be matched
// with it.
#pragma once

#include <cukiln/extension.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/extension_library.hpp"
#include "util/file.hpp"

namespace cukiln {

/// Each folder that the spec names gets a virtual root, such as "/<folder2>", by the order in which it is named.
class PortableRequest {
 public:
  explicit PortableRequest(const ExtensionSpec& spec);

  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }

  /// The virtual path of an absolute one. A path under none of the folders stays as it is.
  [[nodiscard]] std::string to_virtual(const fs::path& path) const;
  [[nodiscard]] fs::path to_real(const std::string& path) const;

  /// The inputs of a library whose host code was built from `files`, which have the digests of their bytes. Each header
  /// that they name is noted in every folder, so that one which appears is a miss too. It gives nothing if a file has
  /// changed since the build.
  [[nodiscard]] std::optional<std::vector<Input>> inputs_of(const std::vector<Input>& files) const;

  /// How `library` differs from what this request would build from the files as they are now; empty if it does not.
  [[nodiscard]] std::string difference_from(const ExtensionLibrary& library) const;

 private:
  std::string add_folder(const fs::path& folder);
  std::string add_file(const fs::path& file);
  void add_flags(const std::string& heading, const std::vector<std::string>& fragments);
  std::string portable_flag(const std::string& flag, const std::string& previous);

  fs::path working_dir_;
  /// Absolute, with a slash at the end.
  std::vector<std::string> folders_;
  std::vector<std::string> arguments_;
};

}  // namespace cukiln
