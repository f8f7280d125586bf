// Puts the arguments of one call into a macro's replacement list.
#pragma once

#include <functional>
#include <vector>

#include "preprocessor/macros.hpp"

namespace cukiln::pp {

struct Arguments {
  /// One for each parameter, as the call has it.
  std::vector<TokenList> written = {};
  /// Whether the call has no variable arguments, as in `F(1)`, and not even an empty one, as in `F(1,)`.
  bool are_variable_ones_absent = false;
};

/// Expands all the macros in an argument.
using ExpandArgument = std::function<TokenList(Tokens)>;

/// The replacement, with `#` and `##` applied. It is still to be scanned for more macros.
TokenList substitute(const Macro& macro, const Arguments& arguments, const ExpandArgument& expand, MacroTable& table);

/// Past the limit on the tokens that one macro's call holds at a time, this is a `SourceError`.
void check_size_of_expansion(std::size_t token_count);

}  // namespace cukiln::pp
