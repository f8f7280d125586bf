// Reads the programs and the extensions that a cukiln.toml declares.
#pragma once

#include <cukiln/program.hpp>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cukiln {

struct Plan;

/// An [[extension]] of a manifest, as the arguments of Python's `cukiln.extension.load`. Its paths are absolute.
struct DeclaredExtension {
  std::string name;
  std::vector<std::filesystem::path> sources;
  /// By the index of a source, the flags that follow the common ones.
  std::map<std::size_t, std::vector<std::string>> source_flags;
  std::vector<std::filesystem::path> extra_include_paths;
  std::vector<std::string> extra_cflags;
  std::vector<std::string> extra_cuda_cflags;
  std::vector<std::string> extra_ldflags;
  std::optional<bool> with_cuda;
  bool is_python_module = true;
  /// What relative paths among the flags start from.
  std::filesystem::path working_dir;
  /// What it is built for ahead of time, where the caller names nothing.
  std::vector<std::string> archs;
  /// Bundles that are searched after those of `CUKILN_BUNDLES`.
  std::vector<std::filesystem::path> bundles;
};

/// A cukiln.toml: programs that are declared once, for the code that runs them and for the bundle that ships them.
class CUKILN_API Manifest {
 public:
  /// Reads the file; what is wrong with it is a `FormatError`. `bundles` are given to each of its programs.
  explicit Manifest(const std::filesystem::path& path, std::vector<std::filesystem::path> bundles = {});

  /// The program of this name, with its sources as they are now. It searches `bundles` too.
  [[nodiscard]] Program program(const std::string& name, const std::vector<std::filesystem::path>& bundles = {}) const;

  /// The names of its programs.
  [[nodiscard]] std::vector<std::string> programs() const;

  /// The extension of this name. It searches `bundles` too.
  [[nodiscard]] DeclaredExtension extension(const std::string& name,
                                            const std::vector<std::filesystem::path>& bundles = {}) const;

  /// The names of its extensions.
  [[nodiscard]] std::vector<std::string> extensions() const;

 private:
  std::filesystem::path path_;
  std::vector<std::filesystem::path> bundles_;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace cukiln
