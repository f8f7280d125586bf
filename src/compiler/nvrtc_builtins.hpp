// What NVRTC gives every source before it reads any file. cukiln's preprocessor starts from the same state.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/compilation.hpp"
#include "util/codec.hpp"

namespace cukiln {

/// A question such as `__has_builtin(x)`, and the number that it gives.
struct FeatureAnswer {
  std::string question;
  std::string value;
};

void fields(Is<FeatureAnswer> auto& self, auto&& visit) {
  visit("question", self.question);
  visit("value", self.value);
}

struct NvrtcBuiltins {
  /// A `#define` for each macro, with those of the options.
  std::string definitions;
  /// The words of the header that NVRTC includes by itself, under a `#line` with its name.
  std::string header_words;
  /// The operators such as `__has_builtin` that it has.
  std::vector<std::string> feature_tests;
  /// What those give for the questions that NVIDIA's headers are known to ask.
  std::vector<FeatureAnswer> answers;
};

void fields(Is<NvrtcBuiltins> auto& self, auto&& visit) {
  visit("definitions", self.definitions);
  visit("header_words", self.header_words);
  visit("feature_tests", self.feature_tests);
  visit("answers", self.answers);
}

/// Asks NVRTC, unless an earlier compile with these options has. If NVRTC refuses the options, that is a
/// `CompileError`.
std::shared_ptr<const NvrtcBuiltins> find_nvrtc_builtins(Compilation& compilation, const Unit& unit,
                                                         const std::vector<std::string>& all_options);

enum class Answerer : std::uint8_t { nvrtc, nvrtc_imitating_gnu };

/// The number that a question such as `__has_builtin(x)` gives. A new one takes a run of NVRTC.
std::string answer_feature_test(Compilation& compilation, const Unit& unit, std::vector<std::string> options,
                                const std::string& question, Answerer answerer);

}  // namespace cukiln
