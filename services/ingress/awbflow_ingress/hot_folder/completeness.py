"""Whether a file that has stopped growing is finished. A scanner may create it empty, write half and pause."""

import os
import re
import shutil
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock

from awbflow.domain.errors import Failed
from awbflow.domain.file_kinds import JPEG, MAIL, OLE, PDF, PICTURES, PNG, ZIP, FileKind, kind_of
from awbflow.domain.limits import Limits
from awbflow.infra.sandbox import Sandbox

_HEAD_BYTES, _TAIL_BYTES = 256 * 1024, 8 * 1024
_UNWRITTEN = bytes(128)  # Windows gives a file its full size first, in zeros
_SHORTEST_SIGNATURE = 8
_MAIL_HEADERS = re.compile(rb"(?:.*\n){0,200}?(?:MIME-Version|Received|Message-ID):", re.IGNORECASE)
_END_MARKS = {
    JPEG: re.compile(rb"\xff\xd9\0*\Z"),
    PNG: re.compile(rb"IEND\xaeB`\x82\Z"),
    ZIP: re.compile(rb"PK\x05\x06.{18}\Z", re.DOTALL),
    PDF: re.compile(rb"%%EOF[\0\s]*\Z"),
}
_BOUNDARY = re.compile(rb'boundary\s*=\s*(?:"([^"]+)|([^\s;]+))', re.IGNORECASE)


class Completeness(Enum):
    ENDED = auto()
    """It ends as its format does."""
    WHOLE = auto()
    """It lacks nothing that can be seen, but more pages could follow."""
    UNFINISHED = auto()


class CompletenessChecker:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sandbox = Sandbox("awbflow_ingress.hot_folder.jobs", limits)
        self._sandbox_turn = Lock()

    def look(self, path: Path) -> Completeness:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES)
            kind = _kind(head, path.suffix.lower())
            if kind in _END_MARKS and _END_MARKS[kind].search(tail):
                return Completeness.ENDED
            if len(head.strip(b"\0")) < _SHORTEST_SIGNATURE or (tail.endswith(_UNWRITTEN) and kind is not OLE):
                return Completeness.UNFINISHED
            if kind is MAIL:
                return _check_mail(head, tail)
            if size > self._limits.file_bytes or kind not in (PDF, ZIP, OLE, *PICTURES):
                return Completeness.WHOLE  # unchecked, but it is kept where its writer may go on
            with TemporaryFile() as copy:  # all sites share the sandbox, so it must not wait on a share
                file.seek(0)
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                with suppress(Failed), self._sandbox_turn:  # a failure of ours is for render to report
                    asked = {"kind": kind.name}
                    if not self._sandbox.run("is_whole", bool, asked, source=copy, steps=self._limits.pages):
                        return Completeness.UNFINISHED
        return Completeness.WHOLE

    def close(self) -> None:
        self._sandbox.close()


def _kind(head: bytes, suffix: str) -> FileKind | None:
    return kind_of(head) or (MAIL if suffix in MAIL.suffixes or _MAIL_HEADERS.match(head) else None)


def _check_mail(head: bytes, tail: bytes) -> Completeness:
    """Whether a mail is complete. One in parts closes with its boundary."""
    headers, *body = re.split(rb"\n\r?\n", head.lstrip(), maxsplit=1)
    if not body:
        return Completeness.UNFINISHED
    if not (boundary := _BOUNDARY.search(headers)):
        return Completeness.WHOLE
    return Completeness.ENDED if (boundary[1] or boundary[2]) + b"--" in tail else Completeness.UNFINISHED
