// A trial compiles the source twice, with options under which the two differ in nothing but the point in doubt. Such
// options change other things too, so neither result is kept. If both give the same code, the point does not matter.
#include "compiler/trials.hpp"

#include <fmt/format.h>

#include <cukiln/error.hpp>
#include <optional>

#include "compiler/failure.hpp"
#include "source/lexer.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Flags = std::vector<std::string>;

struct Trial {
  /// These two follow "depends on" and end the message.
  std::string_view subject;
  std::string_view remedy;
  /// Both compiles get these, and then one gets each of the other two.
  Flags shared = {};
  Flags like_cukiln = {};
  Flags like_nvcc = {};
  /// Whether the second compile does just what nvcc would, so that its failure would be nvcc's too.
  bool is_nvcc_exact = false;
};

Trial trial_for(Doubt doubt) {
  if (doubt == Doubt::older_standard) {
    return {.subject =
                "details of a tuple with an empty element, or of a host type of `std`, that NVRTC can match "
                "only from C++20 on",
            .remedy = "Pass `-std=c++20`",
            .shared = {"--std=c++20"},
            .like_cukiln = {"-D__cukiln_tuple_before_cxx20"}};
  }
  if (doubt == Doubt::function_types) {
    // The macros keep NVRTC's own header from defining `__THROW` as nothing. With no exceptions, its other declarations
    // of the same functions need not agree.
    return {.subject = "whether the type of a function such as `malloc` is `noexcept`, which it is only under nvcc",
            .remedy = "Call that function from one of your own",
            .shared = {"-Xcudafe=--no_exceptions"},
            .like_nvcc = {"-Xcudafe=-D__THROW=noexcept", "-Xcudafe=-D__HOST_CONFIG_H__", "-Xcudafe=-D_CRTIMP="}};
  }
  return {.subject =
              "whether two headers with `#pragma once` and the same text are both read, which nvcc decides by "
              "their times of change",
          .remedy = "Make their texts differ",
          .like_nvcc = {fmt::format("-D{}", kTwinsAreOneMacro)},
          .is_nvcc_exact = true};
}

// Lines of the stand-ins would show in debug info.
Flags options_for_trial(Flags options, const Flags& shared, const Flags& own) {
  const bool sets_standard = has(shared, "--std=c++20");
  std::erase_if(options, [&](const std::string& flag) {
    return flag == "--device-debug" || flag == "--generate-line-info" || (sets_standard && flag.starts_with("--std="));
  });
  options.insert(options.end(), shared.begin(), shared.end());
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

// Before NVRTC 12.9, the name of an anonymous namespace has numbers that vary from run to run.
std::string without_module_ids(std::string_view name) {
  constexpr std::size_t kDigitsOfId = 8;
  std::string rest;
  for (const std::string_view part : split(name, "_")) {
    const bool starts_with_id = std::min(part.find_first_not_of("0123456789abcdef"), part.size()) >= kDigitsOfId;
    rest += part.substr(starts_with_id ? kDigitsOfId : 0);
  }
  return rest;
}

// The PTX, and the lowered names, which hold the signatures and the constants.
std::string comparable_code(const BuildResult& result) {
  std::string code;
  const auto add = [&](const Token& token) {
    const bool is_internal = contains(token.text, "_GLOBAL__N_") || contains(token.text, "_INTERNAL_");
    code.append(is_internal ? without_module_ids(token.text) : std::string(token.text)).append(" ");
  };
  for_each_token(result.ptx, add);
  for (const std::string& name : result.lowered_names) for_each_token(name, add);
  return code;
}

struct Outcome {
  /// Nothing if the compile has failed.
  std::optional<std::string> code;
  std::string log = {};
};

Outcome compile_with(const Translation& translation, const Trial& trial, const Flags& own) {
  const Unit& real = translation.unit;
  ProgramKey key = real.key;
  key.options = options_for_trial(std::move(key.options), trial.shared, own);
  Unit unit{key, real.snapshot, real.input_prefix, real.target, real.is_relocatable};
  unit.target.output = Output::ptx;
  const std::string reason = fmt::format("to learn whether device code depends on {}", trial.subject);
  const Translation tried = try_translating(translation.compilation, unit, translation.symbol_set, reason);
  if (tried.run.succeeded()) return {.code = comparable_code(tried.run.result)};
  return {.code = std::nullopt, .log = log_as_shown(tried)};
}

}  // namespace

void settle_doubts(const Translation& translation) {
  for (const Doubt doubt : translation.doubts) {
    const Trial trial = trial_for(doubt);
    const Outcome like_nvcc = compile_with(translation, trial, trial.like_nvcc);
    if (!like_nvcc.code && trial.is_nvcc_exact) continue;
    if (like_nvcc.code && like_nvcc.code == compile_with(translation, trial, trial.like_cukiln).code) continue;
    const std::string_view verb = like_nvcc.code ? "depends" : "may depend";
    throw CompileError(fmt::format("{} has device code that {} on {}. {}, or use `compiler=\"nvcc\"`",
                                   translation.unit.key.name, verb, trial.subject, trial.remedy),
                       like_nvcc.log);
  }
}

}  // namespace cukiln
