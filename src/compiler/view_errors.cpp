// A use of host code shows in two ways. The view marks each host declaration as deprecated, so the compiler warns of
// each line that names one. And a function with no body is still an external symbol in the PTX if a kernel reaches it.
// As under nvcc, it is an error only in code that is built, so the PTX decides, and the warnings give the line.
#include "compiler/view_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "dialect/host_names.hpp"
#include "dialect/nvrtc_edits.hpp"
#include "dialect/rendering.hpp"
#include "dialect/tensor_classes.hpp"
#include "model/virtual_path.hpp"
#include "reflect/demangle.hpp"
#include "reflect/ptx.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Place = Diagnostic::Place;

// The compiler is asked for more, since recovery must see every error.
constexpr std::size_t kMostErrorsShown = 100;

constexpr std::string_view kRemedy = "mark it `__device__`, or pass `-default-device`";

// The name under which the outline has `int ns::Shape<float>::area(int) const`.
std::string_view declared_name(std::string_view spelled) {
  std::string_view name;
  int angles = 0;
  const std::vector<Token> tokens = lex(spelled);
  const Syntax syntax(tokens);
  for (std::size_t i = 0; i < tokens.size(); i = syntax.after(i)) {
    if (syntax.is(i, "<")) ++angles;
    if (syntax.is(i, ">")) --angles;
    if (angles > 0) continue;
    if (syntax.is_any(i, {"operator", "~"})) return syntax.text(i);
    if (syntax.is_name(i)) name = syntax.text(i);
  }
  return name;
}

bool is_host_mark(const Diagnostic& diagnostic) {
  return diagnostic.cause == Cause::deprecated && diagnostic.names(kHostMark);
}

// The last quoted name of a message: the `b` of `namespace "a" has no member "b"`.
std::string_view last_quote(std::string_view message) {
  message = message.substr(0, message.rfind('"'));
  return message.substr(message.rfind('"') + 1);
}

bool starts_in_library(std::string_view spelled) {
  const std::vector<Token> tokens = lex(spelled);
  const auto first = std::ranges::find_if(tokens, [](const Token& token) { return !is_keyword(token.text); });
  return first != tokens.end() && is_library_name(first->text);
}

// The types of the operands or the arguments are on the second line of a message.
bool is_about_library_types(const Diagnostic& error) {
  const std::string text = error.without_quote().text;
  const std::vector<std::string_view> rows = split(text, "\n");
  const auto types = std::ranges::find_if(rows, [](std::string_view row) { return contains(row, " types are: "); });
  const std::string spelled = replace_all(error.message, "\"", " ") + std::string(types == rows.end() ? "" : *types);
  const std::vector<Token> tokens = lex(spelled);
  const Syntax syntax(tokens);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (is_library_namespace(syntax.text(i)) && syntax.is(i + 1, "::") && !syntax.is(i - 1, "::")) return true;
  }
  return false;
}

Fault::Kind kind_of(const Diagnostic& error) {
  using Kind = Fault::Kind;
  switch (error.cause) {
    case Cause::static_assertion:
    case Cause::host_call:
      return Kind::certain;
    case Cause::left_out_function:
      return Kind::left_out_function;
    case Cause::lacking_in_stand_in:
      return Kind::lacking_for_host;
    case Cause::host_variable:
      return Kind::host_variable;
    case Cause::undefined_name:
      return unsupported_extension(error.subject()) ? Kind::lacking_in_library : Kind::undefined_name;
    case Cause::missing_member:
      if (error.subject() == "std" || error.subject().starts_with("std::")) return Kind::lacking_for_host;
      return starts_in_library(error.subject()) ? Kind::lacking_in_library : Kind::other;
    case Cause::incomplete_type:
      // NVRTC 12 does not always say which type.
      return error.subject().empty() || starts_in_library(error.subject()) ? Kind::incomplete_type : Kind::other;
    case Cause::ambiguous_overload:
    case Cause::no_match:
      return is_about_library_types(error) ? Kind::lacking_for_host : Kind::other;
    default:
      return Kind::other;
  }
}

// The functions that a kernel may call and that the module does not define, as source spells them.
std::vector<std::string> missing_functions(const CompilerRun& run, const DeviceView& view) {
  std::vector<std::string> functions;
  const bool is_broken = run.log.find_error(Cause::broken_module) != nullptr;
  for (const Diagnostic& diagnostic : run.log.diagnostics) {
    const std::vector<std::string_view> parts = split(diagnostic.message, "'");
    if (diagnostic.cause == Cause::unresolved_function && parts.size() > 1)
      functions.push_back(demangle(std::string(parts[1])));
    if (diagnostic.cause == Cause::undefined_function && is_broken) functions.emplace_back(diagnostic.subject());
  }
  for (const std::string& symbol : unchecked_external_functions(run.result)) {
    // The driver has `malloc`, even if the user declares it for the host.
    if (!view.is_library_word(symbol)) functions.push_back(demangle(symbol));
  }
  return functions;
}

std::string host_call_message(std::string_view function, std::string_view advice = kRemedy) {
  return fmt::format("device code calls the host's function \"{}\"; {}", function, advice);
}

}  // namespace

