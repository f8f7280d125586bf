// The lists hold whole names, since a project's own may look alike, as `__USE_CUDA__` and `__USE_GNU`
// do. tests/source/test_host_macros.py compares them with nvcc, and prints the names that they lack.
#include "dialect/host_macros.hpp"

#include "dialect/host_lists.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "source/host_folders.hpp"

namespace cukiln {

bool is_host_macro_of_every_source(std::string_view macro) {
  if (!macro.starts_with('_')) return false;
  static const HostList& names = read_host_list("macros.txt");
  return names.contains(macro);
}

bool is_host_macro_of_cxx_library(std::string_view macro) {
  static const HostList& names = read_host_list("macros_with_headers.txt");
  return names.contains(macro);
}

bool is_in_c_library(std::string_view path) {
  const auto [root, name] = split_root(path);
  const bool is_internal = matches_any("bits/* gnu/* asm/* asm-generic/* features-* stdc-predef.h", name);
  return root == kSystemRoot && (is_internal || stand_in(name).has_value());
}

}  // namespace cukiln
