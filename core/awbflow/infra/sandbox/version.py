"""Naming the version of work done in the sandbox, without starting a child."""

import hashlib
from importlib import metadata


def version_of(revision: int, libraries: tuple[str, ...], *settings: object) -> str:
    """A short, path-safe name that changes with our release, the revision, any library or any setting."""
    versions = [metadata.version(name) for name in ("awbflow", *libraries)]
    return f"{revision}-{hashlib.sha256(repr((versions, settings)).encode()).hexdigest()[:10]}"