std::set<std::string> unchecked_external_functions(const BuildResult& result) {
  std::set<std::string> symbols;
  if (result.binary != result.ptx || !contains(result.ptx, ".extern .func")) return symbols;
  const PtxModule module(std::span(&result.ptx, 1));
  for (const PtxDefinition& definition : module.definitions()) {
    if (definition.kind == PtxDefinition::Kind::external_function) symbols.emplace(definition.symbol);
  }
  return symbols;
}

ViewErrors::ViewErrors(DeviceView& view, ShownPath path_of, Linkage linkage)
    : view_(view), path_of_(std::move(path_of)), linkage_(linkage) {}

std::string ViewErrors::render() {
  return view_.render([&](const std::string& path) {
    std::string shown = path_of_(path);
    virtual_paths_[shown] = path;
    return shown;
  });
}

void ViewErrors::take_over_warnings(std::vector<std::string>& options) {
  const auto makes_errors = [](const std::string& flag) {
    return flag.starts_with("-Xcudafe=--diag_error=deprecated");
  };
  hides_warnings_ = std::erase(options, "--disable-warnings") > 0;
  refuses_deprecated_ = std::erase_if(options, makes_errors) > 0;
}

Position ViewErrors::position_of(const std::string& shown_path, std::size_t line) const {
  const auto found = virtual_paths_.find(shown_path);
  return {found == virtual_paths_.end() ? std::string_view() : found->second, line};
}

Diagnostic ViewErrors::error_at(const Position& position, std::string_view message) const {
  const std::string path = path_of_(std::string(position.path));
  return Log(fmt::format("{}({}): error: {}\n", path, position.line, message)).diagnostics.front();
}

// Nothing if the function is none of the view's making.
std::vector<Diagnostic> ViewErrors::errors_for_missing(const std::string& function, const Log& log) const {
  if (is_member_of_tensor_class(function)) {
    constexpr std::string_view kLimit = "a kernel cannot make, copy or destroy one of torch's tensors";
    return {error_at({kTensorClassesPath, 1}, host_call_message(function, kLimit))};
  }
  const std::string_view name = declared_name(function);
  const std::optional<Position> declaration = view_.host_declaration(name);
  const std::optional<std::size_t> fault = view_.fault_of_body(name);
  if (!fault && !declaration) return {};

  std::vector<Diagnostic> errors;
  for (const Diagnostic& mark : log.diagnostics) {
    const Position position = position_of(mark.path, mark.line);
    if (is_host_mark(mark) && declared_name(mark.subject()) == name && view_.is_in_used_function(position))
      errors.push_back(error_at(position, host_call_message(function)));
  }
  if (!errors.empty()) return errors;
  if (!fault) return {error_at(*declaration, host_call_message(function))};

  // A device function has lost its body, so the error that it had stands after all.
  for (const std::size_t cause : earlier_[*fault].causes) errors.push_back(earlier_[cause].error);
  errors.push_back(earlier_[*fault].error);
  for (Diagnostic& error : errors) error.cause = Cause::host_call;
  return errors;
}

void ViewErrors::add_uses_of_host_code(CompilerRun& run) const {
  std::vector<Diagnostic> errors;
  for (const Diagnostic& mark : run.log.diagnostics) {
    const Position position = position_of(mark.path, mark.line);
    if (!is_host_mark(mark)) {
      if (refuses_deprecated_ && mark.cause == Cause::deprecated && !is_warning_of_our_making(mark))
        errors.push_back(error_at(position, mark.message));
      continue;
    }
    const std::string_view name = declared_name(mark.subject());
    const bool is_function = mark.message.starts_with("function");
    if (is_function && view_.calls_host_function(position, name)) {
      errors.push_back(error_at(position, host_call_message(mark.subject())));
    } else if (!is_function && view_.evaluates(position, name)) {
      errors.push_back(
          error_at(position, fmt::format("device code uses the host's variable \"{}\"; {}", name, kRemedy)));
    }
  }
  // Another program may define what this one lacks, and the link says if none does.
  if (errors.empty() && (linkage_ == Linkage::whole_program || !run.succeeded())) {
    for (const std::string& function : missing_functions(run, view_)) {
      const std::vector<Diagnostic> more = errors_for_missing(function, run.log);
      errors.insert(errors.end(), more.begin(), more.end());
    }
  }
  if (errors.empty()) return;
  std::vector<Diagnostic>& all = run.log.diagnostics;
  std::erase_if(all, [](const Diagnostic& error) {
    return error.cause == Cause::unresolved_function || error.cause == Cause::broken_module;
  });
  // A line may name the same thing twice.
  std::set<std::string> seen;
  for (const Diagnostic& error : errors) {
    if (seen.insert(error.text).second) all.push_back(error);
  }
  if (run.succeeded()) run.result.error = "device code uses host code";
}

