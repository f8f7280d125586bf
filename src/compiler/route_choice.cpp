// Each test may be true of a source that needs no view, which costs only time. None is false of one that does.
#include "compiler/route_choice.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "dialect/imitated_macros.hpp"
#include "dialect/layout_edits.hpp"
#include "dialect/macro_calls.hpp"
#include "dialect/nvrtc_edits.hpp"
#include "dialect/stand_ins.hpp"
#include "source/options.hpp"
#include "source/renamed_math.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// NVRTC would take these in a source as it is written, but not with the meaning that they have under nvcc.
constexpr auto kWordsForDeviceView = std::to_array<std::string_view>(
    {"__COUNTER__", "__VA_OPT__", "push_macro", "no_unique_address", "__no_unique_address__", "gnu", "__gnu__",
     "vector_size", "__vector_size__", "cleanup", "__cleanup__", "ms_struct", "__BASE_FILE__", "__INCLUDE_LEVEL__",
     "__FILE_NAME__", "carries_dependency", "__nodiscard__"});

// These may have such a meaning, depending on where they stand.
constexpr auto kLayoutWords =
    std::to_array<std::string_view>({"__align__", "aligned", "__aligned__", "packed", "__packed__", "pack", "_Pragma"});

constexpr std::string_view kHeadersOfHostCode =
    "torch/* pybind11/* Python.h ATen/ATen.h ATen/cuda/CUDAContext.h c10/cuda/CUDAGuard.h c10/cuda/CUDAStream.h "
    "iostream vector string thrust/device_vector.h fmt/* spdlog/* nlohmann/* nanobind/*";

bool has_word_among(const Environment& environment, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return environment.words().all().contains(word); });
}

bool always_includes_host_header(const HeaderUse& use) {
  const std::optional<Include> header = spelled_header(use.operand);
  return use.need == HeaderUse::Need::always && header && !header->quoted && is_header_of_host_code(header->name);
}

// NVRTC reads the name expressions wherever the source first ends, which is too soon if it includes itself.
bool may_include_itself(const Environment& environment, const std::vector<HeaderUse>& uses) {
  const auto is_computed = [](const HeaderUse& use) { return !spelled_header(use.operand); };
  return environment.words().all().contains("__FILE__") && std::ranges::any_of(uses, is_computed);
}

bool would_math_macros_show(const Environment& environment) {
  return std::ranges::any_of(kRenamedMath, [&](std::string_view name) {
    if (!environment.words().all().contains(name)) return false;
    if (has_word_among(environment, kNamesOfFunction)) return true;
    const auto is_disturbed = [&](const auto& item) { return is_disturbed_by_renaming(item.second->text, name); };
    return is_disturbed_by_renaming(macro_directives(environment.unit().key.options), name) ||
           std::ranges::any_of(environment.source_files(), is_disturbed);
  });
}

bool may_layouts_differ(const Environment& environment) {
  if (!has_word_among(environment, kLayoutWords)) return false;
  Snapshot& snapshot = environment.unit().snapshot;
  const auto has_odd_layout = [&](const std::string& path) {
    const SourcePtr file = snapshot.read(path).file;
    return file && may_need_layout_edits(edited_header(path, *file));
  };
  return may_need_layout_edits(snapshot.tree().source->text) ||
         std::ranges::any_of(snapshot.named_paths(), has_odd_layout);
}

bool may_macros_differ(const Environment& environment) {
  if (may_conditions_differ(environment.words())) return true;
  const auto is_librarys_macro = [&](std::string_view word) {
    return has(kRenamedMath, word) || word == "__null" || is_imitated_by_nvrtc(word) ||
           environment.may_lack_macro(word) || environment.defines_macro(word);
  };
  const MacroCallCheck check(environment.words(), environment.line_macros(), gnu_extensions_of(environment.unit()),
                             is_librarys_macro);
  std::vector<SourcePtr> files{environment.other_text()};
  for (const auto& [path, file] : environment.source_files()) files.push_back(file);
  std::atomic<bool> may_differ = false;
  for_each_in_parallel(files.size(), kScannedFilesPerThread, [&](std::size_t i) {
    if (!may_differ && check.may_differ(files[i])) may_differ = true;
  });
  return may_differ;
}

}  // namespace

bool needs_device_view(const Environment& environment) {
  if (has_word_among(environment, kWordsForDeviceView)) return true;
  const std::string& source = environment.unit().snapshot.tree().source->text;
  const std::vector<HeaderUse> uses = scan_directives(source).uses;
  if (has_unconditional_launch(source) || std::ranges::any_of(uses, always_includes_host_header)) return true;
  return may_include_itself(environment, uses) || would_math_macros_show(environment) ||
         may_layouts_differ(environment) || may_macros_differ(environment);
}

bool is_header_of_host_code(std::string_view name) {
  return matches_any(kHeadersOfHostCode, name) || !unlisted_functions_of(name).empty();
}

}  // namespace cukiln
