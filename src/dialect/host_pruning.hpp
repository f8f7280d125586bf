// Takes the declarations that a file cannot use out of its system headers, so that the host compiler need not parse
// them.
//
// It goes by names alone. Once code that stays has a word, every declaration of that name stays too, in every namespace
// and class. So each lookup finds what it would have found, and the compiler makes the same code.
#pragma once

#include <string>
#include <string_view>

#include "dialect/host_text.hpp"

namespace cukiln {

/// Preprocessed `text` with the user's files whole, and every line where it was. `other_code` will be compiled with it.
std::string without_unused_declarations(std::string text, const IsUserFile& is_user_file,
                                        std::string_view other_code = {});

}  // namespace cukiln
