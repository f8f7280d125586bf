#pragma once

#include <memory>
#include <string>

#include "util/file.hpp"

namespace cukiln {

/// The text of a source or header, with no byte order mark and with LF ending its lines.
struct SourceFile {
  std::string text;
  std::string digest;
};

using SourcePtr = std::shared_ptr<const SourceFile>;

/// Cleans `bytes`, and shares the result with every other holder of the same text. Bytes that are not text, or past the
/// size limit, are a `CompileError` about `name`.
SourcePtr make_source(std::string bytes, const std::string& name);

/// `make_source` for a file; null if there is none. A file that cannot be read is a `CompileError`.
SourcePtr read_source(const fs::path& path);

}  // namespace cukiln
