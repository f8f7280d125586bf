// The loop that runs the compiler until a translation unit has compiled, or nothing is left to try.
//
// One run is usually enough, but the first run rests on two guesses: that NVRTC takes the source as it is written, and
// that a scan of the text has found the names of its kernels, struct members and const variables. Only the compiler can
// refute either. So the loop keeps a `Plan` of the next run, and after each run `plan_remedy` changes the plan by the
// first of these remedies that the classified diagnostics call for:
//
//   1. The device view has errors in declarations that it can do without: leave those out.
//   2. A kernel's name is ambiguous: list the kernels in a run with no names, and then name the kernel by a cast.
//   3. Some other name fails: stop asking about variables, then about members, then about the guessed kernels at fault.
//   4. The source has errors: start the next attempt. If the source's declarations clash with the prelude's, that is
//   the
//      same one without those names. Otherwise it has the device view, and after that torch's flags for halves.
//   5. The module has kernels that the scan missed: start a last attempt that asks about those too.
//
// The loop ends because no remedy can be undone. An attempt is repeated only with more names left out, and
// `most_runs` bounds each.
// `CUKILN_LOG` prints every run with its plan's reason.
#include "compiler/translation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cukiln/error.hpp>
#include <optional>
#include <utility>

#include "compiler/failure.hpp"
#include "compiler/kept_translation.hpp"
#include "compiler/own_names.hpp"
#include "compiler/route_choice.hpp"
#include "compiler/trials.hpp"
#include "compiler/view_errors.hpp"
#include "source/expression.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Place = Diagnostic::Place;

enum class Attempt : std::uint8_t {
  as_written,
  device_view,
  /// The device view, with the macros that torch's builder defines.
  torch_flags,
  /// As it is written, with the integers that libcu++ has under NVRTC alone.
  nvrtcs_integers,
  /// The code of the attempt that succeeded, with more kernels to describe.
  unasked_kernels,
  /// The code of a finished translation, with queries that must not be changed. Only recovery applies.
  question,
};

// What to run next.
struct Plan {
  Attempt attempt = Attempt::as_written;
  std::shared_ptr<Frontend> frontend;
  NameQueries queries;
  /// Kernels to ask about as well, which may turn out not to exist.
  std::vector<std::string> guessed_kernels = {};
  /// Why the run is needed, as the end of a sentence: "to ..." or "because ...".
  std::string reason;
  /// Set if the run only lists the kernels: the run before it, which found a name ambiguous.
  std::optional<CompilerRun> ambiguous_run = {};
  /// How many runs in a row have had declarations left out after them.
  int pruning_rounds = 0;

  [[nodiscard]] NameQueries next_queries() const {
    if (ambiguous_run) return {};
    NameQueries all = queries;
    all.kernels.insert(all.kernels.end(), guessed_kernels.begin(), guessed_kernels.end());
    return all;
  }
};

// A run reports up to 100 errors, and leaving out their declarations may uncover more.
constexpr int kMostPruningRounds = 15;

// The queries of an attempt change once each for casts, variables and members, and at most once for each guess. Each
// set of queries may need a listing of the kernels, and either of the two may need all the rounds of pruning.
std::size_t most_runs(const Plan& plan) {
  const std::size_t sets_of_queries = 1 + 3 + plan.guessed_kernels.size();
  return sets_of_queries * 2 * (1 + kMostPruningRounds);
}

bool has_source_error(const CompilerRun& run) { return !run.succeeded() && run.log.has_error_in(Place::source); }

// The source is sound, as far as the run shows, so one of the names may be at fault.
bool may_blame_queries(const CompilerRun& run) { return !run.succeeded() && !has_source_error(run); }

// The name expression that picks the overload with `parameters`, such as "(float*, int)". An `extern "C"` kernel has
// none in its symbol.
std::string cast_to_overload(const std::string& name, const std::string& parameters) {
  if (parameters.empty()) return name;
  return normalise_expression(fmt::format("static_cast<void (*){}>(&{})", parameters, name));
}

// Name expressions for the kernels that the scan missed: overloads, and those that macros made.
std::vector<std::string> unasked_kernels(const CompilerRun& run) {
  const auto parameters_by_name = run.unasked_plain_kernels();
  std::vector<std::string> expressions;
  for (const auto& item : parameters_by_name) {
    const std::string& name = item.first;
    const auto is_namesake = [&](const std::string& other) { return base_name(other) == base_name(name); };
    const bool is_overloaded =
        parameters_by_name.count(name) > 1 || std::ranges::any_of(run.queries.kernels, is_namesake);
    expressions.push_back(is_overloaded ? cast_to_overload(name, item.second) : name);
  }
  return expressions;
}

