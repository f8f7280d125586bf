// Opens a bundle, to run its kernels on a machine that has neither their sources nor a compiler.
#pragma once

#include <cstddef>
#include <cukiln/program.hpp>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cukiln {

class BundleReader;

/// A file of compiled kernels, used by name where there are no sources.
class CUKILN_API Bundle {
 public:
  /// Opens the file; what is wrong with it is a `FormatError`.
  explicit Bundle(const std::filesystem::path& path);

  /// Opens a bundle that is in memory. The bytes are copied, once for each distinct bundle, and the copy stays for the
  /// life of the process.
  explicit Bundle(std::span<const std::byte> bytes);

  /// What names it in `ProgramOptions::bundles` or in the setting `bundles`. For a bundle in memory, the path holds
  /// only in this process and in those that it forks.
  [[nodiscard]] const std::filesystem::path& path() const;

  /// The program of this name. Where several have the name, `defines` picks the one that was built with those macros,
  /// and `variant` the one that `cukiln bundle list` shows with that id. `torch_types` is as in `ProgramOptions`.
  [[nodiscard]] Program program(const std::string& name, const std::map<std::string, std::string>& defines = {},
                                bool torch_types = false, const std::string& variant = {}) const;

  /// The names of its programs.
  [[nodiscard]] std::vector<std::string> programs() const;

 private:
  std::shared_ptr<BundleReader> reader_;
};

}  // namespace cukiln
