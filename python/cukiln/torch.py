"""Kernels as torch operators, and torch's random state for kernels."""

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch

from cukiln import _torch_library as library
from cukiln._core import ArgumentError, Kernel, operator_interface, pointer
from cukiln._torch_operator import Operator
from cukiln._torch_random import compiled_as_deterministic, reserve_random_numbers
from cukiln._torch_schema import Signature, annotated_signature, declared_input

__all__ = ["op", "philox_state"]


def op(
    name: str,
    kernel: Kernel | Callable[..., Any],
    launch: Callable[..., Mapping[str, Any]] | None = None,
    *,
    mutates: Iterable[str] | None = None,
    outputs: Mapping[str, Callable[..., torch.Tensor]] | None = None,
    derived: Mapping[str, Callable[..., Any]] | None = None,
    fake: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    save_outputs: bool = False,
    autocast: torch.dtype | bool = False,
    random: bool = False,
) -> Operator:
    """Makes a kernel or a function the operator `name`, such as "mylib::saxpy", in place of any that has the name.

    For a kernel, the inputs are its parameters, but for those that `outputs` and `derived` name. Those map a
    parameter to a function of the inputs: a result to allocate, which also serves as the fake implementation, or any
    other argument. `launch(*inputs)` gives the keywords of the launch, and may give another `kernel` to launch, such as
    the instance for a dtype. A pointer that is not const is mutated, unless `mutates` lists those that are.

    For a function, the inputs and results are those of its annotations, and it may launch any kernels. `mutates` lists
    the inputs that it writes. `fake(*inputs)` allocates the results as the function does, and launches nothing.

    `backward(*output_gradients, *inputs)` returns a gradient, or None, for each input. With `save_outputs`, it takes
    the outputs after the inputs. An operator that mutates has no derivative, and refuses tensors that require grad.
    Under autocast, the floating-point inputs that are only read are cast to the dtype `autocast`, or to autocast's own
    if that is True. `random` tells the compiler that the operator draws random numbers; a kernel that derives a
    `philox_state` does not need it.
    """
    if isinstance(mutates, str):
        raise ArgumentError(f"{name}: `mutates` must be a list of names, such as [{mutates!r}]")
    if not isinstance(autocast, bool) and not (isinstance(autocast, torch.dtype) and autocast.is_floating_point):
        raise ArgumentError(f"{name}: `autocast` must be True, False or a floating-point dtype, and is {autocast!r}")
    if save_outputs and backward is None:
        raise ArgumentError(f"{name} has `save_outputs`, but no `backward` to take them")

    if isinstance(kernel, Kernel):
        if launch is None or fake is not None:
            raise ArgumentError(f"{name} is made of a kernel, so it needs `launch`, and `outputs` in place of `fake`")
        results, computed = dict(outputs or {}), dict(derived or {})
        listed = None if mutates is None else list(mutates)
        parameters, has_random_state = operator_interface(
            kernel, name, listed, list(results), list(computed), backward is not None
        )
        inputs = [declared_input(parameter) for parameter in parameters if parameter.role in ("input", "mutated")]
        signature = Signature(inputs, len(results))
        sources = [*(input.name for input in inputs), *results, *computed]
        order = [sources.index(parameter.name) for parameter in parameters]
        run = _launcher(kernel, launch, [*results.values(), *computed.values()], order, len(results))
        fake = _allocator(list(results.values()))
        random = random or has_random_state
    else:
        signature, run = annotated_signature(name, kernel, mutates or ()), kernel
        if launch is not None or outputs is not None or derived is not None:
            raise ArgumentError(f"{name} is made of a function, so it takes no `launch`, `outputs` or `derived`")
        _check_function(name, signature, fake, backward)

    module = sys._getframe(1).f_globals.get("__name__")
    operator = library.register_operator(name, signature, run, fake or _allocator([]), is_random=random, module=module)
    if backward is not None:
        library.register_backward(operator, backward, saves_outputs=save_outputs)
    if autocast is not False:
        operator.cast_under_autocast(None if autocast is True else autocast)
    return operator


def _launcher(
    kernel: Kernel,
    launch: Callable[..., Mapping[str, Any]],
    makers: list[Callable[..., Any]],
    order: list[int],
    result_count: int,
) -> Callable[..., Any]:
    """A function of the inputs that launches `kernel`, and returns the results.

    `makers` give the results and then the derived arguments. `order` has the place of each of the kernel's parameters
    among the inputs, followed by what the makers give.
    """
    is_in_order = order == sorted(order)
    first_result = len(order) - len(makers)

    def run(*inputs: Any) -> Any:
        values = inputs
        for make in makers:
            values += (make(*inputs),)
        chosen_kernel, config = kernel, launch(*inputs)
        if "kernel" in config:
            config = dict(config)
            chosen_kernel = config.pop("kernel")
        chosen_kernel(*(values if is_in_order else map(values.__getitem__, order)), **config)
        return library.pack_results(values[first_result : first_result + result_count]) if result_count else None

    return run


def _allocator(makers: list[Callable[..., torch.Tensor]]) -> Callable[..., Any]:
    return lambda *inputs: library.pack_results([make(*inputs) for make in makers])


def _check_function(name: str, signature: Signature, fake: object, backward: object) -> None:
    """Refuses options that do not suit a function's signature. `operator_interface` does this for a kernel."""
    mutates = any(input.is_mutated for input in signature.inputs)
    if not mutates and not signature.result_count:
        raise ArgumentError(f"{name} would have no effect: it returns nothing, and `mutates` lists no input")
    if signature.result_count and fake is None:
        raise ArgumentError(f"{name} needs `fake`, a function of its inputs that allocates its results")
    takes_tensor_list = any(input.type == "Tensor[]" for input in signature.inputs)
    if backward is not None and (mutates or takes_tensor_list):
        raise ArgumentError(f"{name} can have a backward only if it mutates nothing and takes no list of tensors")


def philox_state(increment: int, generator: torch.Generator | None = None) -> dict[str, Any]:
    """The fields of an `at::PhiloxCudaState` parameter, with `increment` random numbers reserved for each thread.

    Inside a capture, each replay gets new numbers, as torch's own operators do.
    """
    if name := compiled_as_deterministic.get():
        raise ArgumentError(
            f"{name} draws random numbers, but was compiled as an operator that does not; declare it with `random=True`"
        )
    seed, offset, in_graph, is_captured = reserve_random_numbers(increment, generator, torch.cuda.current_device())
    if not is_captured:
        return {"seed_": {"val": seed}, "offset_": {"val": offset}}
    return {
        "seed_": {"ptr": pointer(seed)},
        "offset_": {"ptr": pointer(offset)},
        "offset_intragraph_": in_graph,
        "captured_": True,
    }