// The flags by which torch's builder turns off CUDA's operators on halves; none if the options already choose.
std::vector<std::string> torch_half_flags(const std::vector<std::string>& options) {
  const auto is_such_a_flag = [](const std::string& flag) { return flag.starts_with("-D__CUDA_NO_"); };
  if (std::ranges::any_of(options, is_such_a_flag)) return {};
  std::vector<std::string> flags;
  for (const char* macro : {"HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS"}) {
    if (!has(options, fmt::format("-U__CUDA_NO_{}__", macro))) flags.push_back(fmt::format("-D__CUDA_NO_{}__", macro));
  }
  return flags;
}

class RunLoop {
 public:
  RunLoop(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, Findings findings)
      : compilation_(compilation), unit_(unit), symbol_set_(symbol_set), findings_(std::move(findings)) {}

  void start(std::string reason) {
    if (unit_.key.compiler == Compiler::nvcc)
      return start_attempt(Attempt::as_written, nvcc_frontend(compilation_, unit_), std::move(reason));
    environment_ =
        std::make_shared<Environment>(compilation_, unit_, expressions_of(symbol_set_), findings_.needed_words);
    if (findings_.needs_device_view || needs_device_view(*environment_) || environment_->has_doubtful_names())
      return start_device_view(reason + ", but for any host code");
    own_names_ = environment_->own_integer_names();
    environment_->leave_out(own_names_);
    start_attempt(Attempt::as_written, plain_frontend(compilation_, environment_), std::move(reason));
  }

  void start_attempt(Plan plan) {
    std::erase_if(plan.guessed_kernels, [&](const std::string& name) { return has(plan.queries.kernels, name); });
    plan_ = std::move(plan);
    runs_left_ = most_runs(plan_);
  }

  // The attempt asks for what the caller wants, and for all that a scan of the front end's code suggests.
  void start_attempt(Attempt attempt, std::shared_ptr<Frontend> frontend, std::string reason) {
    const ScannedDeclarations scanned = frontend->scan();
    start_attempt({.attempt = attempt,
                   .frontend = std::move(frontend),
                   .queries = {.kernels = symbol_set_.kernels,
                               .constants = symbol_set_.constants,
                               .member_names = scanned.member_names(),
                               .variables = scanned.global_constants(),
                               .device_variables = scanned.device_variables()},
                   .guessed_kernels = scanned.plain_kernels(),
                   .reason = std::move(reason)});
  }

  // The translation that it returns may have failed.
  Translation finish() {
    while (runs_left_ > 0) {
      --runs_left_;
      CompilerRun run = plan_.frontend->run(plan_.next_queries(), plan_.reason);
      if (plan_remedy(run)) continue;
      if (!run.succeeded() && fallback_) return std::move(*fallback_);
      return translation_of(std::move(run));
    }
    throw CompileError(
        fmt::format("compiling {} did not finish within its bound on runs of the compiler; this is a "
                    "bug in cukiln",
                    unit_.key.name));
  }

 private:
  // This and each remedy return whether they have planned another run. If not, `run` is the attempt's outcome.
  bool plan_remedy(CompilerRun& run) {
    if (start_again_with_needed_words(run) || leave_out_failed_declarations(run)) return true;
    plan_.frontend->restate_for_user(run.log);
    if (plan_.attempt == Attempt::question) return false;

    if (plan_.ambiguous_run) {
      const CompilerRun listing = std::exchange(run, std::move(*plan_.ambiguous_run));
      plan_.ambiguous_run.reset();
      return add_casts(listing, run.log) || ask_for_less(run.log);
    }
    if (may_blame_queries(run)) return list_kernels_for_casts(run) || ask_for_less(run.log);
    if (has_source_error(run))
      return try_own_names(run) || try_device_view() || try_torch_flags(run) || try_nvrtcs_integers(run);
    if (plan_.attempt == Attempt::as_written && !plan_.frontend->has_nvccs_meaning()) {
      start_device_view("because the source tests or uses something that NVRTC alone would read in another way");
      return true;
    }
    return check_undefined_functions(run) || describe_unasked_kernels(run);
  }

  bool run_again(std::string reason) {
    plan_.reason = std::move(reason);
    return true;
  }

  // This comes before any recovery, which would leave out the code that has asked.
  bool start_again_with_needed_words(const CompilerRun& run) {
    const std::size_t count_before = findings_.needed_words.size();
    for (const Diagnostic& error : run.log.diagnostics) {
      if (error.cause == Cause::needed_word) findings_.needed_words.emplace(error.subject());
    }
    if (environment_ == nullptr || findings_.needed_words.size() == count_before) return false;
    fallback_.reset();
    start("because a template needs more of the stand-in headers");
    return true;
  }

