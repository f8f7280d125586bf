// Macros, as their definitions give them, and the table of those that are defined.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "preprocessor/token.hpp"

namespace cukiln::pp {

/// One item of a macro's replacement list: a token, a parameter, or a `__VA_OPT__`.
struct Part {
  enum class Kind : std::uint8_t { token, parameter, if_arguments };

  Token token;
  Kind kind = Kind::token;
  /// Whether `#` stands before it, and whether `##` stands after it.
  bool is_stringified = false;
  bool is_pasted_to_next = false;
  std::uint32_t parameter = 0;
  /// What a `__VA_OPT__` holds.
  std::vector<Part> parts = {};
};

class Expander;

struct Macro {
  bool is_function_like = false;
  /// Its last parameter takes all further arguments.
  bool is_variadic = false;
  /// See `Imitations`.
  bool is_imitated = false;
  std::size_t parameter_count = 0;
  std::vector<Part> parts = {};
  /// Set for a macro such as `__LINE__`, which has no parts. It gives the text of the one token that replaces `use`.
  std::function<std::string(Expander& expander, const Token& use)> compute = {};
};

/// Reads what follows the name in a `#define`.
Macro read_macro(Tokens definition);

bool are_alike(const Macro& a, const Macro& b);

class MacroTable {
 public:
  /// The text of `word` must outlive the table.
  Name& name(std::string_view word) { return names_[word]; }

  /// Holds `text` for as long as the table lives.
  std::string_view keep(std::string text);

  void define(Name& name, Macro macro) { name.macro = &macros_.emplace_back(std::move(macro)); }

  /// The names that are macros now, sorted.
  [[nodiscard]] std::vector<std::string> macro_names() const;

  /// These two do what `#pragma push_macro` and `#pragma pop_macro` do.
  void push(Name& name) { pushed_[&name].push_back(name.macro); }
  void pop(Name& name);

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<std::string_view, Name> names_{&memory_};
  /// A definition is never deleted, since a directive among a call's arguments may undefine the macro that is called.
  std::deque<Macro> macros_;
  std::deque<std::string> texts_;
  std::size_t text_bytes_ = 0;
  std::map<const Name*, std::vector<const Macro*>> pushed_;
};

}  // namespace cukiln::pp
