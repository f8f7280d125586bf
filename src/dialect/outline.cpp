// The parser sees one declaration at a time. This adds what takes the whole file: the indices by name and by class, and
// the execution space of a declaration that does not repeat the attributes of another of the same function.
#include "dialect/outline.hpp"

#include <algorithm>
#include <string>

#include "dialect/declaration_parser.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

bool introduces_names(const Declaration& declaration) {
  return declaration.kind != Kind::explicit_instantiation && declaration.kind != Kind::using_directive &&
         declaration.kind != Kind::deduction_guide;
}

// A friend belongs to the scope around its class.
std::string qualified_name(const std::vector<Declaration>& declarations, const Declaration& function) {
  const bool is_outside = function.is_friend && function.parent;
  return (is_outside ? declarations[*function.parent].scope : function.scope) + std::string(function.names.front());
}

// The text by which two declarations of one function are the same, if they spell its types alike.
std::string signature_of(const Syntax& syntax, const Declaration& function) {
  std::string signature;
  const auto add = [&](TokenRange range) {
    for (std::size_t i = range.begin; i < range.end; ++i) signature.append(syntax.text(i)).append(" ");
    signature += ',';
  };
  // A member that is defined outside its class has more template heads there.
  if (function.is_template && function.owner.empty()) add({function.begin, function.specifiers});
  add({function.name_token, function.parameters});
  for (const TokenRange parameter : syntax.items(function.parameters)) add(syntax.type_of_parameter(parameter));
  if (syntax.is(syntax.after(function.parameters), "const")) signature += "const";
  return signature;
}

}  // namespace

Outline::Outline(const Preprocessed& unit, DefaultSpace default_space)
    : unit_(unit),
      syntax_(unit.tokens()),
      declarations_(parse_declarations(syntax_)),
      members_(declarations_.size()),
      has_device_code_(declarations_.size()) {
  if (default_space == DefaultSpace::device) apply_device_default();
  join_redeclarations();
  inherit_agreed_spaces();
  inherit_spaces_of_templates();
  index_classes();
  for (std::size_t i = 0; i < declarations_.size(); ++i) {
    if (!introduces_names(declarations_[i])) continue;
    for (const std::string_view name : declarations_[i].names) index_name(name, i);
  }
}

const Namesakes& Outline::namesakes(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? no_namesakes_ : found->second;
}

std::optional<std::size_t> Outline::declaration_at(std::size_t token) const {
  const auto next = std::ranges::upper_bound(declarations_, token, {}, &Declaration::begin);
  if (next == declarations_.begin()) return std::nullopt;
  std::optional<std::size_t> index = next - declarations_.begin() - 1;
  while (index && token >= declarations_[*index].end) index = declarations_[*index].parent;
  return index;
}

void Outline::apply_device_default() {
  for (Declaration& declaration : declarations_) {
    if (declaration.space == ExecutionSpace::host && !declaration.is_marked_host)
      declaration.space = ExecutionSpace::any;
  }
}

// nvcc gives a function the attributes of all its declarations. Two definitions are two functions, whatever their text.
void Outline::join_redeclarations() {
  std::unordered_map<std::string, std::vector<Declaration*>> by_signature;
  for (Declaration& function : declarations_) {
    if (!function.is_function()) continue;
    by_signature[qualified_name(declarations_, function) + signature_of(syntax_, function)].push_back(&function);
  }
  for (const auto& [signature, functions] : by_signature) {
    if (std::ranges::count_if(functions, &Declaration::has_body) > 1) continue;
    const ExecutionSpace space = std::ranges::max(functions, {}, &Declaration::space)->space;
    const bool is_inline = std::ranges::any_of(functions, [](const Declaration* function) {
      return function->is_inline || (function->is_static && !function->is_member());
    });
    for (Declaration* function : functions) {
      if (space >= ExecutionSpace::device) function->space = space;
      function->is_inline = is_inline;
    }
  }
}

// Where the types are spelled differently, a definition inherits what all the declarations of its name agree on.
void Outline::inherit_agreed_spaces() {
  std::unordered_map<std::string, ExecutionSpace> least;
  for (Declaration& function : declarations_) {
    if (!function.is_function()) continue;
    const std::string name = qualified_name(declarations_, function);
    if (!function.has_body()) {
      ExecutionSpace& space = least.try_emplace(name, function.space).first->second;
      space = std::min(space, function.space);
    } else if (function.is_host_function() && !function.is_member() && !function.owner.empty()) {
      const auto found = least.find(name);
      if (found != least.end() && found->second >= ExecutionSpace::device) function.space = found->second;
    }
  }
}

// An explicit specialisation with no attributes has those of its template. Where it is not certain which template that
// is, as when it is a library's, the specialisation may be for either side.
void Outline::inherit_spaces_of_templates() {
  std::unordered_map<std::string, ExecutionSpace> agreed;
  for (Declaration& function : declarations_) {
    if (!function.is_function() || (!function.is_template && !function.is_specialisation)) continue;
    const std::string name = qualified_name(declarations_, function);
    if (!function.is_specialisation) {
      ExecutionSpace& space = agreed.try_emplace(name, function.space).first->second;
      if (space != function.space) space = ExecutionSpace::any;
    } else if (function.is_host_function() && !function.is_marked_host) {
      const auto found = agreed.find(name);
      const bool is_launcher = found != agreed.end() && found->second == ExecutionSpace::host;
      const bool is_for_device = found != agreed.end() && found->second == ExecutionSpace::device;
      if (!is_launcher) function.space = is_for_device ? ExecutionSpace::device : ExecutionSpace::any;
    }
  }
}

// Members follow their class, so going backwards meets them first.
void Outline::index_classes() {
  for (std::size_t i = declarations_.size(); i-- > 0;) {
    const Declaration& declaration = declarations_[i];
    if (declaration.is_device_code()) has_device_code_[i] = true;
    if (declaration.parent && has_device_code_[i]) has_device_code_[*declaration.parent] = true;
  }
  for (std::size_t i = 0; i < declarations_.size(); ++i) {
    const Declaration& declaration = declarations_[i];
    if (declaration.parent) members_[*declaration.parent].push_back(i);
    if (i > 0 && declaration.scope == declarations_[i - 1].scope) continue;
    for (const std::string_view name : split(declaration.scope, ":")) scope_names_.insert(name);
  }
}

void Outline::index_name(std::string_view name, std::size_t index) {
  const Declaration& declaration = declarations_[index];
  const bool is_for_host = declaration.is_host_function() || declaration.is_host_variable();
  const bool is_free = !declaration.is_member() && !declaration.is_qualified_definition();
  const bool is_type = declaration.kind == Kind::type;
  const bool is_class = is_type && is_free && syntax_.is(declaration.name_token, name);

  Namesakes& all = by_name_[name];
  all.indices.push_back(index);
  if (is_free) ++all.free;
  if (is_free && declaration.is_kernel()) ++all.free_kernels;
  if (is_free && is_for_host) ++all.free_for_host;
  all.are_all_for_host &= is_for_host;
  all.are_all_of_classes &= is_class || declaration.kind == Kind::forward_declaration || declaration.is_constructor();
  all.has_type |= is_type || declaration.kind == Kind::alias;
  all.has_function |= declaration.is_function();
  all.has_device_code |= has_device_code_[index];
  all.may_convert |= declaration.is_constructor() || (is_type && syntax_.has(declaration.head(), ":"));
}

}  // namespace cukiln
