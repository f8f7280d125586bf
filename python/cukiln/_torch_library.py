"""Makes an operator of a user's code. It is checked as it runs, and described to the compiler as it is traced."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from cukiln import _torch_compiler as compiler
from cukiln._core import ArgumentError
from cukiln._torch_autograd import NoDerivativeError, bump_versions, tensors_in
from cukiln._torch_operator import Operator
from cukiln._torch_random import compiled_as_deterministic
from cukiln._torch_schema import Signature


def pack_results(tensors: Sequence[Tensor]) -> Any:
    """The tensors as an operator returns them."""
    if len(tensors) == 1:
        return tensors[0]
    return tuple(tensors) or None


def _first_tensor(values: Sequence[Any]) -> Any:
    return next((tensor for value in values for tensor in tensors_in(value)), None)


def _find_shared_memory(values: Sequence[Any], keywords: dict[str, Any], results: Sequence[Tensor]) -> bool:
    """Whether a result shares memory with an input or another result. Recent releases of torch have this in C++."""
    tensors = [*results, *(tensor for value in values for tensor in tensors_in(value))]
    return any(
        torch._C._is_alias_of(result, other)  # type: ignore[attr-defined]
        for place, result in enumerate(results)
        for other in tensors[place + 1 :]
    )


_shares_memory = getattr(torch._C, "_any_output_is_alias_to_input_or_output", _find_shared_memory)


def _check_results(name: str, count: int, returned: Any, values: Sequence[Any]) -> None:
    """Refuses results that would be wrong in a compiled graph, or would lose a gradient there."""
    results = (returned,) if count == 1 else returned
    if not isinstance(results, tuple) or len(results) != count:
        raise ArgumentError(f"{name} must return {f'a tuple of {count} tensors' if count else 'None'}")
    for result in results:
        if not isinstance(result, Tensor):
            raise ArgumentError(f"{name} returned a {type(result).__name__} in place of a tensor")
        # A view of an input that requires grad does so too, and is refused below.
        if result.requires_grad and not _shares_memory(values, {}, results):
            raise NoDerivativeError(f"{name} uses a tensor that requires grad and is not an input; make it one")
    if _shares_memory(values, {}, results):
        raise ArgumentError(f"a result of {name} shares memory with an input or another result; return a clone")


def register_operator(
    name: str,
    signature: Signature,
    run: Callable[..., Any],
    allocate: Callable[..., Any],
    *,
    is_random: bool,
    module: str | None = None,
) -> Operator:
    """Registers `run` as the operator `name`. `allocate` is its fake implementation."""
    schema, result_count = signature.schema(), signature.result_count
    mutated_places = [place for place, input in enumerate(signature.inputs) if input.is_mutated]
    if is_random and any(input.is_mutated and input.type == "Tensor[]" for input in signature.inputs):
        raise ArgumentError(f"{name} is random, so it cannot mutate a list of tensors")
    is_compiled = False

    def run_checked(*values: Any) -> Any:
        if mutated_places:
            bump_versions(values, mutated_places)
        if is_random:
            # Checkpointing restores the generator of the tensors' device, which need not be the current one.
            with torch.cuda.device_of(_first_tensor(values)):
                results = run(*values)
        elif is_compiled:
            token = compiled_as_deterministic.set(name)
            try:
                results = run(*values)
            finally:
                compiled_as_deterministic.reset(token)
        else:
            results = run(*values)
        if result_count or results is not None:
            _check_results(name, result_count, results, values)
        return results

    def fake(*values: Any) -> Any:
        nonlocal is_compiled
        results = allocate(*values)
        if is_random:
            compiler.keep_calls_apart(operator._opoverload)
        if compiler.is_being_compiled():
            is_compiled = True
            definition = f"{schema} {is_random} {compiler.describe(tensors_in(results))}"
            compiler.add_to_cache_keys(f"{name}{compiler.describe(values)}", definition)
        return results

    operator = Operator(
        name, schema, run_checked, fake, is_random=is_random, defaults=signature.defaults, module=module
    )
    if is_random and mutated_places:
        _register_functional_form(operator, signature, run, allocate)
    return operator


def _register_functional_form(
    operator: Operator, signature: Signature, run: Callable[..., Any], allocate: Callable[..., Any]
) -> None:
    """Has the compiler replace a random operator that mutates with one that returns changed copies.

    It would otherwise wrap the call in a node that hides its being random. torch treats `Tensor.bernoulli_` likewise.
    """
    places = operator.mutated_places

    def on_copies(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            inputs = [
                value.clone() if index in places and value is not None else value for index, value in enumerate(values)
            ]
            results = tensors_in(function(*inputs))
            # An operator cannot return None for an absent input.
            copies = [
                _first_tensor(values).new_empty(0) if inputs[index] is None else inputs[index] for index in places
            ]
            return pack_results([*copies, *results])

        return call

    name = f"{operator._qualname}__functional"
    functional = register_operator(name, signature.functional(), on_copies(run), on_copies(allocate), is_random=True)

    def functionalize(*values: Any) -> Any:
        returned = tensors_in(functional._opoverload(*values))
        for index, copy in zip(places, returned, strict=False):
            if values[index] is not None:
                values[index].copy_(copy)
        return pack_results(returned[len(places) :])

    operator._lib.impl(operator._opoverload, functionalize, "Functionalize")


def register_backward(operator: Operator, backward: Callable[..., Any], *, saves_outputs: bool) -> None:
    """Gives `operator` the derivative `backward(*output_gradients, *inputs)`, which then takes any saved outputs."""

    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        values = (*inputs, *tensors_in(output)) if saves_outputs else inputs
        ctx.others = [None if isinstance(value, Tensor) else value for value in values]
        ctx.save_for_backward(*[value if isinstance(value, Tensor) else None for value in values])
        if compiler.is_capturing_graph():
            gradients = [result.new_empty(result.shape) for result in tensors_in(output)]
            trained = [getattr(value, "requires_grad", False) for value in inputs]
            call = f"the backward of {operator._qualname}{compiler.describe(inputs)} for {trained}"
            compiler.add_to_cache_keys(call, compiler.describe_trace(backward, [*gradients, *values]))

    def differentiate(ctx: Any, *gradients: Tensor) -> Any:
        values = [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
        return backward(*[gradient.contiguous() for gradient in gradients], *values)

    operator.register_autograd(differentiate, setup_context=save)
