// The scanners of source take any text, and each header that they find is spelled in it.
#include <cstdint>
#include <cstdlib>

#include "dialect/directive_edits.hpp"
#include "dialect/function_uses.hpp"
#include "dialect/literal_edits.hpp"
#include "dialect/macro_calls.hpp"
#include "source/declarations.hpp"
#include "source/header_macros.hpp"
#include "source/includes.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const cukiln::Directives directives = cukiln::scan_directives(text);
  cukiln::HeaderMacros macros;
  for (const std::string_view definition : directives.definitions) macros.define(definition);
  for (const cukiln::HeaderUse& use : directives.uses) {
    const auto header = cukiln::spelled_header(use.operand);
    if (header && text.find(header->name) == std::string_view::npos) std::abort();
    if (!header) static_cast<void>(macros.headers_named_by(use.operand));
  }
  const std::vector<cukiln::Token> tokens = cukiln::lex(text);
  cukiln::scan_kernels(tokens);
  cukiln::scan_variables(tokens);
  cukiln::scan_members(tokens);
  cukiln::with_portable_lines(text, cukiln::GnuExtensions::on);
  cukiln::with_portable_literals(text);
  cukiln::SourceWords words;
  const auto file = std::make_shared<const cukiln::SourceFile>(cukiln::SourceFile{.text = std::string(text)});
  words.add(file);
  const cukiln::SourceWords::Words line_macros = cukiln::find_line_macros(words);
  cukiln::with_calls_on_one_line(text, line_macros);
  const auto is_librarys_macro = [](std::string_view word) { return word == "NULL"; };
  const cukiln::MacroCallCheck check(words, line_macros, cukiln::GnuExtensions::off, is_librarys_macro);
  static_cast<void>(check.may_differ(file));
  cukiln::FunctionUses().add_files(words);
  const auto never = [](std::string_view) { return false; };
  cukiln::FunctionUses().add_preprocessed(
      tokens, {.is_in_library = never, .may_be_unlisted = never, .lacked_namespaces_with = [](const cukiln::Token&) {
                 return std::vector<std::string_view>();
               }});
  return 0;
}
