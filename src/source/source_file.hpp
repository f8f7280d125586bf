// The text of a source or a header, in the one form in which it is hashed and compiled.
#pragma once

#include <memory>
#include <string>

#include "util/file.hpp"

namespace cukiln {

struct FileDeclarations;

/// The text of a source or header, with no byte order mark and with LF ending its lines.
struct SourceFile {
  std::string text;
  std::string digest;
  /// Only `declarations_of` uses this, under its lock.
  mutable std::shared_ptr<const FileDeclarations> declarations = {};
};

using SourcePtr = std::shared_ptr<const SourceFile>;

/// Cleans `bytes`, and shares the result with every other holder of the same text. Throws a `CompileError` about
/// `name` if they are not text, or if they pass the size limit.
SourcePtr make_source(std::string bytes, const std::string& name);

/// `make_source` for a file; null if there is none. Throws `CompileError` if it cannot be read.
SourcePtr read_source(const fs::path& path);

}  // namespace cukiln
