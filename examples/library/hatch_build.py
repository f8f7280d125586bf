"""Makes the bundle as the wheel is built. It needs no GPU."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        command = ["bundle", "create", "squares/cukiln.toml", "-o", "squares/squares.kiln"]
        subprocess.run([sys.executable, "-m", "cukiln", *command], cwd=self.root, check=True)
