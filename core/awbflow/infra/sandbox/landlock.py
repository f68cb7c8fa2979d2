"""Keeps a process to the files that it is given, on Linux 5.13 and later."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every machine
_ASK_VERSION, _PATH_BENEATH, _PR_SET_NO_NEW_PRIVS = 1, 1, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # how many bits of rights it knows
_LATEST_RIGHTS = 16
_SCOPES_SINCE, _SCOPES = 6, 3  # no signals to other processes, and no abstract sockets


def version() -> int:
    """The version of Landlock that the kernel offers, or 0."""
    return max(0, _call(_CREATE_RULESET, None, 0, _ASK_VERSION)) if sys.platform == "linux" else 0


def apply(readable: Iterable[Path], writable: Path) -> None:
    """Denies every other file to this thread and those that it starts, for good. Paths that are missing are ignored."""
    every_right = (1 << _RIGHTS_BY_VERSION.get(version(), _LATEST_RIGHTS)) - 1
    handled = struct.pack("QQQ", every_right, 0, _SCOPES if version() >= _SCOPES_SINCE else 0)
    rules = _checked(_call(_CREATE_RULESET, handled, len(handled), 0))
    rights = {path: _READ_FILE | (_READ_FOLDER if path.is_dir() else 0) for path in readable if os.path.exists(path)}  # noqa: PTH110
    rights |= {Path(os.devnull): _READ_FILE | _WRITE_FILE, writable: every_right & ~_EXECUTE}
    for path, allowed in rights.items():
        place = os.open(path, os.O_PATH)
        _checked(_call(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", allowed, place), 0))
        os.close(place)
    ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
    _checked(_call(_RESTRICT_SELF, rules, 0))
    os.close(rules)


def _call(*arguments: int | bytes | None) -> int:
    wide = (ctypes.c_long(one) if isinstance(one, int) else one for one in arguments)
    return int(ctypes.CDLL(None, use_errno=True).syscall(*wide))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "the kernel refused the Landlock rules")
    return result
