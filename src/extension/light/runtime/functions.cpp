// Python's functions over C++ ones: the choice of an overload, keywords and defaults, documentation, and modules.
#include <cxxabi.h>

#include <map>

#include "python_api.hpp"

// Every version of Python has it, though the limited API does not list it.
extern "C" [[gnu::visibility("default")]] PyObject* PyInstanceMethod_New(PyObject* function);

namespace cukiln::light {
namespace {

// It lives as long as the process, as does all that it refers to.
struct Function {
  std::string name;
  std::vector<Overload*> overloads;
  std::string documentation = {};
  PyMethodDef definition = {};
};

/// The arguments of a call, as Python passes them.
struct Given {
  const Object* values;
  size_t positional_count;
  /// A tuple with the names of the values after those; null if there are none.
  Object keywords;

  [[nodiscard]] size_t keyword_count() const { return keywords == nullptr ? 0 : PyTuple_Size(keywords); }
  [[nodiscard]] Object keyword(size_t index) const { return PyTuple_GetItem(keywords, static_cast<Py_ssize_t>(index)); }
};

std::string repr_of(Object object) {
  const Reference text(PyObject_Repr(object));
  PyErr_Clear();
  return text.get() == nullptr ? "<repr raised Error>" : text_of(text.get());
}

std::string signature_of(const Overload& overload) {
  const bool is_method = !overload.parameters.empty() && overload.parameters.front().name == "self";
  std::string text = "(";
  for (size_t i = 0; i < overload.count(); ++i) {
    const Parameter* named = i < overload.parameters.size() ? &overload.parameters[i] : nullptr;
    text += i == 0 ? "" : ", ";
    text += i == overload.positional_count ? "*, " : "";
    text += named != nullptr ? named->name : "arg" + std::to_string(is_method ? i - 1 : i);
    text += ": " + python_name(*overload.types[i]);
    if (named != nullptr && named->default_value.get() != nullptr) text += " = " + repr_of(named->default_value.get());
  }
  return text + ") -> " + python_name(*overload.types.back());
}

std::string documentation_of(const Function& function) {
  const bool is_overloaded = function.overloads.size() > 1;
  std::string text = is_overloaded ? function.name + "(*args, **kwargs)\nOverloaded function.\n" : "";
  for (size_t i = 0; i < function.overloads.size(); ++i) {
    const Overload& overload = *function.overloads[i];
    text += is_overloaded ? "\n" + std::to_string(i + 1) + ". " : "";
    text += function.name + signature_of(overload) + "\n";
    text += overload.documentation.empty() ? "" : "\n" + overload.documentation + "\n";
  }
  return text;
}

[[noreturn]] void fail_to_match(const Function& function, const Given& given) {
  const char* kind = function.name == "__init__" ? "constructor" : "function";
  std::string text =
      function.name + "(): incompatible " + kind + " arguments. The following argument types are supported:\n";
  for (size_t i = 0; i < function.overloads.size(); ++i)
    text += "    " + std::to_string(i + 1) + ". " + signature_of(*function.overloads[i]) + "\n";
  text += "\nInvoked with: ";
  for (size_t i = 0; i < given.positional_count + given.keyword_count(); ++i) {
    text += i == 0 ? "" : ", ";
    if (i >= given.positional_count) text += text_of(given.keyword(i - given.positional_count)) + "=";
    text += repr_of(given.values[i]);
  }
  throw Error(ErrorKind::type, text);
}

/// Puts each argument at its parameter's place. Returns false if one has no place, or a place stays empty.
bool place_arguments(const Overload& overload, const Given& given, Object* placed) {
  if (given.positional_count > overload.positional_count) return false;
  std::copy_n(given.values, given.positional_count, placed);
  size_t keywords_used = 0;
  for (size_t i = given.positional_count; i < overload.count(); ++i) {
    if (i >= overload.parameters.size()) return false;
    placed[i] = overload.parameters[i].default_value.get();
    for (size_t k = 0; k < given.keyword_count(); ++k) {
      std::string_view keyword;
      if (!load(given.keyword(k), Conversion::exact, keyword) || keyword != overload.parameters[i].name) continue;
      placed[i] = given.values[given.positional_count + k];
      ++keywords_used;
    }
    if (placed[i] == nullptr) return false;
  }
  return keywords_used == given.keyword_count();
}

// The warnings that torch's C++ code gives meanwhile are issued in Python at the end.
Object invoke_catching_warnings(const Overload& overload, Call& call) {
  // Room for torch's `PyWarningHandler`.
  std::array<void*, 32> handler{};
  required(libtorch::start_catching_warnings)(static_cast<void*>(handler.data()));
  const auto issue_warnings = [&] { required(libtorch::issue_caught_warnings)(static_cast<void*>(handler.data())); };
  Reference result;
  try {
    result = Reference(overload.invoke(call));
  } catch (const abi::__forced_unwind&) {
    // Python is ending this thread, which must not ask for the GIL again.
    throw;
  } catch (...) {
    // torch keeps the handler's address until this call.
    issue_warnings();
    throw;
  }
  issue_warnings();
  return result.release();
}

/// Nothing if the arguments do not fit. The result is null if the function has raised an error.
std::optional<Object> try_overload(Overload& overload, const Given& given, bool converts) {
  if (!overload.unread_operator.empty()) read_schema(overload);
  std::array<Object, kMostParameters> arguments;
  std::array<Conversion, kMostParameters> conversions;
  arguments.front() = nullptr;
  if (!place_arguments(overload, given, arguments.data())) return std::nullopt;
  for (size_t i = 0; i < overload.count(); ++i) {
    const bool may_convert = i >= overload.parameters.size() || overload.parameters[i].converts;
    conversions[i] = converts && may_convert ? overload.conversion : Conversion::exact;
  }
  Call call{overload.function, arguments.data(), conversions.data(), overload.policy, false};
  try {
    const Object result = overload.has_torch_errors ? invoke_catching_warnings(overload, call) : overload.invoke(call);
    return call.is_matched ? std::optional(result) : std::nullopt;
  } catch (...) {
    raise_in_python(overload.has_torch_errors);
    return nullptr;
  }
}

Function*& function_in(Object state) { return *static_cast<Function**>(PyModule_GetState(state)); }

Object call_function(Object state, const Object* values, Py_ssize_t positional_count, Object keywords) {
  return guarded_for_python([&] {
    const Function& function = *function_in(state);
    const Given given{values, static_cast<size_t>(positional_count), keywords};
    for (const bool converts : {false, true}) {
      if (!converts && function.overloads.size() == 1) continue;
      for (Overload* overload : function.overloads) {
        if (const std::optional<Object> result = try_overload(*overload, given, converts)) return *result;
      }
    }
    fail_to_match(function, given);
  });
}

void add_overload(Function& function, Overload& overload) {
  function.overloads.push_back(&overload);
  function.documentation = documentation_of(function);
  function.definition.ml_doc = function.documentation.c_str();
}

// The function's `self` is a module, so that Python prints and pickles it as a plain function.
Reference python_function(Function& function, Object module_name) {
  static PyModuleDef state_definition{PyModuleDef_HEAD_INIT, "cukiln_function", nullptr, sizeof(Function*)};
  const Reference state = owned(PyModule_Create(&state_definition));
  function_in(state.get()) = &function;
  function.definition.ml_name = function.name.c_str();
  function.definition.ml_meth = reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call_function));
  function.definition.ml_flags = METH_FASTCALL | METH_KEYWORDS;
  return owned(PyCFunction_NewEx(&function.definition, state.get(), module_name));
}

