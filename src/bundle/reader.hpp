#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/layer.hpp"
#include "util/file.hpp"

namespace cukiln {

/// A bundle as a layer. Members are read when they are needed and checked against their SHA-256; whatever is wrong is a
/// `FormatError`, since a node that relies on a bundle must hear of it.
class BundleReader final : public Layer {
 public:
  /// The bundle at `path`. Those who ask for the same unchanged file share one reader.
  static std::shared_ptr<BundleReader> open(const fs::path& path);

  explicit BundleReader(const fs::path& path);
  ~BundleReader() override;

  [[nodiscard]] Origin origin() const override { return Origin::bundle; }
  std::vector<std::string> list(const ProgramKey& program, std::string_view kernel) override;
  std::vector<std::string> list_namesakes(const std::string& program_name) override;
  EntryPtr load(const std::string& name) override;
  std::optional<std::string> tuning(const std::string& key) override;

  /// The names of the modules of each program that has this name, by program id.
  std::map<std::string, std::vector<std::string>> programs_named(const std::string& program_name);

  /// A module's record, without its code.
  EntryPtr describe(const std::string& name);

  /// The names of all modules, sorted. It reads the whole index.
  std::vector<std::string> modules();

  /// Reads and checks every member, and that there are no others.
  void verify();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  struct Index;

  template <class Action>
  auto blaming_bundle(const Action& action);

  fs::path path_;
  std::unique_ptr<Index> index_;
};

}  // namespace cukiln
