// One run of the compiler: what it is asked, and how its answers are read.
//
// A compiler answers only one kind of question: it gives the symbol, or lowered name, that a name expression such as
// `&kernel<float>` stands for. With reflect/probe.cuh, such symbols also spell out signatures and the values of
// constants.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/diagnostics.hpp"
#include "model/entry.hpp"
#include "reflect/kernel_facts.hpp"
#include "reflect/member_names.hpp"
#include "worker/jobs.hpp"

namespace cukiln {

/// The kernels of a symbol set, and then its constants.
std::vector<std::string> expressions_of(const SymbolSet& symbol_set);

/// What one run of the compiler is asked to describe.
struct NameQueries {
  std::vector<std::string> kernels;
  std::vector<std::string> constants;
  /// The struct members that the probe looks for.
  std::vector<MemberName> member_names;
  /// For a kernel that shares its name with a device function, the cast that picks it out.
  std::map<std::string, std::string> casts = {};
  /// The variables, with their namespaces, whose symbols and constness are wanted.
  std::vector<std::string> variables = {};
  /// The identifiers of the user's device variables, which stay in the module though no kernel may use them.
  std::vector<std::string> device_variables = {};

  /// The name expressions whose lowered names hold the answers.
  [[nodiscard]] std::vector<std::string> expressions() const;

  /// The job that compiles `input` and answers these queries.
  [[nodiscard]] CompileJob job_for(NvrtcInput input, Output output) const;
};

/// One run of the compiler, and what came of it.
struct CompilerRun {
  CompilerRun(NameQueries asked, BuildResult built)
      : queries(std::move(asked)), result(std::move(built)), log(result.log) {}

  NameQueries queries;
  BuildResult result;
  Log log;

  [[nodiscard]] bool succeeded() const { return result.error.empty(); }

  /// The kernel at `index` of the queries, with its symbol and the types of its parameters.
  [[nodiscard]] KernelRecord kernel(std::size_t index, const std::set<std::string>& computed_members) const;

  /// The kernels of the module that are not templates and were not asked about: each name with its parameter list.
  [[nodiscard]] std::multimap<std::string, std::string> unasked_plain_kernels() const;

  /// By symbol, how const each of the variables of the queries is.
  [[nodiscard]] std::map<std::string, Constness> constness_of_variables() const;

  /// The constant at `index` of the queries.
  [[nodiscard]] ConstantRecord constant(std::size_t index) const;
};

}  // namespace cukiln
