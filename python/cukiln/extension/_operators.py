"""Lets a new build of an extension replace the operators that an earlier one has registered by `TORCH_LIBRARY`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from cukiln import _core

#: By an extension's name, the build whose operators are registered, and their names, such as "demo::scale.out".
_registered: dict[str, tuple[_core.Extension, set[str]]] = {}

#: By namespace, what keeps operators in torch's dispatcher, and which operators those are.
_keepers: dict[str, Any] = {}
_kept: set[str] = set()


def _keep(operator: str) -> None:
    """Gives an operator a kernel for a device that no tensor has, and has `torch.ops` look it up again.

    The dispatcher frees an operator that has nothing registered, though Python objects may still point to it.
    """
    import torch

    namespace, name = operator.split("::")
    if operator not in _kept:
        if namespace not in _keepers:
            _keepers[namespace] = torch.library.Library(namespace, "IMPL")
        _keepers[namespace].impl(name, torch.library.fallthrough_kernel, "FPGA")
        _kept.add(operator)
    known, packet = getattr(torch.ops, namespace), name.partition(".")[0]
    if vars(known).pop(packet, None) is not None:
        # `torch.compile` looks up each name in this list, and fails if the new build has no such operator.
        known._dir.remove(packet)


@contextlib.contextmanager
def replacing_operators(name: str, extension: _core.Extension) -> Iterator[None]:
    """Surrounds the load of a library. Without it, torch would end the process at a second load of one namespace."""
    if not extension.registers_operators():
        yield
        return
    import torch

    earlier, operators = _registered.get(name, (None, set()))
    if earlier is not None:
        for operator in operators:
            _keep(operator)
        if not earlier.withdraw_operators():
            raise _core.Error(
                f"{name} has changed, and torch cannot take back all that its earlier build has registered; "
                "restart the process to use the new build"
            )
        del _registered[name]
    before = set(torch._C._dispatch_get_all_op_names())
    yield
    _registered[name] = (extension, operators | (set(torch._C._dispatch_get_all_op_names()) - before))
