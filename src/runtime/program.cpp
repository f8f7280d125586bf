// `Program`: a handle to a recipe and to the kernels that have been named from it.
#include <cukiln/program.hpp>

#include "resolve/destination.hpp"
#include "resolve/explain.hpp"
#include "resolve/resolve.hpp"
#include "runtime/state.hpp"
#include "source/expression.hpp"

namespace cukiln {
namespace {

std::vector<RecipePtr> linked_recipes(const ProgramOptions& options) {
  std::vector<RecipePtr> recipes;
  for (const Program& other : options.link) recipes.push_back(other.state().recipe);
  return recipes;
}

RecipePtr recipe_of_text(std::string text, ProgramOptions options) {
  if (options.name.empty()) options.name = "program.cu";
  SourcePtr source = make_source(std::move(text), options.name);
  const std::vector<RecipePtr> links = linked_recipes(options);
  return recipe_of_source(std::move(source), {}, std::move(options), links);
}

std::string name_expression(const Program& program, std::string_view name,
                            const std::vector<TemplateArgument>& arguments) {
  std::string expression(name);
  std::string_view separator = "<";
  for (const TemplateArgument& argument : arguments) {
    const std::string_view text = argument.dtype == DType::other ? argument.text : program.type_name(argument.dtype);
    expression.append(std::exchange(separator, ", ")).append(normalise_expression(text));
  }
  if (!arguments.empty()) expression += '>';
  return normalise_kernel_name(expression);
}

}  // namespace

Program make_program(RecipePtr recipe, const ProgramOptions& options) {
  return Program(
      std::make_shared<ProgramState>(std::move(recipe), options.torch_types ? TypeNames::torch : TypeNames::cuda));
}

Program::Program(std::string source, const ProgramOptions& options)
    : Program(make_program(recipe_of_text(std::move(source), options), options)) {}

Program Program::from_file(const fs::path& path, const ProgramOptions& options) {
  return make_program(recipe_of_file(path, options, linked_recipes(options)), options);
}

Kernel Program::kernel(std::string_view name, const std::vector<TemplateArgument>& arguments,
                       const std::map<std::string, std::string>& constants) const {
  const std::string expression = name_expression(*this, name, arguments);
  std::string id = encode(expression);
  std::map<std::string, std::string> normalised;
  for (const auto& [label, text] : constants) {
    normalised[label] = normalise_expression(text);
    id += encode(label, normalised[label]);
  }
  KernelState& kernel = state_->kernels.lock()->try_emplace(id, *state_, expression, normalised).first->second;
  // The handle points to the kernel and keeps the whole program alive.
  return Kernel({state_, &kernel});
}

std::vector<Binary> Program::compile(std::string_view arch, Output output) const {
  StoreSearch search(*state_->recipe, destination_for(*state_->recipe, arch, output));
  return binaries_of(search, resolve(search, {}), {});
}

std::vector<std::string> Program::kernel_names(std::string_view arch) const {
  StoreSearch search(*state_->recipe, destination_for(*state_->recipe, arch, Output::cubin));
  SymbolSet all{.kernels = state_->recipe->group};
  all.merge({.kernels = resolve(search, {}).entry->non_templates()});
  return std::move(all.kernels);
}

Explanation Program::explain(std::string_view arch, Output output) const {
  return cukiln::explain(StoreSearch(*state_->recipe, destination_for(*state_->recipe, arch, output)), {});
}

std::string_view Program::type_name(DType dtype) const {
  return state_->type_names == TypeNames::torch ? torch_type_name(dtype) : cukiln::type_name(dtype);
}

const std::string& Program::name() const { return state_->recipe->name; }

}  // namespace cukiln
