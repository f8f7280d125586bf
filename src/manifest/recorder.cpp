#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>
#include <set>
#include <system_error>
#include <thread>

#include "manifest/recording.hpp"
#include "manifest/recording_lines.hpp"
#include "model/virtual_path.hpp"
#include "util/digest.hpp"
#include "util/file_lock.hpp"
#include "util/json_codec.hpp"
#include "util/log.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The type comes first, so that a reader can tell a line that was cut short from one that was never ours.
std::string line_of(std::string_view type, const Json& body) {
  return fmt::format(R"({{"type":"{}",{})", type, body.dump().substr(1));
}

std::vector<std::string> lines_for(const Use& use, const std::set<std::string>& paths) {
  const SourceTree& tree = use.snapshot.tree();
  std::map<std::string, SourcePtr> texts;
  const auto add_texts = [&](const SourceTree& of) {
    texts[of.source->digest] = of.source;
    for (const auto& [name, header] : of.headers) texts[header->digest] = header;
  };
  add_texts(tree);
  for (const auto& linked : tree.links) add_texts(linked->tree());
  ProgramLine program{{}, use.entry.program, {}, use.group, use.targets};
  std::map<std::string, std::uint32_t> identities;
  for (const std::string& path : paths) {
    const Pinned pinned = use.snapshot.read(path);
    if (!pinned.file) continue;
    texts[pinned.file->digest] = pinned.file;
    program.files.push_back(
        {path, pinned.file->digest, identities.try_emplace(pinned.identity, identities.size()).first->second});
  }
  program.id = digest(encode(program));

  std::vector<std::string> lines;
  for (const auto& [hash, file] : texts) lines.push_back(line_of("file", as_json(FileLine{hash, file->text})));
  lines.push_back(line_of("program", as_json(program)));
  const std::string kernel = use.contents.kernels.empty() ? "" : use.contents.kernels.front();
  lines.push_back(line_of(
      "kernel", as_json(KernelLine{program.id, kernel, use.contents.constants, target_name(use.target), use.gpu})));
  return lines;
}

std::string read_from(const Fd& file, std::uint64_t offset, const fs::path& path) {
  constexpr std::size_t kStep = 1 << 20;
  for (std::string bytes;;) {
    const std::size_t filled = bytes.size();
    bytes.resize(filled + kStep);
    const ssize_t count = ::pread(file.get(), &bytes[filled], kStep, static_cast<off_t>(offset + filled));
    if (count < 0) throw_errno(path);
    bytes.resize(filled + static_cast<std::size_t>(count));
    if (count == 0) return bytes;
  }
}

}  // namespace

void Recorder::note(const Use& use) {
  if (!use.snapshot.tree().source) return;
  std::set<std::string> paths = use.snapshot.named_paths();
  for (const Input& input : use.entry.inputs) {
    if (!input.digest.empty() && is_user_path(input.path)) paths.insert(input.path);
  }
  append_once(digest(encode(use.entry.name, use.snapshot.named_digest(), use.group, use.contents, use.target, use.gpu)),
              [&] { return lines_for(use, paths); });
}

void Recorder::note_tuning(const std::string& key, const std::string& choice) {
  append_once(digest(encode(key, choice)),
              [&] { return std::vector{line_of("tuning", as_json(TuningLine{key, choice}))}; });
}

void Recorder::append_once(const std::string& topic, const std::function<std::vector<std::string>()>& make_lines) {
  const Claim claim("record");
  if (known_.contains(topic)) return;
  try {
    append(make_lines());
    known_.insert(topic);
  } catch (const std::system_error& error) {
    log_once("record", fmt::format("the recording will be incomplete: cannot write {}", error.what()));
  } catch (const FormatError& error) {
    log_once("record", error.what());
  }
}

void Recorder::append(const std::vector<std::string>& lines) {
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  Fd file(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file) throw_errno(path_);
  // Without the lock a line may be written twice, which does no harm.
  const auto deadline = Clock::now() + FileLock::kPatience;
  for (; try_lock(file) == LockResult::busy && Clock::now() < deadline; Heartbeat::tick())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));

  if (struct stat status{};
      ::fstat(file.get(), &status) == 0 && static_cast<std::uint64_t>(status.st_size) < bytes_read_) {
    known_.clear();
    bytes_read_ = 0;
  }
  const std::string header = line_of("recording", {{"version", kRecordingVersion}});
  const std::string tail = read_from(file, bytes_read_, path_);
  const std::string first_line = clean_text(tail.substr(0, tail.find('\n'))).value_or("?");
  if (bytes_read_ == 0 && !header.starts_with(trim(first_line))) {
    throw FormatError(fmt::format("not recording: {} holds something other than a recording of version {}",
                                  path_.native(), kRecordingVersion));
  }
  const std::size_t whole = tail.rfind('\n') + 1;
  for (const std::string_view line : split(std::string_view(tail).substr(0, whole), "\r\n"))
    known_.insert(digest(line));
  bytes_read_ += whole;

  std::string text = known_.contains(digest(header)) ? "" : header + "\n";
  for (const std::string& line : lines) {
    if (!known_.contains(digest(line))) text.append(line).append("\n");
  }
  if (text.empty()) return;
  // A writer that was killed may have left half a line.
  write_all(file, whole == tail.size() ? text : "\n" + text, path_);
  if (::close(file.release()) != 0) throw_errno(path_);
}

}  // namespace cukiln
