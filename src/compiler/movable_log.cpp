// NVRTC names a line in three ways:
//
//   k.cu(12): warning ...              at the start of a message
//   ... at line 12 of k.cu             anywhere, with or without quotes around the file
//   ... at line 12                     anywhere, for the file of the message
#include "compiler/movable_log.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/virtual_path.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

constexpr std::string_view kDigits = "0123456789";

class LogReader {
 public:
  LogReader(std::string_view log, const CodeLayout& layout) : log_(log), lines_(layout.lines()), form_(layout.form()) {
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (i == 0 || lines_[i].path != lines_[i - 1].path) paths_.insert(lines_[i].path);
    }
  }

  std::optional<MovableLog> read() {
    const std::vector<std::string_view> rows = split(log_, "\n");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_quote = i + 1 < rows.size() && trim(rows[i + 1]) == "^";
      if (!is_quote && (!read_start(rows[i]) || !read_mentions(rows[i]))) return std::nullopt;
    }
    result_.texts.emplace_back(log_.substr(copied_));
    return std::move(result_);
  }

 private:
  // These return false for a line that cannot be placed.
  bool read_start(std::string_view line) {
    const std::size_t close = line.find("): ");
    if (line.starts_with(' ') || close == std::string_view::npos) return true;
    const std::size_t open = line.rfind('(', close);
    if (open == std::string_view::npos) return true;
    path_ = line.substr(0, open);
    return take(path_, line.substr(open + 1, close - open - 1));
  }

  bool read_mentions(std::string_view line) {
    constexpr std::string_view kMention = "at line ";
    for (std::size_t at = line.find(kMention); at != std::string_view::npos; at = line.find(kMention)) {
      line.remove_prefix(at + kMention.size());
      const std::string_view number = line.substr(0, line.find_first_not_of(kDigits));
      const std::string_view rest = line.substr(number.size());
      if (!take(rest.starts_with(" of ") ? path_at_start(rest.substr(4)) : path_, number)) return false;
    }
    return true;
  }

  // The known path that `text` starts with; all of the text if there is none.
  [[nodiscard]] std::string_view path_at_start(std::string_view text) const {
    if (text.starts_with('"')) text.remove_prefix(1);
    const auto found = std::ranges::find_if(paths_, [&](std::string_view path) {
      return text.starts_with(path) && (text.size() == path.size() || contains("\")", text.substr(path.size(), 1)));
    });
    return found == paths_.end() ? text : *found;
  }

  // The headers of a source are as they were, and so are the probe, NVRTC's own header and the name expressions.
  [[nodiscard]] bool is_fixed(std::string_view path) const {
    if (path.starts_with("__nv_") || path.starts_with(kProbePath)) return true;
    const auto may_be_it = [&](std::string_view known) {
      return path == known || path.starts_with(std::string(known) + " ");
    };
    return form_ == TextForm::source && std::ranges::none_of(paths_, may_be_it);
  }

  bool take(std::string_view path, std::string_view number) {
    if (is_fixed(path)) return true;
    const Position position{.path = path, .line = parse_unsigned(number).value_or(0)};
    const auto [known, is_new] = indices_.try_emplace(position);
    if (is_new) {
      const auto is_it = [&](const Position& line) { return line.line == position.line && line.path == path; };
      known->second = static_cast<std::size_t>(std::ranges::find_if(lines_, is_it) - lines_.begin());
    }
    if (known->second == lines_.size()) return false;
    const std::size_t at = offset_in(log_, number);
    result_.texts.emplace_back(log_.substr(copied_, at - copied_));
    result_.indices.push_back(known->second);
    copied_ = at + number.size();
    return true;
  }

  std::string_view log_;
  std::span<const Position> lines_;
  TextForm form_;
  std::set<std::string_view> paths_;
  std::map<Position, std::size_t> indices_;
  /// The file of the message that is being read.
  std::string_view path_;
  std::size_t copied_ = 0;
  MovableLog result_;
};

}  // namespace

std::string MovableLog::at(std::span<const Position> lines) const {
  std::string log = texts.at(0);
  for (std::size_t i = 0; i < indices.size(); ++i) log += std::to_string(lines[indices[i]].line) + texts.at(i + 1);
  return log;
}

std::optional<MovableLog> movable_log(std::string_view log, const CodeLayout& layout) {
  return LogReader(log, layout).read();
}

}  // namespace cukiln
