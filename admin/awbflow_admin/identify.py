"""Identifies files by calling render, OCR and match directly, with no database or store between them."""

from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from queue import LifoQueue
from typing import BinaryIO

from awbflow.domain.calibration import SHIPPED, Calibrator
from awbflow.domain.containers import Member, UnpackBudget, subjects
from awbflow.domain.decisions import Recommendation
from awbflow.domain.errors import Failed, Refused
from awbflow.domain.filenames import base_name
from awbflow.domain.ids import new_id
from awbflow.domain.outcomes import Status
from awbflow.domain.policy import Policy
from awbflow.domain.reading import Depth, Reading
from awbflow.infra.disk import scratch_file
from awbflow.infra.settings import Settings
from awbflow.sites import calibrators
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.policy_gate import Terms, judge
from awbflow_match.rules.recommend import ReadMore
from awbflow_ocr.deep_reader import DeepReader, Request
from awbflow_ocr.fast_reader import FastReader
from awbflow_render.containers.unpacker import Unpacker, members_of
from awbflow_render.renderer import Renderer


@dataclass(frozen=True)
class Identified:
    file: str
    parent: "Identified | None" = None
    subject: str | None = None
    id: str = field(default_factory=new_id)
    outcome: Recommendation = field(default_factory=lambda: Recommendation(Status.PENDING))
    pages: int = 0

    @property
    def nesting(self) -> int:
        return self.parent.nesting + 1 if self.parent else 0


class Identifier:
    def __init__(self, settings: Settings, terms: Terms, listing: ListSnapshot) -> None:
        self._renderer = Renderer(settings.limits)
        self._unpacker = Unpacker(settings.limits)
        self._reader = FastReader(settings.limits)
        self._deep_reader = DeepReader(settings.limits, self._reader.sandbox)
        self._deep_seconds = settings.deep_total_seconds
        self._terms = terms
        self._rules = terms.policy.numbers
        self._listing = listing

    def identify(self, name: str, original: BinaryIO) -> list[Identified]:
        """Identifies the file, and then any members."""
        return list(self._identify(Identified(name), original, unpacked=[]))

    def close(self) -> None:
        for sandboxed in (self._renderer, self._unpacker, self._reader):
            sandboxed.close()

    def _identify(self, file: Identified, original: BinaryIO, unpacked: list[Member]) -> Iterator[Identified]:
        try:
            yield from self._decide(file, original) or self._expand(file, original, unpacked)
        except Failed as failure:
            yield replace(file, outcome=Recommendation(Status.QUARANTINED, failure.reason))

    def _decide(self, file: Identified, original: BinaryIO) -> list[Identified]:
        """Renders, reads and decides a document. Returns nothing for what may be a container."""
        with scratch_file() as clean:
            if (text := self._renderer.render_if_document(original, clean)) is None:
                return []
            readings, terms = [text], replace(self._terms, submission_id=file.id)
            while isinstance(
                step := judge(observe(file.file, readings, self._rules, file.subject), self._listing, terms), ReadMore
            ):
                readings.append(self._read(clean, step, text))
        return [replace(file, outcome=step, pages=len(text.pages))]

    def _expand(self, file: Identified, original: BinaryIO, unpacked: list[Member]) -> Iterator[Identified]:
        room = UnpackBudget.within(
            self._unpacker.limits, file.nesting, len(unpacked), sum(one.size for one in unpacked)
        )
        with scratch_file() as packed:
            contents = self._unpacker.unpack(original, room, packed)
            unpacked += contents.members
            yield replace(file, outcome=contents.outcome)
            for member, content in members_of(contents, packed):
                inner = Identified(member.name, file, subjects(file.subject, member.subject))
                if member.refusal:
                    yield replace(inner, outcome=Recommendation(Status.QUARANTINED, member.refusal))
                else:
                    yield from self._identify(inner, content, unpacked)

    def _read(self, clean: BinaryIO, more: ReadMore, text: Reading) -> Reading:
        if more.depth is Depth.FAST:
            return self._reader.read(clean, more.pages, self._rules.formats, text)
        return self._deep_reader.read(
            clean, Request(more.loose_ends, more.pages, self._rules.formats), self._deep_seconds
        )


def terms_of(policy: Policy, calibrator: Calibrator | None = None) -> Terms:
    """What to decide by: the policy, and the given calibrator or else the shipped one."""
    if calibrator is None and policy.automation.calibrator not in (SHIPPED, calibrators.shipped().id):
        raise Refused(
            f"Calibrator {policy.automation.calibrator} is kept by its site, and this command has no site. "
            "awbflow evaluate takes it as a file, with --calibrator."
        )
    return Terms(policy, calibrator or calibrators.shipped())


def identify_all(
    files: Sequence[Path], listed: Set[str], terms: Terms, settings: Settings, workers: int
) -> Iterator[Identified | OSError]:
    """Identifies files in parallel, and yields in the order given. One that cannot be read gives its error."""
    idle: LifoQueue[Identifier] = LifoQueue()
    listing = ListSnapshot(listed)

    def identify(path: Path) -> Sequence[Identified | OSError]:
        identifier = idle.get()
        try:
            with path.open("rb") as original:
                return identifier.identify(base_name(path.name), original)
        except OSError as error:
            return [error]
        finally:
            idle.put(identifier)

    with ExitStack() as ending:
        for _ in range(workers):
            idle.put(ending.enter_context(closing(Identifier(settings, terms, listing))))
        threads = ThreadPoolExecutor(workers)
        ending.callback(threads.shutdown, cancel_futures=True)
        yield from chain.from_iterable(threads.map(identify, files))
