"""The text that `awbflow lineage` and `awbflow erase` print."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from awbflow.domain.retention import CopyState, Extent, ExternalCopies
from awbflow.domain.targets import PENDING_PRINT
from awbflow.domain.wording import counted, numbered
from awbflow.retention import previews
from awbflow.retention.descendants import Descendants
from awbflow.retention.erasure_store import Erasure
from awbflow.retention.external_copies import DeliveredFile
from awbflow.retention.previews import Preview
from awbflow.retention.shipment_pages import Share

_MOST_SHOWN = 50
_WAYS = {
    CopyState.DELIVERED: "delivered to target",
    CopyState.PERHAPS_DELIVERED: "perhaps delivered to target",
    CopyState.AWAITING_REMOVAL: "yet to be taken back from target",
    CopyState.COLLECTED: "collected from target",
    CopyState.CHANGED: "changed by someone, and left at target",
    CopyState.REMOVED: "removed from target",
    CopyState.REPLACED: "replaced by one without the erased pages at target",
    CopyState.DOWNLOADED: "downloaded by",
    CopyState.ARCHIVED: "held by the",
    CopyState.BACKED_UP: "in",
}


def of_lineage(found: Descendants) -> Iterator[str]:
    for one in found.submissions:
        yield f"Submission {one.id}  {one.name!r}  {one.status}" + (f"  from {one.parent_id}" if one.parent_id else "")
        if one.original:
            yield f"  {'original':24}{one.original}"
        for made in (made for made in found.derivatives if made.sha256 == one.sha256):
            yield f"  {made.kind:24}{made.key}" + ("  (shared)" if made.is_shared else "")
    yield from _section("Cached from the archive", [one.key for one in found.derivatives if one.sha256 in found.cached])
    yield from _section("Batches", [f"{one.name}  {one.pdf or '(no file is kept)'}" for one in found.batches])
    yield from _section("Submissions with the same bytes", found.twins)
    yield from _section("Copies outside the store", of_external_copies(found.elsewhere))
    yield from _section("Delivered files", _paths(found.named))


def of_preview(preview: Preview) -> Iterator[str]:
    yield f"Erasing {preview.subject} takes {_amounts(preview.counts)}."
    if found := preview.descent:
        yield from _section("Submissions", [f"{one.id}  {one.name!r}  {one.status}" for one in found.submissions])
        yield from _section("Files that lose only this shipment, and get a new original", list(_shares(found.shares)))
        kinds = Counter(one.kind for one in found.derivatives if not one.is_shared)
        yield from _section("Derivatives", [f"{kind}: {count:,}" for kind, count in kinds.items()])
        yield from _section("Batches, whose files are made again without them", [one.name for one in found.batches])
        others = [f"{one}: {', '.join(awbs)}" for one, awbs in preview.other_shipments.items() if one in found.ids]
        yield from _section("Other shipments, whose pages go with those files", others)
        reachable, staying = ([one for one in found.named if one.can_be_taken_back is can] for can in (True, False))
        yield from _section("Files to take back, unless they have been collected or changed", _paths(reachable))
        if any(one.path.startswith(PENDING_PRINT) for one in reachable):
            yield "  A batch is replaced by one that has only the other shipments' pages."
        if any(one.pages and one.open_pages for one in found.shares):
            yield "  The open pages of a file that stays are put back in NEEDS_REVIEW."
        yield from _staying(preview.remaining)
        yield from _section("Beyond awbflow's reach", of_external_copies(found.beyond_reach))
        yield from _section("Delivered files that stay", _paths(staying))
    else:
        yield "Its keys, lists, channels and targets go too, and its name can never be used again."
        yield "Its batches and documents are taken back from its targets, unless they have been collected or changed."


def of_erasure(erasure: Erasure, named: Sequence[DeliveredFile]) -> Iterator[str]:
    """`named` are the preview's, since the erasure keeps no name that a sender chose."""
    tally, paths = erasure.tally, {(one.target, one.listed_as): one.path for one in named}

    def files(copies: Sequence[ExternalCopies]) -> Iterator[str]:
        for one in copies:
            if all((one.place, name) in paths for name in one.names) and len(one.names) == one.count:
                yield from (f"{paths[one.place, name]!r}: {_WAYS[one.way]} {one.place}" for name in one.names)
            else:
                yield from of_external_copies([one])

    elsewhere = erasure.attested_elsewhere
    awaited = [one for one in elsewhere if one.way is CopyState.AWAITING_REMOVAL]
    beyond = [one for one in elsewhere if one not in awaited]
    yield f"Erased {erasure.subject}: {_amounts(tally.removed)}."
    cut = [f"{one}: {numbered('page', pages)}" for one, pages in tally.pages.items() if pages]
    yield from _section("Pages taken out of files that stay", cut)
    yield from _section("Taken back", list(files(tally.taken_back)))
    yield from _section("Still at a target", list(files(awaited)))
    yield from _staying(tally.remaining)
    yield from _section("Beyond awbflow's reach, and yours to remove", list(files(beyond)))
    if any(one.what == PENDING_PRINT for one in beyond) and erasure.extent is not Extent.SITE:
        yield "  A batch has other shipments' pages too: awbflow batch reprint gives it without these."


def awaiting(erasure: Erasure, place: str) -> str:
    """`place` is the options that reach its site."""
    return (
        f"files of {erasure.subject} that are still at a target: {erasure.tally.awaiting_removal:,}. They are taken"
        f" back when it answers, and the attestation is signed afresh. See why: awbflow actions list{place}"
    )


def _amounts(counts: Mapping[str, int]) -> str:
    said = (counted(n, "batch" if kind == "batches" else kind[:-1], kind) for kind, n in counts.items() if n)
    return ", ".join(said) or "no paperwork"


def of_external_copies(copies: Sequence[ExternalCopies]) -> list[str]:
    return [f"{one.what}: {one.count:,} {_WAYS[one.way]} {one.place}, last on {one.last_at:%Y-%m-%d}" for one in copies]


def _shares(shares: Sequence[Share]) -> Iterator[str]:
    for one in shares:
        yield f"{one.file.id}  {one.file.name!r}\n    Goes:  {one.goes_in_words}\n    Stays: {one.stays_in_words}"


def _paths(named: Sequence[DeliveredFile]) -> list[str]:
    return [f"{one.target}: {one.path!r}" for one in named]


def _staying(remaining: Mapping[str, str]) -> Iterator[str]:
    return _section("What stays", [f"{one} {previews.WORDS[how]}" for one, how in remaining.items()])


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:_MOST_SHOWN])
    if len(lines) > _MOST_SHOWN:
        yield f"  and {len(lines) - _MOST_SHOWN:,} more: see --json"
