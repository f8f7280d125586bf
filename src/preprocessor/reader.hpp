// Reads a source and its headers, and carries out their directives.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "preprocessor/expander.hpp"
#include "preprocessor/headers.hpp"
#include "preprocessor/output.hpp"

namespace cukiln::pp {

class Reader final : public ExpanderHost {
 public:
  explicit Reader(const Input& input);

  Result run();

 private:
  /// An `#if` whose `#endif` has not been read.
  struct Conditional {
    Place place;
    /// The offset at which its current branch starts.
    std::size_t branch_start = 0;
    bool has_taken_branch = false;
    bool has_else = false;
  };

  struct OpenFile {
    FoundHeader found;
    Scanner scanner;
    /// What `#line` has made of its path, and has added to its lines.
    std::string_view shown_path;
    std::uint32_t line_offset = 0;
    std::vector<Conditional> conditionals = {};
  };

  // reader.cpp
  Token next_token() override;
  [[nodiscard]] bool is_at_parenthesis() const override { return files_.back().scanner.is_at_parenthesis(); }
  Place place() override;
  MacroTable& table() override { return table_; }
  [[nodiscard]] bool is_strict() const override { return input_.is_strict; }
  void count_tokens(std::size_t count) override;
  OpenFile& file() { return files_.back(); }
  Token next_in_line();
  TokenList rest_of_line();
  void open(FoundHeader found);
  void read_text(std::string_view path, std::string text);
  void read_open_files();
  [[nodiscard]] bool is_imitated_string(const Token& token) const;
  void close_file();
  void write_pragma_operator(Expander& expander, const Token& keyword);
  void report(std::string_view severity, std::string_view message, const Place& place);

  // directives.cpp
  void read_directive(const Scanner& start);
  void define();
  Name& read_macro_name();
  void include(std::string_view directive);
  void set_line(Tokens operands);
  void read_pragma(std::uint32_t line);
  bool obey_pragma(Tokens words);
  std::string text_for_compiler(Tokens pragma);

  // conditionals.cpp
  bool read_conditional(std::string_view directive, const Scanner& start);
  bool is_true(std::string_view directive);
  TokenList read_condition();
  void skip_branch();

  // builtin_macros.cpp
  void define_builtin_macros();
  static std::string read_header_name(Expander& expander);

  const Input& input_;
  MacroTable table_;
  Headers headers_;
  /// The texts that are no files.
  std::deque<Header> texts_;
  std::vector<OpenFile> files_;
  /// The identities of the files that have `#pragma once`.
  std::set<std::string_view> read_once_;
  Output output_;
  Result result_;
  std::size_t token_count_ = 0;
  std::size_t counter_ = 0;
};

}  // namespace cukiln::pp
