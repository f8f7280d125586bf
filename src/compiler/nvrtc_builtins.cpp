// NVRTC preprocesses a few lines of ours, and then lists its macros. The two runs take about 15 ms, so their results
// are kept in memory and in the store.
#include "compiler/nvrtc_builtins.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/diagnostics.hpp"
#include "compiler/stored_work.hpp"
#include "dialect/preprocessed.hpp"
#include "source/lexer.hpp"
#include "source/options.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

// The questions that releases of CCCL ask. One that is not here gets the same answer, only later.
struct LikelyQuestions {
  std::string_view test;
  std::string_view prefix;
  std::string_view operands;
};

constexpr auto kLikelyQuestions = std::to_array<LikelyQuestions>({
    {"__has_attribute", "",
     "__artificial__ __diagnose_if__ __enable_if__ __exclude_from_explicit_instantiation__ __format__ "
     "__no_sanitize__ __nodebug__ __preferred_name__ __require_constant_initialization__ __type_visibility__ "
     "acquire_capability deprecated diagnose_if exclude_from_explicit_instantiation fallthough fallthrough "
     "internal_linkage no_destroy no_sanitize no_thread_safety_analysis require_constant_initialization"},
    {"__has_builtin", "",
     "____builtin_operator_delete ____builtin_operator_new __add_lvalue_reference __add_pointer "
     "__add_rvalue_reference __array_extent __array_rank __atomic_add_fetch __atomic_load_n __decay "
     "__has_nothrow_assign __has_nothrow_constructor __has_nothrow_copy __has_trivial_constructor "
     "__has_trivial_destructor __has_unique_object_representations __has_virtual_destructor __integer_pack "
     "__isfinite __isinf __isnan __isnormal __make_integer_seq __make_signed __make_unsigned "
     "__reference_constructs_from_temporary __reference_converts_from_temporary __remove_all_extents __remove_const "
     "__remove_cv __remove_cvref __remove_extent __remove_pointer __remove_reference __remove_reference_t "
     "__remove_volatile __type_pack_element __underlying_type"},
    {"__has_builtin", "__builtin_",
     "COLUMN FILE FUNCTION LINE acos acosh add_overflow addressof align_down align_up asin asinh assume "
     "assume_aligned atan atan2 atanh bit_cast bitreverse16 bitreverse32 bitreverse64 bitreverse8 bswap128 bswap16 "
     "bswap32 bswap64 bswapg cbrt ceil clear_padding clz clzg constant_p copysign copysignf128 coro_noop cos cosh "
     "ctz ctzg elementwise_add_sat elementwise_sub_sat ercf erf exp exp2 expect expm1 fabs fabsf128 fdim floor fma "
     "fmax fmin fmod fpclassify frexp huge_val huge_valf huge_valf128 huge_vall hypot ilogb is_aligned "
     "is_constant_evaluated is_corresponding_member is_pointer_interconvertible_with_class is_virtual_base_of "
     "isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal launder ldexp lgamma "
     "llrint llround log log1 log10 log1p log2 logb lrint lround memcmp memmove modf mul_overflow nan nanf nanf128 "
     "nanl nans nansf nansf128 nansl nearbyint nextafter nexttoward operator_delete operator_new popcount popcountg "
     "pow prefetch remainder remquo rint rotateleft16 rotateleft32 rotateleft64 rotateleft8 rotateright16 "
     "rotateright32 rotateright64 rotateright8 round scalbln scalbn signbit sin sincos sincosf sincosl sinh sqrt "
     "sub_overflow tan tanh tgamma trunc unreachable"},
    {"__has_builtin", "__is_",
     "aggregate array assignable base_of bounded_array class complete_type compound const constructible "
     "convertible_to destructible empty enum final function fundamental integral layout_compatible literal_type "
     "lvalue_reference member_function_pointer member_object_pointer member_pointer nothrow_assignable "
     "nothrow_constructible nothrow_destructible object pod pointer pointer_interconvertible_base_of polymorphic "
     "reference referenceable rvalue_reference same same_as scalar scoped_enum signed standard_layout trivial "
     "trivially_assignable trivially_constructible trivially_copyable trivially_destructible unbounded_array union "
     "unsigned void volatile"},
    {"__has_cpp_attribute", "",
     "__gnu__::__const__ __gnu__::__pure__ assume clang::__no_specializations__ clang::fallthrough "
     "clang::lifetimebound fallthrough maybe_unused msvc::intrinsic msvc::lifetimebound msvc::no_specializations "
     "msvc::no_unique_address no_unique_address nodiscard noreturn"},
    {"__has_extension", "", "c_atomic cxx_nullptr pragma_clang_attribute_external_declaration"},
    {"__has_feature", "",
     "address_sanitizer attribute_availability_in_templates attribute_availability_with_strict cxx_alignas "
     "cxx_atomic cxx_attributes cxx_auto_type cxx_constexpr_string_builtins cxx_exceptions cxx_explicit_conversions "
     "cxx_generalized_initializers cxx_lambdas cxx_noexcept cxx_nullptr cxx_relaxed_constexpr cxx_rtti "
     "cxx_rvalue_references cxx_strong_enums cxx_variable_templates cxx_variadic_templates is_trivially_assignable "
     "is_trivially_constructible is_trivially_copyable is_trivially_destructible objc_arc objc_arc_weak"},
    {"__is_identifier", "", "_Atomic __nullptr __reference_binds_to_temporary"},
});

