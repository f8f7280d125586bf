"""Writes the schema of a torch operator, from a kernel's parameters or a function's annotations, and reads its types."""

import inspect
import keyword
import types
import typing
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from cukiln._core import ArgumentError, OperatorArgument

_TYPE_OF_KIND = {"tensor": "Tensor", "boolean": "bool", "integer": "SymInt", "real": "float"}
_TYPE_OF_ELEMENT = {Tensor: "Tensor", bool: "bool", int: "SymInt", float: "float"}
_TYPE_OF_ANNOTATION = {**_TYPE_OF_ELEMENT, str: "str", torch.dtype: "ScalarType", torch.device: "Device"}
#: The class of the value that the dispatcher gives a Python kernel, for each of torch's kinds of type but tensors.
_CLASS_OF_KIND = {
    "BoolType": bool,
    "IntType": int,
    "SymIntType": int,
    "FloatType": float,
    "StringType": str,
    "ScalarTypeType": torch.dtype,
    "DeviceObjType": torch.device,
    "GeneratorType": torch.Generator,
}
#: What torch's parser of schemas reserves beside Python's keywords.
_RESERVED = ("Ellipsis", "NoneType")


@dataclass(frozen=True)
class Input:
    """One parameter of an operator. `type` is as in a schema, such as "Tensor?"."""

    name: str
    type: str
    is_mutated: bool = False

    def declared_type(self, alias: str) -> str:
        """The type, which is marked with `alias` if the input is mutated."""
        return self.type.replace("Tensor", f"Tensor({alias}!)") if self.is_mutated else self.type


@dataclass(frozen=True)
class Signature:
    """What an operator takes, and how many tensors it returns."""

    inputs: Sequence[Input]
    result_count: int
    defaults: dict[str, Any] = field(default_factory=dict)

    def schema(self) -> str:
        """The schema, without the operator's name."""
        taken = {input.name for input in self.inputs}
        declared = []
        for input in self.inputs:
            name = _legal_name(input.name, taken)
            declared.append(f"{input.declared_type(name)} {name}")
        returned = "Tensor" if self.result_count == 1 else f"({', '.join(['Tensor'] * self.result_count)})"
        return f"({', '.join(declared)}) -> {returned}"

    def functional(self) -> "Signature":
        """The signature of an operator that mutates nothing, and first returns a copy of each input that this one does."""
        inputs = [replace(input, is_mutated=False) for input in self.inputs]
        return Signature(inputs, sum(input.is_mutated for input in self.inputs) + self.result_count)


def _legal_name(name: str, taken: Collection[str]) -> str:
    """A keyword gets an underscore, as `in_` does, since the compiler writes the names into Python code."""
    if not keyword.iskeyword(name) and name not in _RESERVED:
        return name
    while name in taken:
        name += "_"
    return name


def split_name(name: str) -> tuple[str, str]:
    """The namespace of an operator, and its name in that."""
    namespace, _, short_name = name.partition("::")
    if not namespace.isidentifier() or not short_name.isidentifier():
        raise ArgumentError(f'the name of an operator must be like "mylib::saxpy", and is {name!r}')
    return namespace, short_name


def declared_input(argument: OperatorArgument) -> Input:
    """An argument that C++ has described."""
    return Input(argument.name, _TYPE_OF_KIND[argument.kind] + "?" * argument.is_optional, argument.role == "mutated")


def annotated_signature(name: str, function: Callable[..., Any], mutates: Iterable[str]) -> Signature:
    """The signature of the operator `name`, from the annotations of `function`."""
    if not inspect.isfunction(function) and not inspect.ismethod(function):
        raise ArgumentError(f"{name} needs a kernel or an annotated function, and got a {type(function).__name__}")
    try:
        annotations = typing.get_type_hints(function)
    except NameError as error:
        raise ArgumentError(f"{name}: an annotation cannot be evaluated: {error}") from error
    parameters = inspect.signature(function).parameters.values()
    mutated = set(mutates)
    inputs = [Input(each.name, _input_type(name, each, annotations), each.name in mutated) for each in parameters]
    if unknown := mutated - {input.name for input in inputs if input.type.startswith("Tensor")}:
        raise ArgumentError(f"`mutates` names {', '.join(sorted(unknown))}, and {name} has no such tensor")
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return Signature(inputs, _result_count(name, annotations), defaults)


def _input_type(name: str, parameter: inspect.Parameter, annotations: dict[str, Any]) -> str:
    if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
        raise ArgumentError(
            f"{name}: `{parameter.name}` is {parameter.kind.description}, and must be a plain parameter"
        )
    annotation = annotations.get(parameter.name)
    if found := _schema_type(annotation):
        return found
    raise ArgumentError(
        f"{name}: `{parameter.name}` must be annotated as Tensor, int, float or bool, a list of one of them, str,"
        " torch.dtype or torch.device. All but a list of tensors may add `| None`."
        f" It has {annotation or 'no annotation'}"
    )


def _schema_type(annotation: Any) -> str | None:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (list, Sequence) and len(parts) == 1 and parts[0] in _TYPE_OF_ELEMENT:
        return f"{_TYPE_OF_ELEMENT[parts[0]]}[]"
    if origin in (typing.Union, types.UnionType) and len(parts) == 2 and types.NoneType in parts:
        present = _schema_type(parts[1] if parts[0] is types.NoneType else parts[0])
        # The dispatcher does not look into an optional list, so autograd would miss its tensors.
        return None if present in (None, "Tensor[]") else f"{present}?"
    return _TYPE_OF_ANNOTATION.get(annotation)


def _result_count(name: str, annotations: dict[str, Any]) -> int:
    returned = annotations.get("return")
    if returned is types.NoneType:
        return 0
    if returned is Tensor:
        return 1
    parts = typing.get_args(returned)
    if typing.get_origin(returned) is tuple and len(parts) > 1 and set(parts) == {Tensor}:
        return len(parts)
    raise ArgumentError(
        f"{name}: the result must be annotated as None, Tensor, or a tuple of two or more such as"
        f" tuple[Tensor, Tensor]; it has {returned or 'no annotation'}"
    )


def is_passed_unchanged(argument: torch.Argument, value: object) -> bool:
    """Whether the dispatcher neither converts nor refuses a value, and the value does not intercept the call.

    That holds for a subclass of `Parameter` that only adds attributes. A sequence still has to become a new list.
    """
    return _fits(argument.real_type, value)


def _fits(declared: Any, value: object) -> bool:
    given, kind = type(value), declared.kind()
    if kind == "OptionalType":
        return value is None or _fits(declared.getElementType(), value)
    if kind == "ListType":
        items: Any = value
        return given in (list, tuple, torch.Size) and all(_fits(declared.getElementType(), item) for item in items)
    if kind != "TensorType":
        return given is _CLASS_OF_KIND.get(kind)
    return given is Tensor or (
        issubclass(given, Tensor)
        and given.__torch_function__ is torch._C._disabled_torch_function_impl
        and given.__torch_dispatch__ is Tensor.__torch_dispatch__
    )
