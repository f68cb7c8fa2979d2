"""Identifies files by calling render, OCR and match directly, with no database or store between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from os import SEEK_END
from pathlib import Path
from queue import LifoQueue
from shutil import copyfileobj
from typing import BinaryIO

import structlog

from awbflow.domain.calibration import SHIPPED, Calibrator
from awbflow.domain.containers import Member, UnpackBudget, subjects
from awbflow.domain.decisions import Recommendation
from awbflow.domain.errors import BadDocument, Failed, Refused
from awbflow.domain.families import (
    MOST_IN_A_FAMILY,
    NO_CONTEXT,
    Context,
    Progress,
    Relatives,
    Round,
    family_of,
    nearest,
)
from awbflow.domain.filenames import base_name, folder_path
from awbflow.domain.ids import derived_id, new_id
from awbflow.domain.limits import MEGABYTE
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Policy, Rules
from awbflow.domain.reading import Depth, Reading
from awbflow.domain.shipment_list import AwbList
from awbflow.infra.disk import scratch_file
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import logs
from awbflow.sites import calibrators
from awbflow_match.evidence import Evidence
from awbflow_match.extract.observe import observe
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rounds import RelativesAt, next_step, unread
from awbflow_match.rules.policy_gate import Terms
from awbflow_match.rules.recommend import ReadMore
from awbflow_ocr.deep_reader import DeepReader, Request
from awbflow_ocr.fast_reader import FastReader
from awbflow_render.containers.unpacker import Unpacker, members_of
from awbflow_render.office.stored import InScratchFile
from awbflow_render.renderer import Renderer

log = structlog.get_logger()


@dataclass
class Identified:
    file: str
    parent: "Identified | None" = None
    subject: str | None = None
    context: Context = NO_CONTEXT
    id: str = field(default_factory=new_id)
    outcome: Recommendation = field(default_factory=lambda: Recommendation(Status.PENDING))
    pages: int = 0

    @property
    def nesting(self) -> int:
        return self.parent.nesting + 1 if self.parent else 0


@dataclass
class _Paperwork:
    """A file that is no container, on its way to a decision."""

    file: Identified
    progress: Progress
    readings: list[Reading] = field(default_factory=list)
    sets: dict[str, Evidence] = field(default_factory=dict)
    span: tuple[int, int] = 0, 0
    """Where its clean copy is kept while it waits, since a ZIP file may have more members than we may open files."""

    def end_in(self, outcome: Recommendation) -> None:
        self.file.outcome, self.readings = outcome, []
        self.progress = replace(self.progress, status=outcome.status, reason=outcome.reason)


class _Arrival:
    """A file with all that comes out of it."""

    def __init__(self, waiting_copies: BinaryIO) -> None:
        self.waiting_copies = waiting_copies
        self.files: list[Identified] = []
        self.unpacked: list[Member] = []
        self.paperwork: dict[str, _Paperwork] = {}
        self._members: defaultdict[tuple[str, ...], list[_Paperwork]] = defaultdict(list)

    def add(self, one: _Paperwork) -> None:
        self.paperwork[one.file.id] = one
        self._members[one.progress.family,].append(one)
        self._members[one.progress.family, one.progress.folder].append(one)

    def relatives_at(self, one: _Paperwork, rules: Rules, due: Round) -> dict[str, Evidence] | None:
        own = one.progress
        others = nearest(own, self._progress_in(own.family), partial(self._progress_in, own.family, own.folder))
        carrier = self.paperwork[own.carrier].progress if own.carrier else None
        if any(other and other.status == Status.PENDING and other.round < due for other in (*(others or ()), carrier)):
            return None
        found = Relatives.at_the_end_of(due, others, self.files[0].id, carrier)
        read = {other: self.paperwork[other].sets[set_id] for other, set_id in found.sets.items()}
        return read | {other: unread(rules, why) for other, why in found.unread.items()}

    def _progress_in(self, *place: str) -> list[Progress]:
        return [one.progress for one in self._members[place][: MOST_IN_A_FAMILY + 1]]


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

    def identify(self, name: str, original: BinaryIO, folder: str = "") -> list[Identified]:
        """Identifies the file, and then any members."""
        file = Identified(name, context=Context(folder_path(folder)))
        with scratch_file() as waiting_copies:
            arrival = _Arrival(waiting_copies)
            self._open(arrival, _Paperwork(file, Progress(file.id, file.id, "")), original)
            while waiting := [one for one in arrival.paperwork.values() if one.progress.status == Status.PENDING]:
                for one in waiting:
                    self._resume(arrival, one)
        return arrival.files

    def close(self) -> None:
        for sandboxed in (self._renderer, self._unpacker, self._reader):
            sandboxed.close()

    def _open(self, arrival: _Arrival, one: _Paperwork, original: BinaryIO, refusal: Reason | None = None) -> None:
        """Takes a document as far as it gets without its relatives, or opens a container's members."""
        arrival.files.append(one.file)
        with scratch_file() as converted:
            if self._take(arrival, one, original, InScratchFile(converted), refusal):
                self._expand(arrival, one, converted if converted.tell() else original, is_carrier=True)

    def _take(
        self, arrival: _Arrival, one: _Paperwork, original: BinaryIO, converted: InScratchFile, refusal: Reason | None
    ) -> bool:
        """Returns whether it is a document with files attached."""
        has_attachments = False
        try:
            if refusal:
                raise BadDocument(refusal)
            with scratch_file() as clean:
                if (text := self._renderer.render_if_document(original, clean, converted)) is None:
                    self._expand(arrival, one, original)
                    return False
                one.readings, one.file.pages = [text], len(text.pages)
                has_attachments = text.has_attachments
                self._advance(one, clean, (lambda _: None) if one.file.parent or has_attachments else None)
                if one.readings and any(page.needs_ocr for page in text.pages):
                    clean.seek(0)
                    start = arrival.waiting_copies.seek(0, SEEK_END)
                    copyfileobj(clean, arrival.waiting_copies)
                    one.span = start, arrival.waiting_copies.tell()
        except Failed as failure:
            one.end_in(_quarantined(failure))
        arrival.add(one)
        return has_attachments

    def _expand(
        self, arrival: _Arrival, container: _Paperwork, original: BinaryIO, *, is_carrier: bool = False
    ) -> None:
        file, unpacked = container.file, arrival.unpacked
        room = UnpackBudget.within(
            self._unpacker.limits, file.nesting, len(unpacked), sum(one.size for one in unpacked)
        )
        with scratch_file() as packed:
            if is_carrier:
                contents = self._unpacker.unpack_attachments(original, room, packed)
            else:
                contents = self._unpacker.unpack(original, room, packed, self._terms.policy.mail.print_text)
                file.outcome = contents.outcome
            unpacked += contents.members
            mails = [derived_id(file.id, "mail", at) for at in range(len(contents.mails))]
            for at, (member, content) in enumerate(members_of(contents, packed)):
                if is_carrier:
                    context = file.context.of_attachment(file.id, at, member.page)
                else:
                    context = file.context.of_member(file.file, member, contents.texts, mails)
                inner = Identified(member.name, file, subjects(file.subject, member.subject), context)
                family = family_of(file.id, container.progress.family, file.subject, member.subject, file.context)
                progress = Progress(inner.id, family, derived_id(file.id, member.folder), came_with=context.stored)
                self._open(arrival, _Paperwork(inner, progress), content, member.refusal)

    def _resume(self, arrival: _Arrival, one: _Paperwork) -> None:
        start, end = one.span
        with scratch_file() as clean:
            arrival.waiting_copies.seek(start)
            for at in range(start, end, MEGABYTE):
                clean.write(arrival.waiting_copies.read(min(MEGABYTE, end - at)))
            clean.flush()
            try:
                self._advance(one, clean, partial(arrival.relatives_at, one, self._rules))
            except Failed as failure:
                one.end_in(_quarantined(failure))

    def _advance(self, one: _Paperwork, clean: BinaryIO, relatives_at: RelativesAt | None) -> None:
        """Reads and judges, until it is decided or must wait for its relatives."""
        file, terms = one.file, replace(self._terms, submission_id=one.file.id)
        while True:
            if (set_id := str(len(one.readings))) not in one.sets:
                one.sets[set_id] = observe(file.file, one.readings, self._rules, file.subject, context=file.context)
            reached = one.progress.round_with(set_id)
            step = next_step(one.sets[set_id], lambda _: self._listing, terms, relatives_at, reached)
            one.progress = one.progress.having_reached(step.reached, set_id, needs_relatives=step.needs_relatives)
            if not isinstance(step.outcome, ReadMore):
                break
            one.readings.append(self._read(clean, step.outcome, one.readings[0]))
        if step.outcome:
            one.end_in(step.outcome)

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
    files: Mapping[Path, str], listed: AwbList, terms: Terms, settings: Settings, workers: int
) -> Iterator[Identified | OSError]:
    """Identifies files, each with its folder, in parallel and in order. One that cannot be read gives its error."""
    logs.configure("warning", as_json=False)
    idle: LifoQueue[Identifier] = LifoQueue()
    listing = ListSnapshot.of(listed)

    def identify(path: Path) -> Sequence[Identified | OSError]:
        identifier = idle.get()
        try:
            with path.open("rb") as original:
                return identifier.identify(base_name(path.name), original, files[path])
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


def _quarantined(failure: Failed) -> Recommendation:
    if not isinstance(failure, BadDocument):
        log.warning("attempt_failed", reason=failure.reason.value, error=logs.describe(failure))
    return Recommendation(Status.QUARANTINED, failure.reason)