// It stands in the output before each question, and before its answer.
constexpr std::string_view kAnswerMark = "__cukiln_answer_to";

constexpr std::string_view kHeaderPath = "__nv_nvrtc_builtin_header.h";

std::string question_line(std::string_view question) { return fmt::format("{0} \"{1}\" {1}\n", kAnswerMark, question); }

std::string likely_question_lines() {
  std::map<std::string_view, std::string> lines_by_test;
  const auto ask = [&](std::string_view test, std::string_view name) {
    lines_by_test[test] += question_line(fmt::format("{}({})", test, name));
  };
  for (const auto& [test, prefix, operands] : kLikelyQuestions) {
    for (const std::string_view operand : split(operands, " ")) {
      const std::string name = std::string(prefix).append(operand);
      ask(test, name);
      if (test != "__has_builtin") continue;
      // CCCL asks about a builtin in three ways.
      ask("__is_identifier", name);
      ask("__has_feature", std::string_view(name).substr(2));
    }
  }
  std::string lines;
  for (const auto& [test, questions] : lines_by_test) lines += fmt::format("#ifdef {}\n{}#endif\n", test, questions);
  return lines;
}

std::vector<FeatureAnswer> answers_in(Tokens tokens) {
  std::vector<FeatureAnswer> answers;
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    const std::string_view question = tokens[i + 1].text;
    if (tokens[i].is(kAnswerMark))
      answers.push_back({std::string(question.substr(1, question.size() - 2)), std::string(tokens[i + 2].text)});
  }
  return answers;
}

// Those that name files are left out, since none is read.
std::vector<std::string> options_that_matter(std::vector<std::string> options) {
  std::erase_if(options, [](const std::string& flag) {
    return flag.starts_with(kPreInclude) || flag.starts_with("-I") || flag.starts_with("--frandom-seed");
  });
  return options;
}

PreprocessResult run_preprocessor(Compilation& compilation, const Unit& unit, std::vector<std::string> options,
                                  std::string source, std::string_view reason) {
  const PreprocessJob job{
      .input = {.path = unit.snapshot.main_path(), .source = std::move(source), .options = std::move(options)}};
  const RunLabel label{
      .tool = "NVRTC's preprocessor", .subject = unit.description(), .reason = reason, .always_reports_failure = true};
  return compilation.run(job, label, [](const std::string& /*path*/) { return FileReply(); });
}

