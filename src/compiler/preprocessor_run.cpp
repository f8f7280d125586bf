// The instances of a file differ only in their name expressions, which are preprocessed too, since they may use the
// file's macros. Most use none. So an expression with no macro in it is added to the remembered output as it is.
#include "compiler/preprocessor_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/environment.hpp"
#include "compiler/nvrtc_builtins.hpp"
#include "compiler/nvrtc_job.hpp"
#include "compiler/stored_work.hpp"
#include "dialect/preprocessed.hpp"
#include "model/virtual_path.hpp"
#include "source/lexer.hpp"
#include "util/sync.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

struct RememberedRun {
  std::vector<Lookup> lookups;
  /// Its text ends before the name expressions.
  pp::Result result;
};

std::string expression_lines(std::span<const std::string> expressions) {
  std::string lines;
  for (const std::string& expression : expressions) lines += fmt::format("{} {}\n", kExpressionMark, expression);
  return lines.empty() ? lines : line_marker(1, kExpressionsPath) + lines;
}

bool needs_preprocessing(std::string_view expression, const pp::Result& run) {
  return std::ranges::any_of(lex(expression), [&](const Token& token) {
    return token.kind == Token::Kind::directive || std::ranges::binary_search(run.macros, token.text);
  });
}

pp::Result run_preprocessor(Compilation& compilation, const Unit& unit, const NvrtcInput& input, std::string epilogue,
                            std::string_view reason, const FetchFile& fetch, const pp::Imitations& imitations) {
  const auto builtins = find_nvrtc_builtins(compilation, unit, input.options);
  const auto fetch_file = [&](const std::string& path) {
    FileReply reply = fetch(path);
    return pp::File{.identity = std::move(reply.identity), .text = std::move(reply.text)};
  };
  // The user's files get g++'s answers. They reach its other tests through the macros of cukiln/has_feature.h.
  const auto answer = [&](const std::string& question, std::string_view path) {
    const bool is_for_gnu = is_source_path(path) && question.starts_with("__has_cpp_attribute");
    const auto known = std::ranges::find(builtins->answers, question, &FeatureAnswer::question);
    if (!is_for_gnu && known != builtins->answers.end()) return known->value;
    return answer_feature_test(compilation, unit, input.options, question,
                               is_for_gnu ? Answerer::nvrtc_imitating_gnu : Answerer::nvrtc);
  };
  std::vector<std::string> folders;
  for (const std::string& flag : input.options) {
    if (flag.starts_with("-I")) folders.push_back(flag.substr(2));
  }

  const auto start = std::chrono::steady_clock::now();
  pp::Result result = pp::preprocess({.path = input.path,
                                      .source = input.source,
                                      .definitions = builtins->definitions,
                                      .prelude = std::string(kPreludePath),
                                      .epilogue = std::move(epilogue),
                                      .folders = std::move(folders),
                                      .is_strict = gnu_extensions_of(unit) == GnuExtensions::off,
                                      .fetch = fetch_file,
                                      .feature_tests = builtins->feature_tests,
                                      .answer = answer,
                                      .imitations = imitations,
                                      .check_in = Heartbeat::tick});
  compilation.log_run({.tool = "the preprocessor", .subject = unit.description(), .reason = reason}, start, "", "");
  result.text.insert(0, builtins->header_words);
  return result;
}

}  // namespace

pp::Result preprocess(Compilation& compilation, const Unit& unit, const NvrtcInput& input,
                      std::span<const std::string> expressions, std::string_view reason, const FetchFile& fetch,
                      const pp::Imitations& imitations) {
  const std::string lines = expression_lines(expressions);
  if (compilation.request().reuse == nullptr)
    return run_preprocessor(compilation, unit, input, lines, reason, fetch, imitations);

  const std::string key = work_key(compilation, "preprocessed source", input);
  for (const std::shared_ptr<const void>& work : recall_work(key)) {
    const auto& run = *static_cast<const RememberedRun*>(work.get());
    const auto has_macro = [&](const std::string& text) { return needs_preprocessing(text, run.result); };
    if (std::ranges::any_of(expressions, has_macro) || !replay(run.lookups, fetch)) continue;
    pp::Result result = run.result;
    result.text += lines;
    return result;
  }

  const auto run = std::make_shared<RememberedRun>();
  pp::Result result =
      run_preprocessor(compilation, unit, input, lines, reason, traced(fetch, run->lookups), imitations);
  // A message about an expression does not hold for another.
  if (contains(result.log, kExpressionsPath)) return result;
  run->result = result;
  std::string& text = run->result.text;
  if (!lines.empty()) text.resize(std::min(text.rfind(line_marker(1, kExpressionsPath)), text.size()));
  remember_work(key, run, text.size());
  return result;
}

}  // namespace cukiln
