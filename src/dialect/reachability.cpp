// This is marking, as in a garbage collector, with names in place of pointers. The roots are kept first. Each
// declaration that is kept adds its words to the mentions, and each new mention has the declarations that wait for it
// looked at again. That keeps more than device code needs, and never less, in a time that is linear in the text.
#include "dialect/reachability.hpp"

#include <algorithm>

#include "dialect/host_assertions.hpp"
#include "model/virtual_path.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

// Where the unevaluated operand of the word at `i` ends, in `sizeof x`, `decltype(x)` and `requires (T x) { ... }`;
// `i` if it has none.
std::size_t end_of_unevaluated_operand(const Syntax& syntax, std::size_t i, std::size_t end) {
  if (syntax.is(i, "sizeof") && !syntax.is(i + 1, "(")) return syntax.find(i, end, {";", ",", ")", "]", "}"});
  if (syntax.is(i, "requires")) {
    const std::size_t next = syntax.is(i + 1, "(") ? syntax.after(i + 1) : i + 1;
    // After `requires (N > 1)`, braces are the body of a function, in which one mention too many does no harm.
    return syntax.is(next, "{") ? syntax.after(next) : next;
  }
  const bool has_operand =
      syntax.is(i + 1, "(") && syntax.is_any(i, {"decltype", "sizeof", "alignof", "noexcept", "typeid", "typeof",
                                                 "__typeof__", "__typeof", "__decltype", "__alignof__", "__alignof"});
  return has_operand ? syntax.after(i + 1) : i;
}

// The token after a name and its template arguments.
std::size_t after_name(const Syntax& syntax, std::size_t name) {
  if (!syntax.is(name + 1, "<")) return name + 1;
  const std::vector<TokenRange> arguments = syntax.items(name + 1);
  return (arguments.empty() ? name + 2 : arguments.back().end) + 1;
}

// The `Config` of `Config::kTile`, but not that of `&Config::size` or `int Config::*`.
bool is_only_a_scope(const Syntax& syntax, std::size_t name) {
  const std::size_t next = after_name(syntax, name);
  std::size_t first = name;
  while (syntax.is(first - 1, "::")) first -= syntax.is_name(first - 2) ? 2 : 1;
  const bool is_addressed = syntax.is(first - 1, "&") && !syntax.is(first - 2, "&");
  return syntax.is(next, "::") && !syntax.is(next + 1, "*") && !is_addressed;
}

class Marker {
 public:
  Marker(const Outline& outline, Reachability& result)
      : outline_(outline),
        syntax_(outline.syntax()),
        result_(result),
        selection_(result.checked),
        rules_(outline, selection_.mentions),
        has_unevaluated_body_(outline.size()) {
    selection_.treatments.assign(outline.size(), Treatment::drop);
    for (std::size_t i = 0; i < outline.size(); ++i) wait_for_mentions(i);
  }

