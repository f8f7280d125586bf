#pragma once

#include "compiler/hints.hpp"
#include "compiler/pass.hpp"

namespace cukiln {

/// Throws the error that tells the user why `pass` failed, in the terms of their own files.
[[noreturn]] void throw_failure(const CompileRequest& request, Runner& runner, const Pass& pass, const Hints& hints);

}  // namespace cukiln