  bool leave_out_failed_declarations(const CompilerRun& run) {
    const bool may_prune = !run.succeeded() && plan_.pruning_rounds < kMostPruningRounds;
    if (!may_prune || !plan_.frontend->leave_out_failed_declarations(run.log)) {
      plan_.pruning_rounds = 0;
      return false;
    }
    ++plan_.pruning_rounds;
    return run_again("because declarations that only the host can compile have been left out");
  }

  bool list_kernels_for_casts(const CompilerRun& run) {
    if (!plan_.queries.casts.empty() || run.log.find_error(Cause::ambiguous_overload) == nullptr) return false;
    plan_.ambiguous_run = run;
    return run_again("to list the kernels, because a name is overloaded");
  }

  // A name that only one kernel has needs no cast from the user, even if device functions have it too.
  bool add_casts(const CompilerRun& listing, const Log& failure) {
    const auto kernels = listing.unasked_plain_kernels();
    const auto blamed = failure.words_about_expressions();
    for (const auto& [name, parameters] : kernels) {
      if (kernels.count(name) == 1 && blamed.contains(base_name(name)))
        plan_.queries.casts.emplace(name, cast_to_overload(name, parameters));
    }
    return !plan_.queries.casts.empty() && run_again("to pick overloaded kernels by casts");
  }

  // What the caller asked for is never dropped.
  bool ask_for_less(const Log& log) {
    NameQueries& queries = plan_.queries;
    if (!queries.variables.empty()) {
      queries.variables.clear();
      return run_again("because a name failed, which may be that of a variable that looked const");
    }
    if (log.has_error_in(Place::probe) && !queries.member_names.empty()) {
      queries.member_names.clear();
      return run_again("because the members of a struct could not be described");
    }
    if (plan_.guessed_kernels.empty()) return false;
    const auto blamed = log.words_about_expressions();
    const auto is_blamed = [&](const std::string& name) { return blamed.contains(base_name(name)); };
    if (std::erase_if(plan_.guessed_kernels, is_blamed) == 0) plan_.guessed_kernels.clear();
    return run_again("because a name failed, which may be that of a kernel that is not compiled");
  }

  // A source that NVRTC refuses is taken for one that was written for nvcc.
  bool try_device_view() {
    if (plan_.attempt != Attempt::as_written || unit_.key.compiler == Compiler::nvcc) return false;
    start_device_view("because NVRTC refuses the source as it is written, so any host code is left out");
    return true;
  }

  // NVRTC leaves out the host functions of libraries, and with PTX as the output no assembler misses them. The
  // functions that the driver supplies all have C's linkage.
  bool check_undefined_functions(const CompilerRun& run) {
    if (plan_.attempt != Attempt::as_written || environment_ == nullptr || unit_.is_relocatable) return false;
    const auto is_mangled = [](const std::string& symbol) { return symbol.starts_with("_Z"); };
    if (std::ranges::none_of(unchecked_external_functions(run.result), is_mangled)) return false;
    start_device_view("because device code calls an undefined function, which may be the host's");
    return true;
  }

  void start_device_view(std::string reason) {
    // Host code may need the names, and its declarations may have clashed for no other reason than being the host's.
    own_names_.clear();
    environment_->leave_out({});
    findings_.needs_device_view = true;
    auto frontend = view_frontend(compilation_, *environment_, symbol_set_, {}, reason);
    start_attempt(Attempt::device_view, std::move(frontend), std::move(reason));
  }

  // A source whose declarations clash with the prelude's is taken for one that was written for NVRTC.
  bool try_own_names(const CompilerRun& run) {
    if (environment_ == nullptr || (plan_.attempt != Attempt::as_written && plan_.attempt != Attempt::device_view))
      return false;
    const std::size_t count_before = own_names_.size();
    own_names_.merge(clashing_names(run.log, *environment_));
    // nvcc skips a header of the user's that has such a guard. It is read only if the source fails without it.
    if (plan_.attempt == Attempt::device_view) own_names_.merge(environment_->own_include_guards());
    if (own_names_.size() == count_before) return false;
    own_names_.merge(environment_->own_integer_names());
    environment_->leave_out(own_names_);
    const std::string reason = "because the source has its own " + list_text({own_names_.begin(), own_names_.end()}, 3);
    auto frontend = plan_.attempt == Attempt::as_written
                        ? plain_frontend(compilation_, environment_)
                        : view_frontend(compilation_, *environment_, symbol_set_, {}, reason);
    start_attempt(plan_.attempt, std::move(frontend), reason);
    return true;
  }

