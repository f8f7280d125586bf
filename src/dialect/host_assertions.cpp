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

// Goes through a function in the order of its text, and remembers the names whose declarations may have been left out.
class AssertionFinder {
 public:
  explicit AssertionFinder(const Syntax& syntax) : syntax_(syntax) {}

  void lose(TokenRange range) {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (may_be_declared(syntax_, i)) lost_.insert(syntax_.text(i));
    }
  }

  // What stays of the block that opens at `brace`, up to its last assertion.
  std::vector<TokenRange> kept_in_block(std::size_t brace, std::size_t depth = 0) {
    std::vector<TokenRange> kept;
    std::size_t up_to_last_assertion = 0;
    for (const TokenRange statement : syntax_.statements(brace)) {
      const bool is_assertion = syntax_.is(statement.begin, "static_assert");
      if ((is_assertion || is_constant_or_alias(syntax_, statement.begin)) && !has_lost_name(statement)) {
        kept.push_back(statement);
        if (is_assertion) up_to_last_assertion = kept.size();
      } else if (depth < kDeepestBlock && has_block_with_assertion(statement)) {
        if (add_inner_block(statement, depth, kept)) up_to_last_assertion = kept.size();
      } else if (!is_assertion) {
        lose(statement);
      }
    }
    kept.resize(up_to_last_assertion);
    return kept;
  }

 private:
  // This bounds the stack.
  static constexpr std::size_t kDeepestBlock = 64;

  [[nodiscard]] bool has_lost_name(TokenRange range) const {
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (lost_.contains(syntax_.text(i))) return true;
    }
    return false;
  }

  // Any other statement ends with `;`.
  [[nodiscard]] bool has_block_with_assertion(TokenRange statement) const {
    return syntax_.is(statement.end - 1, "}") && syntax_.has(statement, "static_assert");
  }

  // The block keeps its braces, and loses the `if` or the `for` before them. Returns whether it has anything to keep.
  bool add_inner_block(TokenRange statement, std::size_t depth, std::vector<TokenRange>& kept) {
    const std::size_t brace = syntax_.find(statement.begin, statement.end, {"{"});
    lose({statement.begin, brace});
    if (syntax_.after(brace) != statement.end) return false;
    const std::vector<TokenRange> inner = kept_in_block(brace, depth + 1);
    if (inner.empty()) return false;
    kept.push_back({brace, brace + 1});
    kept.insert(kept.end(), inner.begin(), inner.end());
    kept.push_back({statement.end - 1, statement.end});
    return true;
  }

  const Syntax& syntax_;
  std::unordered_set<std::string_view> lost_;
};

}  // namespace

std::vector<TokenRange> checkable_statements(const Outline& outline, const Declaration& function) {
  const Syntax& syntax = outline.syntax();
  const bool is_plain_body =
      function.has_body() && syntax.is(function.body, "{") && syntax.after(function.body) == function.end;
  const bool is_in_its_scope = function.is_member() || function.owner.empty();
  if (!function.is_host_function() || function.is_template || !is_plain_body || !is_in_its_scope) return {};
  if (!syntax.has({function.body, function.end}, "static_assert")) return {};

  AssertionFinder finder(syntax);
  finder.lose({function.parameters, function.body});
  return finder.kept_in_block(function.body);
}

}  // namespace cukiln
