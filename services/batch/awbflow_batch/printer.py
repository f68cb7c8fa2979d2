"""Builds a batch's PDF and TIFF from covers and clean copies, which are parsed only in the sandbox."""

import io
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, BinaryIO

from awbflow.domain.errors import Failed, Unavailable
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.sandbox import Sandbox
from awbflow_batch.cover import Cover, draw_cover
from awbflow_batch.tiff import appending


@dataclass(frozen=True, slots=True)
class Part:
    open: Callable[[], AbstractContextManager[BinaryIO]]
    """Opens a clean copy."""
    pages: Sequence[int]
    """Counted from 1."""
    submission_id: str = ""


@dataclass(frozen=True, slots=True)
class Section:
    cover: Cover
    parts: Sequence[Part]


class Unprintable(Failed):
    """One part is at fault, and the batch can be built without it."""

    def __init__(self, reason: Reason, part: Part) -> None:
        super().__init__(reason)
        self.part = part


class Printer:
    def __init__(self, limits: Limits) -> None:
        self._sandbox = Sandbox("awbflow_batch.jobs", limits)

    def build(self, sections: Sequence[Section], pdf: BinaryIO, tiff: BinaryIO) -> None:
        """Nothing is written to either file until every part has been printed."""
        try:
            with tempfile.TemporaryFile() as pieces, tempfile.TemporaryFile() as frames:
                with appending(frames) as add_frame:
                    sizes = self._print_sections(sections, pieces, add_frame)
                pages = self._sandbox.run("join", int, {"sizes": sizes}, source=pieces, output=pdf, steps=len(sizes))
                if pages != sum(1 + sum(len(part.pages) for part in section.parts) for section in sections):
                    raise Failed(Reason.PROCESSING_FAILED)
                frames.seek(0)
                shutil.copyfileobj(frames, tiff)
                tiff.flush()
        except OSError as error:
            raise Unavailable(f"the batch cannot be written: {error.strerror or type(error).__name__}") from error

    def close(self) -> None:
        self._sandbox.close()

    def _print_sections(
        self, sections: Sequence[Section], pieces: IO[bytes], add_frame: Callable[[bytes], None]
    ) -> list[int]:
        sizes = []
        for section in sections:
            sizes.append(self._print(io.BytesIO(draw_cover(section.cover)), [1], pieces, add_frame))
            for part in section.parts:
                if not part.pages:
                    continue
                try:
                    with part.open() as clean:
                        sizes.append(self._print(clean, part.pages, pieces, add_frame))
                except Failed as error:
                    raise Unprintable(error.reason, part) from error
        return sizes

    def _print(
        self, source: BinaryIO, pages: Sequence[int], pieces: IO[bytes], add_frame: Callable[[bytes], None]
    ) -> int:
        """Add the pages' frames to the TIFF, and a PDF of them to `pieces`. Returns that PDF's size."""
        with tempfile.TemporaryFile() as output:
            sizes = self._sandbox.run(
                "excerpt", list[int], {"pages": list(pages)}, source=source, output=output, steps=len(pages)
            )
            output.seek(0)
            for size in sizes:
                add_frame(output.read(size))
            start = pieces.tell()
            shutil.copyfileobj(output, pieces)
            return pieces.tell() - start