std::string header_words_in(Tokens tokens) {
  std::set<std::string_view> words;
  for (const Token& token : tokens) {
    if (token.is(kAnswerMark)) break;
    if (token.is_word()) words.insert(token.text);
  }
  return fmt::format("{}{}\n", line_marker(1, kHeaderPath), fmt::join(words, " "));
}

NvrtcBuiltins ask_for_builtins(Compilation& compilation, const Unit& unit, std::vector<std::string> options) {
  const PreprocessResult output =
      run_preprocessor(compilation, unit, options, likely_question_lines(), "to learn its built-in names");
  const std::vector<Token> tokens = lex(output.text);
  NvrtcBuiltins builtins{.header_words = header_words_in(tokens), .answers = answers_in(tokens)};
  if (builtins.answers.empty() || std::ranges::any_of(Log(output.log).diagnostics, &Diagnostic::is_error))
    throw CompileError(fmt::format("NVRTC refuses the options of {}:", unit.key.name), std::string(trim(output.log)));
  for (const auto& [question, answer] : builtins.answers) {
    const std::string test = question.substr(0, question.find('('));
    if (!has(builtins.feature_tests, test)) builtins.feature_tests.push_back(test);
  }

  options.emplace_back("-Xcudafe=--list_macros");
  const std::string listing = run_preprocessor(compilation, unit, options, "\n", "to list its macros").text;
  for (const std::string_view line : split(listing, "\n")) {
    if (line.starts_with("#define ")) builtins.definitions.append(line).append("\n");
  }
  return builtins;
}

// What `find` gives, unless that is in memory or in the store under `key`.
template <class Find, class Work = std::invoke_result_t<Find>>
std::shared_ptr<const Work> find_once(const Compilation& compilation, const std::string& key, const Find& find) {
  if (const auto remembered = recall_work(key); !remembered.empty())
    return std::static_pointer_cast<const Work>(remembered.front());
  ReuseStore* const store = compilation.request().reuse;
  std::optional<Work> stored = decode_work<Work>(store != nullptr ? store->get(key) : std::nullopt);
  const bool is_new = !stored;
  const auto work = std::make_shared<const Work>(stored ? std::move(*stored) : find());
  std::string bytes = encode(*work);
  remember_work(key, work, bytes.size());
  if (is_new && store != nullptr) store->put(key, std::move(bytes));
  return work;
}

}  // namespace

std::shared_ptr<const NvrtcBuiltins> find_nvrtc_builtins(Compilation& compilation, const Unit& unit,
                                                         const std::vector<std::string>& all_options) {
  const std::vector<std::string> options = options_that_matter(all_options);
  return find_once(compilation, work_key(compilation, "builtins", options),
                   [&] { return ask_for_builtins(compilation, unit, options); });
}

std::string answer_feature_test(Compilation& compilation, const Unit& unit, std::vector<std::string> options,
                                const std::string& question, Answerer answerer) {
  // The operand's macros have been expanded already.
  options = options_that_matter(std::move(options));
  std::erase_if(options, [](const std::string& flag) { return !macro_of(flag).empty(); });
  // NVRTC's own header must still take it for NVRTC.
  if (answerer == Answerer::nvrtc_imitating_gnu)
    options.insert(options.begin(), {"-Xcudafe=--gnu_version=120200", "-U__GNUC__"});
  return *find_once(compilation, work_key(compilation, "feature test", options, question), [&] {
    const std::string reason = "to answer " + question;
    const PreprocessResult output = run_preprocessor(compilation, unit, options, question_line(question), reason);
    const std::vector<FeatureAnswer> answers = answers_in(lex(output.text));
    if (answers.empty()) throw CompileError(fmt::format("NVRTC has no answer to {}:", question), output.log);
    return answers.front().value;
  });
}

}  // namespace cukiln
