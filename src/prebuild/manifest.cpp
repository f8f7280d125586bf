// `Manifest`: the programs and the extensions of a cukiln.toml, by name.
#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <cukiln/manifest.hpp>

#include "prebuild/assignments.hpp"
#include "prebuild/program_names.hpp"
#include "runtime/state.hpp"

namespace cukiln {

Manifest::Manifest(const fs::path& path, std::vector<fs::path> bundles)
    : path_(path), bundles_(std::move(bundles)), plan_(std::make_shared<const Plan>(read_plan(path))) {
  for (fs::path& bundle : bundles_) bundle = fs::absolute(bundle);
}

Program Manifest::program(const std::string& name, const std::vector<fs::path>& bundles) const {
  const auto is_named = [&](const PlannedProgram& program) {
    return logical_name(program.options.name) == logical_name(name);
  };
  const auto count = std::ranges::count_if(plan_->programs, is_named);
  if (count == 0) throw ArgumentError(no_such_text(path_, "program", name, programs()));
  if (count > 1)
    throw ArgumentError(
        fmt::format("{} has {} programs called `{}`; give each a `name` of its own", path_.native(), count, name));
  std::vector<fs::path> all = bundles_;
  all.insert(all.end(), bundles.begin(), bundles.end());
  const PlannedProgram& planned = *std::ranges::find_if(plan_->programs, is_named);
  return make_program(planned_recipe(planned, all), planned.options);
}

std::vector<std::string> Manifest::programs() const {
  std::vector<std::string> names;
  for (const PlannedProgram& program : plan_->programs) names.push_back(program.options.name);
  return names;
}

DeclaredExtension Manifest::extension(const std::string& name, const std::vector<fs::path>& bundles) const {
  const auto found = std::ranges::find(plan_->extensions, name, &DeclaredExtension::name);
  if (found == plan_->extensions.end()) throw ArgumentError(no_such_text(path_, "extension", name, extensions()));
  DeclaredExtension extension = *found;
  extension.bundles = bundles_;
  for (const fs::path& bundle : bundles) extension.bundles.push_back(fs::absolute(bundle));
  return extension;
}

std::vector<std::string> Manifest::extensions() const {
  std::vector<std::string> names;
  for (const DeclaredExtension& extension : plan_->extensions) names.push_back(extension.name);
  return names;
}

}  // namespace cukiln
