"""An operator's part in autograd: its calls are recorded with their backward, and refused where a derivative is missing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._library.custom_ops import CustomOpDef
from torch.autograd import forward_ad
from torch.autograd.graph import increment_version

from cukiln._core import ArgumentError
from cukiln._torch_compiler import hidden_from_dynamo


class NoDerivativeError(ArgumentError, RuntimeError):
    """It is a `RuntimeError` too, as torch's own refusals to differentiate are."""


def tensors_in(value: object) -> list[Tensor]:
    """The tensors in one argument of an operator, or in its results."""
    elements = value if isinstance(value, (list, tuple)) else [value]
    return [element for element in elements if isinstance(element, Tensor)]


def _find_requires_grad(*values: object) -> bool:
    """Whether a tensor among an operator's values requires grad. Recent releases of torch have this in C++."""
    for value in values:
        if getattr(value, "requires_grad", False) or (type(value) is list and _find_requires_grad(*value)):
            return True
    return False


any_requires_grad: Callable[..., bool] = getattr(torch._C, "_any_requires_grad", _find_requires_grad)


def _named_tensors(operator: CustomOpDef, values: Sequence[object]) -> Iterator[tuple[str, Tensor]]:
    for argument, value in zip(operator._opoverload._schema.arguments, values, strict=True):
        for tensor in tensors_in(value):
            yield argument.name, tensor


def bump_versions(values: Sequence[object], places: Iterable[int]) -> None:
    """Tells autograd that the values at `places` are overwritten, in case it has saved one of them."""
    for place in places:
        value = values[place]
        if isinstance(value, Tensor):
            increment_version(value)
        elif isinstance(value, list):
            bump_versions(value, range(len(value)))


def refuse_tangents(operator: CustomOpDef, values: Sequence[object]) -> None:
    """Raises an error if a value has a tangent of forward-mode differentiation, which torch would silently drop."""
    for name, tensor in _named_tensors(operator, values):
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise NoDerivativeError(f"{operator._qualname} has no forward-mode derivative, and `{name}` has a tangent")


def refuse_transforms(operator: CustomOpDef) -> None:
    """Raises an error if it is a transform of `torch.func` that asks for the gradient of a call."""
    if torch._C._are_functorch_transforms_active():
        raise NoDerivativeError(f"torch.func cannot differentiate {operator._qualname}; use torch.autograd.grad")


def with_context(operator: CustomOpDef, run: Callable[..., Any]) -> Callable[..., Any]:
    """A forward that calls `run`, and then the `setup_context` of `operator.register_autograd`."""

    def forward(ctx: Any, *values: Any) -> Any:
        results = run(*values)
        if operator._setup_context_fn is not None:
            operator._setup_context_fn(ctx=ctx, inputs=values, output=results)
        return results

    return forward


def recording(operator: CustomOpDef, forward: Callable[..., Any]) -> Callable[..., Any]:
    """Has autograd record `forward(ctx, *values)`, with the backward of `operator.register_autograd`."""
    schema = operator._opoverload._schema
    if schema.is_mutable:
        # torch's own functions refuse likewise when they are given `out=`.
        return _refusing(operator, "writes to its arguments in place and has no derivative")
    if any(argument.type == torch.ListType.ofTensors() for argument in schema.arguments):
        return _refusing(operator, "takes a list of tensors and has no derivative")

    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        if operator._backward_fn is None:
            raise NoDerivativeError(f"{operator._qualname} has no derivative")
        return operator._backward_fn(ctx, *gradients)

    methods = {"forward": staticmethod(hidden_from_dynamo(forward)), "backward": staticmethod(backward)}
    function: Any = type(operator._name, (torch.autograd.Function,), methods)
    # The engine calls this method, which would otherwise choose between `backward` and `vjp` each time.
    function._backward_cls.apply = backward
    # `Function.apply` doubles the cost of the C function that it wraps, for the sake of `torch.func` alone.
    apply: Callable[..., Any] = super(torch.autograd.Function, function).apply
    return apply


def _refusing(operator: CustomOpDef, reason: str) -> Callable[..., None]:
    def refuse(*values: object) -> None:
        name = next(name for name, tensor in _named_tensors(operator, values) if tensor.requires_grad)
        raise NoDerivativeError(
            f"{operator._qualname} {reason}, but `{name}` requires grad;"
            " call it under torch.no_grad(), or detach that tensor"
        )

    return refuse
