"""Compiles the sources of an editable install, as installers do for any other.

Where Python may not write bytecode itself (PYTHONDONTWRITEBYTECODE is common in containers), compiling on every start
would take longer than a whole check.
"""

import compileall
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileEditable(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            compileall.compile_dir(Path(self.root, "src"), quiet=1)
