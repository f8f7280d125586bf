#include "compiler/compile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <set>

#include "compiler/demangle.hpp"
#include "compiler/failure.hpp"
#include "compiler/hints.hpp"
#include "compiler/pass.hpp"
#include "compiler/ptx.hpp"
#include "model/virtual_path.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Place = Diagnostic::Place;

bool mentions_word(std::string_view text, std::string_view word) {
  return std::ranges::any_of(lex(replace_all(text, "\"", " ")), [&](const Token& token) { return token.is(word); });
}

// Asks for `required` and for as many of `guesses` as turn out to exist. The result has failed only if the source or
// something required is at fault.
Pass run_with_guesses(Runner& runner, Questions required, std::vector<std::string> guesses) {
  std::erase_if(guesses, [&](const std::string& name) { return has(required.kernels, name); });
  for (;;) {
    Questions questions = required;
    questions.kernels.insert(questions.kernels.end(), guesses.begin(), guesses.end());
    Pass pass = runner.run(std::move(questions));
    if (pass.succeeded() || pass.log.has_error_in(Place::source)) return pass;
    if (pass.log.has_error_in(Place::probe) && !required.member_names.empty()) {
      required.member_names.clear();
    } else if (guesses.empty()) {
      return pass;
    } else {
      const std::string errors = pass.log.about(Place::expression);
      if (std::erase_if(guesses, [&](const std::string& name) { return mentions_word(errors, base_name(name)); }) ==
          0) {
        guesses.clear();
      }
    }
  }
}

// Names for the kernels of a module that are no templates and were not asked about: overloads, and what macros made.
std::vector<std::string> unasked_kernels(const Pass& pass) {
  const PtxModule module(pass.outcome.ptx);
  std::multimap<std::string, std::string> parameters_by_name;
  for (const std::string& symbol : module.kernels()) {
    const std::string declaration = demangle(symbol);
    const std::size_t open = std::min(declaration.find('('), declaration.size());
    const std::string name = declaration.substr(0, open);
    if (has(pass.outcome.lowered, symbol) || contains(name, "<") || name.starts_with("_Z")) continue;
    parameters_by_name.emplace(name, declaration.substr(open));
  }
  std::vector<std::string> names;
  for (const auto& [name, parameters] : parameters_by_name) {
    const auto is_namesake = [&](const std::string& other) { return base_name(other) == base_name(name); };
    const bool is_overloaded =
        parameters_by_name.count(name) > 1 || std::ranges::any_of(pass.questions.kernels, is_namesake);
    names.push_back(normalise_expression(
        is_overloaded && !parameters.empty() ? fmt::format("static_cast<void (*){}>(&{})", parameters, name) : name));
  }
  return names;
}

std::vector<VariableUse> variables_of(const PtxModule& module, const std::string& symbol, const Hints& hints) {
  std::vector<VariableUse> uses;
  for (const auto& [variable, access] : module.variables_of(symbol)) {
    std::string name = demangle(variable);
    // String literals, and the tables of libdevice and of the compiler.
    const bool is_made_up = name.starts_with('$') || name.starts_with("__unnamed_") || name.starts_with("__cudart_") ||
                            name.starts_with("__const_") || name.starts_with("vtable for ") ||
                            name.starts_with("__nv_static_");
    if (is_made_up || (access != Access::written && hints.is_const(name.substr(name.rfind(':') + 1)))) continue;
    uses.push_back({std::move(name), variable, access != Access::read});
  }
  return uses;
}

EntryPtr make_entry(const CompileRequest& request, const Runner& runner, Pass pass) {
  Entry entry;
  entry.program = request.program;
  entry.target = runner.target();
  entry.compiler = runner.compiler();
  entry.requested = request.contents;
  std::vector<SourcePtr> user_files{request.snapshot.tree().source};
  for (const auto& [path, file] : runner.inputs()) {
    entry.inputs.push_back({path, file ? file->digest : ""});
    if (file && is_user_path(path) && !has(user_files, file)) user_files.push_back(file);
  }
  entry.tests_features = std::ranges::any_of(user_files, [](const SourcePtr& file) {
    return contains(file->text, "__CUDA_ARCH_FEAT_") || contains(file->text, "_SPECIFIC_") ||
           contains(file->text, "NV_HAS_FEATURE_");
  });

  const Hints hints(user_files);
  const PtxModule module(pass.outcome.ptx);
  for (std::size_t i = 0; i < pass.questions.kernels.size(); ++i) {
    KernelRecord& kernel = entry.kernels.emplace_back(pass.kernel(i));
    const std::vector<std::string> names = hints.parameter_names(kernel.name, kernel.parameters.size());
    for (std::size_t j = 0; j < names.size(); ++j) kernel.parameters[j].name = names[j];
    kernel.resources = pass.log.resources[kernel.symbol];
    kernel.variables = variables_of(module, kernel.symbol, hints);
  }
  std::ranges::sort(entry.kernels, {}, &KernelRecord::name);
  for (std::size_t i = 0; i < pass.questions.constants.size(); ++i) entry.constants.push_back(pass.constant(i));

  const bool wants_statistics =
      has(request.program.options, "--ptxas-options=-v") || has(request.program.options, "--ptxas-options=--verbose");
  entry.log = pass.log.about(Place::source) + (wants_statistics ? pass.log.statistics : "");
  entry.data = std::move(pass.outcome.data);
  return seal(std::move(entry));
}

}  // namespace

EntryPtr compile(const CompileRequest& request) {
  Runner runner(request);
  const Hints hints(request.snapshot.named_files());
  Pass pass = run_with_guesses(runner, {request.contents.kernels, request.contents.constants, hints.member_names()},
                               hints.plain_kernels());
  if (!pass.succeeded()) throw_failure(request, runner, pass, hints);
  if (std::vector<std::string> unasked = unasked_kernels(pass); !unasked.empty()) {
    Pass fuller = run_with_guesses(runner, pass.questions, std::move(unasked));
    if (fuller.succeeded()) pass = std::move(fuller);
  }
  return make_entry(request, runner, std::move(pass));
}

}  // namespace cukiln
