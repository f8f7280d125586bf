// What a manifest or a recording asks to be built.
#pragma once

#include <cukiln/manifest.hpp>
#include <cukiln/program.hpp>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/request.hpp"
#include "source/snapshot.hpp"

namespace cukiln {

struct ExtensionLibrary;

struct PlannedProgram {
  /// In a manifest: the file, and how to build it.
  fs::path source_path;
  ProgramOptions options;
  std::vector<PlannedProgram> links;
  /// The file and line of the key `options`, if it has a flag that only NVRTC can check.
  std::string options_place;
  /// In a recording: the program exactly as it was, in place of the fields above.
  struct Recorded {
    ProgramKey key;
    SourceTree tree;
  };
  std::optional<Recorded> recorded;

  /// Each is one kernel with its constants, or empty for all the kernels that are not templates.
  std::vector<SymbolSet> kernels;
  /// What to build for if the command names nothing.
  std::vector<Target> targets;
};

/// A call of one of cukiln's operators, whose kernels are to be built.
struct PlannedOperator {
  std::string name;
  std::map<std::string, std::string> settings;
  std::vector<Target> targets;
  /// The file and line, for errors.
  std::string place;
};

struct Plan {
  std::vector<PlannedProgram> programs;
  std::vector<PlannedOperator> operators;
  /// In a manifest: extensions that are yet to be built.
  std::vector<DeclaredExtension> extensions;
  /// In a recording: the host code of extensions.
  std::vector<std::shared_ptr<const ExtensionLibrary>> libraries;
  /// In the recording beside a packaged extension: the program of each lazy file, in order.
  std::vector<PlannedProgram> lazy_files;
  /// The choices of autotuning, by key.
  std::map<std::string, std::string> tunings;
  /// The GPUs that a recording was made on, with their targets.
  std::map<std::string, Target> gpus;
};

/// Reads a manifest or a recording, telling them apart by their text. What is wrong with it is a `FormatError`.
Plan read_plan(const fs::path& path);

/// The clean text of a file that describes a build; what keeps it from being read is a `FormatError`.
std::string read_description(const fs::path& path, std::uint64_t limit);

}  // namespace cukiln
