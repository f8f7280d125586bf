// `TORCH_LIBRARY` and its relatives. They register through `torch.library`, which is the same in every release, or
// where they can through the shim, whose calls are faster.
#pragma once

#include "functions.h"
#include "stack.h"

namespace c10 {

/// Those for which a kernel needs nothing else of the dispatcher.
enum class DispatchKey : uint8_t { CPU, CUDA, Meta, CompositeImplicitAutograd, CompositeExplicitAutograd };

}  // namespace c10

namespace cukiln::light {

// A kernel's result passes through Python, where a list cannot hold an undefined tensor, and one result is no tuple.
template <class Result>
constexpr bool kPassesThroughPython = !std::is_same_v<Result, std::vector<at::Tensor>>;
template <class... Parts>
constexpr bool kPassesThroughPython<std::tuple<Parts...>> =
    sizeof...(Parts) > 1 && (kPassesThroughPython<Parts> && ...);

template <class Result, class... Parameters>
std::decay_t<Result> result_of(Result (*)(Parameters...));

/// A pointer to a function with the parameters and the result of a function or a lambda.
template <class Function, class = void>
struct Signature {
  using Type = Function;
};
template <class Lambda>
struct Signature<Lambda, std::enable_if_t<std::is_class_v<Lambda>>> {
  using Type = decltype(signature_of(&Lambda::operator()));
};

/// A kernel, and the key that it is for if it has one of its own.
struct Kernel {
  template <class Function, class = decltype(overload_of<ReleasedGil>(std::declval<Function>()))>
  Kernel(Function function) : overload(&overload_of<ReleasedGil>(std::move(function))) {
    constexpr typename Signature<Function>::Type kSignature = nullptr;
    static_assert(kPassesThroughPython<decltype(result_of(kSignature))>,
                  "an operator returns a list of tensors, or a tuple of one");
    invoke_on_stack = stack_invoke_of<Function>(kSignature);
  }

  Overload* overload;
  StackInvoke invoke_on_stack;
  std::optional<c10::DispatchKey> key;
};

c10::DispatchKey key_of(c10::DeviceType device);
inline c10::DispatchKey key_of(c10::DispatchKey key) { return key; }

/// Registers a function under a name that has its namespace.
void register_operator(std::string_view name, Kernel kernel);

}  // namespace cukiln::light

namespace torch {

template <class Key>
::cukiln::light::Kernel dispatch(Key key, ::cukiln::light::Kernel kernel) {
  kernel.key = ::cukiln::light::key_of(key);
  return kernel;
}

// Its symbols differ from those of torch's own class, by which cukiln knows a library that uses that.
inline namespace light {

class Library {
 public:
  enum Kind : uint8_t { DEF, IMPL, FRAGMENT };

  /// Calls `fill` with the library.
  Library(Kind kind, const char* name, std::optional<c10::DispatchKey> key, void (*fill)(Library&));

  Library& def(std::string_view schema);
  /// With only a name, the schema is made from the function's types.
  Library& def(std::string_view name_or_schema, ::cukiln::light::Kernel kernel);
  Library& impl(std::string_view name, ::cukiln::light::Kernel kernel);
  template <class Key>
  Library& impl(std::string_view name, Key key, ::cukiln::light::Kernel kernel) {
    return impl(name, torch::dispatch(key, kernel));
  }

 private:
  const char* namespace_;
  std::optional<c10::DispatchKey> key_;
  ::cukiln::light::Object library_;
};

struct RegisterOperators {
  RegisterOperators() = default;
  RegisterOperators(std::string_view name, ::cukiln::light::Kernel kernel) { op(name, kernel); }

  RegisterOperators op(std::string_view name, ::cukiln::light::Kernel kernel) const {
    ::cukiln::light::register_operator(name, kernel);
    return {};
  }
};

}  // namespace light

}  // namespace torch

#define TORCH_FN(function) (function)

#define __CUKILN_LIBRARY(kind, name, key, variable, fill)                                                  \
  static void fill(::torch::Library&);                                                                     \
  static const ::torch::Library C10_CONCATENATE(fill, _library)(::torch::Library::kind, #name, key, fill); \
  void fill(::torch::Library& variable)
#define __CUKILN_NEW_FILL C10_CONCATENATE(__cukiln_fill_library_, __COUNTER__)

#define TORCH_LIBRARY(name, variable) __CUKILN_LIBRARY(DEF, name, ::std::nullopt, variable, __CUKILN_NEW_FILL)
#define TORCH_LIBRARY_FRAGMENT(name, variable) \
  __CUKILN_LIBRARY(FRAGMENT, name, ::std::nullopt, variable, __CUKILN_NEW_FILL)
#define TORCH_LIBRARY_IMPL(name, key, variable) \
  __CUKILN_LIBRARY(IMPL, name, ::c10::DispatchKey::key, variable, __CUKILN_NEW_FILL)
