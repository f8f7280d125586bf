// An operator has three forms in torch. The dispatcher's takes the schema's arguments as they are. The C++ function has
// defaults, plain integers for symbolic ones, one `TensorOptions` for four arguments, and its outputs first. The
// *faithful* function has plain integers and none of the rest. A method is either function without `self`.
//
// An overload is left out if it takes a type that the light headers lack, since no call could then choose it. If its
// result is such a type, the whole name is left out.
#include "extension/light/declarations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "extension/light/schemas.hpp"
#include "util/text.hpp"

namespace cukiln {
namespace {

using Texts = std::vector<std::string>;

struct TypeForms {
  std::string_view in_schema;
  std::string_view in_function;
  /// Empty if it is the same.
  std::string_view in_dispatcher = {};
};

constexpr auto kTypes = std::to_array<TypeForms>({
    {"Tensor", "const Tensor&"},
    {"Tensor?", "const ::std::optional<Tensor>&"},
    {"Tensor[]", "TensorList"},
    {"Scalar", "const Scalar&"},
    {"Scalar?", "const ::std::optional<Scalar>&"},
    {"Scalar[]", "ArrayRef<Scalar>"},
    {"int", "int64_t"},
    {"int?", "::std::optional<int64_t>"},
    {"int[]", "IntArrayRef"},
    {"int[]?", "OptionalIntArrayRef"},
    {"SymInt", "int64_t", "SymInt"},
    {"SymInt?", "::std::optional<int64_t>", "::std::optional<SymInt>"},
    {"SymInt[]", "IntArrayRef", "ArrayRef<SymInt>"},
    {"SymInt[]?", "OptionalIntArrayRef", "OptionalArrayRef<SymInt>"},
    {"float", "double"},
    {"float?", "::std::optional<double>"},
    {"float[]?", "::std::optional<ArrayRef<double>>"},
    {"bool", "bool"},
    {"bool?", "::std::optional<bool>"},
    {"bool[2]", "::std::array<bool, 2>"},
    {"bool[3]", "::std::array<bool, 3>"},
    {"bool[4]", "::std::array<bool, 4>"},
    {"str", "::std::string_view"},
    {"str?", "::std::optional<::std::string_view>"},
    {"ScalarType", "ScalarType"},
    {"ScalarType?", "::std::optional<ScalarType>"},
    {"Layout", "Layout"},
    {"Layout?", "::std::optional<Layout>"},
    {"Device", "Device"},
    {"Device?", "::std::optional<Device>"},
    {"MemoryFormat", "MemoryFormat"},
    {"MemoryFormat?", "::std::optional<MemoryFormat>"},
    {"Generator?", "::std::optional<Generator>"},
});

constexpr auto kResultTypes = std::to_array<TypeForms>({
    {"Tensor", "Tensor"},
    {"Tensor[]", "::std::vector<Tensor>"},
    {"Scalar", "Scalar"},
    {"ScalarType", "ScalarType"},
    {"int", "int64_t"},
    {"float", "double"},
    {"bool", "bool"},
});

constexpr auto kNamedDefaults = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"True", "true"},
    {"False", "false"},
    {"None", "::std::nullopt"},
    {"Mean", "Reduction::Mean"},
    {"long", "kLong"},
    {"contiguous_format", "MemoryFormat::Contiguous"},
});

// The light headers write these by hand.
constexpr auto kHandWritten = std::to_array<std::string_view>({"item", "index"});

template <class Table>
const TypeForms* forms_in(const Table& table, const SchemaValue& value) {
  const auto* found = std::ranges::find(table, value.type, &TypeForms::in_schema);
  return found == table.end() ? nullptr : found;
}

std::string default_of(const SchemaValue& argument) {
  const std::string_view text = argument.default_value;
  for (const auto& [name, in_cpp] : kNamedDefaults) {
    if (text == name) return std::string(in_cpp);
  }
  if (text.starts_with('[')) return fmt::format("{{{}}}", text.substr(1, text.size() - 2));
  if (text.starts_with('\'')) return fmt::format("\"{}\"", replace_all(text.substr(1, text.size() - 2), "\"", "\\\""));
  return std::string(text);
}

bool is_output(const SchemaValue& argument) { return argument.is_keyword_only && !argument.written_alias.empty(); }

bool has_known_arguments(const OperatorSchema& schema) {
  return std::ranges::all_of(schema.arguments, [](const SchemaValue& one) { return forms_in(kTypes, one) != nullptr; });
}

bool has_known_results(const OperatorSchema& schema) {
  const auto is_written = [](const SchemaValue& result) { return !result.written_alias.empty(); };
  const auto is_known = [&](const SchemaValue& result) {
    return forms_in(kResultTypes, result) != nullptr && is_written(result) == is_written(schema.results.front());
  };
  return std::ranges::all_of(schema.results, is_known);
}

