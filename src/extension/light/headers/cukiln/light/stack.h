// Lets torch's dispatcher call a kernel without Python. The shim passes the arguments as an array of 64-bit slots, the
// stack, and takes the results from the same array.
#pragma once

namespace cukiln::light {

using Slot = uint64_t;

/// Calls `function` with the arguments on a stack, and leaves its results there.
using StackInvoke = void (*)(void* function, Slot* stack);

// These take over what a slot owns.
void take(Slot slot, at::Tensor& value);
void take(Slot slot, int64_t& value);
void take(Slot slot, double& value);
void take(Slot slot, bool& value);
/// What the slot of an optional holds, if that slot is not 0.
Slot take_content(Slot optional);

template <class T>
void take(Slot slot, std::optional<T>& value) {
  if (slot != 0) take(take_content(slot), value.emplace());
}

void give(Slot* slot, at::Tensor value);
void give(Slot* slot, int64_t value);
void give(Slot* slot, double value);
void give(Slot* slot, bool value);

template <class... Parts>
void give(Slot* slots, std::tuple<Parts...> values) {
  std::apply([&](auto&... parts) { (give(slots++, parts), ...); }, values);
}

template <class T>
constexpr bool kFitsSlot =
    std::is_same_v<T, at::Tensor> || std::is_same_v<T, int64_t> || std::is_same_v<T, double> || std::is_same_v<T, bool>;

template <class T>
constexpr bool kIsStackArgument = kFitsSlot<T>;
template <class T>
constexpr bool kIsStackArgument<std::optional<T>> = kFitsSlot<T>;

template <class T>
constexpr bool kIsStackResult = kFitsSlot<T> || std::is_void_v<T>;
template <class... Parts>
constexpr bool kIsStackResult<std::tuple<Parts...>> = (kFitsSlot<std::decay_t<Parts>> && ...);

template <class Function, class Result, class... Parameters>
struct StackInvoker {
  static void invoke(void* function, Slot* stack) {
    invoke_with(*static_cast<Function*>(function), stack, std::decay_t<Parameters>()...);
  }

  template <class... Values>
  static void invoke_with(Function& function, Slot* stack, Values&&... values) {
    [[maybe_unused]] const Slot* next = stack;
    (take(*next++, values), ...);
    if constexpr (std::is_void_v<Result>) {
      function(static_cast<Parameters&&>(values)...);
    } else {
      give(stack, function(static_cast<Parameters&&>(values)...));
    }
  }
};

/// Null if one of the types has no form on a stack.
template <class Function, class Result, class... Parameters>
constexpr StackInvoke stack_invoke_of(Result (*)(Parameters...)) {
  if constexpr (kIsStackResult<std::decay_t<Result>> && (kIsStackArgument<std::decay_t<Parameters>> && ...)) {
    return StackInvoker<Function, Result, Parameters...>::invoke;
  } else {
    return nullptr;
  }
}

}  // namespace cukiln::light
