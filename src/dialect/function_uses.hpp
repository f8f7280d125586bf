// Finds where code uses a function of a library in another way than by a plain call. Only such a use can show that the
// stand-ins declare the function otherwise than the real headers do, or not at all.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "source/source_words.hpp"

namespace cukiln {

/// What the tokens of preprocessed code cannot tell about a name.
struct NameQuestions {
  /// Whether the libraries' code, which is not among the tokens, has it.
  std::function<bool(std::string_view)> is_in_library;
  /// Whether a header whose functions no list has may declare a global function of that name.
  std::function<bool(std::string_view)> may_be_unlisted;
  /// The namespaces in which the call at a token may find a function of a library; see lacked_namespaces.hpp.
  std::function<std::vector<std::string_view>(const Token&)> lacked_namespaces_with;
};

/// What cannot be told from the tokens counts as a use.
struct FunctionUses {
  /// Adds the uses in all the files of `words`, but for those of names that `##` makes.
  void add_files(const SourceWords& words);

  void add_preprocessed(Tokens code, const NameQuestions& questions);

  /// Declares each of `tested` and `tested_in_lacked_namespaces`, so that a call which could reach the library's
  /// function is an error.
  [[nodiscard]] std::string declarations() const;

  /// The same for `tested_in_torch`.
  [[nodiscard]] std::string torch_declarations() const;

  /// The functions that only the host has, and whose calls a template may test for.
  std::set<std::string, std::less<>> tested;
  std::set<std::string, std::less<>> tested_in_torch;
  /// Each is a namespace and a name.
  std::set<std::pair<std::string, std::string>> tested_in_lacked_namespaces;
  /// Whether code may see the type of `malloc`, `free`, `memcpy`, `memset` or `clock`, as it does through a pointer.
  bool sees_type_of_c_function = false;
  /// The same, for a function such as `sinf`.
  bool sees_type_of_math_function = false;
};

/// Those of the words that `FunctionUses` looks for which start in this way.
std::span<const std::string_view> watched_words_that_start_with(std::string_view start);

}  // namespace cukiln