struct Parameter {
  std::string type;
  std::string name;
  std::string default_value = {};
};

std::string parameter_list(const std::vector<Parameter>& parameters, bool has_defaults) {
  Texts texts;
  for (const auto& [type, name, value] : parameters)
    texts.push_back(has_defaults && !value.empty() ? fmt::format("{} {} = {}", type, name, value) : type + " " + name);
  return fmt::format("{}", fmt::join(texts, ", "));
}

/// One of the functions that users call.
struct Function {
  std::string name;
  std::vector<Parameter> parameters = {};
  /// For the dispatcher's form.
  Texts arguments = {};
};

class Writer {
 public:
  Writer(const OperatorSchema& schema, const WordSet& words)
      : schema_(schema),
        words_(words),
        unique_name_(fmt::format("{}{}{}", schema.name, schema.overload.empty() ? "" : "_", schema.overload)),
        options_start_(find_options()),
        has_outputs_(std::ranges::any_of(schema.arguments, is_output)) {}

  void write(Texts& methods, Texts& definitions) const {
    std::vector<Function> functions{usual_function()};
    if (has_outputs_ || options_start_) functions.push_back(faithful_function());
    std::erase_if(functions, [&](const Function& function) { return !words_.contains(function.name); });
    if (functions.empty()) return;
    definitions.push_back(fmt::format("namespace at {{ {}", dispatcher_form()));
    for (const Function& function : functions) {
      if (schema_.is_function) definitions.push_back(definition_of(function, "", true));
      if (schema_.is_method) write_method(function, methods, definitions);
    }
    definitions.emplace_back("}");
    if (schema_.is_function && options_start_) definitions.push_back(leaf_factory(functions.front()));
  }

 private:
  static constexpr std::size_t kOptionCount = 4;

  [[nodiscard]] std::optional<std::size_t> find_options() const {
    constexpr std::array<std::string_view, kOptionCount> kNames{"dtype", "layout", "device", "pin_memory"};
    const auto found = std::ranges::search(schema_.arguments, kNames, {}, &SchemaValue::name);
    if (found.empty() || !found.front().is_keyword_only) return std::nullopt;
    return found.begin() - schema_.arguments.begin();
  }

  static std::string name_at(std::size_t index) { return fmt::format("__a{}", index); }

  [[nodiscard]] std::string written_type() const { return schema_.writes_through_const ? "const Tensor&" : "Tensor&"; }

  [[nodiscard]] std::string type_of(const SchemaValue& argument, bool is_for_dispatcher) const {
    if (argument.type == "Tensor" && !argument.written_alias.empty()) return written_type();
    if (argument.type == "Tensor[]" && schema_.is_structured) return "const IListRef<Tensor>&";
    const TypeForms& forms = *forms_in(kTypes, argument);
    return std::string(is_for_dispatcher && !forms.in_dispatcher.empty() ? forms.in_dispatcher : forms.in_function);
  }

  [[nodiscard]] bool returns_arguments() const {
    return !schema_.results.empty() && !schema_.results.front().written_alias.empty();
  }

  [[nodiscard]] std::string result_type() const {
    Texts types;
    for (const SchemaValue& result : schema_.results)
      types.emplace_back(returns_arguments() ? written_type() : forms_in(kResultTypes, result)->in_function);
    if (types.size() <= 1) return types.empty() ? "void" : types.front();
    return fmt::format("::std::tuple<{}>", fmt::join(types, ", "));
  }

  // The argument at `index`, as the dispatcher takes it.
  [[nodiscard]] std::string passed(std::size_t index) const {
    const std::string& type = schema_.arguments[index].type;
    const bool needs_conversion = type.starts_with("SymInt") && type != "SymInt";
    return needs_conversion ? fmt::format("::cukiln::light::symbolic({})", name_at(index)) : name_at(index);
  }

  [[nodiscard]] std::string options_default(std::size_t start) const {
    const auto options = std::span(schema_.arguments).subspan(start, kOptionCount);
    if (std::ranges::all_of(options, [](const SchemaValue& one) { return one.default_value == "None"; })) return "{}";
    return options.front().default_value == "long" ? "kLong" : "";
  }

