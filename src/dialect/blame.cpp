// The half of `Recovery` that finds which declaration has each error, why it has it, and whether that is excused. The
// compiler gives only a line, which may hold many declarations, so the word that an error names narrows it down.
#include <algorithm>

#include "dialect/host_names.hpp"
#include "dialect/recovery.hpp"
#include "model/virtual_path.hpp"

namespace cukiln {

using Kind = Declaration::Kind;

// `py::object` or `at::native::helper`, of which some part is declared nowhere.
bool Recovery::starts_lacking_name(std::size_t token) const {
  const Syntax& syntax = outline_.syntax();
  if (!syntax.is(token + 1, "::") || !is_library_namespace(syntax.text(token))) return false;
  if (syntax.is(token - 1, "::") && syntax.is_name(token - 2)) return false;
  for (std::size_t i = token; i == token || syntax.is(i - 1, "::"); i += 2) {
    if (syntax.is_name(i) && !is_declared(syntax.text(i))) return true;
  }
  return false;
}

bool Recovery::is_declared(std::string_view name) const {
  return outline_.unit().library_has(name) || !outline_.named(name).empty() || outline_.has_namespace(name);
}

// `static_assert(std::is_smae_v<A, B>)`. To excuse it would let the user believe that it holds.
bool Recovery::is_unknown_std_name_in_assertion(std::size_t token) const {
  const Syntax& syntax = outline_.syntax();
  const std::size_t first = syntax.is(token, "std") ? token : token - 2;
  return outline_[owner_of(token)].kind == Kind::static_assertion &&
         outline_.unit().position(token).path == source_path_ && syntax.is(first, "std") &&
         !is_declared(syntax.text(first + 2));
}

// Whether an undefined name with no qualifier may be a library's. The source itself gets less benefit of the doubt than
// its headers, whose unused parts nobody is working on.
bool Recovery::may_be_lacking(std::size_t token) const {
  const std::string_view word = outline_.syntax().text(token);
  if (is_library_name(word)) return true;
  const bool is_in_header = outline_.unit().position(token).path != source_path_;
  const Declaration& user = outline_[owner_of(token)];
  // The stand-ins have all of `std` that code for the device alone can use.
  const bool sees_library =
      is_library_namespace(user.outermost_scope()) || std::ranges::any_of(used_namespaces_, [&](auto name) {
        return name != "std" || user.is_marked_host || !user.is_device_code();
      });
  return is_in_header && sees_library;
}

// The tokens that a fault is about; none if nothing on its line stands out.
std::vector<std::size_t> Recovery::culprits_of(const Fault& fault) const {
  const Syntax& syntax = outline_.syntax();
  std::vector<std::size_t> tokens = kept_tokens_on(fault.position);
  std::erase_if(tokens, [&](std::size_t i) {
    if (fault.kind == Fault::Kind::certain) return !syntax.is(i, "static_assert") && !syntax.is(i, fault.word);
    const bool is_declared_here = outline_[owner_of(i)].name_token == i;
    const bool is_left_out = left_out_.contains(syntax.text(i)) && !is_declared_here;
    const bool may_be_incomplete =
        fault.kind == Fault::Kind::incomplete_type && fault.word.empty() && is_library_namespace(syntax.text(i));
    return !syntax.is(i, fault.word) && !is_left_out && !may_be_incomplete && !starts_lacking_name(i);
  });
  // In `struct Job { Job(LeftOut& a); };`, the compiler reads a field of the type `Job`, and names that in its error.
  const auto is_member_of_named_class = [&](std::size_t i) { return outline_[owner_of(i)].owner == fault.word; };
  if (fault.kind == Fault::Kind::other && !fault.word.empty() && std::ranges::any_of(tokens, is_member_of_named_class))
    std::erase_if(tokens,
                  [&](std::size_t i) { return outline_[owner_of(i)].kind == Kind::type && syntax.is(i, fault.word); });
  return tokens;
}

// Of the declarations on one line, a host function is the likeliest not to compile. If that is wrong, the next compile
// has the error again.
std::vector<std::size_t> Recovery::likeliest_of(std::vector<std::size_t> tokens) const {
  const auto is_elsewhere = [&](std::size_t i) { return !outline_[owner_of(i)].is_host_function(); };
  if (!std::ranges::all_of(tokens, is_elsewhere)) std::erase_if(tokens, is_elsewhere);
  // The last token of each stands for it, so that a function loses its body before its head.
  std::vector<std::size_t> last_tokens;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i + 1 == tokens.size() || outline_.declaration_at(tokens[i]) != outline_.declaration_at(tokens[i + 1]))
      last_tokens.push_back(tokens[i]);
  }
  return last_tokens;
}

// Code for the device alone cannot need what the stand-ins leave to the host. In a header, which may be another
// project's, only what nvcc always builds is held to that.
bool Recovery::is_judged_strictly(std::size_t token) const {
  const Declaration& user = outline_[owner_of(token)];
  if (!user.is_device_code() || user.is_marked_host) return false;
  const std::string_view path = outline_.unit().position(token).path;
  return path == source_path_ || (is_user_path(path) && user.is_exported());
}

