#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/compile.hpp"
#include "compiler/diagnostics.hpp"

namespace cukiln {

/// What one run of the compiler is asked to describe.
struct Questions {
  std::vector<std::string> kernels;
  std::vector<std::string> constants;
  /// The struct members that the probe looks for.
  std::vector<std::string> member_names;
};

/// One run of the compiler, and what came of it.
struct Pass {
  Questions questions;
  Outcome outcome;
  Log log;

  [[nodiscard]] bool succeeded() const { return outcome.error.empty(); }

  /// The kernel at `index` of the questions, with its symbol and the types of its parameters.
  [[nodiscard]] KernelRecord kernel(std::size_t index) const;

  /// The constant at `index` of the questions.
  [[nodiscard]] ConstantRecord constant(std::size_t index) const;
};

/// Runs the compiler on one program for one target, as often as is needed, and notes what it reads.
class Runner {
 public:
  /// A target that the compiler cannot build, or that the driver could not load, is a `ToolchainError`.
  explicit Runner(const CompileRequest& request);

  Pass run(Questions questions);

  [[nodiscard]] const Target& target() const { return target_; }
  [[nodiscard]] const CompilerRecord& compiler() const { return worker_.compiler(); }

  /// What was at each virtual path that the compiler has looked at; null where there was no file.
  [[nodiscard]] const std::map<std::string, SourcePtr>& inputs() const { return inputs_; }

 private:
  [[nodiscard]] Job make_job(const Questions& questions) const;
  FileReply fetch(const std::string& path, const Questions& questions);

  const CompileRequest& request_;
  Worker worker_;
  Target target_;
  std::map<std::string, SourcePtr> inputs_;
};

}  // namespace cukiln
