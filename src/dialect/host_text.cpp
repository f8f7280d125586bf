// A line marker, `# 12 "path" 3`, says where the text after it comes from. The text is first cut at those, and then the
// pieces of the files that matter are lexed.
#include "dialect/host_text.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include "util/digest.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct Marker {
  std::uint32_t line = 0;
  /// With its escapes.
  std::string_view path;
};

std::optional<Marker> read_marker(std::string_view line) {
  const std::size_t open = line.find(" \"");
  const std::size_t close = line.rfind('"');
  if (!line.starts_with("# ") || open == std::string_view::npos || open < 2 || close <= open + 1) return std::nullopt;
  const auto number = parse_unsigned(line.substr(2, open - 2));
  if (!number) return std::nullopt;
  return Marker{static_cast<std::uint32_t>(*number), line.substr(open + 2, close - open - 2)};
}

// A marker escapes quotes and backslashes, and clang's also writes bytes in octal.
std::string unescaped(std::string_view path) {
  const auto is_octal = [](char digit) { return digit >= '0' && digit <= '7'; };
  std::string plain;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (path[i] != '\\' || i + 1 == path.size()) {
      plain += path[i];
    } else if (i + 3 < path.size() && std::ranges::all_of(path.substr(i + 1, 3), is_octal)) {
      plain += static_cast<char>(std::stoi(std::string(path.substr(i + 1, 3)), nullptr, 8));
      i += 3;
    } else {
      plain += path[++i];
    }
  }
  return plain;
}

bool may_hold_cuda(std::string_view text) {
  constexpr std::array<std::string_view, 8> kSigns{"((device", "((global",  "((constant", "((shared",
                                                   "((host",   "((managed", "<<<",        "<< <"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return contains(text, sign); });
}

std::size_t count_lines(std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, '\n')); }

std::string_view between(const char* begin, const char* end) { return {begin, static_cast<std::size_t>(end - begin)}; }

const char* end_of(std::string_view text) { return text.data() + text.size(); }

// Any other pragma among tokens that are replaced was about those tokens.
bool outlasts_its_code(std::string_view directive) { return directive.starts_with("#pragma pack"); }

}  // namespace

HostText::HostText(std::string text, const IsUserFile& is_user_file, Scope scope) : text_(std::move(text)) {
  const std::vector<Chunk> chunks = split_at_markers(is_user_file);
  for (const Chunk& chunk : chunks) {
    File& file = files_[chunk.start.file];
    file.has_tokens = file.has_tokens || file.is_user || scope == Scope::all_files ||
                      (scope == Scope::user_and_cuda_files && may_hold_cuda(chunk.text));
  }
  if (scope == Scope::all_files) {
    constexpr std::size_t kFewestBytesPerToken = 3;
    tokens_.reserve(text_.size() / kFewestBytesPerToken);
    places_.reserve(tokens_.capacity());
  }
  for (const Chunk& chunk : chunks) {
    passages_.push_back({Passage::Kind::line_marker, chunk.marker, tokens_.size()});
    if (files_[chunk.start.file].has_tokens) {
      add_tokens(chunk);
    } else {
      passages_.push_back({Passage::Kind::unsplit, chunk.text, tokens_.size()});
    }
  }
}

std::vector<HostText::Chunk> HostText::split_at_markers(const IsUserFile& is_user_file) {
  const std::string_view text = text_;
  std::vector<Chunk> chunks;
  std::unordered_map<std::string_view, std::uint32_t> numbers;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t line_end = std::min(text.find('\n', at), text.size() - 1) + 1;
    const std::string_view line = text.substr(at, line_end - at);
    if (const auto marker = read_marker(line)) {
      const auto [known, is_new] = numbers.try_emplace(marker->path, files_.size());
      if (is_new) {
        std::string path = unescaped(marker->path);
        const bool is_user = files_.empty() || (!path.starts_with('<') && is_user_file(path));
        files_.push_back({.path = std::move(path), .is_user = is_user});
      }
      if (!chunks.empty()) chunks.back().text = between(chunks.back().text.data(), line.data());
      chunks.push_back({.marker = line, .text = text.substr(line_end), .start = {known->second, marker->line}});
    }
    at = std::min(text.find("\n# ", line_end - 1), text.size()) + 1;
  }
  return chunks;
}

void HostText::add_tokens(const Chunk& chunk) {
  Place place = chunk.start;
  const char* counted_to = chunk.text.data();
  for_each_token(chunk.text, [&](const Token& token) {
    if (token.kind == Token::Kind::directive)
      return passages_.push_back({Passage::Kind::directive, token.text, tokens_.size()});
    for (; counted_to < token.text.data(); ++counted_to) place.line += *counted_to == '\n' ? 1 : 0;
    tokens_.push_back(token);
    places_.push_back(place);
  });
}

bool HostText::is_any(std::size_t i, std::initializer_list<std::string_view> spellings) const {
  return i < tokens_.size() && has(spellings, tokens_[i].text);
}

bool HostText::is_name(std::size_t i) const {
  return i < tokens_.size() && tokens_[i].is_word() && !is_keyword(tokens_[i].text);
}

