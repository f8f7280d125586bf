"""The base class of a cache that is written in Python."""

from __future__ import annotations

import os

from cukiln._core import flush_python_stores, stop_background_writes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence


class Store:
    """A place that keeps cache entries: opaque bytes, each with a name and filed under some ids.

    Subclass it and give an instance to `add_store`. Names and ids are short and safe as file names. cukiln verifies all
    that it reads, and takes an exception for a miss. Calls come from any thread, and `put` usually from one in the
    background: `flush_stores` waits for it, as do `remove_store`, `os.fork` and the exit of the interpreter.
    """

    def list(self, id: str) -> Iterable[str]:
        """The names of the entries filed under `id`, the likeliest first."""
        raise NotImplementedError

    def get(self, name: str) -> bytes | None:
        """The entry called `name`, if there is one."""
        raise NotImplementedError

    def put(self, name: str, ids: Sequence[str], entry: bytes) -> None:
        """Keeps an entry, in place of any of the same name, and files it under each of `ids`."""
        raise NotImplementedError

    def touch(self, name: str) -> None:
        """Called when the entry was a hit, for a store that evicts by last use."""

    def discard(self, name: str) -> None:
        """Called when the entry is damaged, so that the store can delete it."""


_has_hooks = False


def flush_at_exit_and_fork() -> None:
    """`add_store` calls it, since `put` runs on a thread that Python does not know of.

    The wait at exit comes while the store still works. That before a fork keeps a child from finding the store's locks
    held, or its connection in the middle of a request.
    """
    global _has_hooks
    if _has_hooks:
        return
    _has_hooks = True
    import atexit
    import contextlib
    import importlib
    import threading

    # It is too late for these if the interpreter is exiting already.
    with contextlib.suppress(RuntimeError, AttributeError):
        # Hooks run in the reverse of their order, and those of thread pools and of `logging` would block a `put` that
        # uses them. This import registers both.
        importlib.import_module("concurrent.futures.thread")
        # Unlike `atexit`, this runs before thread pools are shut down.
        threading._register_atexit(stop_background_writes)  # type: ignore[attr-defined]
    atexit.register(stop_background_writes)
    os.register_at_fork(before=flush_python_stores)
