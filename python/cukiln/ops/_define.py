"""Makes the shipped operators torch operators, and has what their Python sides share."""

import functools
import string
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cukiln import _torch_compiler as compiler
from cukiln._core import OperatorArgument, __version__, new_empty
from cukiln._core import ops as raw
from cukiln._torch_operator import Operator
from cukiln._torch_schema import declared_input


def contiguous(tensor: Any) -> Any:
    """A contiguous tensor. Any other value is returned as it is, for the operator to refuse by its name."""
    return tensor.contiguous() if isinstance(tensor, Tensor) else tensor


def all_contiguous(tensors: Iterable[Tensor | None]) -> list[Any]:
    """Each of some optional tensors, made contiguous."""
    return [tensor if tensor is None else tensor.contiguous() for tensor in tensors]


#: A new contiguous tensor with the shape, dtype and device of another.
empty_contiguous: Callable[[Tensor], Tensor] = new_empty


def in_shape(tensor: Tensor, shape: torch.Size) -> Tensor:
    """`tensor.view(shape)`, without the cost of a view where it has that shape already."""
    return tensor if tensor.shape == shape else tensor.view(shape)


class Workspace:
    """Gives an operator its scratch memory, from torch's allocator."""

    __slots__ = ("like", "memory")

    def __init__(self, like: Tensor) -> None:
        self.like = like

    def __call__(self, size: int) -> int:
        memory: Tensor = new_empty(self.like, size, torch.uint8)
        self.memory = memory
        return memory.data_ptr()


def schema_parameters(arguments: Iterable[OperatorArgument]) -> str:
    """Arguments that C++ has declared, as the parameters of a torch schema. It leaves out the stream and the allocator."""
    aliases = iter(string.ascii_lowercase)
    parameters = []
    for input in (declared_input(argument) for argument in arguments if argument.role != "derived"):
        declared = input.declared_type(next(aliases) if input.is_mutated else "")
        parameters.append(f"{declared.replace('SymInt', 'int')} {input.name}")
    return ", ".join(parameters)


@functools.cache
def _revision() -> str:
    """All that a compiled graph depends on: the release, the declared arguments, and the Python in this folder."""
    declared = [schema_parameters(arguments) for arguments in raw.ARGUMENTS.values()]
    sources = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    return "".join([__version__, *declared, *sources])


def define(
    schema: str,
    run: Callable[..., Any],
    allocate: Callable[..., Any],
    save: Callable[..., None] | None = None,
    backward: Callable[..., Any] | None = None,
    *,
    is_random: bool = False,
) -> Operator:
    """The operator of `schema`. `allocate` makes its results as `run` does, and is the fake implementation.

    As with torch's own operators, a result that a call does not have is None.
    """
    name, _, rest = schema.partition("(")

    def fake(*values: Any) -> Any:
        if is_random:
            compiler.keep_calls_apart(operator._opoverload)
        if compiler.is_being_compiled():
            compiler.add_to_cache_keys("the shipped operators", _revision())
        return allocate(*values)

    operator = Operator(f"cukiln::{name}", f"({rest}", run, fake, is_random=is_random, module=__package__)
    if backward is not None:
        operator.register_autograd(backward, setup_context=save)
    return operator


def define_in_place(name: str, run: Callable[..., None] | None = None, parameters: str | None = None) -> Operator:
    """An operator for inference, which writes to some of its tensors, and refuses any that require grad.

    By default it runs the C++ operator `name`, and has that one's parameters. Each launch bumps the version of the
    tensors that it writes.
    """
    schema = f"{name}({parameters or schema_parameters(raw.ARGUMENTS[name])}) -> ()"
    return define(schema, run or getattr(raw, name), lambda *values: None)
