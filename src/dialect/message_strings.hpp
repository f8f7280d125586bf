// Tells which strings are only shown to a person or read as code, so that their spelling cannot change a result.
#pragma once

#include <cstddef>
#include <set>

#include "dialect/syntax.hpp"

namespace cukiln {

/// The tokens of the string that has the mark of imitated_macros.hpp at `mark`: all the literals that join to make it.
TokenRange string_around(const Syntax& syntax, std::size_t mark);

/// The marks of the strings that are such messages. The code must be preprocessed.
std::set<std::size_t> find_marks_of_messages(const Syntax& syntax);

}  // namespace cukiln
