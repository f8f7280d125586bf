// The view keeps more than the kernels need, and some of that uses what the stand-ins lack. Three questions are asked
// of each error, and if one has no answer, the error stands.
//
//   1. Which declaration has it? That is found by its line, and by the word that it names.
//   2. Is it excused? Any error in host code is. One in device code is only if it comes from a name that a stand-in
//      lacks, or from host code that nvcc would never build for the device. A failed assertion never is.
//   3. Can the declaration go without changing another's meaning? Taking a body away changes no overload resolution,
//      unless the body gives a type or a constant. What no kernel can use may simply be dropped. Anything else leaves
//      a placeholder or a failing body, whose every use is a hard error, so that no overload, specialisation or outer
//      name is silently chosen in its place.
//
// blame.cpp answers the first two. Once all errors are dealt with, the code that stayed only to be checked has been
// checked, and goes as well. So the second compile is usually the last.
#include "dialect/recovery.hpp"

#include <algorithm>
#include <utility>

#include "dialect/host_names.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

}  // namespace

Recovery::Recovery(const Outline& outline, const Reachability& reachability, std::string source_path)
    : outline_(outline),
      reachability_(reachability),
      source_path_(std::move(source_path)),
      selection_(reachability.checked),
      is_given_up_(outline.size()),
      was_suspected_(outline.size()) {
  const Preprocessed& unit = outline.unit();
  for (std::size_t begin = 0, end = 0; begin < unit.tokens().size(); begin = end) {
    while (end < unit.tokens().size() && unit.position(end).line == unit.position(begin).line &&
           unit.position(end).path.data() == unit.position(begin).path.data())
      ++end;
    lines_.emplace(unit.position(begin), TokenRange{begin, end});
  }
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const Declaration& declaration = outline[i];
    if (declaration.kind == Kind::using_directive) {
      const std::string_view name = outline.syntax().text(declaration.specifiers + 2);
      if (is_library_namespace(name)) used_namespaces_.insert(name);
    }
    if (selection_.treatments[i] != Treatment::placeholder) continue;
    for (const std::string_view name : declaration.names) left_out_[name] = {.reason = Reason::host_code};
  }
}

bool Recovery::is_used(std::size_t index) const { return reachability_.used.treatments[index] != Treatment::drop; }

bool Recovery::is_gone(std::size_t index) const {
  if (selection_.treatments[index] == Treatment::drop) return true;
  const std::optional<std::size_t> parent = outline_[index].parent;
  return parent && (selection_.treatments[*parent] == Treatment::placeholder || is_gone(*parent));
}

bool Recovery::is_in_host_assertions(std::size_t token) const {
  const auto found = selection_.host_assertions.find(outline_.declaration_at(token).value_or(outline_.size()));
  return found != selection_.host_assertions.end() &&
         std::ranges::any_of(found->second, [&](TokenRange statement) { return statement.contains(token); });
}

std::vector<std::size_t> Recovery::kept_tokens_on(const Position& line) const {
  std::vector<std::size_t> tokens;
  const auto [first, last] = lines_.equal_range(line);
  for (auto run = first; run != last; ++run) {
    for (std::size_t i = run->second.begin; i < run->second.end; ++i) {
      const std::optional<std::size_t> index = outline_.declaration_at(i);
      if (!index) continue;
      const bool has_lost_body = selection_.treatments[*index] != Treatment::keep && i >= outline_[*index].body;
      if ((!is_gone(*index) && !has_lost_body) || is_in_host_assertions(i)) tokens.push_back(i);
    }
  }
  return tokens;
}

std::optional<std::size_t> Recovery::why_left_out(std::string_view name) const {
  const auto found = left_out_.find(name);
  return found == left_out_.end() ? std::nullopt : found->second.fault_id;
}

std::optional<std::size_t> Recovery::why_without_body(std::string_view name) const {
  const auto found = without_body_.find(name);
  return found == without_body_.end() ? std::nullopt : found->second.fault_id;
}

// A placeholder is chosen wherever the function would be, unless another overload comes between the two. That can only
// matter to a host function where it is not called, since a call would be an error under nvcc.
bool Recovery::can_have_placeholder(std::size_t function) const {
  const Declaration& declaration = outline_[function];
  const std::string_view name = declaration.names.front();
  const Mentions& mentions = reachability_.used.mentions;
  if (declaration.is_virtual || declaration.is_specialisation || declaration.is_qualified_definition() ||
      declaration.is_kernel() || name == "~" || mentions.addressed.contains(name))
    return false;
  const bool is_special = declaration.is_constructor() || declaration.is_operator();
  if (declaration.is_host_function() && (is_special || !mentions.unevaluated.contains(name))) return true;
  if (is_special) return false;
  if (!declaration.parent || declaration.is_friend)
    return outline_.namesakes(name).free <= 1 && !outline_.unit().library_has(name);
  const auto is_namesake = [&](std::size_t member) { return outline_[member].declares(name); };
  return std::ranges::count_if(outline_.members_of(*declaration.parent), is_namesake) == 1;
}

