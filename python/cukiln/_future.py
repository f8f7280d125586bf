"""The future that `Kernel.compile_async` returns. It is imported at its first use, since its base class is slow to import."""

from __future__ import annotations

import atexit
import concurrent.futures
import contextlib
import os
from collections.abc import Generator
from typing import Any

from cukiln._core import BackgroundCompile, Binary, stop_background_compiles


class CompileFuture(concurrent.futures.Future[Binary]):
    """A future that can also be awaited, and that can be cancelled while it runs.

    To its base class it stays pending until it is done, since that class refuses to cancel a future that is running.
    """

    def __init__(self, work: BackgroundCompile) -> None:
        super().__init__()
        self._work = work
        self._process = os.getpid()
        self._first_to_report_cancel = iter([True])
        work.on_done(self._take_outcome)

    def cancel(self) -> bool:
        """Stops the compile, unless something else waits for it. Returns False if it is too late."""
        is_cancelled = self._work.cancel()
        self._take_outcome()
        return is_cancelled

    def running(self) -> bool:
        return self._work.is_running()

    def result(self, timeout: float | None = None) -> Binary:
        """Waits for the binary. A compile that has not begun goes ahead of the others."""
        self._wait(timeout)
        return super().result(0)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._wait(timeout)
        return super().exception(0)

    def __await__(self) -> Generator[Any, None, Binary]:
        import asyncio

        # In a `fork` child, it starts only once it has been waited for.
        if self._process != os.getpid():
            self._wait(1e-6)
        return asyncio.wrap_future(self).__await__()

    def _wait(self, timeout: float | None) -> None:
        if self._work.wait(timeout):
            self._take_outcome()

    def _take_outcome(self) -> None:
        """Copies the outcome of the work, which is done. Several threads may do so at once, and the first one counts."""
        if self.done():
            return
        if self._work.is_cancelled():
            super().cancel()
            # Until this call, `concurrent.futures.wait` does not take a cancelled future for done.
            if next(self._first_to_report_cancel, False):
                self.set_running_or_notify_cancel()
            return
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            try:
                binary = self._work.get()
            except Exception as error:
                self.set_exception(error)
            else:
                self.set_result(binary)


atexit.register(stop_background_compiles)
