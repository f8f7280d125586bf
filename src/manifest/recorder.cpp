// The `Recorder`, which turns each use of a kernel into the lines of a recording: its files, its program and the
// kernel. The lines of extensions are made here too.
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "manifest/recording.hpp"
#include "manifest/recording_file.hpp"
#include "manifest/recording_lines.hpp"
#include "source/user_files.hpp"
#include "util/base64.hpp"
#include "util/digest.hpp"
#include "util/log.hpp"

namespace cukiln {
namespace {

/// A program as it is recorded, with the files that it refers to by their digests.
struct RecordedProgram {
  ProgramLine line;
  std::map<std::string, SourcePtr> texts;
};

void add_own_texts(const SourceTree& tree, std::map<std::string, SourcePtr>& texts) {
  texts[tree.source->digest] = tree.source;
  for (const auto& [name, header] : tree.headers) texts[header->digest] = header;
}

// Completes `line`, which lacks its files and its id, from the headers at `paths`.
RecordedProgram describe(ProgramLine line, Snapshot& snapshot, const std::set<std::string>& paths) {
  RecordedProgram program{.line = std::move(line)};
  add_own_texts(snapshot.tree(), program.texts);
  for (const auto& linked : snapshot.tree().links) add_own_texts(linked->tree(), program.texts);
  std::map<std::string, std::uint32_t> identities;
  for (const std::string& path : paths) {
    const Pinned pinned = snapshot.read(path);
    if (!pinned.file) continue;
    program.texts[pinned.file->digest] = pinned.file;
    // Files are numbered as they first appear, since their real identities belong to this machine.
    const std::uint32_t identity = identities.try_emplace(pinned.identity, identities.size()).first->second;
    program.line.files.push_back({.path = path, .digest = pinned.file->digest, .identity = identity});
  }
  program.line.id = digest(encode(program.line));
  return program;
}

std::vector<std::string> file_lines(const RecordedProgram& program) {
  std::vector<std::string> lines;
  for (const auto& [hash, file] : program.texts)
    lines.push_back(recording_line("file", as_json(FileLine{.digest = hash, .text = file->text})));
  return lines;
}

// Whoever may not read one of the files gets no access to their recording.
mode_t allowed_mode(const std::vector<std::string>& files) {
  mode_t mode = ALLPERMS;
  for (const std::string& file : files) {
    struct stat status{};
    if (::stat(file.c_str(), &status) != 0) continue;
    if ((status.st_mode & S_IRGRP) == 0) mode &= ~S_IRWXG;
    if ((status.st_mode & S_IROTH) == 0) mode &= ~S_IRWXO;
  }
  return mode;
}

void append_or_log(RecordingFile& file, const RecordingLines& lines) {
  try {
    file.append(lines);
  } catch (const std::system_error& error) {
    log_once("record", fmt::format("the recording will be incomplete: cannot write {}", error.what()));
  } catch (const FormatError& error) {
    log_once("record", error.what());
  }
}

}  // namespace

std::string recording_of(const std::vector<RecordedFile>& lazy_files) {
  std::string text;
  std::set<std::string> written;
  const auto add = [&](const std::string& line) {
    if (written.insert(digest(line)).second) text.append(line).append("\n");
  };
  add(version_line(kOldestRecordingVersion));
  add(version_line(kRecordingVersion));
  for (const RecordedFile& file : lazy_files) {
    const auto& [kernels, constants] = file.symbols;
    const RecordedProgram program = describe({.key = file.key, .group = kernels}, file.snapshot, file.paths);
    const std::string& id = program.line.id;
    std::ranges::for_each(file_lines(program), add);
    add(recording_line("program", as_json(program.line)));
    for (const std::string& kernel : kernels)
      add(recording_line("kernel", as_json(KernelLine{.program = id, .kernel = kernel, .constants = constants})));
    // Two files may be the same program, and each needs its line.
    const LazyFileLine line{.program = id, .targets = file.flag_targets, .host_flags = file.snapshot.tree().host_flags};
    text += recording_line("lazy file", as_json(line)) + "\n";
  }
  return text;
}

std::vector<std::string> library_lines(const ExtensionLibrary& library) {
  const LibraryLine line{.library = library, .digest = digest(library.data), .data = to_base64(library.data)};
  return {version_line(kRecordingVersion), recording_line("library", as_json(line))};
}

Recorder::Recorder(fs::path path) : file_(std::make_unique<RecordingFile>(std::move(path))) {}

Recorder::~Recorder() = default;

void Recorder::note(const Use& use) {
  if (!use.snapshot.tree().source) return;
  const RecordedProgram program = describe({.key = use.entry.program, .group = use.group, .targets = use.targets},
                                           use.snapshot, user_paths(use.snapshot, use.entry));
  const std::string name = use.symbol_set.kernels.empty() ? "" : use.symbol_set.kernels.front();
  const KernelLine kernel{.program = program.line.id,
                          .kernel = name,
                          .constants = use.symbol_set.constants,
                          .target = target_name(use.target),
                          .gpu = use.gpu};
  append_or_log(*file_,
                {.make_sources = [&] { return file_lines(program); },
                 .lines = {recording_line("program", as_json(program.line)), recording_line("kernel", as_json(kernel))},
                 .allowed_mode = [&] { return allowed_mode(files_on_disk(use.snapshot, use.entry)); }});
}

void Recorder::note_library(const ExtensionLibrary& library, const std::vector<std::string>& sources) {
  const std::vector<std::string> lines = library_lines(library);
  append_or_log(*file_, {.make_sources = [&] { return std::vector{lines.front()}; },
                         .lines = {lines.back()},
                         .allowed_mode = [&] { return allowed_mode(sources); }});
}

void Recorder::note_tuning(const std::string& key, const std::string& choice) {
  append_or_log(*file_, {.lines = {recording_line("tuning", as_json(TuningLine{.key = key, .choice = choice}))}});
}

}  // namespace cukiln
