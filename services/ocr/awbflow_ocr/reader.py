"""Reads pages of a clean copy by OCR, in the sandbox."""

from collections.abc import Sequence
from typing import BinaryIO

from awbflow.domain.limits import Limits
from awbflow.domain.reading import PageReading, Reading
from awbflow.sandbox import Sandbox
from awbflow.sandbox.version import version_of

READER = "ppocr"

_REVISION = 1  # raise it when the same page would give another reading: stored ones are reused
_LIBRARIES = ("rapidocr", "onnxruntime", "opencv-python-headless", "numpy", "pymupdf-lite")  # the first: the models


class Reader:
    def __init__(self, limits: Limits) -> None:
        self._sandbox = Sandbox("awbflow_ocr.jobs", limits)
        self.version = version_of(_REVISION, _LIBRARIES, limits.page_pixels)

    def read(self, clean: BinaryIO, pages: Sequence[int]) -> Reading:
        """Read these pages, counted from 1, and no others."""
        readings = self._sandbox.run(
            "read", tuple[PageReading, ...], {"pages": list(pages)}, source=clean, steps=len(pages)
        )
        return Reading({READER: self.version}, readings)

    def close(self) -> None:
        self._sandbox.close()
