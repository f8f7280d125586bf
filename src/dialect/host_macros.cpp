// The lists in host_macros/ hold whole names, since a project's own may look alike, as `__USE_CUDA__` and `__USE_GNU`
// do. tests/source/test_host_macros.py compares them with nvcc, and prints the names that they lack.
#include "dialect/host_macros.hpp"

#include <unordered_set>

#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"
#include "util/embedded.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Names = std::unordered_set<std::string_view>;

// The result is never destroyed, since other threads may still compile during exit.
const Names& read_names(std::string_view file) {
  const std::vector<std::string_view> names = split(embedded_file(file).value_or(""), kSpaces);
  return *new Names(names.begin(), names.end());
}

}  // namespace

bool is_host_macro_of_every_source(std::string_view macro) {
  if (!macro.starts_with('_')) return false;
  static const Names& names = read_names("src/dialect/host_macros/always.txt");
  return names.contains(macro);
}

bool is_host_macro_of_cxx_library(std::string_view macro) {
  static const Names& names = read_names("src/dialect/host_macros/with_headers.txt");
  return names.contains(macro);
}

bool is_in_c_library(std::string_view path) {
  const auto [root, name] = split_root(path);
  const bool is_internal = matches_any("bits/* gnu/* asm/* asm-generic/* features-* stdc-predef.h", name);
  return root == kSystemRoot && (is_internal || stand_in(name).has_value());
}

}  // namespace cukiln
