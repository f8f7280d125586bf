// Gathers what the scanners of source/declarations.hpp find in each file.
#include "reflect/scanned_declarations.hpp"

#include <algorithm>
#include <set>

#include "source/expression.hpp"
#include "util/parallel.hpp"

namespace cukiln {

ScannedDeclarations::ScannedDeclarations(std::span<const SourcePtr> files) {
  constexpr std::size_t kFilesPerThread = 16;
  for_each_in_parallel(files.size(), kFilesPerThread, [&](std::size_t i) { declarations_of(*files[i]); });

  // The members of CUDA's vector types are in none of the user's files.
  // The last two are the elements of `std::array` and of `cuda::std::array`.
  std::set<std::string_view> members{"x", "y", "z", "w", "__elements", "__elems_"};
  std::set<std::string_view> macros;
  for (const SourcePtr& file : files) {
    const FileDeclarations& found = declarations_of(*file);
    kernels_.insert(kernels_.end(), found.kernels.begin(), found.kernels.end());
    for (const VariableDeclaration& variable : found.variables) {
      if (variable.is_const) constants_.insert(variable.name);
      if (variable.is_const && variable.is_global_device_variable) global_constants_.insert(variable.name);
    }
    device_variables_.insert(found.device_variables.begin(), found.device_variables.end());
    computed_members_.insert(found.computed_members.begin(), found.computed_members.end());
    members.insert(found.members.begin(), found.members.end());
    macros.insert(found.macros.begin(), found.macros.end());
  }
  for (const std::string_view name : members)
    member_names_.push_back({.text = std::string(name), .is_macro = macros.contains(name)});
  for (std::size_t i = 0; i < kernels_.size(); ++i)
    kernels_by_base_name_[std::string(base_name(kernels_[i].name))].push_back(i);
}

std::vector<std::string> ScannedDeclarations::plain_kernels() const {
  std::map<std::string_view, std::size_t> counts;
  for (const KernelDeclaration& kernel : kernels_) ++counts[kernel.name];
  std::vector<std::string> names;
  for (const KernelDeclaration& kernel : kernels_) {
    if (!kernel.is_template && counts[kernel.name] == 1) names.push_back(kernel.name);
  }
  return names;
}

std::vector<std::string> ScannedDeclarations::all_kernels() const {
  std::set<std::string> names;
  for (const KernelDeclaration& kernel : kernels_) names.insert(kernel.name + (kernel.is_template ? "<...>" : ""));
  return {names.begin(), names.end()};
}

std::vector<std::string> ScannedDeclarations::parameter_names(std::string_view expression, std::size_t count) const {
  // A declaration with the expression's own namespaces outranks one that only has the same last name.
  std::set<std::vector<std::string>> exact;
  std::set<std::vector<std::string>> loose;
  const std::string_view qualified_name = expression.substr(0, expression.find('<'));
  const auto namesakes = kernels_by_base_name_.find(base_name(expression));
  if (namesakes == kernels_by_base_name_.end()) return {};
  for (const std::size_t index : namesakes->second) {
    const KernelDeclaration& kernel = kernels_[index];
    if (kernel.parameter_names.size() != count) continue;
    auto& matches = kernel.name == qualified_name ? exact : loose;
    matches.insert(kernel.parameter_names);
  }
  const auto& best = exact.empty() ? loose : exact;
  return best.size() == 1 ? *best.begin() : std::vector<std::string>();
}

}  // namespace cukiln
