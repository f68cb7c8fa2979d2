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
from awbflow.domain.limits import Limits
from awbflow.domain.outcomes import Status
from awbflow_match import candidates, rules
from awbflow_ocr.reader import Reader
from awbflow_render.renderer import Renderer


@dataclass(frozen=True)
class Identified:
    file: str
    outcome: Recommendation
    pages: int = 0


class Identifier:
    def __init__(self, limits: Limits, listed: Set[str]) -> None:
        self._renderer = Renderer(limits)
        self._reader = Reader(limits)
        self._listed = listed

    def identify(self, name: str, original: BinaryIO) -> Identified:
        try:
            with scratch_file() as clean:
                readings = [text := self._renderer.render(original, clean)]
                if ocr_pages := [page.page for page in text.pages if page.needs_ocr]:
                    readings.append(self._reader.read(clean, ocr_pages))
        except Failed as failure:
            return Identified(name, Recommendation(Status.QUARANTINED, failure.reason))
        pages = len(text.pages)
        return Identified(name, rules.recommend(candidates.observe(name, readings), self._listed, pages), pages)

    def close(self) -> None:
        self._renderer.close()
        self._reader.close()


def identify_all(
    files: Sequence[Path], listed: Set[str], limits: Limits, workers: int
) -> Iterator[Identified | OSError]:
    """In the order given. A file that cannot be read from its disk gives the error."""
    idle: LifoQueue[Identifier] = LifoQueue()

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
            idle.put(ending.enter_context(closing(Identifier(limits, listed))))
        threads = ThreadPoolExecutor(workers)
        ending.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(identify, files)
