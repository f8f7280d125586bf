// Reading a recording back into a plan. Each program is rebuilt from the recorded texts alone, with no file on disk,
// and its options are checked again, since a recording may have been edited.
#include "manifest/recording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "manifest/lines.hpp"
#include "manifest/recording_lines.hpp"
#include "model/virtual_path.hpp"
#include "source/expression.hpp"
#include "source/options.hpp"
#include "util/base64.hpp"
#include "util/digest.hpp"
#include "util/json_codec.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// Whether a line that is not valid JSON is the start of one of ours, which a writer that was killed did not finish.
bool is_cut_short(std::string_view line, const Json::parse_error& error) {
  constexpr std::string_view kStart = R"({"type":")";
  const bool ends_too_soon = error.byte > line.size();
  return ends_too_soon && (line.starts_with(kStart) || kStart.starts_with(line));
}

// A recording's options reach the compiler, so they must be ones that a program could have had.
void check_options(const std::vector<std::string>& flags) {
  const Options checked = parse_options({}, words_for({.flags = flags}));
  const bool names_folders = !checked.include_dirs.empty() || !checked.system_dirs.empty();
  if (names_folders || !checked.dropped.empty() || !checked.host_flags.empty() || !checked.archs.empty())
    throw FormatError("the program has an option that cukiln would not have recorded");
}

class RecordingParser {
 public:
  // Returns false for the first part of a line that a killed writer left.
  bool add(std::string_view line) {
    Json json;
    try {
      json = Json::parse(line);
    } catch (const Json::parse_error& error) {
      if (is_cut_short(line, error)) return false;
      throw FormatError("the line is not valid JSON");
    } catch (const Json::exception&) {
      throw FormatError("the line is not valid JSON");
    }
    const std::string type = json.contains("type") ? string_from_json(json["type"]) : "";
    if (type == "recording") {
      check_version(json);
    } else if (!has_header_) {
      throw FormatError("this is neither a cukiln.toml nor a recording");
    } else if (type == "file") {
      add_file(json_as<FileLine>(json));
    } else if (type == "program") {
      add_program(json_as<ProgramLine>(json));
    } else if (type == "kernel") {
      add_kernel(json_as<KernelLine>(json));
    } else if (type == "tuning") {
      auto [key, choice] = json_as<TuningLine>(json);
      plan_.tunings.try_emplace(std::move(key), std::move(choice));
    } else if (type == "library") {
      add_library(json_as<LibraryLine>(json));
    } else if (type == "lazy file") {
      add_lazy_file(json_as<LazyFileLine>(json));
    } else {
      throw FormatError(fmt::format("`{}` is not a type of line", type));
    }
    return true;
  }

  // In the order of ids and names, which does not depend on the order in which processes wrote.
  Plan finish() {
    for (auto& [id, program] : programs_) {
      for (const auto& item : kernels_[id]) program.kernels.emplace_back().merge(item.second);
      std::ranges::sort(program.targets);
      if (!program.kernels.empty()) plan_.programs.push_back(std::move(program));
    }
    return std::move(plan_);
  }

 private:
  void check_version(const Json& json) {
    const Json version = json.value("version", Json());
    if (version != kOldestRecordingVersion && version != kRecordingVersion) {
      throw FormatError(fmt::format("the recording's version is not {} or {}, which this cukiln reads; upgrade cukiln",
                                    kOldestRecordingVersion, kRecordingVersion));
    }
    has_header_ = true;
  }

  void add_file(FileLine line) {
    const SourcePtr file = make_source(std::move(line.text), "a recorded file");
    if (file->digest != line.digest) throw FormatError("the file's text does not match its digest");
    files_[line.digest] = file;
  }

  [[nodiscard]] SourcePtr file(const std::string& hash) const {
    const auto found = files_.find(hash);
    if (found == files_.end()) throw FormatError(fmt::format("no earlier line holds the file {}", hash));
    return found->second;
  }

