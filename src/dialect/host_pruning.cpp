// The words of all that must stay are read first. An optional declaration waits until the words that it needs have been
// seen, and then its own are read. The members of a class start to wait once the class stays.
#include "dialect/host_pruning.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "dialect/host_declarations.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The compiler looks these up by itself: for loops over ranges, structured bindings, braces, `typeid`, `new`, `<=>`,
// `source_location`, and copies of strings.
constexpr std::string_view kImplicitNames =
    "begin end get tuple_size tuple_element type value initializer_list type_info align_val_t strong_ordering "
    "weak_ordering partial_ordering less equal equivalent greater unordered __impl stpcpy";

// Whether a number ends in more than the language's own suffixes, as `10ms` does.
bool has_own_suffix(std::string_view number) {
  const auto last = static_cast<unsigned char>(number[number.find_last_not_of("uUlLfF")]);
  const bool is_hexadecimal = number.starts_with("0x") || number.starts_with("0X");
  return contains(number, "_") ||
         (std::isalpha(last) != 0 && !(is_hexadecimal && (std::isxdigit(last) != 0 || last == 'x')));
}

class Pruner {
 public:
  explicit Pruner(const HostText& text)
      : text_(text), optional_(find_optional_declarations(text)), stays_(optional_.list.size()) {
    // A coroutine, too, calls members that it does not name.
    keeps_all_members_ = optional_.instantiates_class || std::ranges::any_of(text.tokens(), [](const Token& token) {
                           return token.is("co_await") || token.is("co_yield") || token.is("co_return");
                         });
  }

  HostEdits run(std::string_view other_code) {
    mention_words_of(kImplicitNames);
    mention_words_of(other_code);
    for (const auto& [next_token, directive] : text_.directives()) mention_words_of(directive);
    read(0, text_.tokens().size(), 0);
    while (!to_check_.empty()) {
      const std::size_t index = to_check_.back();
      to_check_.pop_back();
      check(index);
    }
    HostEdits edits;
    std::size_t dropped_until = 0;
    for (std::size_t i = 0; i < stays_.size(); ++i) {
      const OptionalDeclaration& declaration = optional_.list[i];
      if (stays_[i] || declaration.begin < dropped_until) continue;
      edits.replace(declaration.begin, declaration.end);
      dropped_until = declaration.end;
    }
    return edits;
  }

 private:
  struct Word {
    bool is_mentioned = false;
    /// The declarations to check again once it is.
    std::vector<std::size_t> waiting;
  };

  void mention(std::string_view spelling) {
    Word& word = words_[spelling];
    if (std::exchange(word.is_mentioned, true)) return;
    to_check_.insert(to_check_.end(), word.waiting.begin(), word.waiting.end());
    // A builtin takes its attributes and its symbol from the declaration of the library's function.
    constexpr std::string_view kBuiltin = "__builtin_";
    if (spelling.starts_with(kBuiltin)) mention(spelling.substr(kBuiltin.size()));
  }

  void mention_words_of(std::string_view code) {
    for_each_word(code, [&](std::string_view word) { mention(word); });
  }

  void read_token(std::size_t i) {
    const Tokens tokens = text_.tokens();
    if (tokens[i].is_word()) mention(tokens[i].text);
    if (tokens[i].kind != Token::Kind::literal) return;
    const bool is_quoted = tokens[i].text.ends_with('"') || tokens[i].text.ends_with('\'');
    if (is_quoted ? text_.touches_next(i) && tokens[i + 1].is_word() : has_own_suffix(tokens[i].text))
      mention(kLiteralOperator);
  }

  // Reads tokens that stay, except for the optional declarations among them. Those start at `next` in the list.
  void read(std::size_t begin, std::size_t end, std::size_t next) {
    const std::vector<OptionalDeclaration>& list = optional_.list;
    for (std::size_t i = begin; i < end;) {
      if (next < list.size() && list[next].begin == i) {
        to_check_.push_back(next);
        i = list[next].end;
        while (next < list.size() && list[next].begin < i) ++next;
      } else {
        read_token(i++);
      }
    }
  }

  void check(std::size_t index) {
    const OptionalDeclaration& declaration = optional_.list[index];
    if (stays_[index] || (!(declaration.is_member && keeps_all_members_) && has_to_wait(index))) return;
    stays_[index] = true;
    read(declaration.begin, declaration.end, index + 1);
  }

  bool has_to_wait(std::size_t index) {
    const OptionalDeclaration& declaration = optional_.list[index];
    const auto is_mentioned_or_awaited = [&](std::string_view spelling) {
      Word& word = words_[spelling];
      if (!word.is_mentioned) word.waiting.push_back(index);
      return word.is_mentioned;
    };
    return !std::ranges::all_of(declaration.classes, is_mentioned_or_awaited) ||
           (!declaration.names.empty() && std::ranges::none_of(declaration.names, is_mentioned_or_awaited));
  }

  const HostText& text_;
  OptionalDeclarations optional_;
  /// By the index of each optional declaration.
  std::vector<bool> stays_;
  bool keeps_all_members_ = false;
  std::unordered_map<std::string_view, Word> words_;
  std::vector<std::size_t> to_check_;
};

}  // namespace

std::string without_unused_declarations(std::string text, const IsUserFile& is_user_file, std::string_view other_code) {
  const HostText whole(std::move(text), is_user_file, HostText::Scope::all_files);
  return whole.render(Pruner(whole).run(other_code));
}

}  // namespace cukiln
