"""Takes the archive's download apart and makes clean copies, in the sandbox."""

from collections.abc import Iterator
from enum import StrEnum
from typing import BinaryIO

from awbflow.archive.errors import bad_reply
from awbflow.domain.archive import Entry
from awbflow.domain.errors import Failed
from awbflow.domain.limits import MEGABYTE, Limits
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.version import version_of

_REVISION = 2  # raise it when the same file would give another clean copy: stored ones are reused


class MissingReason(StrEnum):
    """Why a download did not yield a document that the metadata lists."""

    MISSING = "missing"
    """It is absent, there twice or garbled. Another download may be better."""
    UNREADABLE = "unreadable"
    """It is locked or past a limit."""


Sizes = list[int | MissingReason]


class Opener:
    def __init__(self, limits: Limits) -> None:
        self._sandbox = Sandbox("awbflow_dedup.archive.jobs", limits)
        self._most_pages = limits.pages
        self.close = self._sandbox.close
        self.version = version_of(_REVISION, ("pymupdf-lite",), limits.file_bytes, limits.pages, limits.memory_bytes)

    def members(self, download: BinaryIO, wanted: list[Entry]) -> Iterator[tuple[Entry, BinaryIO | MissingReason]]:
        """Yields each wanted document as a scratch file, which lasts until the next, or says why it is missing."""
        arguments = {"wanted": wanted}
        with scratch_file() as packed:
            try:
                sizes = self._sandbox.run("unzip", Sizes, arguments, source=download, output=packed, steps=len(wanted))
            except Failed as failure:
                raise bad_reply(f"The ZIP file cannot be opened ({failure.reason}).") from None
            counts = [size for size in sizes if isinstance(size, int)]
            if len(sizes) != len(wanted) or min(counts, default=0) < 0 or sum(counts) > packed.tell():
                raise bad_reply("The ZIP file cannot be opened.")  # the child is not trusted
            packed.seek(0)
            for entry, size in zip(wanted, sizes, strict=True):
                if isinstance(size, MissingReason):
                    yield entry, size
                    continue
                with scratch_file() as content:
                    for start in range(0, size, MEGABYTE):
                        content.write(packed.read(min(MEGABYTE, size - start)))
                    yield entry, content

    def clean(self, document: BinaryIO, copy: BinaryIO) -> int:
        """Writes the clean copy and returns its page count. One that cannot be opened whole raises Failed."""
        return self._sandbox.run("clean", int, source=document, output=copy, steps=self._most_pages)
