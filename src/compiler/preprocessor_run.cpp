// The instances of a file differ only in their name expressions, which are preprocessed too, since they may use the
// file's macros. Most use none. So a run also tests the words that later expressions are likely to have, and an
// expression with no other words than those that proved not to be macros is added to the remembered output as it is.
#include "compiler/preprocessor_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/preprocessed_head.hpp"
#include "compiler/stored_work.hpp"
#include "dialect/preprocessed.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The types that a kernel is usually instantiated with, which its source need not name.
constexpr std::string_view kLikelyWords =
    "at c10 torch std headeronly complex Half BFloat16 Float8_e4m3fn Float8_e5m2 half half2 nv_bfloat16 __half __half2 "
    "__nv_bfloat16 __nv_bfloat162 __nv_fp8_e4m3 __nv_fp8_e5m2 float2 float4 bool char short int long signed unsigned "
    "float "
    "double true false const void size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

// These are operators to the preprocessor, which it refuses to test.
constexpr std::string_view kOperatorWords = "defined and and_eq bitand bitor compl not not_eq or or_eq xor xor_eq";

// It stands in the output before each tested word that is not a macro.
constexpr std::string_view kPlainWordMark = "__cukiln_plain_word_";

using Words = std::set<std::string, std::less<>>;

struct RememberedRun {
  std::vector<Lookup> lookups;
  std::string log;
  /// The output, up to the first name expression.
  std::string text;
  /// Words that are not macros at the end of the source.
  Words plain_words;
};

bool can_be_tested(std::string_view word) {
  static const std::vector<std::string_view> operators = split(kOperatorWords, " ");
  const auto is_ascii = [](char letter) { return static_cast<unsigned char>(letter) < 0x80 && letter != '$'; };
  return !word.starts_with('_') && std::ranges::all_of(word, is_ascii) && !has(operators, word);
}

std::string expression_lines(std::span<const std::string> expressions) {
  std::string lines;
  for (const std::string& expression : expressions) lines += fmt::format("{} {}\n", kExpressionMark, expression);
  return lines;
}

// Directives that show which of the likely words, and of those in `text`, are not macros.
std::string tests_of_words(std::string_view text) {
  const std::vector<std::string_view> likely = split(kLikelyWords, " ");
  std::set<std::string_view> words(likely.begin(), likely.end());
  for_each_token(text, [&](const Token& token) {
    if (token.is_word() && can_be_tested(token.text)) words.insert(token.text);
  });
  std::string tests;
  for (const std::string_view word : words) tests += fmt::format("#ifndef {0}\n{1}{0}\n#endif\n", word, kPlainWordMark);
  return tests;
}

bool has_only_words_in(const Words& words, std::string_view expression) {
  return std::ranges::all_of(lex(expression), [&](const Token& token) {
    return token.is_word() ? words.contains(token.text) : token.kind != Token::Kind::directive;
  });
}

// Takes the answers to `tests_of_words` out of `text`, and remembers the run.
void remember(const std::string& key, std::vector<Lookup> lookups, PreprocessResult& result) {
  const std::size_t start = result.text.find(kPlainWordMark);
  if (start == std::string::npos) return;
  const std::size_t end = std::min(result.text.find(kExpressionMark, start), result.text.size());
  RememberedRun run{.lookups = std::move(lookups), .log = result.log, .text = result.text.substr(0, start)};
  for (const std::string_view word : split(std::string_view(result.text).substr(start, end - start), kSpaces)) {
    if (word.starts_with(kPlainWordMark)) run.plain_words.emplace(word.substr(kPlainWordMark.size()));
  }
  result.text.erase(start, end - start);
  // A message about an expression does not hold for another.
  if (contains(run.log, kExpressionsPath)) return;
  const std::size_t bytes = run.text.size();
  remember_work(key, std::make_shared<const RememberedRun>(std::move(run)), bytes);
}

}  // namespace

PreprocessResult preprocess(Compilation& compilation, const Unit& unit, PreprocessJob job,
                            std::span<const std::string> expressions, Lifetime lifetime, const RunLabel& label,
                            const FetchFile& fetch) {
  std::string& source = job.input.source;
  const std::string lines = expression_lines(expressions);
  const std::string start_of_lines = "\n\n" + line_marker(1, kExpressionsPath);
  if (compilation.request().reuse == nullptr) {
    source += start_of_lines + lines;
    return compilation.run(job, label, fetch);
  }

  const std::string key = work_key(compilation, "preprocessed source", job);
  for (const std::shared_ptr<const void>& work : recall_work(key)) {
    const auto& run = *static_cast<const RememberedRun*>(work.get());
    const auto has_no_macro = [&](const std::string& text) { return has_only_words_in(run.plain_words, text); };
    if (std::ranges::all_of(expressions, has_no_macro) && replay(run.lookups, fetch))
      return {.log = run.log, .text = run.text + lines};
  }

  source += start_of_lines + tests_of_words(source + "\n" + lines) + lines;
  std::vector<Lookup> lookups;
  const FetchFile tracing = traced(fetch, lookups);
  PreprocessResult result = lifetime == Lifetime::this_process
                                ? compilation.run(job, label, tracing)
                                : preprocess_reusing_head(compilation, unit, job, label, tracing);
  remember(key, std::move(lookups), result);
  return result;
}

}  // namespace cukiln
