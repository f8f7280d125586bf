// The last step of a compile, which describes its code in a cache entry.
#pragma once

#include "compiler/specific_build.hpp"
#include "compiler/translation.hpp"

namespace cukiln {

/// What the compile has read so far, except for the stand-in headers: those change only with cukiln's revision.
std::vector<Input> inputs_to_check(const Compilation& compilation);

/// The entry for `code`, with the kernels, constants and log of `translation`, and with all the compile's inputs. It
/// may run the compiler again.
EntryPtr build_entry(const Translation& translation, ModuleCode code, SpecificBuild& specific_build);

}  // namespace cukiln
