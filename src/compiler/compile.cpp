// One compile, from start to end: translate the program (translation.cpp), link it if it asks for that (link.cpp), and
// describe the result in an entry (entry_builder.cpp).
#include "compiler/compile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>

#include "compiler/entry_builder.hpp"
#include "compiler/link.hpp"
#include "compiler/translation.hpp"
#include "source/options.hpp"

namespace cukiln {
namespace {

EntryPtr translate_and_link(Compilation& compilation) {
  const CompileRequest& request = compilation.request();
  const ProgramKey& program = request.program;
  Unit unit{.key = program,
            .snapshot = request.snapshot,
            .target = compilation.target(),
            .is_relocatable = !program.links.empty() || std::ranges::any_of(program.options, asks_for_link)};
  const bool needs_link = unit.is_relocatable && unit.target.output == Output::cubin;
  if (!needs_link && !program.links.empty()) {
    throw ArgumentError(
        fmt::format("{} is linked with other programs, and so can be built only as a cubin", program.name));
  }
  if (needs_link && links_with_lto(program)) unit.target.output = Output::ltoir;

  SpecificBuild specific_build(compilation, unit);
  Translation translation = translate(compilation, unit, request.symbol_set, "to compile the source as it is written");
  BuildResult& built = translation.run.result;
  ModuleCode code{.binary = std::move(built.binary), .ptx = {std::move(built.ptx)}};
  if (needs_link) code = link_program(compilation, unit, std::move(code));
  EntryPtr entry = build_entry(translation, std::move(code), specific_build);
  compilation.finish_side_tasks();
  return entry;
}

}  // namespace

EntryPtr compile(const CompileRequest& request) {
  Compilation compilation(request);
  try {
    return translate_and_link(compilation);
  } catch (const CompileError& error) {
    // A compiler that was stopped, or that could not be given a file, leaves no log. But nvcc reports the death of one
    // of its programs, or a full disk, as it does any other error.
    if (error.log().empty() || request.program.compiler == Compiler::nvcc) throw;
    throw RefusedSourceError(error, inputs_to_check(compilation));
  }
}

}  // namespace cukiln
