"""Loads the evidence of a file's relatives: as far as they have been read, or as a decision pinned them."""

from contextlib import suppress
from functools import lru_cache

from sqlalchemy import Connection
from sqlalchemy.exc import NoResultFound

from awbflow.db.database import Database
from awbflow.domain.decisions import Pins
from awbflow.domain.families import MOST_IN_A_FAMILY, Progress, Relatives, Round
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Rules
from awbflow.infra.objects.port import MissingObject, Objects
from awbflow.infra.ports import Ports
from awbflow.submissions import family_progress, store as submissions
from awbflow.submissions.store import Submission
from awbflow_match import observations, stored_facts
from awbflow_match.evidence import Evidence
from awbflow_match.observations import Origin
from awbflow_match.rounds import unread


def at_the_end_of(db: Connection, due: Round, submission: Submission, own: Progress | None) -> Relatives:
    if not (submission.root_id or own):
        return Relatives()
    root = submission.root_id or submission.id
    if own is None:  # release 0.1.0 unpacked it
        has_others = submissions.unpacked_from(db, root)[0] > submission.nesting
        return Relatives(unread={root: Reason.PROCESSING_INCOMPLETE} if has_others else {})
    carrier = family_progress.of(db, own.carrier) if own.carrier else None
    found = Relatives.at_the_end_of(due, family_progress.relatives_of(db, own), root, carrier)
    if submissions.get(db, submission.site, root).status == Status.ERASED:  # as it is with any one of its members
        found.unread[root] = Reason.LOST_FROM_STORE
    return found


def load(ports: Ports, relatives: Relatives, rules: Rules) -> dict[str, Evidence]:
    """Their evidence. One whose set or facts have gone is passed over in `relatives`. Call it in no transaction."""
    loaded = {}
    with ports.database.reading() as db:
        remaining = observations.remaining(db, relatives.sets.values()) if relatives.sets else {}
    for submission_id, set_id in list(relatives.sets.items()):
        with suppress(NoResultFound, MissingObject):
            if set_id in remaining:
                loaded[submission_id] = _evidence(
                    ports.database, ports.objects, submission_id, set_id, remaining[set_id]
                )
        if submission_id not in loaded:
            relatives.pass_over(submission_id, Reason.LOST_FROM_STORE)
    return loaded | {submission_id: unread(rules, why) for submission_id, why in relatives.unread.items()}


def pinned_in(pins: Pins) -> Relatives:
    return Relatives(dict(pins.relatives), dict(pins.unread_relatives))


@lru_cache(
    2 * MOST_IN_A_FAMILY
)  # a family's members are decided one after another, and only an erasure changes an origin
def _evidence(database: Database, objects: Objects, submission_id: str, set_id: str, origin: Origin) -> Evidence:
    with database.reading() as db:
        _, evidence = observations.load(db, set_id, submission_id)
    return stored_facts.added_to(evidence, origin, objects)
