"""Kernels as torch operators, and torch's random state for kernels."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch._library.custom_ops import CustomOpDef

from cukiln._core import ArgumentError, Kernel, LaunchError, Parameter, pointer, reserve_philox

__all__ = ["op", "philox_state"]


def _parameters(kernel: Kernel) -> dict[str, Parameter]:
    try:
        binary = kernel.compile()
    except LaunchError:
        # With no GPU, an operator can still be declared and traced.
        binary = kernel.compile("sm_90a")
    return {parameter.name or f"argument{index}": parameter for index, parameter in enumerate(binary.parameters, 1)}


def _schema_type(name: str, parameter: Parameter, is_mutated: bool) -> str:
    if parameter.is_pointer:
        return f"Tensor({name}!)?" if is_mutated else "Tensor?"
    if parameter.is_struct or parameter.dtype is None:
        raise ArgumentError(f"an operator cannot take the struct `{parameter.type} {name}`; compute it with `derived=`")
    return "bool" if parameter.dtype == "bool" else "float" if "float" in parameter.dtype else "SymInt"


def _register_backward(operator: Any, backward: Callable[..., Any]) -> None:
    def save(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.others = [None if isinstance(value, torch.Tensor) else value for value in inputs]
        ctx.save_for_backward(*(value if isinstance(value, torch.Tensor) else None for value in inputs))

    def differentiate(ctx: Any, *gradients: torch.Tensor) -> Any:
        inputs = (other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others, strict=True))
        return backward(*(gradient.contiguous() for gradient in gradients), *inputs)

    operator.register_autograd(differentiate, setup_context=save)


def op(
    name: str,
    kernel: Kernel,
    launch: Callable[..., Mapping[str, Any]],
    *,
    mutates: Iterable[str] | None = None,
    outputs: Mapping[str, Callable[..., torch.Tensor]] | None = None,
    derived: Mapping[str, Callable[..., Any]] | None = None,
    backward: Callable[..., Any] | None = None,
) -> CustomOpDef:
    """Makes `kernel` the operator `name`, such as "mylib::saxpy", in place of any that has the name.

    The operator's inputs are the kernel's parameters, but for those that `outputs` and `derived` name. Those map a
    parameter to a function of the inputs: a result to allocate, which also serves as the fake implementation, or any
    other argument. `launch(*inputs)` gives the keywords of the launch, and may give another `kernel` to launch, such as
    the instance for a dtype. A pointer that is not const is mutated, unless `mutates` lists those that are.
    `backward(*output_gradients, *inputs)` returns a gradient, or None, for each input.
    """
    parameters = _parameters(kernel)
    results, computed = dict(outputs or {}), dict(derived or {})
    inputs = [key for key in parameters if key not in results and key not in computed]
    pointers = [key for key in inputs if parameters[key].is_pointer]
    mutated = [key for key in pointers if not parameters[key].is_const] if mutates is None else list(mutates)
    for keyword, keys, known in (
        ("outputs", results, parameters),
        ("derived", computed, parameters),
        ("mutates", mutated, pointers),
    ):
        if unknown := [key for key in keys if key not in known]:
            raise ArgumentError(f"`{keyword}` names {', '.join(unknown)}, and {kernel.name} has {', '.join(known)}")
    if backward is not None and (mutated or not results):
        raise ArgumentError(f"{name} can have a backward only if it has `outputs` and mutates nothing; see `mutates`")
    if not mutated and not results:
        raise ArgumentError(f"{name} would have no effect: it mutates no input and has no `outputs`")

    def pack(tensors: list[torch.Tensor]) -> Any:
        return None if not tensors else tensors[0] if len(tensors) == 1 else tuple(tensors)

    def run(*values: Any) -> Any:
        arguments = dict(zip(inputs, values, strict=True))
        arguments.update({key: make(*values) for key, make in (results | computed).items()})
        config = dict(launch(*values))
        config.pop("kernel", kernel)(*(arguments[key] for key in parameters), **config)
        return pack([arguments[key] for key in results])

    declared = ", ".join(f"{_schema_type(key, parameters[key], key in mutated)} {key}" for key in inputs)
    returned = "Tensor" if len(results) == 1 else f"({', '.join(['Tensor'] * len(results))})"
    operator = torch.library.custom_op(name, run, mutates_args=mutated, schema=f"({declared}) -> {returned}")
    operator.register_fake(lambda *values: pack([make(*values) for make in results.values()]))
    if backward is not None:
        _register_backward(operator, backward)
    return operator


def _reserve(increment: int, generator: torch.Generator | None, device: int) -> tuple[int, int, int, bool]:
    """The seed and the offset; inside a capture, their addresses and what to add to the offset. Last, whether inside."""
    if generator is None:
        torch.cuda.init()
        generator = torch.cuda.default_generators[device]
    is_captured = torch.cuda.is_current_stream_capturing()
    seed, offset, in_graph = reserve_philox(generator, increment)
    return seed, offset, in_graph if is_captured else 0, is_captured


def philox_state(increment: int, generator: torch.Generator | None = None) -> dict[str, Any]:
    """The fields of an `at::PhiloxCudaState` parameter, with `increment` random numbers reserved for each thread.

    Inside a capture, each replay gets new numbers, as torch's own operators do.
    """
    seed, offset, in_graph, is_captured = _reserve(increment, generator, torch.cuda.current_device())
    if not is_captured:
        return {"seed_": {"val": seed}, "offset_": {"val": offset}}
    return {
        "seed_": {"ptr": pointer(seed)},
        "offset_": {"ptr": pointer(offset)},
        "offset_intragraph_": in_graph,
        "captured_": True,
    }
