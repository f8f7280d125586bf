// Every number has 64 bits, and wraps around. An operand that is not evaluated may divide by zero.
#include "preprocessor/condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "model/limits.hpp"
#include "util/text.hpp"

namespace cukiln::pp {
namespace {

struct Number {
  std::uint64_t bits = 0;
  bool is_unsigned = false;

  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(bits); }
  [[nodiscard]] bool is_negative() const { return !is_unsigned && as_signed() < 0; }
};

Number truth(bool value) { return {.bits = value ? 1U : 0U}; }

// Takes the digits at the start of `text` off it.
std::uint64_t take_digits(std::string_view& text, int base, std::size_t most = std::string_view::npos) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + std::min(most, text.size()), value, base);
  if (error != std::errc()) throw SourceError("invalid integer constant");
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

Number integer_value(std::string_view literal) {
  const std::string without_separators = replace_all(literal, "'", "");
  std::string_view text = without_separators;
  int base = text.starts_with('0') ? 8 : 10;
  if (text.starts_with("0x") || text.starts_with("0X")) base = 16;
  if (text.starts_with("0b") || text.starts_with("0B")) base = 2;
  if (base == 16 || base == 2) text.remove_prefix(2);
  Number number{.bits = take_digits(text, base)};
  if (text.find_first_not_of("uUlLzZ") != std::string_view::npos)
    throw SourceError(fmt::format("{} is not an integer, as a number in an #if must be", literal));
  number.is_unsigned = text.find_first_of("uU") != std::string_view::npos || number.as_signed() < 0;
  return number;
}

// Takes one character or escape off `text`.
std::uint64_t take_character(std::string_view& text) {
  const auto take = [&] { return static_cast<unsigned char>(std::exchange(text, text.substr(1)).front()); };
  const unsigned char first = take();
  if (first != '\\' || text.empty()) return first;
  if (text.front() >= '0' && text.front() <= '7') return take_digits(text, 8, 3);
  const unsigned char letter = take();
  if (letter == 'x' || letter == 'u' || letter == 'U') return take_digits(text, 16);
  constexpr std::string_view kLetters = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v";
  const std::size_t index = kLetters.find(static_cast<char>(letter));
  return index == std::string_view::npos ? letter : static_cast<unsigned char>(kMeanings[index]);
}

Number character_value(std::string_view literal) {
  const std::string_view prefix = literal.substr(0, literal.find('\''));
  if (literal.size() < prefix.size() + 3 || !literal.ends_with('\'')) throw SourceError("invalid character constant");
  std::string_view text = literal.substr(prefix.size() + 1, literal.size() - prefix.size() - 2);
  std::uint64_t value = take_character(text);
  if (prefix.empty() && text.empty()) return {.bits = static_cast<std::uint64_t>(static_cast<char>(value))};
  if (!prefix.empty() && !text.empty()) throw SourceError("too many characters in character constant");
  while (!text.empty()) value = (value << 8U) | (take_character(text) & 0xffU);
  if (prefix == "u" || prefix == "U") return {.bits = value, .is_unsigned = true};
  return {.bits = static_cast<std::uint64_t>(static_cast<std::int32_t>(value))};
}

// A negative count shifts the other way.
Number shifted(Number value, Number count, bool is_left) {
  const std::uint64_t distance = count.is_negative() ? 0 - count.bits : count.bits;
  const std::uint64_t sign = value.is_negative() ? ~std::uint64_t{0} : 0;
  if (is_left != count.is_negative()) {
    value.bits = distance < 64 ? value.bits << distance : 0;
  } else {
    value.bits = sign ^ (distance < 64 ? (value.bits ^ sign) >> distance : 0);
  }
  return value;
}

// `a` and `b` have the same type, and `b` is not zero.
std::uint64_t quotient(Number a, Number b) {
  if (a.is_unsigned) return a.bits / b.bits;
  return b.as_signed() == -1 ? 0 - a.bits : static_cast<std::uint64_t>(a.as_signed() / b.as_signed());
}

bool is_less(Number a, Number b) { return a.is_unsigned ? a.bits < b.bits : a.as_signed() < b.as_signed(); }

Number apply(std::string_view operation, Number a, Number b) {
  if (operation == "&&") return truth(a.bits != 0 && b.bits != 0);
  if (operation == "||") return truth(a.bits != 0 || b.bits != 0);
  if (operation == "<<" || operation == ">>") return shifted(a, b, operation == "<<");
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  a.is_unsigned = b.is_unsigned = is_unsigned;
  if (operation == "==") return truth(a.bits == b.bits);
  if (operation == "!=") return truth(a.bits != b.bits);
  if (operation == "<") return truth(is_less(a, b));
  if (operation == ">") return truth(is_less(b, a));
  if (operation == "<=") return truth(!is_less(b, a));
  if (operation == ">=") return truth(!is_less(a, b));
  if (operation == "+") return {a.bits + b.bits, is_unsigned};
  if (operation == "-") return {a.bits - b.bits, is_unsigned};
  if (operation == "*") return {a.bits * b.bits, is_unsigned};
  if (operation == "&") return {a.bits & b.bits, is_unsigned};
  if (operation == "|") return {a.bits | b.bits, is_unsigned};
  if (operation == "^") return {a.bits ^ b.bits, is_unsigned};
  if (b.bits == 0) return a;
  return {operation == "/" ? quotient(a, b) : a.bits - (quotient(a, b) * b.bits), is_unsigned};
}

struct BinaryOperator {
  std::string_view spelling;
  int precedence;
};

