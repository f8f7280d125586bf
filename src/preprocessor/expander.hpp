// Reads tokens, and replaces the macros among them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "preprocessor/substitution.hpp"

namespace cukiln::pp {

/// The file that an expander reads, and the run that it belongs to.
class ExpanderHost {
 public:
  virtual ~ExpanderHost() = default;

  /// The next token that is neither in a directive nor in a skipped branch. It is an end after the last file.
  virtual Token next_token() = 0;
  [[nodiscard]] virtual bool is_at_parenthesis() const = 0;

  /// The line that is being read.
  virtual Place place() = 0;

  virtual MacroTable& table() = 0;
  /// Whether g++'s extensions are off, as they are under `-std`.
  [[nodiscard]] virtual bool is_strict() const = 0;
  /// Counts work towards the run's limit.
  virtual void count_tokens(std::size_t count) = 0;
};

class Expander {
 public:
  /// Expands the host's files.
  explicit Expander(ExpanderHost& host) : host_(host) {}

  /// Expands only `tokens`, which must outlive it.
  Expander(ExpanderHost& host, Tokens tokens) : host_(host) { contexts_.push_back({.rest = tokens, .is_bound = true}); }

  /// The next token of the result, which may be padding.
  Token next();

  /// These two pass over padding. The second does not expand a macro.
  Token next_with_text();
  Token next_as_written();

  /// All the rest of the result.
  TokenList rest();

  /// The value of `__LINE__` at `use`.
  [[nodiscard]] std::uint32_t line_at(const Token& use) const;

  /// The macro in the file whose call is being expanded.
  [[nodiscard]] const Token& outermost() const { return outermost_; }

 private:
  /// Tokens that are read before any in the contexts below.
  struct Context {
    TokenList owned = {};
    Tokens rest = {};
    /// The macro that they replace, if any.
    Name* name = nullptr;
    /// Nothing after them may be read, since they are an argument or a directive.
    bool is_bound = false;
  };

  Token read();
  void push(TokenList tokens, Name* name);
  void pop();
  bool find_parenthesis();
  Arguments read_arguments(const Token& use, const Macro& macro);
  TokenList expand_argument(Tokens argument);
  TokenList replacement_of(const Token& use, const Macro& macro);
  void hold_tokens(std::size_t count);

  ExpanderHost& host_;
  std::vector<Context> contexts_;
  /// How many calls are having their arguments expanded, one inside the other.
  std::size_t depth_ = 0;
  Token outermost_;
  /// Whether an imitated macro in the arguments of that call has expanded to nothing, and so has left no token to mark.
  bool has_vanished_imitation_ = false;
  /// The tokens of the contexts, and of the arguments of the calls that are being expanded.
  std::size_t held_tokens_ = 0;
};

}  // namespace cukiln::pp
