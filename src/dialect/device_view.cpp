// Joins the steps of a device view, and answers what the compiler's messages leave open about a line.
#include "dialect/device_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "dialect/host_names.hpp"
#include "dialect/injected_friends.hpp"
#include "dialect/nvrtc_edits.hpp"
#include "dialect/rendering.hpp"
#include "dialect/tensor_classes.hpp"
#include "model/virtual_path.hpp"
#include "util/embedded.hpp"

namespace cukiln {
namespace {

// The preprocessor has given `__FILE__` the virtual path. With line information, the compiler is shown another.
void show_paths_in_file_macro(const Preprocessed& unit, const ShownPath& path_of, TokenEdits& edits) {
  for (std::size_t i = 0; i < unit.tokens().size(); ++i) {
    const std::string_view token = unit.tokens()[i].text;
    if (edits.is_dropped[i] || !token.starts_with("\"/<")) continue;
    const std::string path(unit.position(i).path);
    if (token == fmt::format("{:?}", path)) edits.replacements[i] = fmt::format("{:?}", path_of(path));
  }
}

bool has_three_way_comparison(const Syntax& syntax) {
  for (std::size_t i = 0; i < syntax.size(); ++i) {
    if (syntax.is(i, "<") && syntax.is(i + 1, "=") && syntax.is(i + 2, ">")) return true;
  }
  return false;
}

}  // namespace

DeviceView::DeviceView(const Preprocessed& unit, ViewOptions options)
    : outline_(unit, options.default_space),
      reachability_(outline_, options.linkage),
      recovery_(outline_, reachability_, std::move(options.source_path)),
      words_(reachability_.checked.own_words.begin(), reachability_.checked.own_words.end()) {
  // `namespace std { ... }` needs the stand-in of what it specialises.
  for (std::size_t i = 0; i < outline_.size(); ++i) {
    if (outline_[i].is_member() || reachability_.checked.treatments[i] == Treatment::drop) continue;
    if (is_toolchain_path(unit.position(outline_[i].begin).path)) continue;
    for (const std::string_view name : split(outline_[i].scope, ":")) words_.insert(name);
  }
  // `<=>` needs the types of <compare>, and names none of them.
  if (has_three_way_comparison(outline_.syntax())) words_.insert({"std", "strong_ordering"});
}

std::string DeviceView::render(const ShownPath& path_of) const {
  TokenEdits edits = edits_for(outline_, recovery_.selection());
  const std::string tensor_classes =
      is_library_word("ArrayRef") ? tensor_classes_for(outline_, tokens_left_by(edits)) : "";
  refuse_friends_that_host_code_defines(outline_, reachability_.used.treatments, edits);
  adapt_to_nvrtc(outline_, reachability_.used.treatments, edits);
  show_paths_in_file_macro(outline_.unit(), path_of, edits);
  return outline_.unit().render(edits, path_of).insert(0, tensor_classes);
}

std::string DeviceView::user_code() const {
  return cukiln::user_code(outline_, edits_for(outline_, reachability_.used));
}

std::vector<Token> DeviceView::used_tokens() const { return tokens_left_by(edits_for(outline_, reachability_.used)); }

std::vector<Token> DeviceView::tokens_left_by(const TokenEdits& edits) const {
  std::vector<Token> tokens;
  for (std::size_t i = 0; i < outline_.tokens().size(); ++i) {
    if (!edits.is_dropped[i]) {
      tokens.push_back(outline_.tokens()[i]);
    } else if (edits.replacements.contains(i)) {
      // A body that is left out still ends its declaration.
      tokens.push_back(first_token(";"));
    }
  }
  for (const std::string& expression : outline_.unit().expressions()) {
    tokens.push_back(first_token(";"));
    std::ranges::copy(lex(expression), std::back_inserter(tokens));
  }
  return tokens;
}

std::vector<std::size_t> DeviceView::faults_behind(const Position& line) const {
  std::vector<std::size_t> ids;
  for (const std::size_t token : recovery_.kept_tokens_on(line)) {
    if (const std::optional<std::size_t> id = recovery_.why_left_out(outline_.syntax().text(token))) ids.push_back(*id);
  }
  return ids;
}

std::optional<std::size_t> DeviceView::fault_of_name(std::string_view name) const {
  const std::optional<std::size_t> id = recovery_.why_without_body(name);
  return id ? id : recovery_.why_left_out(name);
}

std::optional<std::string_view> DeviceView::library_that_lacks(const Position& line) const {
  for (const std::size_t token : recovery_.kept_tokens_on(line)) {
    if (recovery_.starts_lacking_name(token)) return outline_.syntax().text(token);
  }
  return std::nullopt;
}

std::optional<std::string_view> DeviceView::hidden_host_variable(const Position& line) const {
  for (const std::size_t token : recovery_.kept_tokens_on(line)) {
    const std::string_view name = outline_.syntax().text(token);
    const auto hides = [&](std::size_t index) {
      return reachability_.checked.treatments[index] == Treatment::placeholder &&
             declaration_at(token).scope.starts_with(outline_[index].scope);
    };
    if (std::ranges::any_of(outline_.named(name), hides)) return name;
  }
  return std::nullopt;
}

std::optional<Position> DeviceView::host_declaration(std::string_view name) const {
  for (const std::size_t index : outline_.named(name)) {
    const Declaration& declaration = outline_[index];
    if (declaration.is_host_function() || declaration.is_host_variable())
      return outline_.unit().position(declaration.name_token);
  }
  return std::nullopt;
}

// A function that a library also declares may be the library's own, and `if constexpr` may discard a call.
bool DeviceView::calls_host_function(const Position& line, std::string_view name) const {
  const Syntax& syntax = outline_.syntax();
  if (outline_.unit().library_has(name)) return false;
  const auto is_surely_for_host = [&](std::size_t index) {
    const Declaration& callee = outline_[index];
    // A prototype may be that of a device function, with its types spelled differently.
    return callee.is_host_function() && (callee.has_body() || outline_.namesakes(name).are_all_for_host);
  };
  if (!std::ranges::any_of(outline_.named(name), is_surely_for_host)) return false;
  return std::ranges::any_of(recovery_.kept_tokens_on(line), [&](std::size_t token) {
    if (!syntax.is(token, name) || reachability_.is_unevaluated[token]) return false;
    const Declaration& caller = declaration_at(token);
    const bool is_built = caller.is_kernel() ? !caller.is_template : caller.is_exported();
    if (!is_built || !caller.is_device_code() || caller.is_marked_host || token < caller.body) return false;
    for (std::size_t i = caller.body; i < token; ++i) {
      if (syntax.is(i, "if") && syntax.is(i + 1, "constexpr")) return false;
    }
    return outline_.namesakes(name).are_all_for_host || !reachability_.checked.mentions.unevaluated.contains(name);
  });
}

bool DeviceView::evaluates(const Position& line, std::string_view name) const {
  return std::ranges::any_of(recovery_.kept_tokens_on(line), [&](std::size_t token) {
    const Declaration& user = declaration_at(token);
    return outline_.syntax().is(token, name) && !reachability_.is_unevaluated[token] && user.is_function() &&
           !user.is_host_function() && token >= user.body;
  });
}

bool DeviceView::is_in_used_function(const Position& line) const {
  return std::ranges::any_of(recovery_.kept_tokens_on(line), [&](std::size_t token) {
    const std::size_t index = outline_.declaration_at(token).value_or(0);
    return !outline_[index].is_host_function() && reachability_.used.treatments[index] != Treatment::drop;
  });
}

bool DeviceView::is_host_declaration(const Position& line) const {
  const std::vector<std::size_t> tokens = recovery_.kept_tokens_on(line);
  return !tokens.empty() && std::ranges::all_of(tokens, [&](std::size_t token) {
    const Declaration& declaration = declaration_at(token);
    if (declaration.is_device_code()) return false;
    return declaration.is_host_function() || declaration.kind == Declaration::Kind::variable;
  });
}

std::string_view view_prelude() { return embedded_file("src/dialect/headers/cukiln/view.h").value_or(""); }

}  // namespace cukiln