  void mark_used(Linkage linkage) {
    for (const std::string& expression : outline_.unit().expressions()) note_expression(expression);
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      if (rules_.is_root(outline_[i], linkage)) keep(i, Treatment::keep);
      pending_.push_back(i);
    }
    settle();
  }

  void mark_checked() {
    for (std::size_t i = 0; i < outline_.size(); ++i) {
      const Declaration& declaration = outline_[i];
      if (rules_.must_be_checked(declaration)) {
        keep_classes_around(i);
        keep(i, Treatment::keep);
      } else if (declaration.is_host_function() && rules_.is_users(declaration)) {
        keep_assertions_of(i);
      }
    }
    settle();
  }

 private:
  // Lists a declaration under each word whose mention may change what the rules say of it.
  void wait_for_mentions(std::size_t index) {
    const Declaration& declaration = outline_[index];
    for (const std::string_view name : declaration.names) waiting_[name].push_back(index);
    if (declaration.is_member()) return;
    if (!declaration.owner.empty()) waiting_[declaration.owner].push_back(index);
    if (!declaration.scope.empty()) waiting_[declaration.outermost_scope()].push_back(index);
    if (!declaration.is_function() && !declaration.is_specialisation) return;
    for (std::size_t i = declaration.name_token; i < declaration.body; ++i) {
      if (syntax_.is_word(i) && outline_.namesakes(syntax_.text(i)).has_type)
        waiting_[syntax_.text(i)].push_back(index);
    }
  }

  void settle() {
    while (!pending_.empty()) {
      const std::size_t index = pending_.back();
      pending_.pop_back();
      const Declaration& declaration = outline_[index];
      if (declaration.parent && selection_.treatments[*declaration.parent] == Treatment::drop) continue;
      if (selection_.treatments[index] != Treatment::keep) keep(index, rules_.treatment_of(declaration));
      note_body_that_gives_type(index);
    }
  }

  void keep_classes_around(std::size_t index) {
    for (std::optional<std::size_t> outer = outline_[index].parent; outer; outer = outline_[*outer].parent)
      keep(*outer, Treatment::keep);
  }

  void keep_assertions_of(std::size_t function) {
    std::vector<TokenRange> statements = checkable_statements(outline_, outline_[function]);
    if (statements.empty()) return;
    keep_classes_around(function);
    for (const TokenRange statement : statements) note_mentions(statement, function);
    selection_.host_assertions.emplace(function, std::move(statements));
  }

  // More mentions never make less of a declaration needed.
  void keep(std::size_t index, Treatment treatment) {
    Treatment& current = selection_.treatments[index];
    if (treatment == Treatment::drop || treatment == current) return;
    current = treatment;
    const Declaration& declaration = outline_[index];
    if (treatment == Treatment::placeholder) return;
    if (!declaration.is_member()) {
      for (const std::string_view name : split(declaration.scope, ":")) add(selection_.mentions.all, name);
    }
    // The members of a class are decided one by one, so their words do not count yet.
    std::size_t from = declaration.begin;
    for (const std::size_t member : outline_.members_of(index)) {
      note_mentions({from, outline_[member].begin}, index);
      from = outline_[member].end;
      pending_.push_back(member);
    }
    note_mentions({from, treatment == Treatment::keep ? declaration.end : declaration.body}, index);
    pending_.push_back(index);
  }

  // In `decltype(make())`, nothing in the body of `auto make() { ... }` is run, so it too may call host functions.
  void note_body_that_gives_type(std::size_t index) {
    const Declaration& function = outline_[index];
    if (!function.has_deduced_result || has_unevaluated_body_[index]) return;
    const bool may_call_host = !function.is_device_code() || function.is_marked_host;
    if (selection_.treatments[index] != Treatment::keep || !may_call_host) return;
    if (!function.is_host_function() && !rules_.is_mentioned_unevaluated(function)) return;
    has_unevaluated_body_[index] = true;
    for (std::size_t i = function.body; i < function.end; ++i) {
      if (syntax_.is_word(i)) add(selection_.mentions.unevaluated, syntax_.text(i));
    }
  }

  void note_expression(std::string_view expression) {
    const std::vector<Token> tokens = lex(expression);
    const Syntax syntax(tokens);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (!tokens[i].is_word()) continue;
      add(selection_.mentions.all, tokens[i].text);
      selection_.own_words.insert(tokens[i].text);
      if (syntax.has({0, i}, "sizeof") || syntax.has({0, i}, "decltype"))
        add(selection_.mentions.unevaluated, tokens[i].text);
      if (!is_only_a_scope(syntax, i)) result_.users_of_type[tokens[i].text].push_back(outline_.size());
    }
  }

  void note_mentions(TokenRange range, std::size_t user) {
    Mentions& mentions = selection_.mentions;
    const bool is_own = !is_toolchain_path(outline_.unit().position(outline_[user].begin).path);
    const auto mention = [&](std::string_view word) {
      add(mentions.all, word);
      if (is_own) selection_.own_words.insert(word);
    };
    std::ranges::for_each(outline_.unit().pragma_words(range.begin, range.end), mention);
    std::size_t unevaluated_until = outline_[user].kind == Kind::unknown ? range.end : 0;
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (syntax_.is(i, "&")) note_address(i);
      if (!syntax_.is_word(i)) continue;
      const std::string_view word = syntax_.text(i);
      mention(word);
      if (i < unevaluated_until) {
        add(mentions.unevaluated, word);
        result_.is_unevaluated[i] = true;
      }
      unevaluated_until = std::max(unevaluated_until, end_of_unevaluated_operand(syntax_, i, range.end));
      if (outline_.namesakes(word).has_type && i != outline_[user].name_token && !is_only_a_scope(syntax_, i))
        result_.users_of_type[word].push_back(user);
    }
  }

  // `Check<&T::size>` asks whether `T` has such a member, as `decltype` does.
  void note_address(std::size_t ampersand) {
    if (!syntax_.is_any(ampersand - 1, {"<", ",", "(", "="})) return;
    std::size_t last = ampersand + 1;
    while (syntax_.is_name(last) && syntax_.is(after_name(syntax_, last), "::")) last = after_name(syntax_, last) + 1;
    if (last == ampersand + 1) return;
    selection_.mentions.addressed.insert(syntax_.text(last));
    add(selection_.mentions.unevaluated, syntax_.text(last));
  }

  void add(std::unordered_set<std::string_view>& words, std::string_view word) {
    if (!words.insert(word).second) return;
    const auto found = waiting_.find(word);
    if (found != waiting_.end()) pending_.insert(pending_.end(), found->second.begin(), found->second.end());
  }

  const Outline& outline_;
  const Syntax& syntax_;
  Reachability& result_;
  Selection& selection_;
  KeepRules rules_;
  std::unordered_map<std::string_view, std::vector<std::size_t>> waiting_;
  // The declarations to look at again.
  std::vector<std::size_t> pending_;
  std::vector<bool> has_unevaluated_body_;
};

}  // namespace

Reachability::Reachability(const Outline& outline, Linkage linkage) : is_unevaluated(outline.tokens().size()) {
  Marker marker(outline, *this);
  marker.mark_used(linkage);
  used = checked;
  marker.mark_checked();
}

}  // namespace cukiln
