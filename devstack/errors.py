"""How the development stack says that something went wrong."""

from pathlib import Path

TAIL_LINES = 30


class StackError(Exception):
    """Something could not be installed or started. The message is for the developer."""


def with_log(problem: str, log: Path) -> StackError:
    tail = log.read_text(encoding="utf-8", errors="replace").splitlines()[-TAIL_LINES:]
    return StackError("\n".join([f"{problem}. The end of {log}:", *tail]))
