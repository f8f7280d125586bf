"""`cukiln.autotune`. This file makes the variants; the core times them and remembers the winners."""

from __future__ import annotations

from itertools import product

from cukiln._core import ArgumentError, Kernel, choose_tuned, launch_tuned, make_autotuner, time_tuned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Mapping, Sequence
    from typing import Any

    Choice = Mapping[str, Any]


class autotune:
    """A kernel that runs as the fastest of its variants, for each key and model of GPU.

    `choices` gives each name its values, of which every combination is tried, or is a list of the combinations.
    `kernel(**choice)` gives a variant, by template arguments or by defines. `launch(choice, *arguments)` gives its
    keywords, such as `grid`. `key(*arguments)` tells apart the calls that may have different winners, and must have the
    same `repr` in every process. `default` runs inside a capture, and where nothing may be compiled, until a winner is
    stored.

    `arguments(choice, *arguments)` gives a variant other arguments than the call's, such as a tensor map for its tile.
    `restore` lists what to put back after each trial, in place of all that the kernel writes: names of parameters, or a
    function of the arguments that gives names and tensors.
    """

    def __init__(
        self,
        kernel: Callable[..., Kernel],
        choices: Mapping[str, Sequence[Any]] | Sequence[Choice],
        *,
        launch: Callable[..., Mapping[str, Any]],
        key: Callable[..., Hashable],
        default: Choice,
        arguments: Callable[..., Sequence[Any]] | None = None,
        restore: Sequence[str] | Callable[..., Sequence[Any]] | None = None,
    ) -> None:
        self._choices: list[dict[Any, Any]]
        if hasattr(choices, "values"):
            self._choices = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
        else:
            self._choices = [dict(choice) for choice in choices]
        if default not in self._choices:
            raise ArgumentError(f"the default {default} is not among the choices")
        self._default = self._choices.index(dict(default))
        self._kernels = [kernel(**choice) for choice in self._choices]
        self._launch, self._key, self._arguments, self._restore = launch, key, arguments, restore
        self._start_remembering()

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        """Launches the winner. The keywords, such as `stream`, are added to those that `launch` gives."""
        launch_tuned(*self._parts, self._key(*arguments), arguments, keywords)

    def choice(self, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        """The choice that a call with these arguments gets, which is tuned now if need be."""
        return dict(self._choices[choose_tuned(*self._parts, self._key(*arguments), arguments, keywords)])

    def trials(self, *arguments: Any, **keywords: Any) -> list[dict[str, Any]]:
        """Times every choice now, and gives each as a `choice` with its `seconds`, or else with why it was `dropped`."""
        results = time_tuned(*self._parts, self._key(*arguments), arguments, keywords)
        return [
            {"choice": dict(choice), "seconds": seconds, "dropped": reason}
            for choice, (seconds, reason) in zip(self._choices, results, strict=True)
        ]

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts with no winners in memory, and finds them in the stores."""
        return {name: value for name, value in vars(self).items() if name != "_parts"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_remembering()

    def _start_remembering(self) -> None:
        labels = [repr(sorted(choice.items())) for choice in self._choices]
        tuner = make_autotuner(list(zip(labels, self._kernels, strict=True)), self._default)
        key_numbers: dict[Hashable, int] = {}
        self._parts = (tuner, key_numbers, self._launch, self._choices, self._arguments, self._restore)
