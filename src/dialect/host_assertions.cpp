// Without the other statements, a name that one of them declares could silently mean something in an outer scope. So a
// statement is passed over if it has a name that may be declared there.
#include "dialect/host_assertions.hpp"

#include <unordered_set>

namespace cukiln {
namespace {

// A declared name follows its type, or another name in a list.
bool may_be_declared(const Syntax& syntax, std::size_t i) {
  if (!syntax.is_name(i) || syntax.is_any(i + 1, {"::", ".", "<"}) || syntax.is_word(i + 1)) return false;
  if (syntax.is_any(i - 1, {"const", "return", "new"})) return syntax.is_any(i + 1, {"=", ";", ",", ")", "[", "{"});
  return syntax.is_word(i - 1) || syntax.is_any(i - 1, {"*", "&", ">", ",", "[", "{", "}", ")"});
}

bool is_constant_or_alias(const Syntax& syntax, std::size_t first) {
  if (syntax.is(first, "static")) ++first;
  return syntax.is_any(first, {"constexpr", "using", "typedef", "namespace"});
}

}  // namespace

std::vector<TokenRange> checkable_statements(const Outline& outline, const Declaration& function) {
  const Syntax& syntax = outline.syntax();
  const bool is_plain_body =
      function.has_body() && syntax.is(function.body, "{") && syntax.after(function.body) == function.end;
  const bool is_in_its_scope = function.is_member() || function.owner.empty();
  if (!function.is_host_function() || function.is_template || !is_plain_body || !is_in_its_scope) return {};
  if (!syntax.has({function.body, function.end}, "static_assert")) return {};

  std::unordered_set<std::string_view> lost;
  const auto lose = [&](TokenRange range) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (may_be_declared(syntax, i)) lost.insert(syntax.text(i));
    }
  };
  const auto has_lost_name = [&](TokenRange range) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (lost.contains(syntax.text(i))) return true;
    }
    return false;
  };
  lose({function.parameters, function.body});

  std::vector<TokenRange> kept;
  std::size_t up_to_last_assertion = 0;
  for (const TokenRange statement : syntax.statements(function.body)) {
    const bool is_assertion = syntax.is(statement.begin, "static_assert");
    if ((is_assertion || is_constant_or_alias(syntax, statement.begin)) && !has_lost_name(statement)) {
      kept.push_back(statement);
      if (is_assertion) up_to_last_assertion = kept.size();
    } else if (!is_assertion) {
      lose(statement);
    }
  }
  kept.resize(up_to_last_assertion);
  return kept;
}

}  // namespace cukiln