struct ModuleDefinition {
  PyModuleDef definition;
  std::array<PyModuleDef_Slot, 2> slots;
  void (*fill)(Object);
};

int fill_module(Object module) {
  try {
    reinterpret_cast<ModuleDefinition*>(PyModule_GetDef(module))->fill(module);
    return 0;
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ImportError, error.what());
    return -1;
  }
}

}  // namespace

std::string with_parts(std::string_view pattern, const TypeName& type, std::string (*name_of)(const TypeName&)) {
  std::string text(pattern);
  if (type.parts == nullptr) return text;
  std::string names;
  for (const TypeName* const* part = type.parts; *part != nullptr; ++part)
    names += (names.empty() ? "" : ", ") + name_of(**part);
  return text.replace(text.find('%'), 1, names);
}

std::string python_name(const TypeName& type) {
  if (type.record == nullptr) return with_parts(type.python, type, python_name);
  const Object bound = type.record().type;
  if (bound == nullptr) return "object";
  return text_of(attribute(bound, "__module__").get()) + "." + text_of(attribute(bound, "__name__").get());
}

Overload& new_overload(void* function, Object (*invoke)(Call&), const TypeName* const* types) {
  auto* overload = new Overload{.function = function, .invoke = invoke, .types = {}};
  for (; *types != nullptr; ++types) overload->types.push_back(*types);
  overload->positional_count = overload->count();
  return *overload;
}

