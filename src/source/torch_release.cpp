// The table was made by comparing the headers of every release from 2.4 to 2.16. A later one is taken to be as 2.16.
#include "source/torch_release.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cukiln/error.hpp>

#include "model/virtual_path.hpp"
#include "source/lexer.hpp"
#include "source/source_file.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

/// The major, minor and patch numbers.
using Release = std::array<int, 3>;

struct Change {
  /// The file of this name defines `__cukiln_torch_` and the name. Its value is 0 before the first change.
  std::string_view name;
  Release since;
  int value = 1;
};

// These change results.
constexpr auto kChangesOfResults = std::to_array<Change>({
    {"has_quiet_e5m2", {2, 5}},
    {"divides_complex_in_float", {2, 5}},
    {"saturates_fp8", {2, 13}},
    {"returns_old_bfloat16", {2, 14}},
    {"has_signaling_bfloat16", {2, 15}},
    {"has_wide_fnuz_error", {2, 15}},
    {"rounds_doubles_once", {2, 16}},
    {"rounds_e8m0_by_two_bits", {2, 16}},
});

// These change names, layouts and the sign of a zero that nobody asked to write. With no torch, nothing can disagree
// with those of the newest release.
constexpr auto kOtherChanges = std::to_array<Change>({
    {"has_offsets_in_std_array", {2, 6}},
    {"has_wide_philox_offset", {2, 10}},
    {"has_isinf_on_e4m3", {2, 12}},
    {"has_divider_in_c10", {2, 16}},
    {"pairs_with_negative_zero", {2, 16}},
    {"dtype_count", {0, 0}, 37},
    {"dtype_count", {2, 6}, 44},
    {"dtype_count", {2, 7}, 45},
    {"dtype_count", {2, 8}, 46},
    {"dtype_count", {2, 14}, 47},
    {"dtype_count", {2, 16}, 48},
});

constexpr Release kNewestRelease{2, 16};

// Where the version's macros are, in later releases and in earlier ones. The last is for the folder of torch's C++ API.
constexpr auto kVersionHeaders = std::to_array<std::string_view>(
    {"torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h", "torch/version.h"});

// Whatever follows the numbers, such as "+cu130" or "a0", is ignored.
std::optional<Release> parse_release(std::string_view text) {
  Release release{};
  const std::vector<std::string_view> parts = split(text, ".");
  if (parts.size() < 2) return std::nullopt;
  for (std::size_t i = 0; i < std::min(parts.size(), release.size()); ++i) {
    const auto parsed = std::from_chars(parts[i].data(), parts[i].data() + parts[i].size(), release[i]);
    if (parsed.ec != std::errc() || release[i] < 0) return std::nullopt;
  }
  return release;
}

std::string flag_of(const Release& release) { return fmt::format("{}{}", kTorchReleaseFlag, fmt::join(release, ".")); }

// By the line `#define TORCH_VERSION "2.11.0"`.
std::optional<Release> release_in(const fs::path& include_dir) {
  for (const std::string_view name : kVersionHeaders) {
    std::error_code error;
    if (!fs::is_regular_file(include_dir / name, error)) continue;
    const SourcePtr header = read_source(include_dir / name);
    for (const Token& token : header ? lex(header->text) : std::vector<Token>()) {
      if (token.kind != Token::Kind::directive) continue;
      const std::vector<Token> words = lex_directive(token);
      if (words.size() >= 3 && words[0].is("define") && words[1].is("TORCH_VERSION"))
        return parse_release(words.back().text.substr(1));
    }
  }
  return std::nullopt;
}

// The last flag counts.
std::optional<Release> release_of(std::span<const std::string> host_flags) {
  std::optional<Release> release;
  for (const std::string_view flag : host_flags) {
    if (flag.starts_with(kTorchReleaseFlag)) release = parse_release(flag.substr(kTorchReleaseFlag.size()));
  }
  return release;
}

int value_in(std::span<const Change> changes, std::string_view name, const Release& release) {
  int value = 0;
  for (const Change& change : changes) {
    if (change.name == name && change.since <= release) value = change.value;
  }
  return value;
}

// A macro that the options define stands.
std::string version_macros(const Release& release) {
  const auto define = [](std::string_view ending, const auto& value) {
    return fmt::format("#ifndef TORCH_VERSION{0}\n#define TORCH_VERSION{0} {1}\n#endif\n", ending, value);
  };
  return define("_MAJOR", release[0]) + define("_MINOR", release[1]) + define("_PATCH", release[2]) +
         define("", fmt::format("\"{}\"", fmt::join(release, ".")));
}

}  // namespace

std::string torch_release_flag(std::string_view text) {
  const std::optional<Release> release = parse_release(text);
  if (!release) throw ArgumentError(fmt::format("`{}{}` names no release, such as 2.11.0", kTorchReleaseFlag, text));
  return flag_of(*release);
}

std::optional<std::string> find_torch_release_flag(std::span<const fs::path> include_dirs,
                                                   std::span<const fs::path> package_dirs) {
  std::vector<fs::path> dirs(include_dirs.begin(), include_dirs.end());
  for (const fs::path& dir : package_dirs) dirs.push_back(dir / "torch" / "include");
  for (const fs::path& dir : dirs) {
    std::error_code error;
    if (!fs::is_directory(dir / "torch", error)) continue;
    if (const std::optional<Release> release = release_in(dir)) return flag_of(*release);
  }
  return std::nullopt;
}

std::string torch_file(std::span<const std::string> host_flags, std::string_view name) {
  name.remove_prefix(kTorchFilePrefix.size());
  const std::optional<Release> release = release_of(host_flags);
  if (name == "version") return release ? version_macros(*release) : fmt::format("// {}\n", kUnknownTorchRelease);
  const auto define = [&](const auto& value) { return fmt::format("#define __cukiln_torch_{} {}\n", name, value); };
  if (std::ranges::find(kChangesOfResults, name, &Change::name) == kChangesOfResults.end())
    return define(value_in(kOtherChanges, name, release.value_or(kNewestRelease)));
  return release ? define(value_in(kChangesOfResults, name, *release))
                 : define(fmt::format("{}()", kUnknownTorchRelease));
}

bool lacks_torch_release(const SourceTree& tree, const Input& input) {
  const std::size_t root = input.path.find(fmt::format("{}/{}", kFlagsRoot, kTorchFilePrefix));
  // A recording has the files themselves.
  if (root == std::string::npos || tree.is_closed) return false;
  if (!release_of(tree.host_flags)) return true;
  const std::string unknown = torch_file({}, input.path.substr(root + kFlagsRoot.size() + 1));
  return contains(unknown, kUnknownTorchRelease) && make_source(unknown, input.path)->digest == input.digest;
}

}  // namespace cukiln
