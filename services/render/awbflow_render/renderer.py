"""Makes a file's clean copy and reads its text and barcodes, in the sandbox."""

from typing import BinaryIO

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import BARCODE, TEXT, PageReading, Reading
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.version import version_of

_REVISION = 8  # raise it when the same file would give another clean copy or reading: stored ones are reused
_LIBRARIES = ("pymupdf-lite", "pillow", "opencv-python-headless", "zxing-cpp")


class Renderer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sandbox = Sandbox("awbflow_render.jobs", limits)
        self.version = version_of(_REVISION, _LIBRARIES, limits.file_bytes, limits.pages, limits.memory_bytes)

    def render(self, source: BinaryIO, clean: BinaryIO) -> Reading:
        """Write the clean copy to `clean`. A file that can't be opened whole raises BadDocument and writes nothing."""
        pages, shortfall, has_attachments = self._sandbox.run(
            "render",
            tuple[tuple[PageReading, ...], Reason | None, bool],
            source=source,
            source_limit=self._limits.file_bytes,
            output=clean,
            steps=2 * self._limits.pages,  # a page may be converted, and then read
        )
        readers = {TEXT} | {BARCODE for page in pages for line in page.lines if line.reader == BARCODE}
        versions = dict.fromkeys(sorted(readers), self.version)
        return Reading(versions, pages, shortfall=shortfall, has_attachments=has_attachments)

    def render_if_document(self, source: BinaryIO, clean: BinaryIO) -> Reading | None:
        """As `render`, but None for any other kind of file, which may be a container."""
        try:
            return self.render(source, clean)
        except BadDocument as refused:
            if refused.reason is Reason.NOT_A_DOCUMENT:
                return None
            raise

    def close(self) -> None:
        self._sandbox.close()
