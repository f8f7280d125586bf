// A translation finds the route, the gates, the device view, what that must leave out, and which queries work. All of
// it depends on the program's files, and on the identifiers in the name expressions. So it also holds for expressions
// that differ only in numbers and built-in types, as `k<float, 64>` and `k<double, 128>` do.
//
// What is kept is the last run's job, with every file that it was given. The next instance repeats that job with its
// own expressions. If anything about that run is new (it fails, asks for another file, or has a warning at a new
// place), the instance is translated from the start. That then finds the run's output stored, unless it was quick.
#include "compiler/kept_translation.hpp"

#include <algorithm>
#include <array>
#include <cukiln/error.hpp>
#include <set>

#include "compiler/nvrtc_run.hpp"
#include "compiler/stored_work.hpp"
#include "compiler/view_errors.hpp"
#include "source/includes.hpp"
#include "source/lexer.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The keywords that template arguments are made of.
constexpr auto kArgumentKeywords = std::to_array<std::string_view>(
    {"bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "true", "false"});

// What became of a message of the compiler's on its way to the user.
enum class Restatement : std::uint8_t { dropped, unchanged, unquoted };

using MessagePlace = std::tuple<std::string, std::size_t, Cause>;

MessagePlace place_of(const Diagnostic& diagnostic) { return {diagnostic.path, diagnostic.line, diagnostic.cause}; }

struct KeptTranslation {
  std::shared_ptr<const NvrtcRun> run;
  /// Without the caller's kernels and constants.
  NameQueries queries;
  ScannedDeclarations scanned;
  std::map<std::string, std::string> inputs;
  std::map<MessagePlace, Restatement> restatements = {};
  /// The messages that did not come from the run, such as the preprocessor's.
  std::vector<Diagnostic> earlier_messages = {};
  /// Any other may be a host function, which only a translation from the start can tell.
  std::set<std::string> external_functions = {};
};

// An expression without its numbers, their signs, and its argument keywords.
std::string shape_of(const std::string& expression) {
  std::string shape;
  for (const Token& token : lex(expression)) {
    const bool is_number = token.kind == Token::Kind::literal && token.text.find_first_of("\"'_") == std::string::npos;
    if (!is_number && !token.is("-") && !has(kArgumentKeywords, token.text)) shape.append(token.text).append(" ");
  }
  return shape;
}

std::set<std::string> shapes_of(const std::vector<std::string>& expressions) {
  std::set<std::string> shapes;
  std::ranges::transform(expressions, std::inserter(shapes, shapes.end()), shape_of);
  return shapes;
}

bool can_be_kept(const Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set) {
  const bool has_instance = !std::ranges::all_of(symbol_set.kernels, is_plain_name) || !symbol_set.constants.empty();
  return compilation.request().reuse != nullptr && has_instance && unit.is_main() && !unit.is_relocatable;
}

std::string key_of(const Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set) {
  return work_key(compilation, "translation", unit.key, unit.target, unit.snapshot.named_digest(),
                  shapes_of(symbol_set.kernels), shapes_of(symbol_set.constants));
}

bool defines_argument_keyword(std::string_view text) {
  return std::ranges::any_of(scan_directives(text).definitions, [](std::string_view definition) {
    const std::vector<Token> tokens = lex(definition.substr(0, definition.find_first_of("(\n")));
    return !tokens.empty() && has(kArgumentKeywords, tokens.front().text);
  });
}

// The text of a view has no macros, so its expressions must not need any.
bool may_need_macros(const Translation& translation, const NvrtcRun& run) {
  if (run.form == TextForm::source) return false;
  const auto defines_one = [](const SourcePtr& file) { return defines_argument_keyword(file->text); };
  return run.job.name_expressions != translation.run.queries.expressions() ||
         defines_argument_keyword(macro_directives(translation.unit.key.options)) ||
         std::ranges::any_of(translation.compilation.user_files(), defines_one);
}

void learn_restatements(const Log& given, const Log& shown, KeptTranslation& kept) {
  std::multiset<std::string> unexplained;
  for (const Diagnostic& diagnostic : shown.diagnostics) unexplained.insert(diagnostic.text);
  const auto explain = [&](const std::string& text) { return !unexplained.extract(text).empty(); };
  for (const Diagnostic& diagnostic : given.diagnostics) {
    Restatement& restatement = kept.restatements[place_of(diagnostic)];
    if (explain(diagnostic.text)) {
      restatement = Restatement::unchanged;
    } else if (explain(diagnostic.without_quote().text)) {
      restatement = Restatement::unquoted;
    }
  }
  for (const Diagnostic& diagnostic : shown.diagnostics) {
    if (explain(diagnostic.text)) kept.earlier_messages.push_back(diagnostic);
  }
}

class KeptFrontend final : public Frontend {
 public:
  KeptFrontend(Compilation& compilation, Unit unit, std::shared_ptr<const KeptTranslation> kept)
      : compilation_(compilation), unit_(std::move(unit)), kept_(std::move(kept)) {}

  [[nodiscard]] ScannedDeclarations scan() const override { return kept_->scanned; }

  CompilerRun run(NameQueries queries, const std::string& reason) override {
    const NvrtcRun& before = *kept_->run;
    CompileJob job = before.job;
    job.name_expressions = queries.expressions();
    job.pch.expects_more = true;
    const FetchFile fetch = [&](const std::string& path) {
      const auto found = before.replies.find(path);
      if (found != before.replies.end()) return found->second;
      // What is stored of this run must not take the file for absent.
      throw UnknownFile();
    };
    const RunLabel label{.tool = "NVRTC", .subject = unit_.description(), .reason = reason};
    try {
      return {queries, run_nvrtc(compilation_, unit_, before.form, std::move(job), label, fetch)};
    } catch (const UnknownFile&) {
      compilation_.worker().restart();
      return {std::move(queries), {.error = "the compiler asked for another file"}};
    }
  }

  [[nodiscard]] bool can_restate(const Log& log) const {
    return std::ranges::all_of(log.diagnostics, [&](const Diagnostic& diagnostic) {
      return kept_->restatements.contains(place_of(diagnostic));
    });
  }

  void restate_for_user(Log& log) const override {
    if (!can_restate(log)) return;
    std::vector<Diagnostic> shown = kept_->earlier_messages;
    for (const Diagnostic& diagnostic : log.diagnostics) {
      const Restatement restatement = kept_->restatements.at(place_of(diagnostic));
      if (restatement == Restatement::unchanged) shown.push_back(diagnostic);
      if (restatement == Restatement::unquoted) shown.push_back(diagnostic.without_quote());
    }
    log.diagnostics = std::move(shown);
  }

 private:
  struct UnknownFile : std::exception {};

  Compilation& compilation_;
  Unit unit_;
  std::shared_ptr<const KeptTranslation> kept_;
};

}  // namespace

void keep_translation(const Translation& translation) {
  const Compilation& compilation = translation.compilation;
  if (!can_be_kept(compilation, translation.unit, translation.symbol_set)) return;
  // The last run is not the one that counts if an attempt to do better has failed.
  const std::shared_ptr<const NvrtcRun>& run = compilation.last_nvrtc_run();
  if (!run || run->lowered_names != translation.run.result.lowered_names || may_need_macros(translation, *run)) return;

  KeptTranslation kept{.run = run,
                       .queries = translation.run.queries,
                       .scanned = translation.frontend->scan(),
                       .inputs = compilation.inputs()};
  std::erase_if(kept.queries.kernels,
                [&](const std::string& name) { return has(translation.symbol_set.kernels, name); });
  kept.external_functions = unchecked_external_functions(translation.run.result);
  learn_restatements(Log(translation.run.result.log), translation.run.log, kept);
  std::size_t bytes = run->job.input.source.size();
  for (const auto& [path, reply] : run->replies) bytes += path.size() + reply.text.size();
  remember_work(key_of(compilation, translation.unit, translation.symbol_set),
                std::make_shared<const KeptTranslation>(std::move(kept)), bytes);
}

std::optional<Translation> translate_as_before(Compilation& compilation, const Unit& unit,
                                               const SymbolSet& symbol_set) {
  if (!can_be_kept(compilation, unit, symbol_set)) return std::nullopt;
  for (const std::shared_ptr<const void>& work : recall_work(key_of(compilation, unit, symbol_set))) {
    const auto kept = std::static_pointer_cast<const KeptTranslation>(work);
    if (!compilation.would_read(unit, kept->inputs)) continue;

    NameQueries queries = kept->queries;
    queries.kernels.insert(queries.kernels.begin(), symbol_set.kernels.begin(), symbol_set.kernels.end());
    queries.constants = symbol_set.constants;
    const auto frontend = std::make_shared<KeptFrontend>(compilation, unit, kept);
    CompilerRun run = frontend->run(std::move(queries), "to compile another instance in the same way");
    if (!run.succeeded() || !frontend->can_restate(run.log)) return std::nullopt;
    if (!std::ranges::includes(kept->external_functions, unchecked_external_functions(run.result))) return std::nullopt;
    frontend->restate_for_user(run.log);
    for (const auto& [path, file_digest] : kept->inputs) compilation.add_input(path, file_digest);
    return Translation{.compilation = compilation,
                       .unit = unit,
                       .symbol_set = symbol_set,
                       .frontend = frontend,
                       .run = std::move(run)};
  }
  return std::nullopt;
}

}  // namespace cukiln
