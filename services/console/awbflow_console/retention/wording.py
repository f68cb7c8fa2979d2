"""Template helpers that put lineage and erasure into words. Templates call them by name."""

from collections.abc import Mapping

from awbflow.domain.formats import grouped
from awbflow.domain.retention import CopyState, Extent, ExternalCopies, Subject
from awbflow.domain.wording import counted
from awbflow.retention import previews
from awbflow_console.pages import TEMPLATES
from awbflow_console.review.wording import person

_KINDS = {
    "submissions": "submission",
    "pages": "page",
    "originals": "original",
    "derivatives": "derivative",
    "rows": "record",
}
_FOLDERS = {
    "PENDING_PRINT": "Batch files, in PENDING_PRINT",
    "PROCESSED": "Filed pages, in PROCESSED",
    "NEEDS_REVIEW": "Original, in NEEDS_REVIEW",
    "REJECTED": "Original, in REJECTED",
    "CORRECTIONS": "Notice, in CORRECTIONS",
}
_WAYS = {
    CopyState.DELIVERED: "Delivered to the target {}",
    CopyState.PERHAPS_DELIVERED: "Perhaps delivered to the target {}",
    CopyState.AWAITING_REMOVAL: "Yet to be taken back from the target {}",
    CopyState.COLLECTED: "Collected from the target {}",
    CopyState.CHANGED: "Changed by someone, and left at the target {}",
    CopyState.REMOVED: "Removed from the target {}",
    CopyState.REPLACED: "Replaced at the target {}, without the erased pages",
    CopyState.DOWNLOADED: "Downloaded by {}",
    CopyState.ARCHIVED: "Held by the {}",
    CopyState.BACKED_UP: "In {}",
}


def named(subject: Subject) -> str:
    return f"{subject.extent} {grouped(subject.name) if subject.extent is Extent.SHIPMENT else subject.name}"


def amounts(counts: Mapping[str, int]) -> str:
    said = [counted(counts[kind], word) for kind, word in _KINDS.items() if counts.get(kind)]
    if batches := counts.get("batches"):
        said.append(f"pages in {counted(batches, 'batch', 'batches')}")
    return ", ".join(said)


def what(copy: ExternalCopies) -> str:
    if copy.what in _FOLDERS:
        return _FOLDERS[copy.what]
    is_message = copy.way in (CopyState.DELIVERED, CopyState.PERHAPS_DELIVERED) and "." in copy.what
    return f"Message {copy.what}" if is_message else copy.what[:1].upper() + copy.what[1:]


def where(copy: ExternalCopies) -> str:
    return _WAYS[copy.way].format(person(copy.place) if copy.way is CopyState.DOWNLOADED else copy.place)


def related(how: str) -> str:
    return previews.WORDS.get(how, how)


TEMPLATES.globals["keeping"] = {one.__name__: one for one in (named, amounts, what, where, related)}
