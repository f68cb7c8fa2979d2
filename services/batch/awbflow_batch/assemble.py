"""Builds a batch's PDF and TIFF from covers and clean copies, which are parsed only in the sandbox."""

import io
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from queue import LifoQueue
from typing import IO, Annotated, BinaryIO, NamedTuple

from msgspec import Meta

from awbflow.domain.errors import Failed
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.printing import Paper, Tones
from awbflow.domain.sheet_layout import MOST_SHEETS
from awbflow.infra.disk import disk_outages
from awbflow.infra.objects.port import MissingObject
from awbflow.infra.sandbox import Sandbox
from awbflow_batch.cover import Cover, draw_cover
from awbflow_batch.tiff import appending

PARALLEL_SANDBOXES = 2
"""Sandbox children that draw one batch's pages side by side."""
_PAGES_A_PIECE = 8
_PIECES_AHEAD = 16  # each holds a file open

SheetCounts = dict[tuple[str, int], int]
"""By submission and page."""


class _Printed(NamedTuple):
    frame_sizes: list[int]
    sheets_needed: list[Annotated[int, Meta(ge=1, le=MOST_SHEETS)]]


@dataclass(frozen=True, slots=True)
class Part:
    open: Callable[[], AbstractContextManager[BinaryIO]]
    """Opens a clean copy."""
    pages: Sequence[int]
    """Counted from 1. A long page is listed once for each sheet that it gets."""
    submission_id: str = ""
    """Empty for a cover."""


@dataclass(frozen=True, slots=True)
class Section:
    cover: Cover
    parts: Sequence[Part]


class Unprintable(Failed):
    """One part is at fault, and the batch can be built without it."""

    def __init__(self, reason: Reason, part: Part) -> None:
        super().__init__(reason)
        self.part = part


class Assembler:
    def __init__(self, limits: Limits) -> None:
        self._threads = ThreadPoolExecutor(PARALLEL_SANDBOXES, "printer")
        self._idle: LifoQueue[Sandbox] = LifoQueue()
        for _ in range(PARALLEL_SANDBOXES):
            self._idle.put(Sandbox("awbflow_batch.jobs", limits))

    def build(self, sections: Sequence[Section], tones: Tones, pdf: BinaryIO, tiff: BinaryIO) -> SheetCounts:
        """Writes both files, with every page on the covers' paper. Returns how many sheets each page needs.

        `tiff` must be empty and readable too. After a failure it holds the pages so far.
        """
        pieces, paper = list(_pieces(sections)), sections[0].cover.paper
        with disk_outages("the batch cannot be written"), tempfile.TemporaryFile() as pdfs:
            parts, needed = [], SheetCounts()
            with appending(tiff) as add_frame, closing(self._print_all(pieces, paper, tones)) as printed:
                for piece, (output, (frames, counts)) in zip(pieces, printed, strict=True):
                    keys = dict.fromkeys((piece.submission_id, page) for page in piece.pages)
                    needed.update(zip(keys, counts, strict=True))
                    for size in frames:
                        add_frame(output.read(size))
                    start = pdfs.tell()
                    shutil.copyfileobj(output, pdfs)
                    parts.append((pdfs.tell() - start, None))
            with self._sandbox() as sandbox:
                pages = sandbox.run("merge", int, {"parts": parts}, source=pdfs, output=pdf, steps=len(parts))
        if pages != sum(len(piece.pages) for piece in pieces):
            raise Failed(Reason.PROCESSING_FAILED)
        return needed

    def excerpt(self, clean: BinaryIO, pages: Sequence[int], output: IO[bytes]) -> None:
        """Writes a PDF of these pages, at their own sizes."""
        with self._sandbox() as sandbox:
            sandbox.run("excerpt", int, {"pages": list(pages)}, source=clean, output=output, steps=len(pages))

    def close(self) -> None:
        self._threads.shutdown()
        for sandbox in self._idle.queue:
            sandbox.close()

    def _print_all(
        self, pieces: Sequence[Part], paper: Paper, tones: Tones
    ) -> Generator[tuple[IO[bytes], _Printed], None, None]:
        """Draws the pieces in parallel, and yields them in order. Each file lasts until the next is asked for."""
        ahead: deque[tuple[IO[bytes], Future[_Printed]]] = deque()
        waiting = iter(pieces)
        try:
            for _ in pieces:
                for piece in islice(waiting, _PIECES_AHEAD - len(ahead)):
                    output = tempfile.TemporaryFile()  # noqa: SIM115
                    ahead.append((output, self._threads.submit(self._print, piece, paper, tones, output)))
                yield ahead[0][0], ahead[0][1].result()
                ahead.popleft()[0].close()
        finally:
            wait([printing for _, printing in ahead if not printing.cancel()])
            for unread, _ in ahead:
                unread.close()

    def _print(self, piece: Part, paper: Paper, tones: Tones, output: IO[bytes]) -> _Printed:
        # A negative is drawn, corrected and drawn again.
        arguments, steps = {"pages": list(piece.pages), "paper": paper, "tones": tones}, 3 * len(piece.pages)
        try:
            with piece.open() as clean, self._sandbox() as sandbox:
                printed = sandbox.run("print_pages", _Printed, arguments, source=clean, output=output, steps=steps)
        except (Failed, MissingObject) as error:
            if not piece.submission_id:
                raise
            raise Unprintable(error.reason if isinstance(error, Failed) else Reason.PRINT_FAILED, piece) from error
        output.seek(0)
        return printed

    @contextmanager
    def _sandbox(self) -> Iterator[Sandbox]:
        sandbox = self._idle.get()
        try:
            yield sandbox
        finally:
            self._idle.put(sandbox)


def _pieces(sections: Sequence[Section]) -> Iterator[Part]:
    for section in sections:
        yield Part(partial(_drawn, section.cover), [1])
        for part in section.parts:
            pages: tuple[int, ...] = ()
            for _, sheets in groupby(part.pages):
                if len(pages) >= _PAGES_A_PIECE:
                    yield replace(part, pages=pages)
                    pages = ()
                pages += tuple(sheets)
            yield replace(part, pages=pages)


def _drawn(cover: Cover) -> io.BytesIO:
    return io.BytesIO(draw_cover(cover))
