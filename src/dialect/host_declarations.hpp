// Finds the declarations of system headers that do nothing unless code names them.
//
// It knows no types, and lists only the forms that it is sure of. Whatever it does not list stays in the text.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "dialect/host_text.hpp"

namespace cukiln {

/// The name that all literal operators go by.
inline constexpr std::string_view kLiteralOperator = "\"\"";

struct OptionalDeclaration {
  /// Its tokens are those from `begin` to before `end`.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// Code can use it only by one of these. An operator or a constructor has none.
  std::vector<std::string_view> names = {};
  /// It cannot be used unless all of these classes are: the class of a member that is defined outside it, or those
  /// that a specialisation or an operator template is for.
  std::vector<std::string_view> classes = {};
  bool is_member = false;
};

struct OptionalDeclarations {
  /// In the order of the text, so a class is followed by its members.
  std::vector<OptionalDeclaration> list;
  /// Whether some code instantiates a whole class, which uses its members without naming them.
  bool instantiates_class = false;
};

/// All the files of `text` must have been split into tokens.
OptionalDeclarations find_optional_declarations(const HostText& text);

}  // namespace cukiln
