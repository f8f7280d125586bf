// The common part of pybind11: modules, and functions with named and default arguments.
#pragma once

// Python's header, which pybind11 includes, brings the overloads of the global math functions.
#include <math.h>

#include "functions.h"

namespace cukiln::light {

enum class Binding : uint8_t { function, method, static_method };

/// Adds an overload to the function of this name in a module or a class.
void bind(Object scope, const char* name, Overload& overload, Binding binding);
void set_attribute(Object scope, const char* name, Object new_value);
/// Its parent keeps it alive.
Object submodule(Object parent, const char* name, const char* documentation);
/// What a module's `PyInit_` function returns. Python then has `fill` called with the module.
Object define_module(const char* name, void (*fill)(Object));

template <class Function, class Guard>
struct WithTorchErrors {
  Function function;
};

template <class Guard, class Function, class OwnGuard>
Overload& overload_of(WithTorchErrors<Function, OwnGuard> wrapped) {
  using Chosen = std::conditional_t<std::is_same_v<OwnGuard, NoGuard>, Guard, OwnGuard>;
  Overload& overload = overload_of<Chosen>(std::move(wrapped.function));
  set_torch_errors(overload);
  return overload;
}

/// One of pybind11's exceptions, which stands for one of Python's.
struct BindingError : std::runtime_error {
  BindingError(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}

  ErrorKind kind;
};

/// The left side of `m.attr("name") = value`.
struct Attribute {
  template <class T>
  void operator=(T&& value) const {
    set_attribute(scope, name, CasterOf<T>::cast(std::forward<T>(value), {Policy::automatic_reference}));
  }

  Object scope;
  const char* name;
};

}  // namespace cukiln::light

namespace pybind11 {

using gil_scoped_release = ::cukiln::light::ReleasedGil;

struct gil_scoped_acquire {
  gil_scoped_acquire();
  gil_scoped_acquire(const gil_scoped_acquire&) = delete;
  ~gil_scoped_acquire();

 private:
  int state_;
};

template <class Guard>
struct call_guard {};
struct kw_only {};
/// It serves as a value, and not as a parameter.
struct none {};

struct arg {
  constexpr explicit arg(const char* name) : name(name) {}

  template <class T>
  auto operator=(T&& value) const;
  arg& noconvert(bool flag = true) {
    converts = !flag;
    return *this;
  }

  const char* name;
  bool converts = true;
};

struct arg_v {
  arg parameter;
  ::cukiln::light::Reference value;
};

template <class T>
auto arg::operator=(T&& value) const {
  using ::cukiln::light::Reference;
  return arg_v{*this, Reference(::cukiln::light::CasterOf<T>::cast(std::forward<T>(value), {}))};
}

inline namespace literals {
constexpr arg operator""_a(const char* name, size_t) { return arg(name); }
}  // namespace literals

constexpr std::true_type const_{};

template <class... Parameters>
struct OverloadChoice {
  template <class Result>
  constexpr auto operator()(Result (*function)(Parameters...)) const {
    return function;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*method)(Parameters...), std::false_type = {}) const {
    return method;
  }
  template <class Result, class Class>
  constexpr auto operator()(Result (Class::*method)(Parameters...) const, std::true_type) const {
    return method;
  }
};
template <class... Parameters>
constexpr OverloadChoice<Parameters...> overload_cast{};

template <::cukiln::light::ErrorKind kKind>
struct BuiltinError : ::cukiln::light::BindingError {
  explicit BuiltinError(const std::string& message = {}) : BindingError(kKind, message) {}
};
using value_error = BuiltinError<::cukiln::light::ErrorKind::value>;
using type_error = BuiltinError<::cukiln::light::ErrorKind::type>;
using index_error = BuiltinError<::cukiln::light::ErrorKind::index>;
using key_error = BuiltinError<::cukiln::light::ErrorKind::key>;
using attribute_error = BuiltinError<::cukiln::light::ErrorKind::attribute>;
using stop_iteration = BuiltinError<::cukiln::light::ErrorKind::stop_iteration>;

}  // namespace pybind11

namespace cukiln::light {

template <>
struct Caster<pybind11::none> : NoneCaster {};

// What may follow the function in a `def`.
inline void apply(Overload& overload, const char* text) { set_documentation(overload, text); }
inline void apply(Overload& overload, Policy policy) { set_policy(overload, policy); }
inline void apply(Overload& overload, pybind11::kw_only) { start_keyword_only(overload); }
inline void apply(Overload& overload, const pybind11::arg& given) {
  add_parameter(overload, given.name, Reference(), given.converts);
}
inline void apply(Overload& overload, const pybind11::arg_v& given) {
  add_parameter(overload, given.parameter.name, given.value, given.parameter.converts);
}
template <class Guard>
void apply(Overload&, pybind11::call_guard<Guard>) {}

template <class... Extras>
struct GuardAmong {
  using Type = NoGuard;
};
template <class First, class... Rest>
struct GuardAmong<First, Rest...> : GuardAmong<Rest...> {};
template <class Guard, class... Rest>
struct GuardAmong<pybind11::call_guard<Guard>, Rest...> {
  using Type = Guard;
};

template <class Function, class... Extras>
Overload& overload_with(Function&& function, const Extras&... extras) {
  Overload& overload = overload_of<typename GuardAmong<Extras...>::Type>(std::forward<Function>(function));
  (light::apply(overload, extras), ...);
  return overload;
}

}  // namespace cukiln::light

namespace pybind11 {

class module_ {
 public:
  explicit module_(::cukiln::light::Object module) : module_object_(module) {}

  template <class Function, class... Extras>
  module_& def(const char* name, Function&& function, const Extras&... extras) {
    ::cukiln::light::bind(ptr(), name, ::cukiln::light::overload_with(std::forward<Function>(function), extras...),
                          ::cukiln::light::Binding::function);
    return *this;
  }
  module_ def_submodule(const char* name, const char* documentation = nullptr) const {
    return module_(::cukiln::light::submodule(ptr(), name, documentation));
  }
  ::cukiln::light::Attribute attr(const char* name) const { return {ptr(), name}; }
  ::cukiln::light::Attribute doc() const { return attr("__doc__"); }
  ::cukiln::light::Object ptr() const { return module_object_; }

 private:
  ::cukiln::light::Object module_object_;
};
using module = module_;

}  // namespace pybind11

namespace py = pybind11;

namespace torch {

template <class Function>
auto wrap_pybind_function(Function function) {
  return ::cukiln::light::WithTorchErrors<Function, ::cukiln::light::NoGuard>{std::move(function)};
}
template <class Function>
auto wrap_pybind_function_no_gil(Function function) {
  return ::cukiln::light::WithTorchErrors<Function, ::cukiln::light::ReleasedGil>{std::move(function)};
}

}  // namespace torch

#define PYBIND11_MODULE(name, variable) __CUKILN_MODULE(name, variable)
#define __CUKILN_MODULE(name, variable)                                                       \
  static void __cukiln_fill_##name(::pybind11::module_&);                                     \
  extern "C" __attribute__((visibility("default"))) ::cukiln::light::Object PyInit_##name() { \
    return ::cukiln::light::define_module(#name, [](::cukiln::light::Object __object) {       \
      ::pybind11::module_ __module(__object);                                                 \
      __cukiln_fill_##name(__module);                                                         \
    });                                                                                       \
  }                                                                                           \
  void __cukiln_fill_##name(::pybind11::module_& variable)

#if defined(__cukiln_uses_class_) || defined(__cukiln_uses_enum_)
#include "classes.h"
#endif
