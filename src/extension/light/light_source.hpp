// One source on its way through a compiler with the light headers, and the ways in which it turns out to need torch's.
#pragma once

#include <cukiln/error.hpp>
#include <stdexcept>
#include <string>

#include "extension/description.hpp"
#include "extension/light/header_folder.hpp"
#include "extension/light/torch_headers.hpp"

namespace cukiln {

/// Thrown where an extension needs something that the light headers lack. Its text says what, to follow "since".
class LightHeadersLack : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view kLightRoot = "/<light>";

class LightSource {
 public:
  /// `real_command` compiles the source at `path` with torch's headers, and `folder` is for the light ones.
  LightSource(const Tools& tools, std::string path, Words real_command, UserFileTest is_user, fs::path folder);

  /// Writes the headers, and returns the flags that must come before all other folders'.
  Words flags_for(LightCompiler compiler);

  /// Preprocessed text, with `kLightRoot` for the folder, whose name differs from one compile to the next.
  [[nodiscard]] std::string with_fixed_paths(std::string_view text) const;

  /// The files of torch's that the headers stand for or were made from, which are inputs of the compile.
  [[nodiscard]] std::set<std::string> inputs() const;

  /// Notes that the compile has read `path`, which is not one of the user's files. Returns whether it is one of the
  /// light headers.
  bool note_input(const std::string& path);

  /// Checks a file that the compile has read. The scan misses the system's headers and those that a macro names.
  void require_macros_of(const std::string& path) const;

  /// Sets what those inputs tie the file's host code to.
  void describe(FileDescription& file) const;

  /// Returns if torch's headers would lead to the same error, and otherwise throws the `LightHeadersLack` for it.
  void require_own_error(const CompileError& error) const;

 private:
  [[noreturn]] void lack(std::string_view what) const;
  [[nodiscard]] bool is_light_header(std::string_view path) const;
  [[nodiscard]] std::optional<std::string> lacking_macro_among(const WordSet& words) const;
  [[nodiscard]] bool do_real_headers_have(std::string_view word) const;

  const Tools& tools_;
  std::string path_;
  Words real_command_;
  mutable UserFileTest is_user_;
  TorchDirs torch_dirs_;
  fs::path folder_;
  SourceScan scan_;
  WordSet own_macros_;
  bool has_read_release_ = false;
  bool has_read_python_ = false;
};

}  // namespace cukiln
