// What the generated code of operators is made of.
//
// Each operator calls torch's own function for it, whose symbol spells its parameters. That symbol is weak. Where the
// torch in the process has another signature, the call goes through `torch.ops` instead.
#pragma once

namespace cukiln::light {

/// `schema` is the operator's name, then its arguments as `name:type`, then `->` and the types of the results, with
/// spaces between. `arguments` and `results` are their addresses. A result that is one of the arguments is not listed.
void call_through_python(const char* schema, std::initializer_list<const void*> arguments,
                         std::initializer_list<void*> results);

c10::ArrayRef<c10::SymInt> symbolic(c10::IntArrayRef numbers);
c10::OptionalArrayRef<c10::SymInt> symbolic(c10::OptionalIntArrayRef numbers);
std::optional<c10::SymInt> symbolic(std::optional<int64_t> number);

/// What a function of the namespace `torch` makes of the new tensor that the one of `at` has given.
at::Tensor as_leaf(at::Tensor tensor, bool requires_grad);

}  // namespace cukiln::light

__CUKILN_OPERATORS
