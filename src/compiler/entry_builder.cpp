// An entry says more than the run that built its code has told. The names of parameters come from a scan of the source,
// and what a kernel reads and writes comes from the PTX. Which variables are const can take further runs of the
// compiler to learn.
#include "compiler/entry_builder.hpp"

#include <algorithm>
#include <cukiln/error.hpp>
#include <map>

#include "compiler/failure.hpp"
#include "dialect/stand_ins.hpp"
#include "reflect/kernel_facts.hpp"
#include "reflect/ptx.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

std::vector<KernelRecord> describe_kernels(const CompilerRun& run, const ScannedDeclarations& scanned) {
  std::vector<KernelRecord> kernels;
  for (std::size_t i = 0; i < run.queries.kernels.size(); ++i) {
    KernelRecord& kernel = kernels.emplace_back(run.kernel(i, scanned.computed_members()));
    const std::vector<std::string> names = scanned.parameter_names(kernel.name, kernel.parameters.size());
    for (std::size_t j = 0; j < names.size(); ++j) kernel.parameters[j].name = names[j];
    const auto resources = run.log.resources.find(kernel.symbol);
    if (resources != run.log.resources.end()) kernel.resources = resources->second;
  }
  return kernels;
}

// A function's static variable has no name outside the function, and a symbol may be too long to demangle.
bool can_be_named(const UnwrittenVariable& variable) {
  return !variable.symbol.starts_with("_ZZ") && !variable.name.starts_with("_Z");
}

// By symbol, how const each of `variables` is. The translation has answered for those that the scan found, and the
// compiler is asked about any other for which the answer matters.
std::map<std::string, Constness> find_constants(const Translation& translation, const ScannedDeclarations& scanned,
                                                const std::vector<UnwrittenVariable>& variables) {
  std::map<std::string, Constness> constness = translation.run.constness_of_variables();
  std::vector<std::string> unanswered;
  for (const UnwrittenVariable& variable : variables) {
    const bool matters = variable.escapes || scanned.may_be_const(std::string(base_name(variable.name)));
    if (can_be_named(variable) && matters && !constness.contains(variable.symbol)) unanswered.push_back(variable.name);
  }
  const auto ask = [&](const std::vector<std::string>& names) {
    const CompilerRun run =
        translation.ask({.variables = names}, "to learn which of these variables are const: " + list_text(names, 3));
    if (run.succeeded()) constness.merge(run.constness_of_variables());
    return run.succeeded();
  };
  const bool is_answered = unanswered.empty() || ask(unanswered);
  // One name that cannot be used, such as that of a private member, must not spoil the answers for the others.
  if (!is_answered && unanswered.size() > 1) {
    for (const std::string& name : unanswered) ask({name});
  }
  return constness;
}

// cukiln always asks the assembler for its statistics, and shows them only if the user has asked too.
bool asks_for_statistics(const ProgramKey& program) {
  return has(program.options, "--ptxas-options=-v") || has(program.options, "--ptxas-options=--verbose");
}

}  // namespace

std::vector<Input> inputs_to_check(const Compilation& compilation) {
  std::vector<Input> inputs;
  for (const auto& [path, hash] : compilation.inputs()) {
    if (!path.starts_with(kStandInRoot)) inputs.push_back({path, hash});
  }
  return inputs;
}

EntryPtr build_entry(const Translation& translation, ModuleCode code, SpecificBuild& specific_build) {
  const Compilation& compilation = translation.compilation;
  const CompileRequest& request = compilation.request();
  const CompilerRun& run = translation.run;
  Entry entry{.program = request.program,
              .target = compilation.target(),
              .compiler = compilation.compiler(),
              .revision = build_revision(),
              .requested = request.symbol_set};

  const ScannedDeclarations scanned = translation.frontend->scan();
  entry.kernels = describe_kernels(run, scanned);
  PtxModule module(code.ptx);
  add_kernel_facts(entry.kernels, module, [&](const std::vector<UnwrittenVariable>& variables) {
    return find_constants(translation, scanned, variables);
  });
  entry.equals_specific_build = specific_build.equals(translation, code.ptx.front());

  // Any run can add inputs, so they are listed after the last.
  entry.inputs = inputs_to_check(compilation);
  for (std::size_t i = 0; i < run.queries.constants.size(); ++i) entry.constants.push_back(run.constant(i));
  entry.log = source_log(translation, run.log);
  if (asks_for_statistics(request.program)) entry.log += run.log.statistics;
  entry.data = std::move(code.binary);
  return seal(std::move(entry));
}

}  // namespace cukiln
