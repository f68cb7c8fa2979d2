"""Decides a file anew when the originals of its repeats have left its shipment.

A repeat follows a refiled original. If the original was withdrawn or erased, or it is unclear what else in the file
belongs with the repeat, a person decides, and what is on paper stays as it is meanwhile.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.decisions import cases, filings, manual_review, moved_originals, store as decisions
from awbflow.decisions.filings import StoredFiling
from awbflow.decisions.manual_review import Approval
from awbflow.decisions.moved_originals import Move
from awbflow.decisions.store import CurrentDecision
from awbflow.domain.decisions import SYSTEM, Decision, Filing, Recommendation, Source
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import moved
from awbflow.domain.outcomes import Reason, Status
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
    repeats = filing.screening.repeats if filing.screening else found
    if not (moves := moved_originals.out_of(filing.awb, moved_originals.of(db, repeats))):
        return False
    asked = manual_review.approval_of(db, site, submission.id)
    outcome = _outcome(db, before, standing, filing, moves, is_asked_about=asked is not None)
    if (outcome.status, outcome.filings, outcome.proposals) != (before.status, _plain(standing), before.proposals):
        original = next(filter(None, (one.submission_id for one in moves.values())), None)
        pins = pinned(replace(before.pins, follows=None, original=original))
        decision = Decision(submission.id, submission.version + 1, outcome, pins, now(), why=_why(moves))
        clean = db.scalars(select(tables.filings.c.clean).filter_by(id=filing.id)).one()
        for matched in decisions.append(db, submission, decision, clean):
            outbox.add(db, Envelope.new(site), matched)
        if asked:
            cases.add_note(db, submission.id, _lapsed(asked), SYSTEM)
    return True


def _outcome(
    db: Connection,
    before: CurrentDecision,
    standing: Sequence[StoredFiling],
    filing: StoredFiling,
    moves: dict[int, Move],
    *,
    is_asked_about: bool,
) -> Recommendation:
    where_to = {page: move.awbs for page, move in moves.items() if move.awbs}
    wanted = moved(before.proposals or _plain(standing), filing.awb, where_to)
    is_refiled = len(where_to) == len(moves)
    methods = {move.method for move in moves.values()}
    overrules_a_person = is_asked_about or (before.decided_by != SYSTEM and methods != {Source.PERSON})
    may_follow = is_refiled and before.status == Status.MATCHED and not overrules_a_person
    if may_follow and _can_leave_alone(db, before, filing, moves):
        return Recommendation(Status.MATCHED, method=next(iter(moves.values())).method, filings=wanted)
    # Pages whose number is in doubt stay filed only if it is too late to keep them off paper.
    has_gone_on = (
        originals.batched_pages(db, filing.id) if where_to else filing.screening and filing.screening.kept_pages
    )
    staying = _plain([one for one in standing if one is not filing or has_gone_on])
    reason = Reason.ORIGINAL_REFILED if is_refiled else Reason.ORIGINAL_WITHDRAWN
    return Recommendation(Status.NEEDS_REVIEW, reason, before.method if staying else None, staying, wanted)


def _can_leave_alone(db: Connection, before: CurrentDecision, filing: StoredFiling, leaving: Collection[int]) -> bool:
    """Whether these pages can leave alone: neither they nor the others were filed only for lying next to each other."""
    if not (rest := set(filing.pages) - set(leaving)):
        return True
    seen = tables.observations.c
    details = db.scalars(select(seen.detail).where(seen.set_id.in_(before.pins.observations), seen.value == filing.awb))
    showing = {one.get("page") for one in details if not one.get("hidden")}
    return showing >= set(leaving) and not showing.isdisjoint(rest)


def _why(moves: dict[int, Move]) -> str:
    pages = sorted(moves)
    which = f"Page {pages[0]} repeats" if len(pages) == 1 else f"Pages {ranges_of(pages)} repeat"
    return f"{which} {' and '.join(dict.fromkeys(map(_what_became_of, moves.values())))}."


def _lapsed(asked: Approval) -> str:
    awbs = " and ".join(one.awb for one in asked.ruling.filings)
    wish = f"file it under {awbs}" if awbs else "withdraw it"
    return f"{asked.asked_by} had asked to {wish}: {asked.ruling.why}. That request lapsed when its original changed."


def _what_became_of(move: Move) -> str:
    if move.submission_id is None:
        return "a file that was erased"
    fate = f"refiled under {' and '.join(move.awbs)}" if move.awbs else "withdrawn"
    return f"submission {move.submission_id}, which was {fate}"


def _plain(standing: Sequence[StoredFiling]) -> tuple[Filing, ...]:
    return tuple(Filing(one.awb, one.pages) for one in standing)
