"""The `cukiln` command, which is a C++ program in this package."""

import os
import sys

import cukiln


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "bin", "cukiln")
    # `run` becomes another command, which may belong to another Python.
    is_run = sys.argv[1:2] == ["run"]
    python = os.environ.get("CUKILN_PYTHON") or sys.executable
    settings = {} if is_run else {"CUKILN_PACKAGE_DIRS": cukiln._package_dirs(), "CUKILN_PYTHON": python}
    os.execve(command, [command, *sys.argv[1:]], {**os.environ, **settings})


if __name__ == "__main__":
    main()