std::optional<Treatment> Recovery::lesser_treatment_of_function(std::size_t index, const Failure& failure) const {
  const Declaration& function = outline_[index];
  const bool body_has_meaning = function.is_constexpr || function.has_deduced_result || function.is_kernel();
  if (!failure.is_in_head && function.has_body() && selection_.treatments[index] == Treatment::keep) {
    if (!body_has_meaning) return function.is_qualified_definition() ? Treatment::drop : Treatment::keep_without_body;
    if (function.is_template) return Treatment::keep_with_failing_body;
  }
  if (!is_used(index) || (function.is_qualified_definition() && !body_has_meaning)) return Treatment::drop;
  if (selection_.treatments[index] == Treatment::placeholder) {
    if (function.is_host_function() && !function.is_constructor()) return Treatment::drop;
    return std::nullopt;
  }
  if (can_have_placeholder(index)) return Treatment::placeholder;
  // A specialisation of a host function template changes nothing but its body.
  const bool specialises_host_template = function.is_specialisation && !function.has_deduced_result &&
                                         outline_.namesakes(function.names.front()).are_all_for_host;
  return specialises_host_template ? std::optional(Treatment::drop) : std::nullopt;
}

// With every class of some name gone, no code can have a type for which `Traits<Name>` or `f(Name&)` is chosen.
bool Recovery::is_about_left_out_class(const Declaration& declaration) const {
  if (declaration.is_member() || declaration.is_kernel() || declaration.is_qualified_definition()) return false;
  const auto is_absent = [&](std::string_view name) {
    return std::ranges::all_of(outline_.named(name), [&](std::size_t index) {
      return is_gone(index) || selection_.treatments[index] == Treatment::placeholder;
    });
  };
  return KeepRules(outline_, reachability_.used.mentions).is_about_class(declaration, is_absent);
}

// What a declaration that does not compile can be reduced to; nothing if it has to stay as it is.
std::optional<Treatment> Recovery::lesser_treatment(std::size_t index, const Failure& failure) const {
  const Declaration& declaration = outline_[index];
  if (is_about_left_out_class(declaration)) return Treatment::drop;
  if (declaration.is_function()) return lesser_treatment_of_function(index, failure);
  if (declaration.kind == Kind::unknown || declaration.is_field()) return std::nullopt;
  const bool declares_nothing = declaration.kind == Kind::static_assertion ||
                                declaration.kind == Kind::using_directive ||
                                declaration.kind == Kind::explicit_instantiation || declaration.is_friend;
  if (declares_nothing || !is_used(index)) return Treatment::drop;
  // `using ns::operator+;` fails if no such operator has been kept.
  if (declaration.is_operator()) return declaration.is_member() ? std::nullopt : std::optional(Treatment::drop);

  const bool is_placeholder = selection_.treatments[index] == Treatment::placeholder;
  if (declaration.is_host_variable() && (is_placeholder || declaration.is_member())) {
    const bool is_asked_about = KeepRules(outline_, reachability_.used.mentions).is_mentioned_unevaluated(declaration);
    return is_asked_about ? std::nullopt : std::optional(Treatment::drop);
  }
  const bool has_name_of_its_own = declaration.owner.empty() && !declaration.is_member() &&
                                   !declaration.is_specialisation && declaration.kind != Kind::deduction_guide;
  if (!has_name_of_its_own || declaration.is_device_code() || is_placeholder) return std::nullopt;
  return Treatment::placeholder;
}

// A class can lose a field if kernels use it only as a scope, as in `Config::kTile`. All that could see the wrong
// layout goes too.
bool Recovery::give_up_layout(std::size_t type, std::size_t field, const Failure& failure, const Verdict& verdict) {
  const Declaration& whole = outline_[type];
  const bool is_excused_for_all = failure.reason == Reason::lacking || outline_[field].is_host_function();
  if (!is_excused_for_all || whole.is_specialisation || whole.declares_objects) return false;
  std::set<std::size_t> users;
  for (const std::string_view name : whole.names) {
    const auto found = reachability_.users_of_type.find(name);
    if (found != reachability_.users_of_type.end()) users.insert(found->second.begin(), found->second.end());
  }
  if (users.contains(outline_.size())) return false;
  const std::string inside = whole.scope + std::string(outline_.syntax().text(whole.name_token)) + "::";
  std::erase_if(users, [&](std::size_t user) {
    const Declaration& other = outline_[user];
    // These can be used only through an object.
    const bool needs_object = other.parent == type && !other.is_static && (other.is_function() || other.is_field());
    const bool is_definition = other.is_qualified_definition() && other.is_function() && other.scope == inside;
    return user == type || needs_object || is_definition || is_gone(user);
  });
  if (std::ranges::any_of(users, [&](std::size_t user) { return is_used(user); })) return false;

  apply(field, Treatment::drop, failure);
  for (const std::size_t user : users) {
    if (selection_.host_assertions.erase(user) > 0 || is_gone(user)) continue;
    give_up(user, {.reason = failure.reason, .fault_id = failure.fault_id, .is_in_head = true}, verdict);
  }
  return true;
}

