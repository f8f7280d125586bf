// It goes by the programs' text, so an operator that a release has left alone still hits an older bundle.
#include "prebuild/shipped_operators.hpp"

#include "ops/variants.hpp"
#include "runtime/state.hpp"
#include "util/embedded.hpp"

namespace cukiln {

bool is_operator_of_other_release(const ProgramKey& stored) {
  if (!stored.name.starts_with(kShippedProgramPrefix)) return false;
  const std::string file = stored.name.substr(kShippedProgramPrefix.size());
  return is_of_other_release(stored, recipe_of(ops::shipped_program(file)).key);
}

}  // namespace cukiln
