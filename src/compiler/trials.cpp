// A trial compiles the source twice, with options under which the two differ in nothing but the point in doubt. Such
// options change other things too, so neither result is kept. If both give the same code, the point does not matter.
#include "compiler/trials.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <map>
#include <optional>

#include "compiler/failure.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Flags = std::vector<std::string>;

struct Trial {
  /// Both compiles get these, and then one gets each of the other two.
  Flags shared = {};
  Flags like_cukiln = {};
  Flags like_nvcc = {};
  /// Whether the second compile does just what nvcc would, so that its failure would be nvcc's too.
  bool is_nvcc_exact = false;
};

struct Question {
  /// These two follow "depends on" and end the message.
  std::string_view subject;
  std::string_view remedy;
  /// The doubt is settled by the first of them that passes.
  std::vector<Trial> trials;
};

Question question_for(Doubt doubt) {
  if (doubt == Doubt::empty_element) {
    // A member takes room before C++20, so the first trial passes only if the layout does not matter either.
    return {.subject = "whether an empty element of a tuple is a base of it, as it must be before C++20",
            .remedy = "Build it with `-std=c++20`",
            .trials = {{.like_nvcc = {"-D__cukiln_try_members"}},
                       {.shared = {"--std=c++20"}, .like_cukiln = {"-D__cukiln_try_bases"}}}};
  }
  if (doubt == Doubt::lacked_members) {
    return {.subject = "a member of a host type of `std` that cukiln cannot declare under C++11",
            .remedy = "Build it with `-std=c++14`",
            .trials = {{.shared = {"--std=c++14"}}}};
  }
  if (doubt == Doubt::function_types) {
    // The macros keep NVRTC's own header from defining `__THROW` as nothing. With no exceptions, its other declarations
    // of the same functions need not agree.
    const Flags never_throw{"-Xcudafe=-D__THROW=noexcept", "-Xcudafe=-D__HOST_CONFIG_H__",
                            "-Xcudafe=-D_CRTIMP=", "-D__cukiln_try_noexcept"};
    return {.subject = "whether the type of a function such as `malloc` or `sinf` is `noexcept`, as it is under nvcc",
            .remedy = "Call that function from one of your own",
            .trials = {{.shared = {"-Xcudafe=--no_exceptions"}, .like_nvcc = never_throw}}};
  }
  return {.subject =
              "whether two headers with `#pragma once` and the same text are both read, which nvcc decides by "
              "their times of change",
          .remedy = "Include only one, or make their texts differ",
          .trials = {{.like_nvcc = {fmt::format("-D{}", kTwinsAreOneMacro)}, .is_nvcc_exact = true}}};
}

// Lines of the stand-ins would show in debug info.
Flags options_for_trial(Flags options, const Flags& shared, const Flags& own) {
  const auto is_standard = [](const std::string& flag) { return flag.starts_with("--std="); };
  const bool sets_standard = std::ranges::any_of(shared, is_standard);
  std::erase_if(options, [&](const std::string& flag) {
    return flag == "--device-debug" || flag == "--generate-line-info" || (sets_standard && is_standard(flag));
  });
  options.insert(options.end(), shared.begin(), shared.end());
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

// Before NVRTC 12.9, the name of an anonymous namespace has numbers that vary from run to run.
std::string without_module_ids(std::string_view name) {
  if (!contains(name, "_GLOBAL__N_") && !contains(name, "_INTERNAL_")) return std::string(name);
  constexpr std::size_t kDigitsOfId = 8;
  std::string rest;
  for (const std::string_view part : split(name, "_")) {
    const bool starts_with_id = std::min(part.find_first_not_of("0123456789abcdef"), part.size()) >= kDigitsOfId;
    rest += part.substr(starts_with_id ? kDigitsOfId : 0);
  }
  return rest;
}

// The PTX, and the lowered names, which hold the signatures and the constants. The symbols in the PTX are numbered,
// since the types in the name of a function make no difference to what it does.
std::string comparable_code(const BuildResult& result) {
  std::string code;
  std::map<std::string_view, std::size_t> numbers;
  for_each_token(result.ptx, [&](const Token& token) {
    const bool is_symbol = contains(token.text, "_Z");
    if (is_symbol) numbers.try_emplace(token.text, numbers.size());
    code += is_symbol ? fmt::format("@{} ", numbers[token.text]) : fmt::format("{} ", token.text);
  });
  for (const std::string& name : result.lowered_names) code += without_module_ids(name);
  return code;
}

struct Outcome {
  /// Nothing if the compile has failed.
  std::optional<std::string> code;
  std::string log = {};
};

Outcome compile_with(const Translation& translation, const Trial& trial, const Flags& own, const std::string& reason) {
  const Unit& real = translation.unit;
  ProgramKey key = real.key;
  key.options = options_for_trial(std::move(key.options), trial.shared, own);
  Unit unit{key, real.snapshot, real.input_prefix, real.target, real.is_relocatable};
  unit.target.output = Output::ptx;
  const Translation tried =
      try_translating(translation.compilation, unit, translation.symbol_set, reason, translation.findings);
  if (tried.run.succeeded()) return {.code = comparable_code(tried.run.result)};
  return {.code = std::nullopt, .log = log_as_shown(tried)};
}

void settle(const Translation& translation, const Question& question) {
  const std::string reason = fmt::format("to learn whether device code depends on {}", question.subject);
  Outcome like_nvcc;
  for (const Trial& trial : question.trials) {
    like_nvcc = compile_with(translation, trial, trial.like_nvcc, reason);
    if (!like_nvcc.code && trial.is_nvcc_exact) return;
    if (!like_nvcc.code) continue;
    if (trial.like_cukiln == trial.like_nvcc) return;
    if (like_nvcc.code == compile_with(translation, trial, trial.like_cukiln, reason).code) return;
  }
  const std::string_view verb = like_nvcc.code ? "depends" : "may depend";
  const std::string_view ending = like_nvcc.code ? "" : ". A compile that was to tell has failed:";
  throw CompileError(fmt::format("{} has device code that {} on {}. {}, or use `compiler=\"nvcc\"`{}",
                                 translation.unit.key.name, verb, question.subject, question.remedy, ending),
                     like_nvcc.log);
}

}  // namespace

void settle_doubts(const Translation& translation) {
  for (const Doubt doubt : translation.doubts) settle(translation, question_for(doubt));
}

void check_clash_of_twins(const Translation& failed) {
  if (!has(failed.doubts, Doubt::twin_headers) || failed.run.log.find_error(Cause::redeclaration) == nullptr) return;
  throw CompileError(
      fmt::format("{} includes two headers with `#pragma once` and the same text, which g++ takes for one "
                  "file if their times of change are equal. Include only one, or give them an include guard:",
                  failed.unit.key.name),
      log_as_shown(failed));
}

}  // namespace cukiln
