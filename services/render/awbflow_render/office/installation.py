"""Finds LibreOffice on this machine."""

import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WRITER, CALC, IMPRESS = "sw", "sc", "sd"
"""Its parts, as its libraries are named."""


@dataclass(frozen=True, slots=True)
class Installation:
    program: Path

    def has(self, part: str) -> bool:
        folders = self.program.parent, self.program.parent.parent / "Frameworks"  # the second is macOS's
        names = f"lib{part}lo.so", f"lib{part}lo.dylib", f"{part}lo.dll"
        return any((folder / name).exists() for folder in folders for name in names)

    @property
    def is_nogui(self) -> bool:
        """Debian's -nogui packages lack files without which LibreOffice, as a library, opens next to nothing."""
        calc = self.program.parent.parent / "share/config/soffice.cfg/modules/scalc"
        return sys.platform == "linux" and not (calc / "ui/inputbar.ui").exists()


def find() -> Installation | None:
    """The first that has both Writer and Calc."""
    found = (Installation(program.resolve()) for program in _candidates(sys.platform))
    return next((one for one in found if one.has(WRITER) and one.has(CALC) and not one.is_nogui), None)


def _candidates(system: str) -> Iterator[Path]:
    yield from map(Path, filter(None, map(shutil.which, ("soffice", "libreoffice"))))
    if system == "darwin":
        for folder in "/Applications", os.path.expanduser("~/Applications"):  # noqa: PTH111
            yield Path(folder, "LibreOffice.app/Contents/MacOS/soffice")
    elif system == "win32":
        for folder in filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)"))):
            yield Path(folder, "LibreOffice/program/soffice.com")
    else:
        yield from sorted(Path("/opt").glob("libreoffice*/program/soffice"), reverse=True)
