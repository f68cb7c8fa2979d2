"""Gets Debian's packages. A server's are only unpacked, since installing one would start its service."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from devstack.errors import StackError


def may_install() -> bool:
    return os.geteuid() == 0 and shutil.which("apt-get") is not None


def install(packages: Sequence[str]) -> None:
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    for step in (["update"], ["install", "--yes", "--no-install-recommends", *packages]):
        subprocess.run(["apt-get", "-qq", *step], check=True, stdout=subprocess.DEVNULL, env=unattended)


def unpack(folder: Path, packages: Sequence[str], programs: str) -> None:
    """`programs` says what to put on PATH instead, if this fails."""
    if not shutil.which("apt-get"):
        raise StackError(f"Put {programs} on PATH.")
    folder.mkdir()
    done = subprocess.run(["apt-get", "download", *packages], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise StackError(f"Run `apt-get update`, or put {programs} on PATH. {done.stderr.strip()}")
    for package in list(folder.glob("*.deb")):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        package.unlink()
