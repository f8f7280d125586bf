"""Tells `torch.compile` what it cannot see of an operator: that it is random, and when its definition has changed.

torch's caches know an operator by its name alone. What they store also depends on its schema, on the results of its
fake implementation and on its traced backward. Those are arbitrary Python, with closures and globals, so no digest of
their text is safe. Instead, each traced call notes what they did, in a setting that is part of every cache key. A call
is traced before the key of its graph is computed, so an edit gives a miss, and an unchanged program still hits.
"""

import hashlib
import inspect
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._guards import TracingContext


def layout_tags() -> list[torch.Tag]:
    """The tags that make a compiled graph pass strides as eager code does. Recent releases of torch do so unasked."""
    return [] if hasattr(torch.Tag, "needs_exact_strides") else [torch.Tag.needs_fixed_stride_order]


def hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, which the compiler does not enter when code that it has given up on calls the operator."""
    if inspect.isbuiltin(function):
        return function
    # Unlike `torch.compiler.disable`, a mark on the code costs a call nothing.
    frames: Any = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    else:
        # This older mark does not cover what the function calls, where a launch breaks the graph and is still right.
        frames.skip_code(function.__code__)
    return function


def with_dynamo_off(function: Callable[..., Any]) -> Callable[..., Any]:
    """`hidden_from_dynamo` for a function that is seldom called. In every release it covers what the function calls."""
    frames: Any = torch._C._dynamo.eval_frame

    def call(*values: Any) -> Any:
        callback = frames.set_eval_frame(None)
        try:
            return function(*values)
        finally:
            frames.set_eval_frame(callback)

    return hidden_from_dynamo(call)


def keep_calls_apart(operator: Any) -> None:
    """Stops the compiler from merging two calls of a random operator that have the same arguments.

    Many releases of torch ignore the operator's tag there, and go by a list of their own random operators.
    """
    from torch._functorch import compile_utils

    random_operators = getattr(compile_utils, "rand_ops", [])
    if operator.overloadpacket not in random_operators:
        random_operators.append(operator.overloadpacket)


def is_being_compiled() -> bool:
    """Whether this thread is inside the compiler, from which a fake implementation may have been called."""
    return TracingContext.try_get() is not None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def add_to_cache_keys(subject: str, description: str) -> None:
    """Makes the keys of the graphs that are compiled from now on depend on the latest `description` of `subject`."""
    from torch._inductor import config

    # The first setting is meant for such digests. Releases that lack it have the second, which ignores unknown keys.
    is_recent = isinstance(getattr(config, "unsafe_marked_cacheable_functions", None), dict)
    setting = "unsafe_marked_cacheable_functions" if is_recent else "fx_passes_numeric_check"
    known = getattr(config, setting)
    key, value = f"cukiln.{_digest(subject)}", _digest(description)
    if known.get(key) != value:
        setattr(config, setting, {**known, key: value})


def describe(values: Sequence[object]) -> str:
    """All that a graph assumes of its values: for a tensor, everything but its elements."""
    return repr([_assumed_of(value) for value in values])


def _assumed_of(value: object) -> object:
    if isinstance(value, Tensor):
        return value.dtype, value.device, value.shape, value.stride(), value.storage_offset()
    return describe(value) if isinstance(value, list) else value


def is_capturing_graph() -> bool:
    """Whether the compiler is in its first pass, which runs operators on fake tensors and records nothing below them."""
    later_modes = (torch._C._TorchDispatchModeKey.FUNCTIONAL, torch._C._TorchDispatchModeKey.PROXY)
    return is_being_compiled() and all(torch._C._get_dispatch_mode(mode) is None for mode in later_modes)


def describe_trace(function: Callable[..., Any], values: Sequence[object]) -> str:
    """The operations that `function` performs on fake `values`, with their constants."""
    from torch.fx.experimental.proxy_tensor import make_fx
    from torch.utils._python_dispatch import _disable_current_modes

    # A tensor that is passed twice would otherwise hide which of its two parameters is used.
    values = [
        value.detach().requires_grad_(value.requires_grad) if isinstance(value, Tensor) else value for value in values
    ]
    try:
        with torch.no_grad():
            graph = make_fx(lambda *traced: function(*traced))(*values)
        with _disable_current_modes():
            constants = [(constant.dtype, constant.tolist()) for constant in graph.buffers()]
        codes = [module.code for module in graph.modules()]
    except Exception:
        # It may never be needed. If it is, the compiler traces it itself and reports the error, so no cache may answer.
        return uuid.uuid4().hex
    return repr((codes, constants))
