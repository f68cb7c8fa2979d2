"""Makes a file's clean copy and reads its text and barcodes, in the sandbox."""

from dataclasses import replace
from typing import BinaryIO

from awbflow.domain.errors import BadDocument
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import BARCODE, TEXT, PageReading, Reading
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox import Sandbox
from awbflow.infra.sandbox.version import version_of
from awbflow_render.office.converter import Converter, left_out_of, may_be_office
from awbflow_render.office.stored import StoredConversion

_REVISION = 8  # raise it when the same file would give another clean copy or reading: stored ones are reused
_LIBRARIES = ("pymupdf-lite", "pillow", "pi-heif", "opencv-python-headless", "zxing-cpp")


class Renderer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._sandbox = Sandbox("awbflow_render.jobs", limits)
        self.converter = Converter(limits)
        self.version = version_of(_REVISION, _LIBRARIES, limits.file_bytes, limits.pages, limits.memory_bytes)

    def render(self, source: BinaryIO, clean: BinaryIO) -> Reading:
        """Write the clean copy to `clean`. A file that can't be opened whole raises BadDocument and writes nothing."""
        pages, shortfall, has_attachments = self._sandbox.run(
            "render",
            tuple[tuple[PageReading, ...], Reason | None, bool],
            source=source,
            source_limit=self._limits.file_bytes,
            output=clean,
            steps=3 * self._limits.pages,  # a page may be converted, is checked for a negative, and is then read
        )
        readers = {TEXT} | {BARCODE for page in pages for line in page.lines if line.reader == BARCODE}
        versions = dict.fromkeys(sorted(readers), self.version)
        return Reading(versions, pages, shortfall=shortfall, has_attachments=has_attachments)

    def render_if_document(
        self, source: BinaryIO, clean: BinaryIO, stored: StoredConversion | None = None
    ) -> Reading | None:
        """As `render`, and for Office files too. None for any other kind of file, which may be a container."""
        try:
            return self.render(source, clean)
        except BadDocument as refused:
            if refused.reason is not Reason.NOT_A_DOCUMENT:
                raise
        if not may_be_office(source):
            return None
        with scratch_file() as pdf:
            if not (stored and stored.load(pdf)):
                if not self.converter.convert(source, pdf):
                    return None
                if stored:
                    stored.save(pdf)
            return replace(self.render(pdf, clean), skipped=tuple((one.name, one.why) for one in left_out_of(pdf)))

    def close(self) -> None:
        self._sandbox.close()
        self.converter.close()
