"""The deep read, as a list of steps that can be broken off after any one and taken up again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import BinaryIO

from awbflow.domain.formats import DEFAULT_FORMATS
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Reason
from awbflow.domain.reading import TESSERACT, Depth, LooseEnd, PageReading, Reading
from awbflow.infra.disk import scratch_file
from awbflow.infra.sandbox import Sandbox
from awbflow_ocr import tesseract
from awbflow_ocr.tesseract import LineCrop
from awbflow_ocr.versions import reader_versions

_LOOSE_ENDS_A_STEP = 6


@dataclass(frozen=True)
class Request:
    loose_ends: Sequence[LooseEnd]
    pages: Sequence[int]
    formats: Sequence[str] = DEFAULT_FORMATS

    def steps(self) -> list[tuple[int, list[LooseEnd]]]:
        """The steps, loose ends first. Each is a page with some of them, or with none for the whole page."""
        steps = []
        for page, group in groupby(sorted(self.loose_ends, key=lambda end: end.page), lambda end: end.page):
            ends = list(group)
            steps += [
                (page, ends[start : start + _LOOSE_ENDS_A_STEP]) for start in range(0, len(ends), _LOOSE_ENDS_A_STEP)
            ]
        return steps + [(page, []) for page in self.pages]


@dataclass(frozen=True)
class Progress:
    done: tuple[PageReading, ...] = ()
    """One for each step so far."""
    seconds: float = 0


class DeepReader:
    def __init__(self, limits: Limits, sandbox: Sandbox | None = None) -> None:
        """It may share the `sandbox` of a fast reader that is never at work at the same time."""
        self._limits = limits
        self._sandbox = sandbox or Sandbox("awbflow_ocr.jobs", limits)

    @property
    def versions(self) -> dict[str, str]:
        return reader_versions(self._limits) | {TESSERACT: tesseract.version()}

    def read(self, clean: BinaryIO, request: Request, seconds: float) -> Reading:
        return self.reading(request, self.advance(clean, request, Progress(), seconds))

    def advance(self, clean: BinaryIO, request: Request, progress: Progress, seconds: float) -> Progress:
        """Take further steps until they or the seconds run out. It always takes at least one."""
        started, done = time.monotonic(), list(progress.done)
        for page, loose_ends in request.steps()[len(done) :]:
            done.append(self._step(clean, page, loose_ends, request.formats))
            if time.monotonic() - started >= seconds:
                break
        return Progress(tuple(done), progress.seconds + time.monotonic() - started)

    def reading(self, request: Request, progress: Progress) -> Reading:
        """Merges the steps done so far into one reading, which says so if it is incomplete."""
        pages: dict[int, PageReading] = {}
        for step in progress.done:
            before = pages.get(step.page, replace(step, lines=(), corrected=()))
            pages[step.page] = replace(
                step, lines=before.lines + step.lines, corrected=before.corrected + step.corrected
            )
        depth = Depth.WHOLE_PAGES if request.pages else Depth.LOOSE_ENDS
        shortfall = Reason.PROCESSING_INCOMPLETE if len(progress.done) < len(request.steps()) else None
        return Reading(self.versions, tuple(pages.values()), depth, shortfall)

    def close(self) -> None:
        self._sandbox.close()

    def _step(self, clean: BinaryIO, page: int, loose_ends: list[LooseEnd], formats: Sequence[str]) -> PageReading:
        arguments = {"page": page, "loose_ends": loose_ends, "formats": list(formats)}
        with scratch_file() as pixels:
            read, cuttings = self._sandbox.run(
                "read_deeply", tuple[PageReading, list[LineCrop]], arguments, source=clean, output=pixels
            )
            return replace(read, lines=(*read.lines, *tesseract.read(cuttings, pixels, self._limits.seconds)))
