"""A Python function as a torch operator that costs little to call. `cukiln.torch.op` and `cukiln.ops` both use it.

Each crossing from torch's dispatcher into Python costs about a launch, and `torch.library.custom_op` makes two or
three in a call. So a call takes the first of these routes that gives the same result as the last:

1. It skips the dispatcher, if its values are plain and nothing watches or transforms the thread's calls.
2. It crosses once. The kernel for autograd runs the function itself, if the dispatcher has no other work left. Compiled
   graphs take this route, as do calls through `torch.ops` and calls whose numbers the dispatcher has to convert.
3. It passes through every layer: modes, subclasses, functionalization, `vmap`, and kernels for other devices.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    DispatchKey,
    DispatchKeySet,
    _are_functorch_transforms_active,
    _AutoDispatchBelowAutograd,
    _is_any_autocast_enabled,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
    is_grad_enabled,
)
from torch._library.custom_ops import CustomOpDef
from torch.autograd import forward_ad, profiler
from torch.compiler import is_dynamo_compiling

from cukiln import _torch_autograd as autograd
from cukiln import _torch_schema as schemas
from cukiln._core import ArgumentError
from cukiln._torch_autograd import any_requires_grad
from cukiln._torch_compiler import hidden_from_dynamo, is_capturing_graph, layout_tags

#: The dispatcher's keys for a call in which only autograd lies between the caller and the device.
_PLAIN_KEYS = (
    DispatchKeySet(DispatchKey.CUDA) | DispatchKeySet(DispatchKey.AutogradCUDA),
    DispatchKeySet(DispatchKey.CPU) | DispatchKeySet(DispatchKey.AutogradCPU),
)

_OPERATORS: dict[str, "Operator"] = {}


def find_operator(name: str, module: str | None) -> "Operator":
    """Unpickles an operator. Stored pickles name this function, so it keeps its name and its parameters."""
    if name not in _OPERATORS and module is not None:
        importlib.import_module(module)
    if name not in _OPERATORS:
        raise ArgumentError(f"the operator {name} is pickled by its name; define it before you load the pickle")
    return _OPERATORS[name]


class Operator(CustomOpDef):
    """An operator that `torch.library` takes for one of its own. It replaces any other that has its name.

    `run` and `fake` take the arguments of `schema` by position. `module` is the one whose import defines the operator.
    `run_refuses_odd_tensors` says that `run` raises an error for a lazy view or a tensor with no memory, so a call
    need not look for them. The first argument must then be a tensor.
    """

    def __init__(
        self,
        name: str,
        schema: str,
        run: Callable[..., Any],
        fake: Callable[..., Any],
        *,
        is_random: bool = False,
        defaults: Mapping[str, Any] | None = None,
        module: str | None = None,
        run_refuses_odd_tensors: bool = False,
    ) -> None:
        self.is_random = is_random
        self._run = hidden_from_dynamo(run)
        self._defaults = dict(defaults or {})
        self._module = module
        self._run_refuses_odd_tensors = run_refuses_odd_tensors
        namespace, short_name = schemas.split_name(name)
        if name in _OPERATORS:
            _OPERATORS.pop(name)._forward_to_successor()
        super().__init__(namespace, short_name, schema, run)
        self.register_fake(fake)

        self._arguments = self._opoverload._schema.arguments
        self._names = [argument.name for argument in self._arguments]
        self.mutated_places = [place for place, argument in enumerate(self._arguments) if argument.alias_info]
        self._tensor_places = [place for place, argument in enumerate(self._arguments) if schemas.is_tensor(argument)]
        self._record_run = autograd.recording(self, self._run)
        self._record_dispatch = autograd.recording(self, self._dispatch_below_autograd)

        self._has_one_kernel = True
        self._has_autocast = False
        self._are_plain_types: dict[tuple[type, ...], bool] = {}
        _OPERATORS[name] = self

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        if keywords or len(values) != len(self._names):
            values = self._bind(values, keywords)
        if is_dynamo_compiling() or not self.can_skip_dispatcher(values):
            return self._opoverload(*values)
        if is_grad_enabled() and any_requires_grad(*values):
            return self._record_run(*values)
        return self._run(*values)

    @hidden_from_dynamo
    def can_skip_dispatcher(self, values: tuple[Any, ...]) -> bool:
        """Whether the dispatcher would do no more for this call than to have autograd record it."""
        types = tuple(map(type, values))
        try:
            are_plain = self._are_plain_types[types]
        except KeyError:
            are_plain = self._are_plain_types[types] = self._are_passed_unchanged(types)
        if (
            not are_plain
            or _len_torch_dispatch_stack()
            or _is_torch_function_mode_enabled()
            or _are_functorch_transforms_active()
            or _is_tracing()
            or forward_ad._current_level >= 0
            or profiler._is_profiler_enabled
            or (self._has_autocast and _is_any_autocast_enabled())
        ):
            return False
        if self._run_refuses_odd_tensors:
            return not values[0].is_meta
        # A meta tensor has the address 0, and asking a sparse or batched one for its address is an error.
        try:
            for place in self._tensor_places:
                tensor = values[place]
                if tensor is not None and (not tensor.data_ptr() or tensor.is_neg() or tensor.is_conj()):
                    return False
        except RuntimeError:
            return False
        return True

    def register_kernel(self, *arguments: Any, **keywords: Any) -> Any:
        """Adds a kernel for one type of device, as torch's method does. Each call then has the dispatcher choose."""
        self._stop_short_cuts()
        return super().register_kernel(*arguments, **keywords)

    def register_autocast(self, *arguments: Any, **keywords: Any) -> Any:
        """Adds a rule for autocast, as torch's method does."""
        self._has_autocast = True
        return super().register_autocast(*arguments, **keywords)

    def cast_under_autocast(self, dtype: torch.dtype | None) -> None:
        """Has autocast convert the tensors that are only read: to `dtype`, or by default to the dtype of its region."""
        self._has_autocast = True
        for device, key in (("cuda", "AutocastCUDA"), ("cpu", "AutocastCPU")):
            self._lib.impl(self._name, self._autocast_kernel(device, getattr(DispatchKey, key), dtype), key)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Operator":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return find_operator, (self._qualname, self._module)

    def _register_to_dispatcher(self, *unused_tags: Any) -> None:
        """`CustomOpDef.__init__` calls this, with a library in which the name is free."""
        random_tags = [torch.Tag.nondeterministic_seeded] if self.is_random else []
        self._lib.define(self._name + self._schema, tags=[torch.Tag.pt2_compliant_tag, *layout_tags(), *random_tags])
        self._opoverload: Any = getattr(getattr(torch.ops, self._namespace), self._name).default
        self._lib.impl(self._name, self._run, "CompositeExplicitAutograd")
        self._lib.impl(self._name, hidden_from_dynamo(self._autograd_kernel), "Autograd", with_keyset=True)
        self._lib._register_fake(self._name, self._fake_kernel)

    def _fake_kernel(self, *values: Any) -> Any:
        """Looks the implementation up at each call, since `register_fake` may replace it."""
        assert self._abstract_fn is not None
        return self._abstract_fn(*values)

    def _autograd_kernel(self, keys: DispatchKeySet, *values: Any) -> Any:
        if forward_ad._current_level >= 0:
            autograd.refuse_tangents(self, values)
        is_last_layer = self._has_one_kernel and keys in _PLAIN_KEYS
        if is_grad_enabled() and any_requires_grad(*values):
            autograd.refuse_transforms(self)
            # Older compilers first run the forward of an `autograd.Function` with grad enabled. Their next pass
            # comes here too, and refuses an operator that mutates if it must.
            if not (self.mutated_places and is_capturing_graph()):
                return self._record_run(*values) if is_last_layer else self._record_dispatch(*values)
        if is_last_layer:
            return self._run(*values)
        # `run` will not see a tensor that wraps another, whose version must change too.
        autograd.bump_versions(values, self.mutated_places)
        with _AutoDispatchBelowAutograd():
            return self._opoverload.redispatch(keys & torch._C._after_autograd_keyset, *values)

    def _dispatch_below_autograd(self, *values: Any) -> Any:
        with _AutoDispatchBelowAutograd():
            return self._opoverload(*values)

    def _autocast_kernel(self, device: str, key: DispatchKey, dtype: torch.dtype | None) -> Callable[..., Any]:
        def cast(value: Any) -> Any:
            if isinstance(value, list):
                return [cast(element) for element in value]
            if not isinstance(value, Tensor) or value.device.type != device:
                return value
            if not value.is_floating_point() or value.dtype == torch.float64:
                return value
            return value.to(dtype or torch.get_autocast_dtype(device))

        def cast_and_call(*values: Any) -> Any:
            inputs = [value if place in self.mutated_places else cast(value) for place, value in enumerate(values)]
            with torch._C._ExcludeDispatchKeyGuard(DispatchKeySet(key)):
                return self._opoverload(*inputs)

        return hidden_from_dynamo(cast_and_call)

    def _bind(self, values: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[Any, ...]:
        """All the values of a call, by position."""
        remaining, given = self._names[len(values) :], {**self._defaults, **keywords}
        fault = f"got {len(values)} values" if len(values) > len(self._names) else None
        for name in remaining:
            if name not in given:
                fault = f"got no `{name}`"
        for name in keywords:
            if name not in remaining:
                fault = f"got `{name}` twice" if name in self._names else f"has no `{name}`"
        if fault is not None:
            raise ArgumentError(f"{self._qualname}({', '.join(self._names)}) {fault}")
        return (*values, *[given[name] for name in remaining])

    def _are_passed_unchanged(self, types: tuple[type, ...]) -> bool:
        """Whether the dispatcher would hand values of these types to `run` as they are."""
        return self._has_one_kernel and all(map(schemas.is_passed_unchanged, self._arguments, types))

    def _stop_short_cuts(self) -> None:
        self._has_one_kernel = False
        self._are_plain_types.clear()

    def _forward_to_successor(self) -> None:
        """Sends the calls of a replaced operator to the one that has its name. torch frees its own entry."""
        name = self._qualname
        self._stop_short_cuts()
        self._opoverload = lambda *values: _OPERATORS[name](*values)
