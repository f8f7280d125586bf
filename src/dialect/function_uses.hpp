// Finds where code uses a function of the C or C++ library in another way than by calling it. Only such a use can show
// that the stand-ins declare the function otherwise than the real headers do.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "source/source_words.hpp"

namespace cukiln {

/// It may find too much, but never too little.
struct FunctionUses {
  /// Adds the uses in `files`, which are among those of `words`.
  void add_files(std::span<const SourcePtr> files, const SourceWords& words);

  void add_preprocessed(std::string_view code);

  /// Declares each of `tested` so that a call which could reach the library's function is an error.
  [[nodiscard]] std::string declarations() const;

  /// The functions that only the host has, and whose calls stand in a `decltype` or its like.
  std::set<std::string, std::less<>> tested;
  /// Whether code may see the type of `malloc`, `free`, `memcpy`, `memset` or `clock`, as it does through a pointer.
  bool sees_type_of_c_function = false;
  /// The same, for a function such as `sinf`.
  bool sees_type_of_math_function = false;
};

}  // namespace cukiln
