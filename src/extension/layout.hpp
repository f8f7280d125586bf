// Checks that a compiled kernel is the one that its stub stands for, and reads its parameters as the host wrote them.
//
// The host's layout has a row for each parameter, each followed by the rows of its fields, or of the fields of the
// struct that it points to. It is stored by columns: all the depths, then the names, offsets, sizes, alignments,
// classes and sizes of pointees. A name is an index into `FileDescription::member_names`.
#pragma once

#include <string>

#include "extension/description.hpp"
#include "model/entry.hpp"

namespace cukiln {

/// How the parameters of `kernel` differ from those of `stub`, in words; empty if they do not.
std::string layout_difference(const FileDescription& file, const StubDescription& stub, const KernelRecord& kernel);

/// How their symbols differ, likewise.
std::string symbol_difference(const StubDescription& stub, const KernelRecord& kernel);

/// Whether a class of a library, by its demangled name, may be laid out otherwise under NVRTC in ways that no check
/// could see, such as in the order of its private members.
bool may_differ_on_device(std::string_view class_name);

}  // namespace cukiln
