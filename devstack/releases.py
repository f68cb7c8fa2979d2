"""Installs earlier releases from the repository's history, each with the dependencies that it pinned."""

import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from devstack.errors import StackError
from devstack.install import once, run_installer

RELEASES = {"0.1.0": "59bd843"}
_ROOT = Path(__file__).parents[1]


def install(version: str) -> Path:
    """Returns the Python that has that release."""
    commit, uv = RELEASES[version], str(Path(sys.executable).with_name("uv"))

    def fill(folder: Path) -> None:
        archive = subprocess.run(["git", "archive", "--format=zip", commit], cwd=_ROOT, capture_output=True)
        if archive.returncode:
            raise StackError(f"This clone lacks commit {commit}, release {version}. Run: git fetch --unshallow")
        with TemporaryDirectory() as source, ZipFile(BytesIO(archive.stdout)) as files:
            files.extractall(source)
            run_installer(folder, [uv, "venv", "--python", sys.executable, str(folder)], {})
            pinned = ["--constraint", f"{source}/requirements/runtime.txt", source]
            run_installer(folder, [uv, "pip", "install", "--compile-bytecode", "--python", str(folder), *pinned], {})

    return once("release", f"{commit} {sys.version} {sys.base_prefix}", fill) / "bin" / "python"
