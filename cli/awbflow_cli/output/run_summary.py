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
from awbflow.domain.decisions import Disposition
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.sites import Site
from awbflow.domain.targets import NEEDS_REVIEW, OUTPUT_FOLDERS, PENDING_PRINT, REJECTED
from awbflow.domain.wording import counted, numbered

_MOST_NAMES = 10
_UNPRINTED = {
    Disposition.BLANK: "blank",
    Disposition.OLD_COVER: "our old cover",
    Disposition.LEFT_OUT: "by a person",
    Disposition.NOT_PRINTED: "kept without printing",
}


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
    repeats = [result for result in by_status[Status.MATCHED] if result.filings and not _has_new_pages(result)]
    filed = list(filter(_has_new_pages, results))

    yield _count(len(results), "file") + (
        f", {seen_before} of them already received by an earlier run" if seen_before else ""
    )
    yield from _section(f"Unpacked: {len(by_status[Status.EXPANDED])}", by_status[Status.EXPANDED])
    shipments = _count(len({filing.awb for result in filed for filing in result.filings}), "shipment")
    in_part = sum(result.status != Status.MATCHED for result in filed)
    matched = f"Matched: {_count(len(filed), 'file')} in {shipments}"
    yield from _section(matched + f", {in_part} with pages still open" * bool(in_part), filed)
    unprinted = [result for result in results if _unprinted(result) and result.status != Status.REJECTED]
    if unprinted:
        yield f"\nLeft out: {_count(sum(len(_unprinted(result)) for result in unprinted), 'page')}"
        yield from _some([f"    {result.file}: {_unprinted_in_words(result)}" for result in unprinted])
    yield from _section(f"Repeats, not printed: {len(repeats)}", repeats, delivered.places.get(REJECTED))
    partly = [result for result in filed if result.duplicate_pages]
    yield from _section(f"Of the matched, kept without their repeated pages: {len(partly)}", partly)
    in_cases = [result for result in by_status[Status.NEEDS_REVIEW] if _held(result) and not _has_new_pages(result)]
    if in_cases:
        yield f"\nOf those that need review, with repeats that are not printed: {len(in_cases)}"
        yield from _some([f"    {result.file}: {numbered('page', _held(result))}" for result in in_cases])
    if repeats or partly or in_cases:
        yield "\nawbflow explain names each repeated page's original, and awbflow release prints it after all."
    resends = [result for result in filed if any(filing.resend for filing in result.filings)]
    yield from _section(f"Of the matched, mostly sent before: {len(resends)}", resends)
    possible = [result for result in filed if result.possible_duplicate_pages]
    yield from _section(f"Of the matched, kept though they may be repeats: {len(possible)}", possible)
    causes = Counter(filing.unchecked for result in filed for filing in result.filings if filing.unchecked)
    for cause, count in causes.items():
        yield f"\nOf the matched, not fully screened for repeats ({cause}): {count}"
    for title, status in (("Need review", Status.NEEDS_REVIEW), ("Quarantined", Status.QUARANTINED)):
        yield from _cases(f"{title}: {len(by_status[status])}", by_status[status], delivered.places.get(NEEDS_REVIEW))
    if by_status[Status.NEEDS_REVIEW]:
        yield "\nTo finish a case, decide it by its file's name, and run again:"
        yield f"  awbflow decide NAME --awb NUMBER{options}    (or --reject --why WORDS)"
        if any(len(result.documents) > 1 for result in by_status[Status.NEEDS_REVIEW]):
            yield "    That takes its open pages. For some of them: --awb NUMBER:PAGES, --leave-out PAGES or --accept"
        yield f"  awbflow run --awbs {awbs}{options}"
    yield from _section(f"Rejected by a person: {len(by_status[Status.REJECTED])}", by_status[Status.REJECTED])
    if erased := len(by_status[Status.ERASED]):
        yield f"\nErased earlier, and not taken again: {erased}"
    yield from _section(f"Not finished: {len(by_status[Status.PENDING])}", by_status[Status.PENDING])

    if batches := sorted(delivered.batches, key=lambda name: (len(name), name)):
        elsewhere = {name: one for name in batches if (one := delivered.batches[name]) != Progress.DELIVERED}
        place = delivered.places.get(PENDING_PRINT) if min(delivered.batches.values()) == Progress.DELIVERED else None
        yield f"\nBatches: {len(batches)}" + (f", as PDF and TIFF in {place}" if place else "")
        yield from _some([f"  {name}  {one.in_words}" for name, one in elsewhere.items()])
        yield from _some([f"  {name}" for name in batches if name not in elsewhere])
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


def _has_new_pages(result: Result) -> bool:
    return not {page for filing in result.filings for page in filing.pages} <= set(result.duplicate_pages)


def _held(result: Result) -> list[int]:
    return sorted(set(result.duplicate_pages).difference(result.open_pages))


def _unprinted(result: Result) -> list[int]:
    return result.blank_pages + result.left_out_pages + result.not_printed_pages


def _unprinted_in_words(result: Result) -> str:
    pages: defaultdict[Disposition, list[int]] = defaultdict(list)
    for one in result.documents:
        pages[one.disposition] += one.pages
    return "; ".join(f"{numbered('page', sorted(pages[one]))} ({why})" for one, why in _UNPRINTED.items() if pages[one])


def _heading(title: str, copies: str | None) -> str:
    return f"\n{title}" + (f" (copies in {copies})" if copies else "")


def _section(title: str, results: Sequence[Result], copies: str | None = None) -> Iterator[str]:
    if results:
        yield _heading(title, copies)
        yield from _some([_line(result) for result in results])


def _line(result: Result) -> str:
    others = f" (and {counted(len(result.filings) - 1, 'more shipment')})" if len(result.filings) > 1 else ""
    return f"  {result.awb or ''}  {result.file}{others}"


def _cases(title: str, results: Sequence[Result], copies: str | None) -> Iterator[str]:
    """Lists each file under each reason that it has, with the pages unless that is all of them."""
    by_reason = defaultdict(list)
    for result in results:
        pages: dict[str, set[int]] = {result.reason: set()} if result.reason else {}
        for one in result.documents:
            if one.reason:
                pages.setdefault(one.reason, set()).update(one.pages)
        for reason, its in pages.items():
            which = f": {numbered('page', sorted(its))} of {result.pages}" if 0 < len(its) < result.pages else ""
            still = [one.awb for one in result.filings if not its.isdisjoint(one.pages)]
            meanwhile = f" (meanwhile filed under {', '.join(still)})" if still else ""
            by_reason[reason].append(f"    {result.file}{which}{meanwhile}{_proposed(result, reason)}")
    if results:
        yield _heading(title, copies)
    for reason, lines in by_reason.items():
        yield f"  {reason}: {Reason(reason).in_words}"
        yield from _some(lines)


def _proposed(result: Result, reason: str) -> str:
    awbs = list(dict.fromkeys(one.proposed for one in result.documents if one.proposed and one.reason == reason))
    return f", proposed for {awbs[0] if len(awbs) == 1 else counted(len(awbs), 'shipment')}" if awbs else ""


def _some(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_NAMES + 1:
        return lines
    return [*lines[:_MOST_NAMES], f"    and {len(lines) - _MOST_NAMES} more"]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
