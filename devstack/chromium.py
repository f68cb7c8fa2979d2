"""The browser for the console's tests."""

import os
import shutil
import subprocess
import sys

_NAMES = ("chromium", "chromium-browser", "google-chrome")
FLAGS = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def on_path() -> str | None:
    """With None, Playwright takes its own build."""
    return next(filter(None, map(shutil.which, _NAMES)), None)


def install() -> None:
    """Debian's where that is allowed, or else Playwright's."""
    if on_path():
        return
    if os.geteuid() == 0 and shutil.which("apt-get"):
        for step in (["update"], ["install", "--yes", "--no-install-recommends", "chromium", "fonts-liberation"]):
            subprocess.run(["apt-get", "-qq", *step], check=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
