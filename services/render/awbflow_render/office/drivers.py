"""The two ways to have LibreOffice save a file in another format, which the target's suffix names."""

import ctypes
import os
import subprocess
from pathlib import Path
from typing import Any

from awbflow.domain.errors import BadDocument, Failed
from awbflow.domain.outcomes import Reason

_LIBRARIES = ("libmergedlo.so", "libsofficeapp.so")
# Places in the tables of functions of LibreOfficeKit.h, which only ever grow at their ends.
_DESTROY, _LOAD, _SAVE_AS = 1, 2, 2
_NOT_LOADED = b"source file could not be loaded"


class Kit:
    """LibreOffice as a library in this process, which starts once for many files. Linux only."""

    def __init__(self, program: Path, profile: Path) -> None:
        path = next(program.with_name(name) for name in _LIBRARIES if program.with_name(name).exists())
        start = ctypes.CDLL(str(path)).libreofficekit_hook_2
        start.restype = ctypes.c_void_p
        self._office = start(os.fsencode(program.parent), profile.as_uri().encode())
        if not self._office:
            raise Failed(Reason.PROCESSING_FAILED)

    def convert(self, source: Path, target: Path) -> None:
        if not (document := _call(self._office, _LOAD, ctypes.c_void_p, source.as_uri().encode())):
            raise BadDocument(Reason.DAMAGED_FILE)
        is_saved = _call(document, _SAVE_AS, ctypes.c_int, target.as_uri().encode(), target.suffix[1:].encode(), None)
        _call(document, _DESTROY, None)
        if not is_saved:
            raise Failed(Reason.PROCESSING_FAILED)


class Command:
    """LibreOffice as a program, which starts afresh each time."""

    def __init__(self, program: Path, profile: Path, seconds: float) -> None:
        self._command = [str(program), f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
        self._seconds = seconds

    def convert(self, source: Path, target: Path) -> None:
        command = [*self._command, "--convert-to", target.suffix[1:], "--outdir", str(target.parent), str(source)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=self._seconds)
        if _NOT_LOADED in done.stdout + done.stderr:
            raise BadDocument(Reason.DAMAGED_FILE)
        if not (written := target.with_stem(source.stem)).exists():
            raise Failed(Reason.PROCESSING_FAILED)
        written.replace(target)


def _call(thing: int, place: int, returns: Any, *arguments: bytes | None) -> Any:
    functions = ctypes.cast(thing, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p))).contents
    function = ctypes.CFUNCTYPE(returns, ctypes.c_void_p, *[ctypes.c_char_p] * len(arguments))(functions[place])
    return function(thing, *arguments)
