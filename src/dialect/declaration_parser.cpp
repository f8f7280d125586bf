// Walks through namespaces and classes, and has declaration_reader.cpp read each declaration in them. What that cannot
// read, and what nests past a limit, is a declaration of the kind `unknown`.
#include "dialect/declaration_parser.hpp"

#include <algorithm>
#include <utility>

#include "dialect/declaration_reader.hpp"

namespace cukiln {
namespace {

using Kind = Declaration::Kind;

constexpr int kDeepestNesting = 200;

// The inside of a namespace, a linkage block or a class.
struct Scope {
  TokenRange tokens;
  // What each declaration in it starts as.
  Declaration blank = {};
  int depth = 0;
};

class DeclarationParser {
 public:
  explicit DeclarationParser(const Syntax& syntax) : syntax_(syntax) {}

  std::vector<Declaration> run() {
    read_scope({.tokens = {0, syntax_.size()}});
    return std::move(declarations_);
  }

 private:
  void read_scope(const Scope& scope) {
    for (std::size_t i = scope.tokens.begin; i < scope.tokens.end;) {
      if (syntax_.is(i, ";")) {
        ++i;
      } else if (syntax_.is_any(i, {"public", "protected", "private"}) && syntax_.is(i + 1, ":")) {
        i += 2;
      } else if (const std::optional<Scope> block = block_at(i, scope)) {
        read_scope(*block);
        i = block->tokens.end + 1;
      } else {
        i = read_one(i, scope);
      }
    }
  }

  // The inside of the braces that open at `brace`.
  [[nodiscard]] Scope inner_scope(std::size_t brace, const Scope& outer) const {
    const std::size_t close = std::max(std::min(syntax_.after(brace), outer.tokens.end) - 1, brace + 1);
    return {.tokens = {brace + 1, close}, .blank = outer.blank, .depth = outer.depth + 1};
  }

  // The namespace or the `extern "C"` block that starts at `i`, if one does.
  [[nodiscard]] std::optional<Scope> block_at(std::size_t i, const Scope& outer) const {
    if (outer.depth >= kDeepestNesting || outer.blank.is_member()) return std::nullopt;
    if (syntax_.is(i, "extern") && syntax_.is_literal(i + 1) && syntax_.is(i + 2, "{")) {
      Scope block = inner_scope(i + 2, outer);
      block.blank.is_extern_c = syntax_.is(i + 1, "\"C\"");
      return block;
    }
    if (!syntax_.is(syntax_.is(i, "inline") ? i + 1 : i, "namespace")) return std::nullopt;
    const std::size_t brace = syntax_.find(i, outer.tokens.end, {"{", ";", "="});
    if (brace == outer.tokens.end || !syntax_.is(brace, "{")) return std::nullopt;

    Scope block = inner_scope(brace, outer);
    bool has_name = false;
    for (std::size_t word = i; word < brace; word = syntax_.after(word)) {
      if (!syntax_.is_name(word) || syntax_.is(word + 1, "(")) continue;
      const bool is_inline = syntax_.is(word - 1, "inline") || syntax_.is(word - 2, "inline");
      if (!is_inline) block.blank.scope.append(syntax_.text(word)).append("::");
      has_name = true;
    }
    if (!has_name) block.blank.is_in_anonymous_namespace = true;
    return block;
  }

  // Returns where the declaration ends.
  std::size_t read_one(std::size_t begin, const Scope& scope) {
    const TokenRange rest{begin, scope.tokens.end};
    std::optional<Declaration> read;
    if (scope.depth < kDeepestNesting) read = read_declaration(syntax_, rest, scope.blank, known_names_);
    const Declaration declaration = read ? std::move(*read) : unknown_declaration(rest, scope.blank);
    declarations_.push_back(declaration);

    if (declaration.kind == Kind::type && !is_enum(declaration)) {
      Scope inside = inner_scope(declaration.body, scope);
      Declaration& member = inside.blank;
      member.parent = declarations_.size() - 1;
      member.owner = syntax_.is_name(declaration.name_token) ? syntax_.text(declaration.name_token) : "";
      member.scope = declaration.scope + std::string(member.owner) + "::";
      member.is_template = declaration.is_template;
      member.is_extern_c = false;
      read_scope(inside);
    }
    return declaration.end;
  }

  [[nodiscard]] bool is_enum(const Declaration& type) const {
    return syntax_.is(syntax_.find(type.specifiers, type.body, {"enum", "struct", "class", "union"}), "enum");
  }

  // It runs to a `;`, or to braces that look like a function's body.
  [[nodiscard]] Declaration unknown_declaration(TokenRange rest, Declaration declaration) const {
    std::size_t end = rest.begin;
    for (bool has_ended = false; end < rest.end && !has_ended; end = syntax_.after(end)) {
      const bool is_body = syntax_.is(end, "{") && !syntax_.is_any(syntax_.after(end), {";", ",", "{", ">", "(", "."});
      has_ended = is_body || syntax_.is(end, ";");
    }
    declaration.space = ExecutionSpace::any;
    declaration.begin = declaration.specifiers = rest.begin;
    declaration.body = declaration.end = std::min(end, rest.end);
    return declaration;
  }

  const Syntax& syntax_;
  KnownNames known_names_;
  std::vector<Declaration> declarations_;
};

}  // namespace

std::vector<Declaration> parse_declarations(const Syntax& syntax) { return DeclarationParser(syntax).run(); }

}  // namespace cukiln
