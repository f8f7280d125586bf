// The compile stops at PTX, and has a `Compilation` of its own, so that its inputs can be compared too.
#include "compiler/specific_build.hpp"

#include <algorithm>
#include <cukiln/error.hpp>

namespace cukiln {
namespace {

std::string_view after_target_line(std::string_view ptx) {
  const std::size_t line_start = ptx.find("\n.target ") + 1;
  const std::size_t line_end = std::min(ptx.find('\n', line_start), ptx.size());
  return ptx.substr(line_end);
}

}  // namespace

SpecificBuild::SpecificBuild(const Compilation& compilation, const Unit& unit) {
  const Target plain = compilation.target();
  const Target specific = native_target(plain.sm);
  if (!compilation.request().may_serve_devices || unit.is_relocatable) return;
  if (plain.output != Output::cubin || plain == specific) return;

  CompileRequest request = compilation.request();
  request.destination = {.target = {.sm = specific.sm, .features = specific.features, .output = Output::ptx}};
  const std::string reason =
      "to learn whether the build for " + arch_name(plain) + " can serve as one for " + arch_name(specific);
  task_.emplace([this, request, reason] {
    try {
      Compilation other(request);
      const Unit other_unit{.key = request.program, .snapshot = request.snapshot, .target = other.target()};
      BuildResult built = translate(other, other_unit, request.symbol_set, reason).run.result;
      other.finish_side_tasks();
      outcome_ = {.built = std::move(built), .inputs = other.inputs()};
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): the builds then differ.
    }
  });
}

bool SpecificBuild::equals(const Translation& translation, const std::string& ptx) {
  if (task_) task_->finish();
  if (!outcome_) return false;
  // The lowered names hold the signatures and the constants.
  const bool has_same_names = outcome_->built.lowered_names == translation.run.result.lowered_names;
  const bool has_same_code = after_target_line(outcome_->built.ptx) == after_target_line(ptx);
  return has_same_names && has_same_code && outcome_->inputs == translation.compilation.inputs();
}

}  // namespace cukiln
