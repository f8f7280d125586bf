"""A Python function as a torch operator that costs little to call. `cukiln.torch.op` and `cukiln.ops` both use it.

Each crossing from torch's dispatcher into Python costs about a launch, and `torch.library.custom_op` makes two or
three in a call. So a call takes the first of these routes that gives the same result as the last:

1. It skips the dispatcher, if that would only have autograd record the call. The `Router` in torch_router.cpp sees to
   this, for the operator's own object and for `torch.ops.namespace.name.default`, which compiled graphs call.
2. It crosses once. The kernel for autograd runs the function itself, if the dispatcher has no other work left. Calls
   take this route under the profiler, or if the dispatcher has to convert their numbers.
3. It passes through every layer: modes, subclasses, functionalization, `vmap`, and kernels for other devices.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet, _AutoDispatchBelowAutograd, is_grad_enabled
from torch._library.custom_ops import OPDEF_TO_LIB, CustomOpDef
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling

from cukiln import _torch_autograd as autograd
from cukiln import _torch_schema as schemas
from cukiln._core import ArgumentError, DispatcherWork, Router
from cukiln._torch_autograd import any_requires_grad, tensors_in
from cukiln._torch_compiler import hidden_from_dynamo, is_capturing_graph, layout_tags, with_dynamo_off

#: The dispatcher's keys for a call in which only autograd lies between the caller and the device.
_PLAIN_KEYS = (
    DispatchKeySet(DispatchKey.CUDA) | DispatchKeySet(DispatchKey.AutogradCUDA),
    DispatchKeySet(DispatchKey.CPU) | DispatchKeySet(DispatchKey.AutogradCPU),
)

#: The names of the keys that the dispatcher passes over, unless the operator has a kernel for that very key.
_IDLE_KEYS = {"CPU", "CUDA", "BackendSelect", "ADInplaceOrView", "AutocastCPU", "AutocastCUDA"}
_AUTOGRAD_KEYS = {"AutogradCPU", "AutogradCUDA"}

_OPERATORS: dict[str, "Operator"] = {}


def find_operator(name: str, module: str | None) -> "Operator":
    """Unpickles an operator. Stored pickles name this function, so it keeps its name and its parameters."""
    if name not in _OPERATORS and module is not None:
        importlib.import_module(module)
    if name not in _OPERATORS:
        raise ArgumentError(f"the operator {name} is pickled by its name; define it before you load the pickle")
    return _OPERATORS[name]


def _dispatch_keys(values: Sequence[Any]) -> set[str]:
    """The names of the keys that the dispatcher would go through for a call on this thread."""
    keys = torch._C._dispatch_tls_local_include_set()
    for value in values:
        for tensor in tensors_in(value):
            keys = keys | torch._C._dispatch_keys(tensor)
    # Only its text lists a set in every release.
    listed = repr(keys - torch._C._dispatch_tls_local_exclude_set()).removeprefix("DispatchKeySet(").removesuffix(")")
    return set(listed.replace(",", " ").split())


class Operator(CustomOpDef):
    """An operator that `torch.library` takes for one of its own. It replaces any other that has its name.

    `run` and `fake` take the arguments of `schema` by position. `module` is the one whose import defines the operator.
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
    ) -> None:
        self.is_random = is_random
        self._run = hidden_from_dynamo(run)
        self._defaults = dict(defaults or {})
        self._module = module
        namespace, short_name = schemas.split_name(name)
        if name in _OPERATORS:
            _OPERATORS.pop(name)._forward_to_successor()
        super().__init__(namespace, short_name, schema, run)
        self.register_fake(fake)

        self._arguments = self._opoverload._schema.arguments
        self._names = [argument.name for argument in self._arguments]
        self.mutated_places = [place for place, argument in enumerate(self._arguments) if argument.alias_info]
        self._record_run = autograd.recording(self, autograd.with_context(self, self._run))
        self._record_dispatch = autograd.recording(self, autograd.with_context(self, self._dispatch_below_autograd))

        self._reset_short_cuts()
        _OPERATORS[name] = self

    def __call__(self, /, *values: Any, **keywords: Any) -> Any:
        if keywords or len(values) != len(self._names):
            values = self._bind(values, keywords)
        return self._opoverload(*values) if is_dynamo_compiling() else self._call(*values)

    def would_only_run(self, values: tuple[Any, ...]) -> bool:
        """Whether a call would go straight to `run`, unseen by the compiler, the dispatcher and autograd."""
        return not is_dynamo_compiling() and self._router.destination(values) is self._run

    def register_training(self, run_and_save: Callable[..., Any], decompose: Callable[..., Any]) -> None:
        """For an operator whose backward needs more than its inputs and results. These serve calls that need grad.

        `run_and_save(ctx, *values)` takes the place of `run` and of `setup_context`. Where modes, subclasses or the
        compiler must see what is saved, `decompose(*values)` gives the results by way of other operators.
        """
        self._record_run = autograd.recording(self, run_and_save)
        self._record_dispatch = decompose
        self._reset_short_cuts()

    def cast_under_autocast(self, dtype: torch.dtype | None) -> None:
        """Has autocast convert the tensors that are only read: to `dtype`, or by default to the dtype of its region."""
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
        # The overload's hash is that of `_op`, so this must come before anything keeps the overload in a dict.
        self._router = Router(self._opoverload._op)
        self._opoverload._op = self._call = self._router.call_function()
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
        is_last_layer = keys in _PLAIN_KEYS and not (
            self._has_kernel(DispatchKey.CUDA) or self._has_kernel(DispatchKey.CPU)
        )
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

    def _reset_short_cuts(self) -> None:
        """Has the router forget what `_dispatcher_work` has told it."""
        self._router.set_short_cuts(with_dynamo_off(self._dispatcher_work), self._run, self._record_run)

    def _dispatcher_work(self, values: tuple[Any, ...]) -> tuple[DispatcherWork, tuple[str, ...]]:
        """The work for a call, and the names that `torch.library` would give the kernels that add to it.

        The router keeps the answer for later calls, so it must depend only on types and dispatch keys.
        """
        if len(values) != len(self._arguments) or not all(map(schemas.is_passed_unchanged, self._arguments, values)):
            return DispatcherWork.MORE, ()
        keys = _dispatch_keys(values)
        if keys - _IDLE_KEYS - _AUTOGRAD_KEYS or any(self._has_kernel(getattr(DispatchKey, key)) for key in keys):
            return DispatcherWork.MORE, ()
        work = DispatcherWork.AUTOGRAD if keys & _AUTOGRAD_KEYS else DispatcherWork.NOTHING
        return work, tuple(f"{self._namespace}/{self._name}/{key}" for key in keys)

    def _has_kernel(self, key: DispatchKey) -> bool:
        """Whether a kernel has been added for this very key. `torch.library` does that without telling the operator."""
        return torch._C._dispatch_has_kernel_for_dispatch_key(self._qualname, key)

    def _forward_to_successor(self) -> None:
        """Sends the calls of a replaced operator to the one that is about to get its name."""
        name = self._qualname
        self._router.stop_short_cuts()
        self._opoverload = self._call = lambda *values: _OPERATORS[name](*values)
        # A library that is freed takes its names out of `torch.ops`. If that came later, it would hit the successor.
        OPDEF_TO_LIB.pop(name)._destroy()
        del self._lib
