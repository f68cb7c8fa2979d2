"""Tells a parser's refusal of a file's bytes, which is damage, from an error in our own code, which never is."""

import errno
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from lzma import LZMAError
from pathlib import PurePath
from traceback import walk_tb
from types import FrameType

from awbflow.domain.errors import BadDocument
from awbflow.domain.outcomes import Reason

# What parsers raise for bad bytes, besides errors of their own. A TypeError more often means a wrong call.
_USUAL = (OSError, EOFError, SyntaxError, ValueError, LookupError, struct.error, zlib.error, LZMAError)
_MOST_PLACES = 5


@contextmanager
def damage_from(library: str, *also: type[Exception]) -> Iterator[None]:
    """Turns the library's refusal of a file into `damaged_file`. Any other error in the block passes unchanged."""
    try:
        yield
    except Exception as error:
        if is_refusal(error, library, *also):
            raise BadDocument(Reason.DAMAGED_FILE) from error
        raise


def is_refusal(error: BaseException, library: str, *also: type[Exception]) -> bool:
    """Whether the library itself raised the error, as it does for bad bytes. `also` are further types that it uses."""
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # a bad offset gives that one
        return False  # the disk, or something that the sandbox forbids
    if _is_in(type(error).__module__, library):
        return True
    innermost_first = (frame for frame, _ in reversed(list(walk_tb(error.__traceback__))))
    below_ours = takewhile(lambda frame: not _is_ours(frame), innermost_first)
    return isinstance(error, _USUAL + also) and any(_is_in(_module_of(frame), library) for frame in below_ours)


def type_and_place(error: BaseException) -> str:
    """An error's type, the line that raised it and the lines of ours that led there, without its message."""
    frames = list(walk_tb(error.__traceback__))[::-1]
    shown = [*frames[:1], *((frame, line) for frame, line in frames[1:] if _is_ours(frame))][:_MOST_PLACES]
    places = " < ".join(f"{_word(PurePath(frame.f_code.co_filename).stem)}.py:{line or 0}" for frame, line in shown)
    return " at ".join(filter(None, (_word(type(error).__name__), places)))


def _word(name: str) -> str:
    return re.sub(r"\W", "", name)[:60] or "_"


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_ours(frame: FrameType) -> bool:
    return _module_of(frame).startswith("awbflow")


def _is_in(module: str, library: str) -> bool:
    return module.partition(".")[0] == library