  [[nodiscard]] Function usual_function() const {
    Function function{.name = fmt::format("{}{}", schema_.name, has_outputs_ ? "_out" : "")};
    std::ptrdiff_t output_count = 0;
    for (std::size_t i = 0; i < schema_.arguments.size(); ++i) {
      const SchemaValue& argument = schema_.arguments[i];
      if (i == options_start_) {
        function.parameters.push_back({"TensorOptions", "__options", options_default(i)});
        for (const char* part : {"scalar_type", "layout", "device", "pinned_memory"})
          function.arguments.push_back(fmt::format("__options.{}_opt()", part));
        i += kOptionCount - 1;
        continue;
      }
      const auto place = is_output(argument) ? function.parameters.begin() + output_count++ : function.parameters.end();
      function.parameters.insert(place, {type_of(argument, false), name_at(i), default_of(argument)});
      const bool is_also_option = options_start_ && argument.name == "memory_format";
      function.arguments.push_back(is_also_option ? fmt::format("__options.memory_format_beside({})", name_at(i))
                                                  : passed(i));
    }
    return function;
  }

  [[nodiscard]] Function faithful_function() const {
    Function function{.name = fmt::format("{}{}", schema_.name, has_outputs_ ? "_outf" : "")};
    for (std::size_t i = 0; i < schema_.arguments.size(); ++i) {
      function.parameters.push_back({type_of(schema_.arguments[i], false), name_at(i)});
      function.arguments.push_back(passed(i));
    }
    return function;
  }

  // Statements that call the operator through Python, and return its results.
  [[nodiscard]] std::string python_call() const {
    Texts description{fmt::format("{}.{}", schema_.name, schema_.overload)};
    Texts arguments;
    for (const SchemaValue& argument : schema_.arguments) {
      description.push_back(fmt::format("{}:{}", argument.name, replace_all(argument.type, "SymInt", "int")));
      arguments.push_back("&" + name_at(arguments.size()));
    }
    description.emplace_back("->");
    std::string variables;
    Texts addresses;
    Texts results;
    for (const SchemaValue& result : schema_.results) {
      if (returns_arguments()) {
        const auto written = std::ranges::find(schema_.arguments, result.written_alias, &SchemaValue::written_alias);
        results.push_back(name_at(written - schema_.arguments.begin()));
        continue;
      }
      description.push_back(result.type);
      const std::string& name = results.emplace_back(fmt::format("__r{}", results.size()));
      variables += fmt::format("{} {}{{}}; ", forms_in(kResultTypes, result)->in_function, name);
      addresses.push_back("&" + name);
    }
    const std::string listed = fmt::format("{}", fmt::join(results, ", "));
    return fmt::format("{}::cukiln::light::call_through_python(\"{}\", {{{}}}, {{{}}}); return {};", variables,
                       fmt::join(description, " "), fmt::join(arguments, ", "), fmt::join(addresses, ", "),
                       results.size() > 1 ? "{" + listed + "}" : listed);
  }

  [[nodiscard]] std::string dispatcher_form() const {
    std::vector<Parameter> parameters;
    Texts names;
    for (const SchemaValue& argument : schema_.arguments)
      parameters.push_back({type_of(argument, true), names.emplace_back(name_at(names.size()))});
    return fmt::format(
        "namespace _ops {{ struct {0} {{ __attribute__((weak, visibility(\"default\"))) static {1} call({2}); "
        "static {1} __call({2}) {{ if (&call != nullptr) return call({3}); {4} }} }}; }}",
        unique_name_, result_type(), parameter_list(parameters, false), fmt::join(names, ", "), python_call());
  }

  [[nodiscard]] std::string definition_of(const Function& function, std::string_view self, bool has_defaults) const {
    const std::string self_variable =
        self.empty() ? "" : fmt::format("Tensor& {} = const_cast<Tensor&>(*this); ", self);
    return fmt::format("inline {} {}{}({}){} {{ {}return _ops::{}::__call({}); }}", result_type(),
                       self.empty() ? "" : "Tensor::", function.name, parameter_list(function.parameters, has_defaults),
                       self.empty() ? "" : " const", self_variable, unique_name_, fmt::join(function.arguments, ", "));
  }

  void write_method(Function function, Texts& methods, Texts& definitions) const {
    const auto self = std::ranges::find(schema_.arguments, "self", &SchemaValue::name);
    const std::string self_name = name_at(self - schema_.arguments.begin());
    if (std::erase_if(function.parameters, [&](const Parameter& one) { return one.name == self_name; }) == 0) return;
    methods.push_back(
        fmt::format("{} {}({}) const;", result_type(), function.name, parameter_list(function.parameters, true)));
    definitions.push_back(definition_of(function, self_name, false));
  }

  // The factories of the namespace `torch` heed `requires_grad` among the options.
  [[nodiscard]] std::string leaf_factory(const Function& function) const {
    Texts arguments;
    for (const Parameter& parameter : function.parameters)
      arguments.push_back(parameter.name == "__options" ? "__options.requires_grad(false)" : parameter.name);
    return fmt::format(
        "namespace torch {{ inline Tensor {0}({1}) {{ "
        "return ::cukiln::light::as_leaf(at::{0}({2}), __options.requires_grad()); }} }}",
        function.name, parameter_list(function.parameters, true), fmt::join(arguments, ", "));
  }

