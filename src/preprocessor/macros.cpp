// A definition is read once, into parts that say what each `#`, `##` and parameter means.
#include "preprocessor/macros.hpp"

#include <algorithm>
#include <utility>

#include "model/limits.hpp"
#include "util/text.hpp"

namespace cukiln::pp {
namespace {

class DefinitionReader {
 public:
  explicit DefinitionReader(Tokens definition) : rest_(definition) {}

  Macro read() {
    macro_.is_function_like = peek().is("(") && !peek().has_space_before;
    if (macro_.is_function_like) read_parameters();
    macro_.parameter_count = parameters_.size();
    macro_.parts = read_parts();
    if (!macro_.parts.empty()) macro_.parts.front().token.has_space_before = false;
    return std::move(macro_);
  }

 private:
  [[nodiscard]] Token peek() const { return rest_.empty() ? Token() : rest_.front(); }

  Token take() {
    const Token token = peek();
    if (!rest_.empty()) rest_ = rest_.subspan(1);
    return token;
  }

  bool take_if(std::string_view spelling) { return peek().is(spelling) && !take().is_end(); }

  void read_parameters() {
    take();
    if (take_if(")")) return;
    do {
      if (!peek().is_word() && !peek().is("...")) throw SourceError("expected an identifier");
      const std::string_view name = peek().is_word() ? take().text : "__VA_ARGS__";
      if (!parameters_.emplace(name, parameters_.size()).second) throw SourceError("duplicate macro parameter name");
      macro_.is_variadic = take_if("...");
    } while (!macro_.is_variadic && take_if(","));
    if (!take_if(")")) throw SourceError("expected a \")\"");
  }

  std::vector<Part> read_parts() {
    std::vector<Part> parts;
    parts.reserve(rest_.size());
    while (!rest_.empty()) {
      if (!take_if("##") && !take_if("%:%:")) {
        parts.push_back(read_part());
      } else if (parts.empty() || rest_.empty()) {
        throw SourceError("\"##\" may not be first or last in a macro definition");
      } else {
        parts.back().is_pasted_to_next = true;
      }
    }
    return parts;
  }

  Part read_part() {
    Part part{.token = take()};
    part.is_stringified = macro_.is_function_like && part.token.is_hash();
    const Token operand = part.is_stringified ? take() : part.token;
    if (const auto parameter = parameters_.find(operand.text); parameter != parameters_.end()) {
      part.kind = Part::Kind::parameter;
      part.parameter = parameter->second;
    } else if (macro_.is_variadic && operand.is("__VA_OPT__")) {
      part.kind = Part::Kind::if_arguments;
      part.parts = read_optional_parts();
    } else if (part.is_stringified) {
      throw SourceError("expected a macro parameter name");
    }
    return part;
  }

  std::vector<Part> read_optional_parts() {
    if (!take_if("(")) throw SourceError("expected a \"(\" after __VA_OPT__");
    std::size_t length = 0;
    for (int depth = 0; length < rest_.size() && (depth > 0 || !rest_[length].is(")")); ++length) {
      if (rest_[length].is("__VA_OPT__")) throw SourceError("__VA_OPT__ may not appear inside another");
      if (rest_[length].is("(")) ++depth;
      if (rest_[length].is(")")) --depth;
    }
    if (length == rest_.size()) throw SourceError("expected a \")\" to end __VA_OPT__");
    const Tokens after = rest_.subspan(length + 1);
    rest_ = rest_.first(length);
    std::vector<Part> parts = read_parts();
    rest_ = after;
    return parts;
  }

  Tokens rest_;
  Macro macro_;
  std::map<std::string_view, std::uint32_t> parameters_;
};

bool is_same_part(const Part& a, const Part& b) {
  return a.token.is(b.token.text) && a.parameter == b.parameter && a.is_pasted_to_next == b.is_pasted_to_next &&
         std::ranges::equal(a.parts, b.parts, is_same_part);
}

}  // namespace

Macro read_macro(Tokens definition) { return DefinitionReader(definition).read(); }

bool are_alike(const Macro& a, const Macro& b) {
  return a.is_function_like == b.is_function_like && a.parameter_count == b.parameter_count &&
         std::ranges::equal(a.parts, b.parts, is_same_part);
}

std::string_view MacroTable::keep(std::string text) {
  text_bytes_ += sizeof(std::string) + text.size();
  if (text_bytes_ > limits::kPreprocessedBytes)
    throw SourceError("the tokens that macros have made are larger than " + size_text(limits::kPreprocessedBytes));
  return texts_.emplace_back(std::move(text));
}

std::vector<std::string> MacroTable::macro_names() const {
  std::vector<std::string> found;
  for (const auto& [word, name] : names_) {
    if (name.macro != nullptr) found.emplace_back(word);
  }
  std::ranges::sort(found);
  return found;
}

void MacroTable::pop(Name& name) {
  std::vector<const Macro*>& stack = pushed_[&name];
  if (stack.empty()) return;
  name.macro = stack.back();
  stack.pop_back();
}

}  // namespace cukiln::pp