// For a fault that would be put down to a stand-in in other code.
Recovery::Reason Recovery::reason_in_device_code(const Fault& fault, std::size_t token) const {
  const Syntax& syntax = outline_.syntax();
  if (fault.kind == Fault::Kind::lacking_in_library) return Reason::lacking;
  if (starts_lacking_name(token) && !syntax.is(token, "std")) return Reason::lacking;
  const std::string_view name = syntax.text(syntax.is(token, "std") ? token + 2 : token);
  if (is_hosts_c_function(name)) return Reason::host_code;
  if (fault.kind == Fault::Kind::lacking_for_host || syntax.is(token, "std")) return Reason::mistake;
  // What is left is a name with no qualifier, which may come from a `using namespace`.
  return is_library_name(name) && !may_be_for_device(name) ? Reason::mistake : Reason::lacking;
}

Recovery::Reason Recovery::reason_for(const Fault& fault, std::size_t token) const {
  const std::string_view word = outline_.syntax().text(token);
  if (const auto found = left_out_.find(word); found != left_out_.end()) return found->second.reason;
  if (is_unknown_std_name_in_assertion(token)) return Reason::mistake;
  const auto lacking = [&] {
    return is_judged_strictly(token) ? reason_in_device_code(fault, token) : Reason::lacking;
  };
  const bool is_of_library =
      fault.kind == Fault::Kind::lacking_in_library || fault.kind == Fault::Kind::lacking_for_host;
  if (is_of_library || starts_lacking_name(token)) return lacking();
  if (fault.kind == Fault::Kind::incomplete_type && (!fault.word.empty() || is_library_namespace(word)))
    return Reason::lacking;
  if (fault.kind == Fault::Kind::left_out_function) return has_left_out_mistake_ ? Reason::mistake : Reason::lacking;
  if (word != fault.word) return Reason::mistake;
  const Namesakes& namesakes = outline_.namesakes(word);
  const bool is_for_host = namesakes.free_for_host > 0 || (!namesakes.indices.empty() && namesakes.are_all_for_host);
  if (fault.kind == Fault::Kind::host_variable || is_for_host) return Reason::host_code;
  return fault.kind == Fault::Kind::undefined_name && may_be_lacking(token) ? lacking() : Reason::mistake;
}

void Recovery::blame(const Fault& fault, std::span<const std::size_t> tokens, Verdict& verdict) const {
  for (const std::size_t token : tokens) {
    const std::size_t index = owner_of(token);
    if (fault.kind == Fault::Kind::certain) {
      for (std::optional<std::size_t> outer = index; outer; outer = outline_[*outer].parent)
        verdict.certain.insert(*outer);
    } else if (is_in_host_assertions(token)) {
      verdict.failed_assertions.insert(index);
    } else {
      const Reason reason = reason_for(fault, token);
      Failure& failure = verdict.failures.try_emplace(index, Failure{reason, fault.id}).first->second;
      failure.reason = std::max(failure.reason, reason);
      // A function can be declared with an incomplete type, though not defined.
      failure.is_in_head |= token < outline_[index].body && fault.kind != Fault::Kind::incomplete_type;
    }
  }
}

Recovery::Verdict Recovery::judge(std::span<const Fault> faults) const {
  Verdict verdict;
  // A syntax error on the line of an undefined name is taken to follow from it.
  std::set<Position> judged_lines;
  std::vector<const Fault*> vague_faults;
  for (const Fault& fault : faults) {
    const std::vector<std::size_t> culprits = culprits_of(fault);
    if (culprits.empty() || !outline_.syntax().is(culprits.front(), fault.word)) vague_faults.push_back(&fault);
    if (!culprits.empty() && fault.kind != Fault::Kind::certain) judged_lines.insert(fault.position);
    for (const std::size_t token : culprits) verdict.suspects.insert(owner_of(token));
    blame(fault, culprits, verdict);
  }
  for (const Fault* fault : vague_faults) {
    const std::vector<std::size_t> tokens = kept_tokens_on(fault->position);
    if (tokens.empty()) verdict.has_fault_elsewhere = true;
    for (const std::size_t token : tokens) verdict.suspects.insert(owner_of(token));
    if (fault->kind == Fault::Kind::certain) {
      if (culprits_of(*fault).empty()) blame(*fault, tokens, verdict);
    } else if (!judged_lines.contains(fault->position)) {
      blame(*fault, likeliest_of(tokens), verdict);
    }
  }
  return verdict;
}

// The fields and aliases of a class that has device functions are device code too.
bool Recovery::is_host_code(std::size_t index) const {
  const Declaration& declaration = outline_[index];
  const bool is_checked = declaration.kind == Kind::static_assertion || declaration.kind == Kind::unknown ||
                          declaration.kind == Kind::explicit_instantiation;
  if (is_checked || outline_.has_device_code(index)) return false;
  if (declaration.is_function() || declaration.is_host_variable()) return true;
  return !declaration.parent || !outline_.has_device_code(*declaration.parent);
}

bool Recovery::is_excused(std::size_t index, Reason reason) const {
  const Declaration& declaration = outline_[index];
  if (reason == Reason::lacking || is_host_code(index)) return true;
  // nvcc builds an exported function, but not an inline one or a template that nothing calls.
  if (reason == Reason::host_code)
    return !declaration.is_exported() && (!declaration.is_kernel() || declaration.is_template);
  if (!is_user_path(outline_.unit().position(declaration.begin).path)) return true;
  // It compiled until something else was left out.
  return has_compiled_ && !was_suspected_[index] && !has_left_out_mistake_ && !is_used(index);
}

}  // namespace cukiln