void set_documentation(Overload& overload, const char* text) { overload.documentation = text == nullptr ? "" : text; }
void set_policy(Overload& overload, Policy policy) { overload.policy = policy; }
void set_torch_errors(Overload& overload) { overload.has_torch_errors = true; }
void start_keyword_only(Overload& overload) { overload.positional_count = overload.parameters.size(); }

void add_parameter(Overload& overload, const char* name, const Reference& default_value, bool converts) {
  overload.parameters.push_back({.name = name, .default_value = default_value, .converts = converts});
}

Reference new_function(const char* name, Overload& overload, Object module_name) {
  auto* function = new Function{.name = name, .overloads = {}};
  add_overload(*function, overload);
  return python_function(*function, module_name);
}

void bind(Object scope, const char* name, Overload& overload, Binding binding) {
  static auto& functions = *new std::map<std::pair<Object, std::string>, Function*>();
  Function*& function = functions[{scope, name}];
  if (function != nullptr) return add_overload(*function, overload);
  // No other object can then take the scope's address.
  Py_IncRef(scope);
  function = new Function{.name = name, .overloads = {}};
  add_overload(*function, overload);
  const Reference module_name = attribute(scope, binding == Binding::function ? "__name__" : "__module__");
  Reference callable = python_function(*function, module_name.get());
  if (binding == Binding::method) callable = owned(PyInstanceMethod_New(callable.get()));
  if (binding == Binding::static_method)
    callable =
        owned(PyObject_CallMethod(owned(PyImport_ImportModule("builtins")).get(), "staticmethod", "O", callable.get()));
  set_attribute(scope, name, callable.release());
  // As in a class of Python's, equal instances must not get the hashes of their addresses.
  if (function->name == "__eq__" && !functions.contains({scope, "__hash__"}))
    set_attribute(scope, "__hash__", new_none());
}

void set_attribute(Object scope, const char* name, Object new_value) {
  if (PyObject_SetAttrString(scope, name, Reference(new_value).get()) != 0) throw PythonError();
}

Object submodule(Object parent, const char* name, const char* documentation) {
  const std::string full_name = text_of(attribute(parent, "__name__").get()) + "." + name;
  const Object module = checked(PyImport_AddModule(full_name.c_str()));
  if (documentation != nullptr) set_attribute(module, "__doc__", to_python(std::string_view(documentation)));
  set_attribute(parent, name, Py_NewRef(module));
  return module;
}

Object define_module(const char* name, void (*fill)(Object)) {
  auto* module = new ModuleDefinition{.definition = {PyModuleDef_HEAD_INIT, name},
                                      .slots = {{{Py_mod_exec, reinterpret_cast<void*>(fill_module)}, {}}},
                                      .fill = fill};
  module->definition.m_slots = module->slots.data();
  return PyModuleDef_Init(&module->definition);
}

}  // namespace cukiln::light