// A member that cannot go by itself may go with its class, unless it is a device function or is not understood.
bool Recovery::give_up(std::size_t index, const Failure& failure, const Verdict& verdict) {
  if (const std::optional<Treatment> treatment = lesser_treatment(index, failure)) {
    apply(index, *treatment, failure);
    return true;
  }
  const Declaration& declaration = outline_[index];
  if (!declaration.parent || declaration.is_device_code() || declaration.kind == Kind::unknown) return false;
  if ((declaration.is_field() || declaration.is_virtual) &&
      give_up_layout(*declaration.parent, index, failure, verdict))
    return true;
  return !verdict.certain.contains(*declaration.parent) && give_up(*declaration.parent, failure, verdict);
}

void Recovery::apply(std::size_t index, Treatment treatment, const Failure& failure) {
  const Declaration& declaration = outline_[index];
  selection_.treatments[index] = treatment;
  is_given_up_[index] = true;

  Failure recorded = failure;
  // `const int n = read_setting();` is no mistake, but a variable of the host's.
  const bool is_of_host = declaration.kind == Kind::variable && !declaration.is_constexpr && !declaration.is_field();
  if (is_of_host || declaration.is_host_function()) recorded.reason = std::max(recorded.reason, Reason::host_code);
  has_left_out_mistake_ |=
      recorded.reason == Reason::mistake && !declaration.names.empty() && declaration.kind != Kind::using_directive;

  const bool can_be_named = declaration.is_function() && (treatment != Treatment::drop || !declaration.owner.empty());
  if (declaration.kind == Kind::using_directive || declaration.kind == Kind::explicit_instantiation) return;
  for (const std::string_view name : declaration.names) {
    if (declaration.is_function()) without_body_.try_emplace(name, recorded);
    const bool is_missing = !can_be_named || (declaration.is_member() && treatment == Treatment::drop);
    if (is_missing && !declaration.is_operator()) left_out_.try_emplace(name, recorded);
    if (!declaration.is_function() && !declaration.is_specialisation && !declaration.is_friend)
      left_out_paths_.insert(declaration.scope + std::string(name));
  }
}

// A type takes along its other declarations, its specialisations, and the definitions of its members.
void Recovery::drop_parts_of_left_out_types() {
  for (std::size_t i = 0; i < outline_.size(); ++i) {
    const Declaration& declaration = outline_[i];
    if (declaration.is_member() || declaration.names.empty() || is_given_up_[i] || is_gone(i)) continue;
    bool is_part = !declaration.is_function() && !declaration.is_device_code() &&
                   left_out_paths_.contains(declaration.scope + std::string(declaration.names.front()));
    const std::string_view scope = declaration.scope;
    for (std::size_t end = scope.find("::"); end != std::string_view::npos; end = scope.find("::", end + 2))
      is_part |= !declaration.owner.empty() && left_out_paths_.contains(scope.substr(0, end));
    if (!is_part) continue;
    selection_.treatments[i] = Treatment::drop;
    is_given_up_[i] = true;
  }
}

void Recovery::drop_checked_code() {
  selection_.host_assertions.clear();
  for (std::size_t i = 0; i < outline_.size(); ++i) {
    if (!is_given_up_[i] || !is_used(i)) selection_.treatments[i] = reachability_.used.treatments[i];
  }
}

bool Recovery::recover(std::span<const Fault> faults) {
  const Verdict verdict = judge(faults);
  const std::vector<Treatment> before = selection_.treatments;
  std::set<std::size_t> dealt_with;
  for (const std::size_t function : verdict.failed_assertions) {
    if (!verdict.certain.contains(function) && selection_.host_assertions.erase(function) > 0)
      dealt_with.insert(function);
  }
  const bool has_lacking_name =
      std::ranges::any_of(verdict.failures, [](const auto& item) { return item.second.reason == Reason::lacking; });
  for (const auto& [index, failure] : verdict.failures) {
    // The compiler may have lost its way at that name, so what looks like a mistake gets another chance.
    if (has_lacking_name && !has_compiled_ && failure.reason == Reason::mistake && is_used(index) &&
        !outline_[index].is_host_function())
      continue;
    // An assertion about a type that is lacking may fail for that reason alone.
    const bool is_undecided = outline_[index].kind == Kind::static_assertion && failure.reason == Reason::lacking;
    if (is_gone(index) || (verdict.certain.contains(index) && !is_undecided)) continue;
    if (is_excused(index, failure.reason) && give_up(index, failure, verdict)) dealt_with.insert(index);
  }
  if (dealt_with.empty()) return false;
  drop_parts_of_left_out_types();

  // Host code that shares a line with an error needs no second look.
  const bool has_open_error = std::ranges::any_of(verdict.suspects, [&](std::size_t index) {
    const bool may_have_it = !is_host_code(index) || verdict.certain.contains(index);
    return may_have_it && !dealt_with.contains(index) && !is_gone(index) &&
           selection_.treatments[index] == before[index];
  });
  if (!has_open_error && !verdict.has_fault_elsewhere && !has_left_out_mistake_) drop_checked_code();
  for (const std::size_t index : verdict.suspects) was_suspected_[index] = true;
  has_compiled_ = true;
  return true;
}

}  // namespace cukiln
