// Looking up and loading the modules of one bundle.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bundle/contents.hpp"
#include "bundle/file.hpp"
#include "bundle/keys.hpp"
#include "model/entry.hpp"
#include "model/extension_library.hpp"

namespace cukiln {

/// A host library without its bytes, and the hash by which to load them.
struct BundledLibrary {
  ExtensionLibrary library;
  std::string sha256;
};

/// The contents of a bundle as they were when it was opened. Members are read when they are needed and checked against
/// their SHA-256; whatever is wrong is a `FormatError` that names the bundle. Any thread may use it.
class BundleReader : public std::enable_shared_from_this<BundleReader> {
 public:
  explicit BundleReader(const fs::path& path, Discovery discovery = Discovery::named);

  /// `reader` itself, unless its file has been overwritten or replaced; then a reader of the new file.
  static std::shared_ptr<BundleReader> latest(const std::shared_ptr<BundleReader>& reader);

  /// The names of the modules that hold a kernel of a program.
  std::vector<std::string> list(const ProgramKey& program, std::string_view kernel);

  /// The names of the modules of all programs with this name.
  std::vector<std::string> list_namesakes(const std::string& program_name);

  /// A module with its code.
  EntryPtr load(const std::string& name);

  /// The choice that autotuning made for `key`.
  std::optional<std::string> tuning(const std::string& key);

  /// The names of the modules of each program that has this name, by program id.
  std::map<std::string, std::vector<std::string>> programs_named(const std::string& program_name);

  /// A module's record, without its code.
  EntryPtr describe(const std::string& name);

  /// The names of all modules, sorted. It reads the whole index.
  std::vector<std::string> modules();

  /// The host libraries of the extensions with this name.
  std::vector<BundledLibrary> libraries_named(const std::string& extension_name);

  /// All host libraries. It reads the whole index.
  std::vector<BundledLibrary> libraries();

  /// A host library with its bytes.
  ExtensionLibrary load(BundledLibrary bundled);

  /// Reads and checks every member, and that there are no others.
  void verify();

  /// Whether the very file that was opened has been written to since.
  [[nodiscard]] bool was_overwritten() const { return file_.was_overwritten(); }

  /// Everything in it, verified.
  BundleContents contents();

  /// Verifies it, and calls `take` with the name and the bytes of each shard, module and library, decompressed.
  void for_each_file(const std::function<void(const std::string&, const std::string&)>& take);

  [[nodiscard]] const bundle::Part& part() const;

  /// The keys that have signed it. A signature that does not hold is an error.
  std::vector<PublicKey> signers();

  /// Throws if `CUKILN_TRUST` forbids using it. Whoever uses its code must call this first.
  void require_trust();

  /// Its bytes with one more signature. It is verified first.
  std::string signed_by(const PrivateKey& key);

  [[nodiscard]] const fs::path& path() const { return file_.path(); }

 private:
  struct Index;

  BundleFile file_;
  /// Shared by the readers of the same version of the file.
  std::shared_ptr<Index> index_;
};

}  // namespace cukiln
