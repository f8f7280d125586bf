// Registers an extension's operators with `torch.library`. A library does so as it is loaded, with or without the GIL.
#include "python_api.hpp"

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

std::string inferred_schema(const Overload& kernel) {
  const TypeName& result = *kernel.types.back();
  std::vector<const TypeName*> results;
  if (result.schema != nullptr && *result.schema == '(') {
    for (const TypeName* const* part = result.parts; *part != nullptr; ++part) results.push_back(*part);
  } else if (result.schema != nullptr || result.record != nullptr) {
    results.push_back(&result);
  }
  return "(" + numbered({kernel.types.data(), kernel.count()}) + ") -> (" + numbered(results) + ")";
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

}  // namespace

c10::DispatchKey key_of(c10::DeviceType device) {
  TORCH_CHECK(device == c10::kCPU || device == c10::kCUDA || device == c10::kMeta,
              "cukiln's light headers cannot register a kernel for ", device)
  if (device == c10::kMeta) return c10::DispatchKey::Meta;
  return device == c10::kCPU ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA;
}

void read_schema(Overload& kernel) {
  const std::string full_name = kernel.unread_operator;
  const size_t name_start = full_name.find("::") + 2;
  const size_t dot = std::min(full_name.find('.'), full_name.size());
  Reference found = attribute(from_torch("ops").get(), full_name.substr(0, name_start - 2).c_str());
  found = attribute(found.get(), full_name.substr(name_start, dot - name_start).c_str());
  found = attribute(found.get(), dot == full_name.size() ? "default" : full_name.substr(dot + 1).c_str());
  const Reference listed = attribute(attribute(found.get(), "_schema").get(), "arguments");
  const Reference arguments = owned(PySequence_Tuple(listed.get()));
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
  owned(PyObject_CallMethod(library_, "define", "s", without_namespace(schema, namespace_).c_str()));
  return *this;
}

Library& Library::def(std::string_view name_or_schema, Kernel kernel) {
  const pybind11::gil_scoped_acquire gil;
  const std::string_view name = name_or_schema.substr(0, name_or_schema.find('('));
  if (name.size() < name_or_schema.size()) return def(name_or_schema).impl(name, kernel);
  // Nothing says what such a function changes.
  const std::string schema = without_namespace(name, namespace_) + cukiln::light::inferred_schema(*kernel.overload);
  owned(PyObject_CallMethod(library_, "define", "ss", schema.c_str(), "CONSERVATIVE"));
  return impl(name, kernel);
}

Library& Library::impl(std::string_view name, Kernel kernel) {
  const pybind11::gil_scoped_acquire gil;
  const std::string own_name = without_namespace(name, namespace_);
  kernel.overload->unread_operator = std::string(namespace_) + "::" + own_name;
  kernel.overload->conversion = cukiln::light::Conversion::from_dispatcher;
  const c10::DispatchKey key = kernel.key.value_or(key_.value_or(c10::DispatchKey::CompositeImplicitAutograd));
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
  for (const cukiln::light::Object library : std::exchange(cukiln::light::libraries(), {})) {
    const cukiln::light::Reference result(PyObject_CallMethod(library, "_destroy", nullptr));
    if (result.get() != nullptr) continue;
    PyErr_WriteUnraisable(library);
    return false;
  }
  return true;
}
