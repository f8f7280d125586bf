// Makes a C++ function callable from Python. Only the conversion of its arguments is compiled for each signature, and
// the runtime does the rest: keywords, defaults, overloads, errors and documentation.
#pragma once

#include "casters.h"

namespace cukiln::light {

constexpr size_t kMostParameters = 128;

/// The arguments of one call, by position.
struct Call {
  void* function;
  const Object* arguments;
  const Conversion* conversions;
  Policy policy;
  /// It is set once the arguments have converted.
  bool is_matched;
};

/// One C++ function. The runtime owns it, and never frees it.
struct Overload;

/// `types` are those of the parameters and then of the result, and end with null.
Overload& new_overload(void* function, Object (*invoke)(Call&), const TypeName* const* types);
void set_documentation(Overload& overload, const char* text);
void set_policy(Overload& overload, Policy policy);
/// Its warnings are Python's, and its exceptions are translated as torch's own functions' are.
void set_torch_errors(Overload& overload);
void add_parameter(Overload& overload, const char* name, const Reference& default_value, bool converts);
void start_keyword_only(Overload& overload);

struct ReleasedGil {
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  // Python ends a daemon thread here as it exits, by unwinding it.
  ~ReleasedGil() noexcept(false);

 private:
  void* thread_;
};

struct NoGuard {};

template <class Function, class Guard, class Result, class... Parameters>
struct Invoker {
  static_assert(sizeof...(Parameters) <= kMostParameters);

  static Object invoke(Call& call) {
    return invoke_with(call, std::index_sequence_for<Parameters...>(), CasterOf<Parameters>()...);
  }

  template <size_t... kIndex, class... Casters>
  static Object invoke_with(Call& call, std::index_sequence<kIndex...>, Casters&&... casters) {
    if (!(casters.load(call.arguments[kIndex], call.conversions[kIndex]) && ...)) return nullptr;
    call.is_matched = true;
    if constexpr (std::is_void_v<Result>) {
      guarded(call, casters...);
      return new_none();
    } else {
      return CasterOf<Result>::cast(guarded(call, casters...), {call.policy, call.arguments[0]});
    }
  }

  template <class... Casters>
  static Result guarded(Call& call, Casters&... casters) {
    [[maybe_unused]] Guard guard;
    return (*static_cast<Function*>(call.function))(casters.template as<Parameters>()...);
  }
};

template <class Guard, class Function, class Result, class... Parameters>
Overload& overload_as(Function function, Result (*)(Parameters...)) {
  return new_overload(new Function(std::move(function)), Invoker<Function, Guard, Result, Parameters...>::invoke,
                      kNames<Parameters..., Result>);
}

/// A null pointer to a function with the parameters of a member function.
template <class Result, class Class, class... Parameters>
constexpr Result (*signature_of(Result (Class::*)(Parameters...)))(Parameters...) {
  return nullptr;
}
template <class Result, class Class, class... Parameters>
constexpr Result (*signature_of(Result (Class::*)(Parameters...) const))(Parameters...) {
  return nullptr;
}

template <class Guard, class Result, class... Parameters>
Overload& overload_of(Result (*function)(Parameters...)) {
  return overload_as<Guard>(function, function);
}
template <class Guard, class Lambda, class = decltype(&Lambda::operator())>
Overload& overload_of(Lambda lambda) {
  return overload_as<Guard>(std::move(lambda), signature_of(&Lambda::operator()));
}

}  // namespace cukiln::light
