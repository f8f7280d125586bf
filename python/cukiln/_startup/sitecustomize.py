"""Calls `cukiln.extension.install` as soon as this process has imported torch's extension builder.

`cukiln run` puts this folder first on PYTHONPATH, so Python runs this file at its start. It imports neither torch nor
cukiln, since most processes of a build need neither.
"""

from __future__ import annotations

import importlib
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def _install() -> None:
    try:
        from cukiln.extension import install
    except ModuleNotFoundError as error:
        if error.name != "cukiln":
            raise
        print(f"cukiln: {sys.executable} has no cukiln, so torch's own builder is used", file=sys.stderr)
    else:
        install()


class _BuilderFinder:
    """Lets the other finders find the builder, and adds a step to the loader that they give."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "torch.utils.cpp_extension":
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                _install()

        spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def _run_the_hidden_sitecustomize() -> None:
    """Python runs only the first file of this name, and the system or the user may have one too."""
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != folder]
    this_module = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this_module)


sys.meta_path.insert(0, _BuilderFinder())
_run_the_hidden_sitecustomize()
