"""Render, OCR and match called directly, with no database or store between them."""

from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from typing import BinaryIO

from awbflow.disk import scratch_file
from awbflow.domain.decisions import Recommendation
from awbflow.domain.errors import Failed
from awbflow.domain.filenames import base_name
from awbflow.domain.outcomes import Status
from awbflow.domain.reading import Depth, Reading
from awbflow.domain.sites import Rules
from awbflow.settings import Settings
from awbflow_match.listing import Listing
from awbflow_match.observing import observe
from awbflow_match.rules import ReadMore, recommend
from awbflow_ocr.deep import DeepReader, Request
from awbflow_ocr.reader import Reader
from awbflow_render.renderer import Renderer


@dataclass(frozen=True)
class Identified:
    file: str
    outcome: Recommendation
    pages: int = 0


class Identifier:
    def __init__(self, settings: Settings, rules: Rules, listing: Listing) -> None:
        self._renderer = Renderer(settings.limits)
        self._reader = Reader(settings.limits)
        self._deep_reader = DeepReader(settings.limits)
        self._deep_seconds = settings.deep_total_seconds
        self._rules = rules
        self._listing = listing

    def identify(self, name: str, original: BinaryIO) -> Identified:
        try:
            with scratch_file() as clean:
                readings = [text := self._renderer.render(original, clean)]
                while isinstance(step := recommend(observe(name, readings, self._rules), self._listing), ReadMore):
                    readings.append(self._read(clean, step))
        except Failed as failure:
            return Identified(name, Recommendation(Status.QUARANTINED, failure.reason))
        return Identified(name, step, len(text.pages))

    def close(self) -> None:
        self._renderer.close()
        self._reader.close()
        self._deep_reader.close()

    def _read(self, clean: BinaryIO, more: ReadMore) -> Reading:
        if more.depth is Depth.FAST:
            return self._reader.read(clean, more.pages, self._rules.formats)
        return self._deep_reader.read(
            clean, Request(more.loose_ends, more.pages, self._rules.formats), self._deep_seconds
        )


def identify_all(
    files: Sequence[Path], listed: Set[str], rules: Rules, settings: Settings, workers: int
) -> Iterator[Identified | OSError]:
    """In the order given. A file that cannot be read from its disk gives the error."""
    idle: LifoQueue[Identifier] = LifoQueue()
    listing = Listing(listed)

    def identify(path: Path) -> Identified | OSError:
        identifier = idle.get()
        try:
            with path.open("rb") as original:
                return identifier.identify(base_name(path.name), original)
        except OSError as error:
            return error
        finally:
            idle.put(identifier)

    with ExitStack() as ending:
        for _ in range(workers):
            idle.put(ending.enter_context(closing(Identifier(settings, rules, listing))))
        threads = ThreadPoolExecutor(workers)
        ending.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(identify, files)
