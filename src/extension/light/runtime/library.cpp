// Registers an extension's operators with `torch.library`. A library does so as it is loaded, with or without the GIL.
#include <set>

#include "python_api.hpp"
#include "shim_kernels.hpp"

namespace cukiln::light {
namespace {

// Python takes the registrations back once nothing refers to a library.
std::vector<Object>& libraries() {
  static auto& all = *new std::vector<Object>();
  return all;
}

Object new_library(const char* space, const char* kind) {
  const Reference module = owned(PyImport_ImportModule("torch.library"));
  return libraries().emplace_back(checked(PyObject_CallMethod(module.get(), "Library", "ss", space, kind)));
}

const char* name_of(c10::DispatchKey key) {
  constexpr std::array kNames{"CPU", "CUDA", "Meta", "CompositeImplicitAutograd", "CompositeExplicitAutograd"};
  return kNames.at(static_cast<size_t>(key));
}

std::string schema_name(const TypeName& type) {
  TORCH_CHECK(type.schema != nullptr, "an operator cannot take or return a ", python_name(type))
  return with_parts(type.schema, type, schema_name);
}

std::string numbered(c10::ArrayRef<const TypeName*> types) {
  std::string text;
  for (size_t i = 0; i < types.size(); ++i)
    text += (i == 0 ? "" : ", ") + schema_name(*types[i]) + " _" + std::to_string(i);
  return text;
}

std::vector<const TypeName*> results_of(const Overload& kernel) {
  const TypeName& result = *kernel.types.back();
  std::vector<const TypeName*> results;
  if (result.schema != nullptr && *result.schema == '(') {
    for (const TypeName* const* part = result.parts; *part != nullptr; ++part) results.push_back(*part);
  } else if (result.schema != nullptr || result.record != nullptr) {
    results.push_back(&result);
  }
  return results;
}

c10::ArrayRef<const TypeName*> parameters_of(const Overload& kernel) { return {kernel.types.data(), kernel.count()}; }

std::string inferred_schema(const Overload& kernel) {
  return "(" + numbered(parameters_of(kernel)) + ") -> (" + numbered(results_of(kernel)) + ")";
}

// `full_name` is "space::name.overload".
Reference schema_of(const std::string& full_name) {
  const size_t dot = std::min(full_name.find('.'), full_name.size());
  const std::string name = full_name.substr(0, dot);
  const std::string overload = full_name.substr(std::min(dot + 1, full_name.size()));
  return owned(PyObject_CallMethod(from_torch("_C").get(), "_get_schema", "ss", name.c_str(), overload.c_str()));
}

// `part` is "arguments" or "returns".
Reference listed_in(const Reference& schema, const char* part) {
  return owned(PySequence_Tuple(attribute(schema.get(), part).get()));
}

bool are_of_types(const Reference& arguments, c10::ArrayRef<const TypeName*> types) {
  if (item_count(arguments) != types.size()) return false;
  for (size_t i = 0; i < types.size(); ++i) {
    const Reference type = attribute(item_at(arguments, i), "real_type");
    if (text_of(owned(PyObject_CallMethod(type.get(), "str", nullptr)).get()) != schema_name(*types[i])) return false;
  }
  return true;
}

// The full names of the operators that this library has defined.
std::set<std::string>& own_operators() {
  static auto& all = *new std::set<std::string>();
  return all;
}

// The shim fills the stack by the schema, and nothing in a slot says what it holds. So the types must be the same, and
// must stay so. Another library could replace its operator while this one's kernel remains.
bool fits_own_schema(const Overload& kernel) {
  if (!own_operators().contains(kernel.unread_operator)) return false;
  const Reference schema = schema_of(kernel.unread_operator);
  return are_of_types(listed_in(schema, "arguments"), parameters_of(kernel)) &&
         are_of_types(listed_in(schema, "returns"), results_of(kernel));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string without_namespace(std::string_view text, const char* space) {
  const std::string start = std::string(space) + "::";
  text = trimmed(text);
  return std::string(text.substr(text.starts_with(start) ? start.size() : 0));
}

// An empty `aliasing` goes by the schema.
void define(Object library, const char* space, const std::string& schema, const char* aliasing) {
  owned(PyObject_CallMethod(library, "define", "ss", schema.c_str(), aliasing));
  const std::string_view name = trimmed(std::string_view(schema).substr(0, schema.find('(')));
  own_operators().insert(std::string(space) + "::" + std::string(name));
}

}  // namespace

c10::DispatchKey key_of(c10::DeviceType device) {
  TORCH_CHECK(device == c10::kCPU || device == c10::kCUDA || device == c10::kMeta,
              "cukiln's light headers cannot register a kernel for ", device)
  if (device == c10::kMeta) return c10::DispatchKey::Meta;
  return device == c10::kCPU ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA;
}

void read_schema(Overload& kernel) {
  const std::string full_name = kernel.unread_operator;
  const Reference arguments = listed_in(schema_of(full_name), "arguments");
  TORCH_CHECK(item_count(arguments) == kernel.count(), "the schema of ", full_name, " has ", item_count(arguments),
              " arguments, and its kernel takes ", kernel.count())
  std::vector<Parameter> parameters;
  for (size_t i = 0; i < kernel.count(); ++i) {
    const Object argument = item_at(arguments, i);
    parameters.push_back(
        {.name = text_of(attribute(argument, "name").get()), .default_value = attribute(argument, "default_value")});
  }
  kernel.parameters = std::move(parameters);
  kernel.unread_operator.clear();
}

void register_operator(std::string_view name, Kernel kernel) {
  const std::string space(trimmed(name.substr(0, name.find("::"))));
  torch::Library(torch::Library::FRAGMENT, space.c_str(), std::nullopt, [](torch::Library&) {}).def(name, kernel);
}

}  // namespace cukiln::light

namespace torch {

using cukiln::light::Kernel;
using cukiln::light::owned;
using cukiln::light::without_namespace;

Library::Library(Kind kind, const char* name, std::optional<c10::DispatchKey> key, void (*fill)(Library&))
    : namespace_(name), key_(key) {
  constexpr std::array kKinds{"DEF", "IMPL", "FRAGMENT"};
  const pybind11::gil_scoped_acquire gil;
  library_ = cukiln::light::new_library(name, kKinds.at(kind));
  fill(*this);
}

Library& Library::def(std::string_view schema) {
  const pybind11::gil_scoped_acquire gil;
  cukiln::light::define(library_, namespace_, without_namespace(schema, namespace_), "");
  return *this;
}

Library& Library::def(std::string_view name_or_schema, Kernel kernel) {
  const pybind11::gil_scoped_acquire gil;
  const std::string_view name = name_or_schema.substr(0, name_or_schema.find('('));
  if (name.size() < name_or_schema.size()) return def(name_or_schema).impl(name, kernel);
  // Nothing says what such a function changes.
  const std::string schema = without_namespace(name, namespace_) + cukiln::light::inferred_schema(*kernel.overload);
  cukiln::light::define(library_, namespace_, schema, "CONSERVATIVE");
  return impl(name, kernel);
}

Library& Library::impl(std::string_view name, Kernel kernel) {
  const pybind11::gil_scoped_acquire gil;
  const std::string own_name = without_namespace(name, namespace_);
  kernel.overload->unread_operator = std::string(namespace_) + "::" + own_name;
  kernel.overload->conversion = cukiln::light::Conversion::from_dispatcher;
  const c10::DispatchKey key = kernel.key.value_or(key_.value_or(c10::DispatchKey::CompositeImplicitAutograd));
  const bool fits_stack = kernel.invoke_on_stack != nullptr && cukiln::light::fits_own_schema(*kernel.overload);
  if (fits_stack && register_with_shim(namespace_, own_name.c_str(), cukiln::light::name_of(key), kernel)) return *this;
  const cukiln::light::Reference function = cukiln::light::new_function(own_name.c_str(), *kernel.overload, nullptr);
  // The library's own `impl` refuses some orders and repeats of registrations that C++ code may have.
  const cukiln::light::Reference registry = cukiln::light::attribute(library_, "m");
  owned(PyObject_CallMethod(registry.get(), "impl", "ssO", own_name.c_str(), cukiln::light::name_of(key),
                            function.get()));
  return *this;
}

}  // namespace torch

/// Takes back all that this library has registered, so that a later build can be loaded. Returns whether it could.
extern "C" [[gnu::visibility("default")]] bool cukiln_withdraw_operators() {
  const pybind11::gil_scoped_acquire gil;
  cukiln::light::withdraw_from_shim();
  for (const cukiln::light::Object library : std::exchange(cukiln::light::libraries(), {})) {
    const cukiln::light::Reference result(PyObject_CallMethod(library, "_destroy", nullptr));
    if (result.get() != nullptr) continue;
    PyErr_WriteUnraisable(library);
    return false;
  }
  return true;
}
