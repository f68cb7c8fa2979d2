"""The browser for the console's tests."""

import shutil
import subprocess
import sys

from devstack import debian

_NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def on_path() -> str | None:
    """With None, Playwright takes its own build."""
    return next(filter(None, map(shutil.which, _NAMES)), None)


def install() -> None:
    """Debian's where that is allowed, or else Playwright's."""
    if on_path():
        return
    if debian.may_install():
        debian.install(("chromium", "fonts-liberation"))
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