// An error in a template is the fault of whatever asked for the instance.
Fault ViewErrors::fault_of(const Diagnostic& error) const {
  const auto [shown_path, line] = error.origin();
  Fault fault{.kind = kind_of(error), .position = position_of(shown_path, line), .id = earlier_.size()};
  const bool names_word = error.cause == Cause::undefined_name || error.cause == Cause::missing_member ||
                          error.cause == Cause::host_variable || error.cause == Cause::host_call;
  if (names_word) fault.word = declared_name(last_quote(error.message));
  if (error.cause == Cause::incomplete_type) fault.word = declared_name(error.subject());
  return fault;
}

bool ViewErrors::recover(const Log& log) {
  std::vector<Fault> faults;
  for (const Diagnostic& error : log.diagnostics) {
    if (!error.is_error || error.place != Place::source) continue;
    faults.push_back(fault_of(error));
    earlier_.push_back({reworded(error), causes_of(error)});
  }
  return view_.recover(faults);
}

// The ids of the earlier errors without which this one would not have come about.
std::set<std::size_t> ViewErrors::causes_of(const Diagnostic& error) const {
  const auto [origin_path, origin_line] = error.origin();
  std::vector<std::size_t> ids;
  for (const Position& line : {position_of(error.path, error.line), position_of(origin_path, origin_line)}) {
    const std::vector<std::size_t> more = view_.faults_behind(line);
    ids.insert(ids.end(), more.begin(), more.end());
  }
  // A name expression is on no line of the view, and the function that was left out is named by its instance.
  if (error.place == Place::expression || error.cause == Cause::left_out_function) {
    for (const Token& word : lex(replace_all(error.without_quote().text, "\"", " "))) {
      if (const std::optional<std::size_t> id = view_.fault_of_name(word.text)) ids.push_back(*id);
    }
  }
  std::set<std::size_t> causes(ids.begin(), ids.end());
  for (const std::size_t id : ids) causes.insert(earlier_[id].causes.begin(), earlier_[id].causes.end());
  return causes;
}

Diagnostic ViewErrors::reworded(const Diagnostic& diagnostic) const {
  Diagnostic result = diagnostic.without_quote();
  if (!diagnostic.is_error || diagnostic.line == 0) return result;
  const bool is_missing = diagnostic.cause == Cause::undefined_name || diagnostic.cause == Cause::missing_member;
  const std::string_view name = is_missing ? last_quote(diagnostic.message) : "";
  std::string message = diagnostic.message;
  if (const std::optional<std::string_view> extension = unsupported_extension(name)) {
    message = fmt::format("NVRTC cannot compile {}; `compiler=\"nvcc\"` can", *extension);
    result.cause = Cause::other;
  } else if (view_.host_declaration(name)) {
    message += fmt::format(" in device code, since it is the host's; {}", kRemedy);
  } else if (const auto hidden = view_.hidden_host_variable(position_of(diagnostic.path, diagnostic.line))) {
    message = fmt::format("device code uses the host's variable \"{}\"; {}", *hidden, kRemedy);
  } else if (const auto library = view_.library_that_lacks(position_of(diagnostic.path, diagnostic.line))) {
    message +=
        fmt::format("; NVRTC gets only part of `{}`, and `compiler=\"nvcc\"` gets all that is included", *library);
  }
  result.text = replace_all(result.text, diagnostic.message, message);
  result.message = std::move(message);
  return result;
}

// Such a warning is about a stand-in header, or arises because host code is missing.
bool ViewErrors::is_warning_of_our_making(const Diagnostic& diagnostic) const {
  if (diagnostic.is_error || diagnostic.line == 0) return false;
  const Position position = position_of(diagnostic.path, diagnostic.line);
  if (position.path.empty() || !is_user_path(position.path) || is_host_mark(diagnostic)) return true;
  if (view_.host_declaration(declared_name(diagnostic.subject())) == position) return true;
  return view_.is_host_declaration(position) || diagnostic.cause == Cause::unused_function ||
         diagnostic.cause == Cause::undefined_function;
}

std::vector<Diagnostic> ViewErrors::restated(const Log& log) const {
  std::vector<Diagnostic> shown;
  std::set<std::size_t> earlier_ids;
  std::size_t error_count = 0;
  for (const Diagnostic& diagnostic : log.diagnostics) {
    if (is_warning_of_our_making(diagnostic)) continue;
    if (!diagnostic.is_error) {
      if (!hides_warnings_) shown.push_back(diagnostic.without_quote());
    } else if (diagnostic.place != Place::source || ++error_count <= kMostErrorsShown) {
      earlier_ids.merge(causes_of(diagnostic));
      Diagnostic error = reworded(diagnostic);
      const auto same = std::ranges::find(earlier_, error.text, [](const auto& item) { return item.error.text; });
      if (same == earlier_.end()) {
        shown.push_back(std::move(error));
      } else {
        earlier_ids.insert(same - earlier_.begin());
      }
    }
  }
  // Errors come in the order in which they first arose, since one may follow from another with no sign on its line.
  auto place = std::ranges::find_if(shown, &Diagnostic::is_error);
  for (const std::size_t id : earlier_ids) place = std::next(shown.insert(place, earlier_[id].error));
  return shown;
}

}  // namespace cukiln