constexpr auto kBinaryOperators = std::to_array<BinaryOperator>({{"||", 1},
                                                                 {"&&", 2},
                                                                 {"|", 3},
                                                                 {"^", 4},
                                                                 {"&", 5},
                                                                 {"==", 6},
                                                                 {"!=", 6},
                                                                 {"<", 7},
                                                                 {">", 7},
                                                                 {"<=", 7},
                                                                 {">=", 7},
                                                                 {"<<", 8},
                                                                 {">>", 8},
                                                                 {"+", 9},
                                                                 {"-", 9},
                                                                 {"*", 10},
                                                                 {"/", 10},
                                                                 {"%", 10}});

// 0 for any other token.
int precedence_of(const Token& token) {
  const auto* found = std::ranges::find(kBinaryOperators, token.text, &BinaryOperator::spelling);
  return found == kBinaryOperators.end() ? 0 : found->precedence;
}

using Spellings = std::pair<std::string_view, std::string_view>;
constexpr auto kOperatorWords = std::to_array<Spellings>({{"and", "&&"},
                                                          {"or", "||"},
                                                          {"not", "!"},
                                                          {"not_eq", "!="},
                                                          {"bitand", "&"},
                                                          {"bitor", "|"},
                                                          {"xor", "^"},
                                                          {"compl", "~"}});

class Evaluator {
 public:
  Evaluator(Expander& tokens, const std::function<void(const Token&)>& note_undefined)
      : tokens_(tokens), note_undefined_(note_undefined) {}

  bool run() {
    advance();
    const Number value = sequence(true);
    if (!next_.is_end()) throw SourceError(fmt::format("expected an operator before \"{}\"", next_.text));
    return value.bits != 0;
  }

 private:
  void advance() {
    next_ = tokens_.next_with_text();
    if (!next_.is_word()) return;
    const auto* word = std::ranges::find(kOperatorWords, next_.text, &Spellings::first);
    if (word != kOperatorWords.end()) next_ = {.text = word->second, .kind = Token::Kind::symbol};
  }

  bool take_if(std::string_view spelling) {
    const bool is_next = next_.is(spelling);
    if (is_next) advance();
    return is_next;
  }

  void expect(std::string_view spelling) {
    if (!take_if(spelling)) throw SourceError(fmt::format("expected a \"{}\"", spelling));
  }

  template <class Read>
  Number nested(const Read& read) {
    if (++depth_ > limits::kConditionDepth)
      throw SourceError(fmt::format("this expression is nested more than {} deep", limits::kConditionDepth));
    const Number value = read();
    --depth_;
    return value;
  }

  Number sequence(bool is_evaluated) {
    Number value = conditional(is_evaluated);
    while (take_if(",")) value = conditional(is_evaluated);
    return value;
  }

  Number conditional(bool is_evaluated) {
    const Number test = binary(1, is_evaluated);
    if (!take_if("?")) return test;
    const Number if_true = nested([&] { return sequence(is_evaluated && test.bits != 0); });
    expect(":");
    const Number if_false = nested([&] { return conditional(is_evaluated && test.bits == 0); });
    return {test.bits != 0 ? if_true.bits : if_false.bits, if_true.is_unsigned || if_false.is_unsigned};
  }

  Number binary(int least_precedence, bool is_evaluated) {
    Number left = unary(is_evaluated);
    for (int precedence = precedence_of(next_); precedence >= least_precedence; precedence = precedence_of(next_)) {
      const std::string_view operation = next_.text;
      advance();
      const bool is_decided = (operation == "&&" && left.bits == 0) || (operation == "||" && left.bits != 0);
      const Number right = binary(precedence + 1, is_evaluated && !is_decided);
      if (is_evaluated && right.bits == 0 && (operation == "/" || operation == "%"))
        throw SourceError("division by zero");
      left = apply(operation, left, right);
    }
    return left;
  }

  Number unary(bool is_evaluated) {
    const Token token = next_;
    if (token.kind != Token::Kind::symbol) return operand();
    advance();
    Number value = nested([&] { return token.is("(") ? sequence(is_evaluated) : unary(is_evaluated); });
    if (token.is("(")) {
      expect(")");
    } else if (token.is("!")) {
      value = truth(value.bits == 0);
    } else if (token.is("-")) {
      value.bits = 0 - value.bits;
    } else if (token.is("~")) {
      value.bits = ~value.bits;
    } else if (!token.is("+")) {
      throw SourceError("expected an expression");
    }
    return value;
  }

  Number operand() {
    if (next_.is_end() || next_.text.ends_with('"')) throw SourceError("expected an expression");
    const Token token = next_;
    Number value;
    if (next_.is("defined")) {
      value = truth(is_operand_defined());
    } else if (next_.is_word()) {
      value = truth(next_.is("true"));
      note_undefined_(next_);
    } else {
      value = next_.text.ends_with('\'') ? character_value(next_.text) : integer_value(next_.text);
    }
    advance();
    if (token.is_word() && next_.is("("))
      throw SourceError(fmt::format("function-like macro \"{}\" is not defined", token.text));
    return value;
  }

  bool is_operand_defined() {
    Token name = tokens_.next_as_written();
    const bool has_parentheses = name.is("(");
    if (has_parentheses) name = tokens_.next_as_written();
    if (!name.is_word()) throw SourceError("expected an identifier");
    if (name.name->macro == nullptr) note_undefined_(name);
    if (has_parentheses && !tokens_.next_as_written().is(")")) throw SourceError("expected a \")\"");
    return name.name->macro != nullptr;
  }

  Expander& tokens_;
  const std::function<void(const Token&)>& note_undefined_;
  Token next_;
  std::size_t depth_ = 0;
};

}  // namespace

bool evaluate_condition(Expander& expression, const std::function<void(const Token&)>& note_undefined) {
  return Evaluator(expression, note_undefined).run();
}

}  // namespace cukiln::pp
