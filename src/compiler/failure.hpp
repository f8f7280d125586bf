// What the user is told of a compile: its warnings, or why it failed.
#pragma once

#include "compiler/translation.hpp"

namespace cukiln {

/// The messages of `log` about the user's code, each with its line of source, and with virtual paths.
std::string source_log(const Translation& translation, const Log& log);

/// That of the translation's last run, with the paths that the user knows.
std::string log_as_shown(const Translation& translation);

/// Throws the error that tells the user why the translation failed, in the terms of their own files.
[[noreturn]] void throw_failure(const Translation& translation);

/// Throws a `CompileError` if a translation that has succeeded has warnings, and its flags make those errors.
void check_warnings(const Translation& translation);

/// Throws a `CompileError` if the device code depends on the release of torch, and that is not known.
void check_torch_release(const Translation& translation);

}  // namespace cukiln
