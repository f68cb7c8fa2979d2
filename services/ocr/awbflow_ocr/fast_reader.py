"""The fast read of a clean copy's pages, in the sandbox."""

from collections.abc import Sequence
from typing import BinaryIO

from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.limits import Limits
from awbflow.domain.reading import Depth, PageReading, Reading
from awbflow.infra.sandbox import Sandbox
from awbflow_ocr.versions import reader_versions


class FastReader:
    def __init__(self, limits: Limits) -> None:
        self.sandbox = Sandbox("awbflow_ocr.jobs", limits)
        self.versions = reader_versions(limits)

    def read(
        self,
        clean: BinaryIO,
        pages: Sequence[int],
        formats: Sequence[str] = DEFAULT_FORMATS,
        text: Reading | None = None,
    ) -> Reading:
        """Read these pages, counted from 1, and no others. Render's `text` may say that parts of one are enough."""
        parts = {page.page: page.unread for page in (text.pages if text else ())}
        arguments = {"pages": [(page, parts.get(page, ())) for page in pages], "formats": list(formats)}
        readings = self.sandbox.run("read", tuple[PageReading, ...], arguments, source=clean, steps=len(pages))
        return Reading(self.versions, readings, Depth.FAST)

    def close(self) -> None:
        self.sandbox.close()