  const OperatorSchema& schema_;
  const WordSet& words_;
  /// That of torch's struct for the overload.
  std::string unique_name_;
  /// The index of the first of the arguments that `TensorOptions` stands for.
  std::optional<std::size_t> options_start_;
  bool has_outputs_;
};

// By the part of a macro's name after "AT_DISPATCH_", the groups that the light headers' dispatch.h defines.
constexpr auto kDtypeGroups = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"FLOATING_TYPES", "FLOATING"},
    {"FLOATING_TYPES_AND_HALF", "FLOATING HALF"},
    {"REDUCED_FLOATING_TYPES", "REDUCED"},
    {"COMPLEX_TYPES", "COMPLEX"},
    {"FLOATING_AND_COMPLEX_TYPES", "FLOATING COMPLEX"},
    {"INTEGRAL_TYPES", "INTEGRAL"},
    {"ALL_TYPES", "INTEGRAL FLOATING"},
    {"ALL_TYPES_AND_COMPLEX", "INTEGRAL FLOATING COMPLEX"},
});

// How many further dtypes a macro takes whose name has this `ending`: none, "_AND" or "_AND3".
std::optional<std::uint64_t> further_dtypes(std::string_view ending) {
  constexpr std::string_view kAnd = "_AND";
  if (ending.empty() || ending == kAnd) return ending.empty() ? 0 : 1;
  return ending.starts_with(kAnd) && ending.size() == kAnd.size() + 1 ? parse_unsigned(ending.substr(kAnd.size()))
                                                                      : std::nullopt;
}

std::string dispatch_macro(std::string_view name, std::string_view groups, std::uint64_t further, bool is_only_cases) {
  std::string parameters;
  std::string cases;
  for (const std::string_view group : split(groups, " "))
    cases += fmt::format(" __CUKILN_CASES_{}(__VA_ARGS__)", group);
  for (std::uint64_t i = 0; i < further; ++i) {
    parameters += fmt::format("dtype{}, ", i);
    cases += fmt::format(" AT_DISPATCH_CASE(dtype{}, __VA_ARGS__)", i);
  }
  if (is_only_cases) return fmt::format("#define {}({}...){}\n", name, parameters, cases);
  return fmt::format("#define {}({}type, name, ...) AT_DISPATCH_SWITCH(type, name,{})\n", name, parameters, cases);
}

}  // namespace

std::string operator_macros(std::string_view yaml, const WordSet& words) {
  std::vector<OperatorSchema> schemas = read_schemas(yaml, [&](std::string_view name) {
    const auto is_named = [&](const char* ending) { return words.contains(std::string(name) + ending); };
    return !has(kHandWritten, name) && std::ranges::any_of(std::array{"", "_out", "_outf"}, is_named);
  });
  std::erase_if(schemas, [](const OperatorSchema& schema) { return schema.is_manual || !has_known_arguments(schema); });
  std::set<std::string_view> left_out;
  for (const OperatorSchema& schema : schemas) {
    if (!has_known_results(schema)) left_out.insert(schema.name);
  }

  Texts methods;
  Texts definitions;
  std::set<std::string> present;
  for (const OperatorSchema& schema : schemas) {
    if (left_out.contains(schema.name)) continue;
    Writer(schema, words).write(methods, definitions);
    if (words.contains(schema.name)) present.insert(fmt::format("#define __CUKILN_HAS_{}\n", schema.name));
  }
  return fmt::format("{}#define __CUKILN_TENSOR_METHODS {}\n#define __CUKILN_OPERATORS {}\n", fmt::join(present, ""),
                     fmt::join(methods, " \\\n"), fmt::join(definitions, " \\\n"));
}

std::string dispatch_macros(const WordSet& words) {
  constexpr std::string_view kStart = "AT_DISPATCH_";
  constexpr std::string_view kCases = "CASE_";
  std::string text;
  for (auto word = words.lower_bound(kStart); word != words.end() && word->starts_with(kStart); ++word) {
    std::string_view rest = std::string_view(*word).substr(kStart.size());
    const bool is_only_cases = rest.starts_with(kCases);
    if (is_only_cases) rest.remove_prefix(kCases.size());
    for (const auto& [base, groups] : kDtypeGroups) {
      const auto further = rest.starts_with(base) ? further_dtypes(rest.substr(base.size())) : std::nullopt;
      if (further) text += dispatch_macro(*word, groups, *further, is_only_cases);
    }
  }
  return text;
}

}  // namespace cukiln
