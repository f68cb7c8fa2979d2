"""Runs the other programs that build a bundle."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from devstack.errors import StackError

UV = Path(sys.executable).with_name("uv")


def run(*command: str | Path) -> str:
    """Without the maker's own settings, which are for some deployment."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in ("AWBFLOW_RELEASE_KEY", "AWBFLOW_MANIFEST_FILE", "PYTHONPATH")
    }
    done = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise StackError(f"{done.stdout}Failed: {shlex.join(map(str, command))}")
    return done.stdout


def environment(folder: Path, *to_install: str | Path) -> Path:
    """A new one. Gives its folder of programs."""
    run(UV, "venv", "--quiet", "--python", sys.executable, folder)
    run(UV, "pip", "install", "--quiet", "--python", folder, *to_install)
    return folder / "bin"