  // `prefix` stands before the paths that are this program's.
  [[nodiscard]] SourceTree tree_of(const ProgramKey& key, const std::vector<RecordedPath>& paths,
                                   const std::string& prefix) const {
    SourceTree tree{.name = key.name, .source = file(key.source), .is_closed = true};
    for (const Input& header : key.headers) tree.headers[header.path] = file(header.digest);
    for (const RecordedPath& path : paths) {
      if (path.path.starts_with(prefix))
        tree.known[path.path.substr(prefix.size())] = {file(path.digest), fmt::format("file {}", path.identity)};
    }
    std::vector<std::string> flags;
    for (const std::string& option : key.options) {
      if (option == "-I" + include_root(tree.include_dirs.size())) {
        tree.include_dirs.emplace_back(option.substr(3));
      } else {
        flags.push_back(option);
      }
    }
    check_options(flags);
    return tree;
  }

  void add_program(const ProgramLine& line) {
    SourceTree tree = tree_of(line.key, line.files, "");
    for (const ProgramKey& linked : line.key.links) {
      tree.links.push_back(std::make_shared<Snapshot>(tree_of(linked, line.files, link_root(tree.links.size())),
                                                      pre_includes(linked.options), linked.options));
    }
    PlannedProgram program;
    program.recorded = {.key = line.key, .tree = std::move(tree)};
    program.options.name = line.key.name;
    program.options.kernels = line.group;
    for (const Target& target : line.targets) program.options.archs.push_back(arch_spelling(target));
    programs_.try_emplace(line.id, std::move(program));
  }

  PlannedProgram& program(const std::string& id) {
    const auto found = programs_.find(id);
    if (found == programs_.end()) throw FormatError(fmt::format("no earlier line holds the program {}", id));
    return found->second;
  }

  void add_kernel(const KernelLine& line) {
    std::vector<Target>& targets = program(line.program).targets;
    SymbolSet& symbol_set = kernels_[line.program][line.kernel];
    if (!line.kernel.empty()) symbol_set.kernels = {normalise_kernel_name(line.kernel)};
    std::ranges::transform(line.constants, std::back_inserter(symbol_set.constants), normalise_expression);
    if (line.target.empty()) return;
    const auto target = target_from_name(line.target);
    if (!target) throw FormatError(fmt::format("`{}` is not a target", line.target));
    if (!has(targets, *target)) targets.push_back(*target);
    if (!line.gpu.empty()) plan_.gpus[line.gpu] = *target;
  }

  void add_library(LibraryLine line) {
    line.library.data = from_base64(line.data);
    if (digest(line.library.data) != line.digest) throw FormatError("the library's bytes do not match its digest");
    plan_.libraries.push_back(std::make_shared<const ExtensionLibrary>(std::move(line.library)));
  }

  // Its kernels are compiled one by one as they are launched, and so it has no group.
  void add_lazy_file(const LazyFileLine& line) {
    PlannedProgram& planned = program(line.program);
    if (planned.recorded) planned.recorded->tree.host_flags = line.host_flags;
    ProgramOptions& options = plan_.lazy_files.emplace_back(planned).options;
    options.kernels.clear();
    for (const Target& target : line.targets) options.options.push_back("--gpu-code=" + arch_spelling(target));
  }

  bool has_header_ = false;
  std::map<std::string, SourcePtr> files_;
  std::map<std::string, PlannedProgram> programs_;
  std::map<std::string, std::map<std::string, SymbolSet>> kernels_;
  Plan plan_;
};

}  // namespace

Plan read_recording(const Fd& file, const fs::path& path) {
  RecordingParser parser;
  std::size_t number = 0;
  const auto add = [&](std::string_view bytes, std::uint64_t /*offset*/) {
    ++number;
    const auto text = clean_text(std::string(bytes));
    if (!text) throw FormatError(fmt::format("{} {}", path.native(), kNotText));
    try {
      // There are several if carriage returns alone end the lines.
      for (const std::string_view line : split(*text, "\n")) {
        if (trim(line).empty() || parser.add(trim(line))) continue;
        log_line(fmt::format("{}:{}: skipping a line that its writer did not finish", path.native(), number));
      }
    } catch (const Error& error) {
      throw FormatError(fmt::format("{}:{}: {}", path.native(), number, error.what()));
    }
  };
  const std::string last_line = for_each_line(file, 0, path, add);
  add(last_line, 0);
  return parser.finish();
}

}  // namespace cukiln
