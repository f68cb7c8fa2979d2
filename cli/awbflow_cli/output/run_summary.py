"""The summary that `awbflow run` prints at its end."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, select

from awbflow.batches import batch_progress
from awbflow.batches.batch_progress import Progress
from awbflow.db import tables
from awbflow.decisions.results import Result
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.sites import Site
from awbflow.domain.targets import NEEDS_REVIEW, OUTPUT_FOLDERS, PENDING_PRINT, REJECTED

_MOST_NAMES = 10


@dataclass(frozen=True)
class Delivered:
    """Where the run's output is to be found."""

    places: dict[str, str]
    """By output folder. One is left out if no target takes it, or a file for it is still waiting."""
    batches: dict[str, Progress]
    """By name."""


def summary(
    results: Sequence[Result], seen_before: int, delivered: Delivered, results_file: Path, options: str, awbs: str
) -> Iterator[str]:
    """The summary's lines. `options` and `awbs` are what suggested commands need, as it is typed."""
    by_status: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_status[result.status].append(result)
    repeats = [result for result in by_status[Status.MATCHED] if len(result.duplicate_pages) == result.pages]
    filed = [result for result in by_status[Status.MATCHED] if len(result.duplicate_pages) < result.pages]

    yield _count(len(results), "file") + (
        f", {seen_before} of them already received by an earlier run" if seen_before else ""
    )
    yield from _section(f"Unpacked: {len(by_status[Status.EXPANDED])}", by_status[Status.EXPANDED])
    shipments = _count(len({filing.awb for result in filed for filing in result.filings}), "shipment")
    yield from _section(f"Matched: {_count(len(filed), 'file')} in {shipments}", filed)
    yield from _section(f"Repeats, not printed: {len(repeats)}", repeats, delivered.places.get(REJECTED))
    partly = [result for result in filed if result.duplicate_pages]
    yield from _section(f"Of the matched, kept without their repeated pages: {len(partly)}", partly)
    if repeats or partly:
        yield "\nawbflow explain names each repeated page's original, and awbflow release prints it after all."
    resends = [result for result in filed if any(filing.resend for filing in result.filings)]
    yield from _section(f"Of the matched, mostly sent before: {len(resends)}", resends)
    possible = [result for result in filed if result.possible_duplicate_pages]
    yield from _section(f"Of the matched, kept though they may be repeats: {len(possible)}", possible)
    causes = Counter(filing.unchecked for result in filed for filing in result.filings if filing.unchecked)
    for cause, count in causes.items():
        yield f"\nOf the matched, not fully screened for repeats ({cause}): {count}"
    for title, status in (("Need review", Status.NEEDS_REVIEW), ("Quarantined", Status.QUARANTINED)):
        yield from _section(f"{title}: {len(by_status[status])}", by_status[status], delivered.places.get(NEEDS_REVIEW))
    if by_status[Status.NEEDS_REVIEW]:
        yield "\nTo finish a case, decide it by its file's name, and run again:"
        yield f"  awbflow decide NAME --awb NUMBER{options}    (or --reject --why WORDS)"
        yield f"  awbflow run --awbs {awbs}{options}"
    yield from _section(f"Rejected by a person: {len(by_status[Status.REJECTED])}", by_status[Status.REJECTED])
    if erased := len(by_status[Status.ERASED]):
        yield f"\nErased earlier, and not taken again: {erased}"
    yield from _section(f"Not finished: {len(by_status[Status.PENDING])}", by_status[Status.PENDING])

    if batches := sorted(delivered.batches, key=lambda name: (len(name), name)):
        late = {name: one for name in batches if (one := delivered.batches[name]) < Progress.DELIVERED}
        place = None if late else delivered.places.get(PENDING_PRINT)
        yield f"\nBatches: {len(batches)}" + (f", as PDF and TIFF in {place}" if place else "")
        yield from _some([f"  {name}  {one.in_words}" for name, one in late.items()])
        yield from _some([f"  {name}" for name in batches if name not in late])
    yield f"\nEvery result: {results_file}"


def delivered_for(db: Connection, site: Site, home: Path, results: Sequence[Result]) -> Delivered:
    waiting = select(tables.actions.c.folder).filter_by(site=site.name, done_at=None).distinct()
    places = {}
    for folder in OUTPUT_FOLDERS.keys() - set(db.scalars(waiting)):
        taking = {name: one for name, one in site.targets.items() if OUTPUT_FOLDERS[folder].intersection(one.feeds)}
        paths = [str(home / one.path / folder) for name, one in site.folder_targets.items() if name in taking]
        paths += filter(None, (one.url_of(folder) for one in taking.values()))
        if paths:
            places[folder] = paths[0]
    names = {name for result in results for filing in result.filings for name in filing.batches}
    batch = tables.batches.c
    named = select(batch.name, batch_progress.of_pages_in(batch.id)).where(
        batch.site == site.name, batch.name.in_(names)
    )
    return Delivered(places, {name: Progress(progress) for name, progress in db.execute(named)})


def _section(title: str, results: Sequence[Result], copies: str | None = None) -> Iterator[str]:
    if not results:
        return
    yield f"\n{title}" + (f" (copies in {copies})" if copies else "")
    by_reason: dict[str | None, list[Result]] = defaultdict(list)
    for result in results:
        by_reason[result.reason].append(result)
    for reason, alike in by_reason.items():
        if reason:
            yield f"  {reason}: {Reason(reason).in_words}"
        yield from _some([_line(result) for result in alike])


def _line(result: Result) -> str:
    if result.reason and result.filings:
        return f"    {result.file} (meanwhile filed under {', '.join(one.awb for one in result.filings)})"
    return f"  {result.awb or ''}  {result.file}"


def _some(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_NAMES + 1:
        return lines
    return [*lines[:_MOST_NAMES], f"    and {len(lines) - _MOST_NAMES} more"]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
