// The expressions, and so the lowered names, come in this order: four for each kernel, one for each constant, and two
// for each variable.
#include "compiler/compiler_run.hpp"

#include <algorithm>
#include <set>

#include "reflect/demangle.hpp"
#include "reflect/probe.hpp"
#include "reflect/ptx.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// A kernel's own name comes first, and then the expressions that describe its signature.
constexpr std::size_t kExpressionsPerKernel = 1 + std::tuple_size_v<SignatureExpressions>;

// A variable's address comes first, and then whether it is const.
constexpr std::size_t kExpressionsPerVariable = 2;

}  // namespace

std::vector<std::string> expressions_of(const SymbolSet& symbol_set) {
  std::vector<std::string> all = symbol_set.kernels;
  all.insert(all.end(), symbol_set.constants.begin(), symbol_set.constants.end());
  return all;
}

std::vector<std::string> NameQueries::expressions() const {
  std::vector<std::string> all;
  for (const std::string& name : kernels) {
    const std::string& kernel = casts.contains(name) ? casts.at(name) : name;
    all.push_back(kernel);
    std::ranges::copy(signature_expressions(kernel), std::back_inserter(all));
  }
  std::ranges::transform(constants, std::back_inserter(all), constant_expression);
  for (const std::string& name : variables) {
    all.push_back("&::" + name);
    all.push_back(constant_expression(constness_expression(name)));
  }
  return all;
}

CompileJob NameQueries::job_for(NvrtcInput input, Output output) const {
  input.source += probe_tail(member_names);
  return {.input = std::move(input),
          .name_expressions = expressions(),
          .output = output,
          .kept_variables = device_variables};
}

KernelRecord CompilerRun::kernel(std::size_t index, const std::set<std::string>& computed_members) const {
  const auto lowered = std::span(result.lowered_names).subspan(index * kExpressionsPerKernel);
  return {.name = queries.kernels[index],
          .symbol = lowered[0],
          .parameters = read_signature(lowered.subspan<1, 3>(), queries.member_names, computed_members)};
}

std::multimap<std::string, std::string> CompilerRun::unasked_plain_kernels() const {
  const PtxModule module({&result.ptx, 1});
  const std::set<std::string_view> asked(result.lowered_names.begin(), result.lowered_names.end());
  std::multimap<std::string, std::string> parameters_by_name;
  for (const std::string& symbol : module.kernels()) {
    const std::string declaration = demangle(symbol);
    const std::size_t open = std::min(declaration.find('('), declaration.size());
    const std::string name = declaration.substr(0, open);
    if (asked.contains(symbol) || is_template_instance(symbol)) continue;
    parameters_by_name.emplace(name, declaration.substr(open));
  }
  return parameters_by_name;
}

std::map<std::string, Constness> CompilerRun::constness_of_variables() const {
  const auto answers = std::span(result.lowered_names).last(queries.variables.size() * kExpressionsPerVariable);
  std::map<std::string, Constness> by_symbol;
  for (std::size_t i = 0; i < queries.variables.size(); ++i) {
    const std::string& symbol = answers[i * kExpressionsPerVariable];
    const std::string& constness = answers[(i * kExpressionsPerVariable) + 1];
    by_symbol[symbol] = static_cast<Constness>(read_constant(queries.variables[i], constness).bits);
  }
  return by_symbol;
}

ConstantRecord CompilerRun::constant(std::size_t index) const {
  return read_constant(queries.constants[index],
                       result.lowered_names[(queries.kernels.size() * kExpressionsPerKernel) + index]);
}

}  // namespace cukiln
