"""Kernels as JAX functions, which XLA launches on its own stream."""

import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from cukiln._core import ArgumentError, Kernel, Parameter, prepare_xla_call, xla_handler

__all__ = ["op"]

_TARGET = "cukiln_launch"


@functools.cache
def _register_handler() -> None:
    jax.ffi.register_ffi_target(_TARGET, xla_handler(), platform="CUDA")


@dataclasses.dataclass(frozen=True)
class _Placeholder:
    """Stands for an array of a call. The operands are numbered first, and then the results."""

    number: int
    dtype: str
    shape: tuple[int, ...]


def _is_array(value: object) -> bool:
    return isinstance(value, jax.Array)


def _is_input_array(value: object) -> bool:
    """JAX's own functions take NumPy's arrays too."""
    return isinstance(value, (jax.Array, np.ndarray))


def _check_not_written(parameter: Parameter, value: object, kernel: Kernel) -> None:
    """XLA may share or cache an operand, so a write to one would change other values."""
    if not parameter.is_written:
        return
    if isinstance(value, dict) and parameter.fields:
        for field in parameter.fields:
            _check_not_written(field, value.get(field.name), kernel)
    elif any(map(_is_array, jax.tree.leaves(value))):
        raise ArgumentError(
            f"{kernel.name} writes through `{parameter.name}`, and JAX's arrays never change; list it in `outputs`"
        )


#: The kernels that have had each digest. Two programs of one source are alike, but each has its own variables.
_kernels_by_digest: dict[str, list[Kernel]] = {}


def _prepare(kernel: Kernel, values: tuple[object, ...], keywords: dict[str, Any]) -> str:
    """Returns the call's key, which is the same in every process, so that JAX's compile cache can serve it."""
    description = pickle.dumps((kernel.compile().key, kernel.name, values, sorted(keywords.items())))
    digest = hashlib.sha256(description).hexdigest()
    namesakes = _kernels_by_digest.setdefault(digest, [])
    if kernel not in namesakes:
        namesakes.append(kernel)
    key = f"{digest}-{namesakes.index(kernel)}"
    prepare_xla_call(key, kernel, values, keywords)
    return key


def _call_kernel(
    kernel: Kernel, given: Mapping[str, Any], results: Mapping[str, Any], keywords: dict[str, Any]
) -> list[jax.Array]:
    """Adds the launch to the computation that is being traced. A result that is an array starts with its values."""
    for name in ("stream", "device"):
        if name in keywords:
            raise ArgumentError(f"`launch` cannot give `{name}`, which XLA chooses")
    operands: list[jax.Array] = []

    def as_operand(value: Any) -> Any:
        if not _is_array(value):
            return value
        operands.append(value)
        return _Placeholder(len(operands) - 1, value.dtype.name, value.shape)

    for parameter in kernel.parameters:
        _check_not_written(parameter, given.get(parameter.name), kernel)
    values = jax.tree.map(as_operand, dict(given))
    aliases = {as_operand(start).number: index for index, start in enumerate(results.values()) if _is_array(start)}
    shapes = [jax.ShapeDtypeStruct(result.shape, result.dtype) for result in results.values()]
    for number, (name, shape) in enumerate(zip(results, shapes, strict=True), len(operands)):
        values[name] = _Placeholder(number, shape.dtype.name, shape.shape)

    key = _prepare(kernel, tuple(values[parameter.name] for parameter in kernel.parameters), keywords)
    call = jax.ffi.ffi_call(_TARGET, shapes, vmap_method="sequential", input_output_aliases=aliases)
    return list(call(*operands, key=key))


