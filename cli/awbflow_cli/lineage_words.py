"""A lineage, an erasure's preview and what lies elsewhere, as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from awbflow.domain.keeping import Elsewhere, Way
from awbflow.keeping import previews
from awbflow.keeping.descent import Descent
from awbflow.keeping.previews import Preview

_MOST_SHOWN = 50
_WAYS = {
    Way.DELIVERED: "delivered to target",
    Way.PERHAPS_DELIVERED: "perhaps delivered to target",
    Way.DOWNLOADED: "downloaded by",
    Way.ARCHIVED: "held by the",
    Way.BACKED_UP: "in",
}


def of_lineage(found: Descent) -> Iterator[str]:
    for one in found.submissions:
        yield f"Submission {one.id}  {one.name!r}  {one.status}" + (f"  from {one.parent_id}" if one.parent_id else "")
        if one.original:
            yield f"  {'original':20}{one.original}"
        for made in (made for made in found.derivatives if made.sha256 == one.sha256):
            yield f"  {made.kind:20}{made.key}" + ("  (shared)" if made.is_shared else "")
    yield from _section("Cached from the archive", [one.key for one in found.derivatives if one.sha256 in found.cached])
    yield from _section("Batches", [f"{one.name}  {one.pdf or '(no file is kept)'}" for one in found.batches])
    yield from _section("Submissions with the same bytes", found.twins)
    yield from _beyond(found)


def of_preview(preview: Preview) -> Iterator[str]:
    yield f"Erasing {preview.subject} takes {counted(preview.counts)}."
    if found := preview.descent:
        yield from _section("Submissions", [f"{one.id}  {one.name!r}  {one.status}" for one in found.submissions])
        kinds = Counter(one.kind for one in found.derivatives if not one.is_shared)
        yield from _section("Derivatives", [f"{kind}: {count:,}" for kind, count in kinds.items()])
        yield from _section("Batches, whose files are made again without them", [one.name for one in found.batches])
        others = [f"{one}: {', '.join(awbs)}" for one, awbs in preview.other_shipments.items()]
        yield from _section("Other shipments, whose pages are in the same files", others)
        yield from _section("What stays", [f"{one} {previews.WORDS[how]}" for one, how in preview.remaining.items()])
        yield from _beyond(found)
    else:
        yield "Its keys, lists, channels and targets go too, and its name can never be used again."


def counted(counts: Mapping[str, int]) -> str:
    singular = {"batches": "batch"}
    said = (f"{n:,} {singular.get(kind, kind[:-1]) if n == 1 else kind}" for kind, n in counts.items() if n)
    return ", ".join(said) or "no paperwork"


def of_elsewhere(copies: Sequence[Elsewhere]) -> list[str]:
    return [f"{one.what}: {one.count:,} {_WAYS[one.way]} {one.place}, last on {one.last_at:%Y-%m-%d}" for one in copies]


def _beyond(found: Descent) -> Iterator[str]:
    yield from _section("Beyond awbflow's reach", of_elsewhere(found.elsewhere))
    yield from _section("Delivered files", [f"{one.target}: {one.path!r}" for one in found.named])


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:_MOST_SHOWN])
    if len(lines) > _MOST_SHOWN:
        yield f"  and {len(lines) - _MOST_SHOWN:,} more: see --json"
