#include "compiler/link.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>

#include "compiler/diagnostics.hpp"
#include "toolchain/nvcc.hpp"
#include "util/text.hpp"

namespace cukiln {

Outcome link(Workbench& bench, Output kind, std::vector<LinkInput> modules) {
  const CompileRequest& request = bench.request();
  const Linker linker = Linker::of(request.toolchain);
  bench.note(std::string(kLinkerPath), linker.digest());
  Job job{.task = Task::link,
          .path = linker.library,
          .source = linker.runtime,
          .options = {"-arch=" + arch_name(bench.target())},
          .modules = std::move(modules),
          .output = kind};
  // With LTO, the code is made here, so the flags that shape it must come along.
  for (const std::string& flag : kind == Output::ltoir ? request.program.options : std::vector<std::string>()) {
    if (flag.starts_with("--maxrregcount=")) job.options.push_back(flag.substr(1));
    if (flag.starts_with("--ptxas-options=")) job.options.push_back("-Xptxas=" + flag.substr(flag.find('=') + 1));
    if (flag == "--generate-line-info") job.options.emplace_back("-lineinfo");
  }
  Outcome outcome = bench.worker().run(std::move(job), {});
  if (outcome.error.empty()) return outcome;
  throw CompileError(fmt::format("{} does not link for {}:", request.program.name, arch_name(bench.target())),
                     outcome.log.empty() ? outcome.error : with_symbols_demangled(trim(outcome.log)));
}

}  // namespace cukiln
