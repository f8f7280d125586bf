#include "manifest/plan.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <system_error>

#include "manifest/manifest_file.hpp"
#include "manifest/recording.hpp"
#include "model/limits.hpp"
#include "util/text.hpp"

namespace cukiln {

std::string read_description(const fs::path& path, std::uint64_t limit) {
  try {
    auto bytes = read_file(path, limit);
    if (!bytes) throw FormatError(fmt::format("there is no file {}", path.native()));
    if (auto text = clean_text(std::move(*bytes))) return std::move(*text);
    throw FormatError(fmt::format("{} {}", path.native(), kNotText));
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_too_large) throw FormatError(fmt::format("cannot read {}", error.what()));
    throw FormatError(fmt::format("{} is larger than the limit of {}", path.native(), size_text(limit)));
  }
}

Plan read_plan(const fs::path& path) {
  const std::string text =
      read_description(path, path.extension() == ".toml" ? limits::kIndexBytes : limits::kEntryBytes);
  // No TOML file starts with a brace.
  return trim(text).starts_with('{') ? parse_recording(text, path) : parse_manifest(text, path);
}

}  // namespace cukiln