bool HostText::touches_next(std::size_t i) const {
  return i < tokens_.size() && i + 1 < tokens_.size() && end_of(tokens_[i].text) == tokens_[i + 1].text.data();
}

std::vector<std::pair<std::size_t, std::string_view>> HostText::directives() const {
  std::vector<std::pair<std::size_t, std::string_view>> all;
  for (const Passage& passage : passages_) {
    if (passage.kind == Passage::Kind::directive) all.emplace_back(passage.next_token, passage.text);
  }
  return all;
}

std::size_t HostText::opening_bracket(std::size_t close) const {
  int depth = 0;
  for (std::size_t i = close; i > 0; --i) {
    if (is_any(i, {")", "]", "}"})) ++depth;
    if (opens_bracket(tokens_[i]) && --depth == 0) return i;
  }
  return 0;
}

std::size_t HostText::opening_angle(std::size_t close) const {
  int depth = 0;
  for (std::size_t i = close; i > 0 && !is_any(i, {";", "(", "[", "{"}); --i) {
    const bool follows = touches_next(i - 1);
    const bool is_shift_or_arrow = follows && ((is(i, "<") && is(i - 1, "<")) || (is(i, ">") && is(i - 1, "-")));
    const bool is_comparison = follows && is(i, "=") && is_any(i - 1, {"<", ">"});
    if (is_any(i, {")", "]", "}"})) {
      i = std::max<std::size_t>(opening_bracket(i), 1);
    } else if (is_shift_or_arrow || is_comparison) {
      i = std::max<std::size_t>(i - 1, 1);
    } else if (is(i, ">")) {
      ++depth;
    } else if (is(i, "<") && --depth == 0) {
      return i;
    }
  }
  return close;
}

std::string HostText::spelling(std::size_t begin, std::size_t end) const {
  std::string text;
  for (std::size_t i = begin; i < end; ++i) text.append(tokens_[i].text).append(touches_next(i) ? "" : " ");
  return text;
}

// What must stay of the tokens from `begin` to before `end`, so that the text after them keeps its place.
std::string HostText::remains_of(std::size_t begin, std::size_t end) const {
  std::string remains;
  const char* counted_from = tokens_[begin].text.data();
  auto passage = std::ranges::upper_bound(passages_, begin, {}, &Passage::next_token);
  for (; passage != passages_.end() && passage->next_token < end; ++passage) {
    const bool stays = passage->kind == Passage::Kind::line_marker ||
                       (passage->kind == Passage::Kind::directive && outlasts_its_code(passage->text));
    if (!stays) continue;
    remains.append(count_lines(between(counted_from, passage->text.data())), '\n').append(passage->text);
    counted_from = end_of(passage->text);
  }
  return remains.append(count_lines(between(counted_from, end_of(tokens_[end - 1].text))), '\n');
}

std::string HostText::render(const HostEdits& edits) const {
  std::string view;
  view.reserve(text_.size());
  const char* copied_to = text_.data();
  std::map<std::size_t, HostEdits::Replacement> all = edits.replacements;
  for (const auto& [token, text] : edits.insertions) {
    std::string& replacement = all.try_emplace(token, HostEdits::Replacement{token, ""}).first->second.text;
    replacement.insert(0, text + " ");
  }
  for (const auto& [begin, replacement] : all) {
    const char* start = tokens_[begin].text.data();
    if (start < copied_to) continue;
    view.append(between(copied_to, start)).append(" ").append(replacement.text).append(" ");
    copied_to = start;
    if (replacement.end == begin) continue;
    view += remains_of(begin, replacement.end);
    copied_to = end_of(tokens_[replacement.end - 1].text);
  }
  return view.append(between(copied_to, end_of(text_)));
}

std::string HostText::digest_without_lines(const HostEdits& edits) const {
  std::string stream;
  auto passage = passages_.begin();
  const auto add_passages_before = [&](std::size_t token, bool is_replaced) {
    for (; passage != passages_.end() && passage->next_token <= token; ++passage) {
      if (passage->kind == Passage::Kind::line_marker || (is_replaced && !outlasts_its_code(passage->text))) continue;
      stream.append(passage->text).append("\n");
    }
  };
  auto insertion = edits.insertions.begin();
  auto replacement = edits.replacements.begin();
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    add_passages_before(i, false);
    while (insertion != edits.insertions.end() && insertion->first < i) ++insertion;
    while (replacement != edits.replacements.end() && replacement->first < i) ++replacement;
    if (insertion != edits.insertions.end() && insertion->first == i) stream.append(insertion->second).append(" ");
    if (replacement == edits.replacements.end() || replacement->first != i) {
      stream.append(tokens_[i].text).append(touches_next(i) && !is(i + 1, "{") ? "" : " ");
      continue;
    }
    stream.append(replacement->second.text).append(" ");
    i = replacement->second.end - 1;
    add_passages_before(i, true);
  }
  add_passages_before(tokens_.size(), false);
  return digest(stream);
}

}  // namespace cukiln
