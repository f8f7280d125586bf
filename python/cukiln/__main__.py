"""The `cukiln` command, which is a C++ program in this package."""

import os
import sys

import cukiln


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "bin", "cukiln")
    os.execve(command, [command, *sys.argv[1:]], {**os.environ, "CUKILN_PACKAGE_DIRS": cukiln._package_dirs()})


if __name__ == "__main__":
    main()