def _with_backward(function: Callable[..., Any], backward: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    """`backward` takes the gradients of the results and then the arrays, and gives a gradient for each array."""
    differentiable = jax.custom_vjp(function)

    def differentiate(arrays: Sequence[jax.Array], gradients: Any) -> tuple[Any, ...]:
        return tuple(backward(gradients if isinstance(gradients, tuple) else (gradients,), arrays))

    differentiable.defvjp(lambda *arrays: (differentiable(*arrays), arrays), differentiate)
    return differentiable


def op(
    kernel: Kernel,
    launch: Callable[..., Mapping[str, Any]],
    *,
    outputs: Mapping[str, Callable[..., Any]],
    derived: Mapping[str, Callable[..., Any]] | None = None,
    backward: Callable[..., Any] | None = None,
) -> Callable[..., Any]:
    """Makes `kernel` a function for `jax.jit`, `jax.vmap` and, with a `backward`, `jax.grad`.

    Its inputs are the kernel's parameters, but for those that `outputs` and `derived` name. Those map a parameter to a
    function of the inputs. For an output, it gives a `jax.ShapeDtypeStruct`, or an array of the values to start from.
    `launch(*inputs)` gives the keywords of the launch, and may give another `kernel`. `backward(*output_gradients,
    *inputs)` returns a gradient, or None, for each input. An input that is no array is fixed when the call is traced.
    """
    _register_handler()
    computed = dict(derived or {})
    names = [parameter.name for parameter in kernel.parameters]
    if "" in names:
        raise ArgumentError(f"{kernel.name} needs a name for each parameter")
    if unknown := [name for name in [*outputs, *computed] if name not in names]:
        raise ArgumentError(f"{kernel.name} has no parameter {', '.join(unknown)}; it has {', '.join(names)}")
    if not outputs:
        raise ArgumentError(f"{kernel.name} needs `outputs`, since XLA drops a call that has no result")
    input_names = [name for name in names if name not in outputs and name not in computed]

    def run(*inputs: Any) -> Any:
        given = dict(zip(input_names, inputs, strict=True)) | {name: make(*inputs) for name, make in computed.items()}
        keywords = dict(launch(*inputs))
        chosen = keywords.pop("kernel", kernel)
        results = _call_kernel(chosen, given, {name: make(*inputs) for name, make in outputs.items()}, keywords)
        return results[0] if len(results) == 1 else tuple(results)

    def specialise(structure: Any, constants: Mapping[int, Any]) -> Callable[..., Any]:
        """The compiled function of the arrays among the inputs' leaves, with the other leaves fixed."""

        def inputs_of(arrays: Sequence[jax.Array]) -> Any:
            rest = iter(arrays)
            leaves = [constants[place] if place in constants else next(rest) for place in range(structure.num_leaves)]
            return structure.unflatten(leaves)

        def gradients_of_arrays(gradients: Sequence[jax.Array], arrays: Sequence[jax.Array]) -> list[Any]:
            if backward is None:
                raise ArgumentError(f"{kernel.name} has no derivative, since its operator has no `backward`")
            returned = backward(*gradients, *inputs_of(arrays))
            of_inputs = tuple(returned) if isinstance(returned, (tuple, list)) else (returned,)
            if len(of_inputs) != len(input_names):
                raise ArgumentError(f"`backward` must return a gradient or None for each of {', '.join(input_names)}")
            of_leaves = structure.flatten_up_to(of_inputs)
            return [gradient for place, gradient in enumerate(of_leaves) if place not in constants]

        return jax.jit(_with_backward(lambda *arrays: run(*inputs_of(arrays)), gradients_of_arrays))

    specialised: dict[tuple[object, bytes], Callable[..., Any]] = {}

    def call(*inputs: Any) -> Any:
        if len(inputs) != len(input_names):
            raise ArgumentError(f"{kernel.name} takes the inputs {', '.join(input_names)}, and got {len(inputs)}")
        leaves, structure = jax.tree.flatten(inputs)
        constants = {place: leaf for place, leaf in enumerate(leaves) if not _is_input_array(leaf)}
        # Equal values may still be different arguments, as 0.0 and -0.0 are.
        key = structure, pickle.dumps(constants)
        if key not in specialised:
            specialised[key] = specialise(structure, constants)
        return specialised[key](*filter(_is_input_array, leaves))

    return call
