// Starts from the macros that the real headers may define, and adds those defined in terms of them until none is left.
#include "compiler/unknown_macros.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "dialect/host_macros.hpp"
#include "dialect/include_guards.hpp"
#include "dialect/stand_ins.hpp"
#include "model/virtual_path.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The operands of `__has_builtin`, of which cukiln/has_feature.h knows the usual ones.
constexpr std::string_view kBuiltins = "__builtin_* __is_* __atomic_* __sync_*";

// The predefined macros of g++ that cukiln/predefined.h leaves out. They are about types that no GPU has.
constexpr std::string_view kUnlistedMacros = "__DEC32_* __DEC64_* __DEC128_* __FLT32* __FLT64* __FLT128_*";

struct KnownMacros {
  std::set<std::string, std::less<>> defined;
  /// The names of the headers that stand-ins have replaced.
  std::vector<std::string> replaced_headers;
  bool tests_for_builtins = false;
  /// A library's real headers include more of the C and C++ libraries than NVRTC reads.
  bool reads_libraries = false;
  /// The macros that flags leave undecided, those of the host's libraries, and those made of unknown ones.
  std::set<std::string, std::less<>> derived_from_unknown;
  /// The answers of `may_define` so far.
  std::map<std::string, bool, std::less<>> may_be_in_header;

  bool is_unknown(std::string_view macro) {
    if (derived_from_unknown.contains(macro)) return true;
    if (tests_for_builtins && matches_any(kBuiltins, macro))
      return !defined.contains(fmt::format("__cukiln_answer{}", macro));
    // The macros of those headers all have an underscore.
    if (defined.contains(macro) || !contains(macro, "_")) return false;
    if (is_include_guard(macro)) return reads_libraries;
    const auto [answer, is_new] = may_be_in_header.try_emplace(std::string(macro));
    const auto may_define_it = [&](const std::string& header) { return may_define(header, macro); };
    if (is_new)
      answer->second = matches_any(kUnlistedMacros, macro) || std::ranges::any_of(replaced_headers, may_define_it);
    return answer->second;
  }
};

// The macros of the host's libraries that the source tests. It makes no difference if the source goes on to define one,
// since under nvcc the test would have found the library's.
std::set<std::string, std::less<>> tested_host_macros(const Environment& environment, const KnownMacros& macros,
                                                      std::span<const pp::PastedTest> pasted_tests) {
  const bool includes_cxx_library =
      environment.includes_torch() ||
      std::ranges::any_of(macros.replaced_headers, [](const std::string& header) { return !contains(header, "."); });
  const auto is_host_macro = [&](std::string_view name) {
    const bool is_listed =
        is_host_macro_of_every_source(name) || (includes_cxx_library && is_host_macro_of_cxx_library(name));
    return is_listed && !macros.defined.contains(name);
  };
  std::set<std::string, std::less<>> found;
  for (const pp::PastedTest& test : pasted_tests) {
    if (is_source_path(test.path) && is_host_macro(test.name)) found.insert(test.macro);
  }
  std::vector<std::string_view> names;
  std::ranges::copy_if(environment.words().in_directives(), std::back_inserter(names), is_host_macro);
  if (names.empty()) return found;

  // The C library's own headers are read where the system has them, and define some of these.
  for (const auto& [path, file] : environment.source_files()) {
    if (!is_in_c_library(path)) continue;
    for (const auto& define : scan_defines(file->text)) std::erase(names, define.first);
  }
  for (const auto& [path, file] : environment.source_files()) {
    if (is_in_c_library(path)) continue;
    for_each_directive(file->text, [&](const Token& directive) {
      for (const Token& word : lex_directive(directive)) {
        if (has(names, word.text)) found.emplace(word.text);
      }
    });
  }
  return found;
}

// A macro that expands to a statement is only ever tested for being defined.
bool is_value(const std::vector<std::string_view>& replacement) {
  return !has(replacement, ";") && !has(replacement, "{") && !has(replacement, "__VA_ARGS__");
}

}  // namespace

IsUnknown find_unknown_macros(const Environment& environment, std::span<const pp::PastedTest> pasted_tests) {
  const auto macros = std::make_shared<KnownMacros>();
  for (const std::string& flag : environment.unit().key.options) macros->defined.emplace(macro_of(flag));
  macros->replaced_headers = environment.replaced_headers();
  macros->reads_libraries = environment.reads_libraries();
  macros->derived_from_unknown = environment.undecided_macros();
  macros->tests_for_builtins = environment.words().in_directives().contains("__has_builtin");
  macros->derived_from_unknown.merge(tested_host_macros(environment, *macros, pasted_tests));
  for (const pp::PastedTest& test : pasted_tests) {
    if (is_source_path(test.path) && macros->is_unknown(test.name)) macros->derived_from_unknown.insert(test.macro);
  }
  // Most sources name none, and need no more than this.
  const auto is_named = [&] {
    return std::ranges::any_of(environment.words().in_directives(),
                               [&](std::string_view word) { return macros->is_unknown(word); });
  };
  if (!is_named()) return {};

  decltype(scan_defines("")) defines;
  for (const FilesByVirtualPath* files : {&environment.source_files(), &environment.stand_ins()}) {
    for (const auto& [path, file] : *files) std::ranges::move(scan_defines(file->text), std::back_inserter(defines));
  }
  for (const auto& [name, replacement] : defines) macros->defined.emplace(name);
  if (!is_named()) return {};

  IsUnknown is_unknown = [macros](std::string_view macro) { return macros->is_unknown(macro); };
  std::size_t count_before = 0;
  do {
    count_before = macros->derived_from_unknown.size();
    for (const auto& [name, replacement] : defines) {
      // In `#define SQRT __builtin_sqrtl`, the builtin is called and not tested for.
      const auto is_unknown_value = [&](std::string_view word) {
        return is_unknown(word) && (!matches_any(kBuiltins, word) || has(replacement, "__has_builtin"));
      };
      if (is_value(replacement) && std::ranges::any_of(replacement, is_unknown_value))
        macros->derived_from_unknown.emplace(name);
    }
  } while (macros->derived_from_unknown.size() > count_before);
  return is_unknown;
}

bool has_undecidable_tests(const Environment& environment) {
  const IsUnknown is_unknown = find_unknown_macros(environment);
  return is_unknown && std::ranges::any_of(environment.source_files(), [&](const auto& item) {
           return !find_undecidable_tests(item.second->text, is_unknown).empty();
         });
}

}  // namespace cukiln
