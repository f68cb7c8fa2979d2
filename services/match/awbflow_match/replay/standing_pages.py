"""What a replay leaves as it stands in a file that has been decided in several steps, or by an earlier release."""

from collections.abc import Sequence

from awbflow.domain import dispositions
from awbflow.domain.decisions import Decision, Disposition, Document, Recommendation, Source, by_shipment
from awbflow.domain.dispositions import PROVED_NEEDLESS, Documents, only, pages_of, pages_open_for
from awbflow.domain.outcomes import ONLY_A_PERSON_RELEASES, Reason, Status
from awbflow.domain.ties import TieKind


def replayed(made: Sequence[Decision], fresh: Recommendation, page_count: int | None) -> Recommendation:
    """What takes the place of the last of these decisions: the fresh recommendation, for the pages that it decided."""
    standing = dispositions.documents_of(made[-1].outcome, page_count)
    not_ours = {*pages_of(filter(_is_not_by_reading, standing))}
    # A person is to release these, whatever the list has said since.
    not_ours |= {*pages_open_for(_earlier(made, page_count), ONLY_A_PERSON_RELEASES)}.intersection(
        pages_open_for(standing, ONLY_A_PERSON_RELEASES)
    )
    if not_ours:
        free = Document(pages_of(dispositions.without(standing, not_ours)), Disposition.OPEN, reason=Reason.NO_NUMBER)
        fresh = dispositions.merged(dispositions.in_order([*only(standing, not_ours), free]), fresh, page_count)
    return _with_printed_blanks(standing, fresh)


def filed_earlier(made: Sequence[Decision], page_count: int | None) -> dict[int, int]:
    """The pages that an earlier step filed by reading, each with that step's place in `made`."""
    filed = [one for one in _earlier(made, page_count) if one.disposition is Disposition.FILED]
    wanted = dispositions.fates(one for one in filed if not _is_not_by_reading(one))
    found: dict[int, int] = {}
    for at, decision in enumerate(_uncorrected(made)[:-1]):
        then = dispositions.fates(decision.outcome.documents)
        found = {page: found.get(page, at) for page, fate in wanted.items() if fate <= then.get(page, set())}
    return found


def _uncorrected(made: Sequence[Decision]) -> Sequence[Decision]:
    """Without the corrections at their end, since a correction goes on from what it corrected."""
    while len(made) > 1 and made[-1].approved_by:
        made = made[:-1]
    return made


def _earlier(made: Sequence[Decision], page_count: int | None) -> Documents:
    """The documents of the case that the last decision went on from."""
    made = _uncorrected(made)
    if len(made) < 2 or made[-2].outcome.status is not Status.NEEDS_REVIEW:
        return ()
    return dispositions.documents_of(made[-2].outcome, page_count)


def _is_not_by_reading(one: Document) -> bool:
    is_held_after_filing = one.reason is not None and one.reason.is_after_filing
    is_moved = one.method is Source.PERSON or (one.tie is not None and one.tie.kind in (TieKind.PERSON, TieKind.REPEAT))
    return is_held_after_filing or is_moved


def _with_printed_blanks(standing: Documents, fresh: Recommendation) -> Recommendation:
    """Keeps blank pages and old covers in a filing that loses nothing else, since to drop them would print it again."""
    needless = set(pages_of(fresh.documents, *PROVED_NEEDLESS))
    filed = [one for one in standing if one.disposition is Disposition.FILED]
    wanted = dispositions.fates(fresh.documents)
    whole = {
        one.awb
        for one in by_shipment(filed)
        if (written := set(one.pages) - needless)
        and all((Disposition.FILED, one.awb) in wanted.get(page, ()) for page in written)
    }
    kept = only((one for one in filed if one.awb in whole), needless)
    return Recommendation.of(dispositions.replaced(fresh.documents, kept)) if kept else fresh
