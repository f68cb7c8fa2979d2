"""Decides a file anew when the originals of its repeats have left its shipment.

A repeat follows a refiled original. If the original was withdrawn or erased, or it is unclear what else in the file
belongs with the repeat, a person decides, and what is on paper stays as it is meanwhile.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import cases, companions, filings, manual_review, moved_originals, store as decisions
from awbflow.decisions.filings import StoredFiling
from awbflow.decisions.manual_review import Approval
from awbflow.decisions.moved_originals import Move
from awbflow.decisions.store import CurrentDecision
from awbflow.domain import dispositions
from awbflow.domain.decisions import SYSTEM, Decision, Recommendation, Source
from awbflow.domain.dispositions import Documents, open_pages
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Reason
from awbflow.domain.screening import Repeat
from awbflow.domain.wording import ranges_of
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.messages.events import Matched
from awbflow.infra.release.installed import pinned
from awbflow.queue import outbox
from awbflow.submissions import store as submissions
from awbflow_dedup import originals


def follow(db: Connection, site: str, event: Matched, found: Collection[Repeat] = ()) -> bool:
    """Decides the file anew. False if no original has left. `found` are a not yet screened filing's repeats."""
    submission = submissions.get(db, site, event.submission_id, lock=True)
    standing, before = filings.in_force(db, submission.id, lock=True), decisions.current(db, submission)
    filing = next((one for one in standing if one.id == event.filing_id), None)
    if filing is None or before is None:
        return False
    ours = [one for one in standing if one.awb == filing.awb]
    repeats = [repeat for one in ours if one.screening for repeat in one.screening.repeats]
    repeats += () if filing.screening else found
    moves = moved_originals.out_of(filing.awb, moved_originals.of(db, repeats))
    if moves.keys().isdisjoint(filing.pages):
        return False
    asked = manual_review.approval_of(db, site, submission.id)
    outcome = Recommendation.of(_documents(db, before, ours, moves, is_asked_about=asked is not None))
    if dispositions.fates(outcome.documents) != dispositions.fates(before.documents):
        original = next(filter(None, (one.submission_id for one in moves.values())), None)
        pins = pinned(replace(before.pins, follows=None, leader=None, original=original))
        decision = Decision(submission.id, submission.version + 1, outcome, pins, now(), why=_why(moves))
        for matched in decisions.append(db, submission, decision, filing.clean):
            outbox.add(db, Envelope.new(site), matched)
        companions.follow(db, site, submission.id)
        if asked:
            cases.add_note(db, submission.id, _lapsed(asked), SYSTEM)
    return True


def _documents(
    db: Connection,
    before: CurrentDecision,
    ours: Sequence[StoredFiling],
    moves: dict[int, Move],
    *,
    is_asked_about: bool,
) -> Documents:
    """The file's documents once these pages of one shipment's filings have followed, or are open."""
    awb, pages = ours[0].awb, {page for one in ours for page in one.pages}
    where_to = {page: move.awbs for page, move in moves.items() if move.awbs}
    is_refiled = len(where_to) == len(moves)
    methods = [move.method for move in moves.values()]
    leaving = dispositions.only(before.documents, moves)
    is_a_persons = not before.pins.follows and any(map(dispositions.is_by_a_person, leaving))
    overrules_a_person = is_asked_about or (is_a_persons and set(methods) != {Source.PERSON})
    may_follow = is_refiled and pages.isdisjoint(open_pages(before.documents)) and not overrules_a_person
    if may_follow and _can_leave_alone(db, before, awb, pages, moves):
        return dispositions.moved(before.documents, awb, where_to, methods[0])

    def has_gone_on(one: StoredFiling) -> bool:
        return bool(originals.batched_pages(db, one.id) if where_to else one.screening and one.screening.kept_pages)

    # Pages whose number is in doubt stay filed only if it is too late to keep them off paper.
    staying = [page for one in ours if has_gone_on(one) for page in one.pages]
    reason = Reason.ORIGINAL_REFILED if is_refiled else Reason.ORIGINAL_WITHDRAWN
    return dispositions.reopened(before.documents, awb, pages, reason, still_filed=staying, where_to=where_to)


def _can_leave_alone(
    db: Connection, before: CurrentDecision, awb: str, pages: set[int], leaving: Collection[int]
) -> bool:
    """Whether these pages can leave alone: neither they nor the others were filed only for lying next to each other."""
    if not (rest := pages - set(leaving)):
        return True
    seen = tables.observations.c
    details = db.scalars(select(seen.detail).where(seen.set_id.in_(before.pins.observations), seen.value == awb))
    showing = {one.get("page") for one in details if not one.get("hidden")}
    return showing >= set(leaving) and not showing.isdisjoint(rest)


def _why(moves: dict[int, Move]) -> str:
    pages = sorted(moves)
    which = f"Page {pages[0]} repeats" if len(pages) == 1 else f"Pages {ranges_of(pages)} repeat"
    return f"{which} {' and '.join(dict.fromkeys(map(_what_became_of, moves.values())))}."


def _lapsed(asked: Approval) -> str:
    awbs = " and ".join(one.awb for one in asked.ruling.filings)
    wish = f"file it under {awbs}" if awbs else "withdraw it" if asked.ruling.is_rejection else "leave pages unprinted"
    return f"{asked.asked_by} had asked to {wish}: {asked.ruling.why}. That request lapsed when its original changed."


def _what_became_of(move: Move) -> str:
    if move.submission_id is None:
        return "a file that was erased"
    fate = f"refiled under {' and '.join(move.awbs)}" if move.awbs else "withdrawn"
    return f"submission {move.submission_id}, which was {fate}"