  // A file that includes torch's headers may rely on its builder's flags without saying so. If they do not help, the
  // user sees the errors without them.
  bool try_torch_flags(CompilerRun& run) {
    if (plan_.attempt != Attempt::device_view || !environment_->includes_torch()) return false;
    if (!run.log.mentions_half_type() || run.log.find_error(Cause::static_assertion) != nullptr) return false;
    std::vector<std::string> flags = torch_half_flags(unit_.key.options);
    if (flags.empty()) return false;
    fallback_.emplace(translation_of(std::move(run)));
    const std::string reason = "because the errors mention halves, whose operators torch's builder turns off";
    start_attempt(Attempt::torch_flags,
                  view_frontend(compilation_, *environment_, symbol_set_, std::move(flags), reason), reason);
    return true;
  }

  // libcu++'s own `uint64_t` is `unsigned long long`, for which CUDA has overloads such as `atomicAdd`. If that does
  // not help, the user sees the errors without it.
  bool try_nvrtcs_integers(CompilerRun& run) {
    if (plan_.attempt != Attempt::device_view || !environment_->may_need_nvrtcs_integers()) return false;
    if (needs_device_view(*environment_)) return false;
    fallback_.emplace(translation_of(std::move(run)));
    std::set<std::string> names = environment_->own_integer_names();
    names.emplace("int64_t");
    findings_.needs_device_view = false;
    environment_->leave_out(std::move(names));
    start_attempt(Attempt::nvrtcs_integers, plain_frontend(compilation_, environment_),
                  "because the source may rely on the integers that libcu++ has under NVRTC");
    return true;
  }

  // If they cannot be described, the module is still good for the kernels that could.
  bool describe_unasked_kernels(CompilerRun& run) {
    if (plan_.attempt == Attempt::unasked_kernels || !unit_.is_main()) return false;
    std::vector<std::string> kernels = unasked_kernels(run);
    if (kernels.empty()) return false;
    NameQueries queries = run.queries;
    fallback_.emplace(translation_of(std::move(run)));
    start_attempt({.attempt = Attempt::unasked_kernels,
                   .frontend = plan_.frontend,
                   .queries = std::move(queries),
                   .guessed_kernels = std::move(kernels),
                   .reason = "to describe kernels that are overloaded or that macros made"});
    return true;
  }

  [[nodiscard]] Translation translation_of(CompilerRun run) const {
    return {.compilation = compilation_,
            .unit = unit_,
            .symbol_set = symbol_set_,
            .frontend = plan_.frontend,
            .run = std::move(run),
            .findings = findings_,
            .doubts = environment_ == nullptr ? std::vector<Doubt>() : environment_->doubts()};
  }

  Compilation& compilation_;
  const Unit& unit_;
  const SymbolSet& symbol_set_;
  Findings findings_;
  /// Null for nvcc, and for a question.
  std::shared_ptr<Environment> environment_;
  /// The names in which the source's declarations have clashed with the prelude's.
  std::set<std::string> own_names_;
  Plan plan_;
  std::size_t runs_left_ = 0;
  /// The outcome of the attempt before this one, where that is to stand if this one fails.
  std::optional<Translation> fallback_;
};

}  // namespace

CompilerRun Translation::ask(NameQueries queries, std::string reason) const {
  RunLoop loop(compilation, unit, symbol_set, findings);
  loop.start_attempt(
      {.attempt = Attempt::question, .frontend = frontend, .queries = std::move(queries), .reason = std::move(reason)});
  return loop.finish().run;
}

Translation try_translating(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, std::string reason,
                            Findings findings) {
  RunLoop loop(compilation, unit, symbol_set, std::move(findings));
  loop.start(std::move(reason));
  return loop.finish();
}

Translation translate(Compilation& compilation, const Unit& unit, const SymbolSet& symbol_set, std::string reason) {
  std::optional<Translation> translation = translate_as_before(compilation, unit, symbol_set);
  if (!translation) {
    translation.emplace(try_translating(compilation, unit, symbol_set, std::move(reason)));
    if (!translation->run.succeeded()) {
      check_clash_of_twins(*translation);
      throw_failure(*translation);
    }
    // Another instance would need trials of its own.
    if (translation->doubts.empty()) keep_translation(*translation);
    settle_doubts(*translation);
  }
  check_torch_release(*translation);
  check_warnings(*translation);
  return std::move(*translation);
}

}  // namespace cukiln
