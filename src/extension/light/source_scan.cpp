// Headers are looked for as the host compiler does, in the folders that it has listed.
#include "extension/light/source_scan.hpp"

#include "model/limits.hpp"
#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

std::string text_of(const fs::path& path) {
  return clean_text(read_file(path, limits::kEntryBytes).value_or("")).value_or("");
}

class Scanner {
 public:
  Scanner(const fs::path& working_dir, const std::vector<std::string>& search_dirs, UserFileTest& is_user,
          TorchDirs& torch_dirs)
      : working_dir_(working_dir), search_dirs_(search_dirs), is_user_(is_user), torch_dirs_(torch_dirs) {}

  SourceScan run(const std::vector<std::string>& files, const std::vector<std::string>& definitions) {
    for (const std::string& definition : definitions) scan_definition(definition);
    scan_.files.insert(fs::canonical(waiting_.emplace_back(files.front())));
    for (const std::string& file : files) follow({.name = file, .quoted = true}, working_dir_);
    while (!waiting_.empty()) {
      const fs::path path = std::move(waiting_.back());
      waiting_.pop_back();
      scan_file(path);
    }
    for (std::vector<std::string> tested(scan_.tested_macros.begin(), scan_.tested_macros.end()); !tested.empty();) {
      const std::string macro = std::move(tested.back());
      tested.pop_back();
      for (const std::string& word : words_of_macros_[macro]) {
        if (scan_.tested_macros.insert(word).second) tested.push_back(word);
      }
    }
    return std::move(scan_);
  }

 private:
  void follow(const Include& header, const fs::path& beside) {
    std::vector<fs::path> dirs(search_dirs_.begin(), search_dirs_.end());
    if (header.quoted) dirs.insert(dirs.begin(), beside);
    for (const fs::path& dir : dirs) {
      const fs::path path = working_dir_ / dir / header.name;
      if (!is_file(path)) continue;
      if (is_user_(path)) {
        if (scan_.files.insert(fs::canonical(path)).second) waiting_.push_back(path);
      } else if (torch_dirs_.holds(path)) {
        scan_.torch_headers.emplace(header.name, path);
      }
      return;
    }
  }

  void scan_file(const fs::path& path) {
    const std::string text = text_of(path);
    for_each_token(text, [&](const Token& token) {
      if (token.is_word()) add_word(token.text);
      if (token.kind == Token::Kind::directive) scan_directive(lex_directive(token));
    });
    for (const HeaderUse& use : scan_directives(text).uses) {
      const std::optional<Include> header = spelled_header(use.operand);
      if (!header) continue;
      for (const std::string_view part : split(header->name, "/.")) add_word(part);
      follow(*header, path.parent_path());
    }
  }

  void scan_directive(const std::vector<Token>& tokens) {
    if (tokens.size() < 2) return;
    const bool is_test = tokens[0].text.starts_with("if") || tokens[0].text.starts_with("elif");
    for (const Token& token : Tokens(tokens).subspan(1)) {
      if (!token.is_word()) continue;
      add_word(token.text);
      if (is_test) scan_.tested_macros.emplace(token.text);
      if (tokens[0].is("define")) words_of_macros_[std::string(tokens[1].text)].emplace(token.text);
    }
  }

  void scan_definition(std::string_view definition) {
    const std::size_t name_end = std::min(definition.find_first_of("=("), definition.size());
    for_each_token(definition.substr(name_end), [&](const Token& token) {
      if (!token.is_word()) return;
      add_word(token.text);
      words_of_macros_[std::string(definition.substr(0, name_end))].emplace(token.text);
    });
  }

  void add_word(std::string_view word) {
    WordSet& words = scan_.words.contains(word) ? scan_.repeated_words : scan_.words;
    if (!words.contains(word)) words.emplace(word);
  }

  const fs::path& working_dir_;
  const std::vector<std::string>& search_dirs_;
  UserFileTest& is_user_;
  TorchDirs& torch_dirs_;
  SourceScan scan_;
  std::vector<fs::path> waiting_;
  std::map<std::string, WordSet> words_of_macros_;
};

}  // namespace

SourceScan scan_source(const std::vector<std::string>& files, const std::vector<std::string>& definitions,
                       const fs::path& working_dir, const std::vector<std::string>& search_dirs, UserFileTest& is_user,
                       TorchDirs& torch_dirs) {
  return Scanner(working_dir, search_dirs, is_user, torch_dirs).run(files, definitions);
}

}  // namespace cukiln
