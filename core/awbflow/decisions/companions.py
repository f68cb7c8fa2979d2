"""Moves a companion when a person decides what it goes with, its leaders.

A companion is a PDF's attachment, whose leader is that PDF, or a mail's text, whose leaders are the mail's attachments.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Select, select

from awbflow.db import tables
from awbflow.decisions import candidates, manual_review, store as decisions
from awbflow.decisions.store import CurrentDecision
from awbflow.domain import dispositions
from awbflow.domain.decisions import SYSTEM, Caption, Decision, Disposition, Document, Recommendation, Source
from awbflow.domain.dispositions import Documents
from awbflow.domain.ids import now
from awbflow.domain.outcomes import FOREMOST, UNAIDED, Reason, Status
from awbflow.domain.ties import Tie, TieKind
from awbflow.infra.messages.envelope import Envelope
from awbflow.infra.release.installed import pinned
from awbflow.queue import outbox
from awbflow.sites import store as sites
from awbflow.submissions import family_progress, store as submissions
from awbflow.submissions.store import Submission

_ITS_OWN = (
    *(TieKind.OWN_NUMBER, TieKind.MASTER_NUMBER, TieKind.COVER, TieKind.LIST_REFERENCE, TieKind.MENTION),
    *(TieKind.FILE_NAME, TieKind.PERSON, TieKind.REPEAT),
)
_CASES_OF_THEIR_OWN = {*FOREMOST, *UNAIDED, Reason.SEVERAL_TIES, Reason.SEVERAL_NUMBERS} - {Reason.CAME_WITH_CHANGED}
_DECIDED = (Status.MATCHED, Status.NEEDS_REVIEW)
_FILE = tables.submissions.c
_CARRIER = _FILE.came_with["carrier"]
_NO_DOCUMENTS = (Reason.NOT_A_DOCUMENT, Reason.EMPTY_FILE)
_IN_A_MAIL = (Source.SUBJECT, Source.MAIL_TEXT)


@dataclass(frozen=True)
class _Leaders:
    documents: Mapping[str, Documents]
    """Those that are filed or open, by file."""
    is_settled: bool
    is_by_a_person: bool

    @property
    def awbs(self) -> set[str]:
        return {one.awb for its in self.documents.values() for one in its if one.awb}


def follow(db: Connection, site: str, decided_id: str) -> None:
    """Moves the companions of a file that has just been decided, and of the copies that took that decision over."""
    decided = submissions.get(db, site, decided_id)
    copies = submissions.twins_of(db, decided, _DECIDED) if decided.sha256 else []
    for leader in (decided, *(one for one in copies if one.is_in_family and _follows(db, one, decided_id))):
        for companion_id in _companions_of(db, leader):
            catch_up(db, site, companion_id)


def catch_up(db: Connection, site: str, submission_id: str) -> None:
    """Moves a file if it is a companion, and a person has put its leaders elsewhere than it is."""
    file = submissions.get(db, site, submission_id, lock=True)
    if not (before := decisions.current(db, file)) or not (documents := _moved(db, file, before, {})):
        return
    leader = next(iter(_leaders_of(db, file))).id
    pins = pinned(replace(before.pins, follows=None, original=None, leader=leader))
    why = "A person has decided what it came with."
    decision = Decision(file.id, file.version + 1, Recommendation.of(documents), pins, now(), why=why)
    for matched in decisions.append_alone(db, file, decision, manual_review.clean_key_of(db, file.id) or ""):
        outbox.add(db, Envelope.new(site), matched)
    for companion_id in _companions_of(db, file):
        catch_up(db, site, companion_id)


def if_decided(db: Connection, leader: Submission, documents: Documents) -> dict[str, Documents]:
    """The documents of each companion that would change, if a person gave a file these."""
    supposed = {leader.id: documents}

    def suppose(decided: Submission) -> None:
        for companion_id in _companions_of(db, decided):
            file = submissions.get(db, leader.site, companion_id)
            if (before := decisions.current(db, file)) and (moved := _moved(db, file, before, supposed)):
                supposed[file.id] = moved
                suppose(file)

    suppose(leader)
    del supposed[leader.id]
    return supposed


def _follows(db: Connection, copy: Submission, submission_id: str) -> bool:
    standing = decisions.current(db, copy)
    return standing is not None and standing.pins.follows == submission_id


def _companions_of(db: Connection, leader: Submission) -> list[str]:
    """Its attachments, and then the texts that came with it. One that is tied to another comes after that."""
    if not leader.is_in_family:
        return []
    attached = db.scalars(_attached_to(leader.id, leader.root_id or leader.id)).all()
    texts = [one.id for one in _relatives(db, leader, are_texts=True)] if not leader.context.is_mail_text else []

    def is_tied_to_another(submission_id: str) -> bool:
        standing = decisions.current(db, submissions.get(db, leader.site, submission_id))
        ties = (one.tie for one in (standing.documents if standing else ()) if one.tie)
        return any(tie.submission not in (None, leader.id) for tie in ties)

    return [*sorted(attached, key=is_tied_to_another), *texts]


def _attached_to(carrier_id: str, root_id: str | None) -> Select[str]:
    members = select(_FILE.id).filter_by(root_id=root_id).order_by(_FILE.arrival)
    return members.where(_CARRIER["submission"].as_string() == carrier_id)


def _leaders_of(db: Connection, file: Submission) -> list[Submission]:
    context = file.context
    if context.is_mail_text:
        attached = _relatives(db, file, are_texts=False)
        if leaders := [one for one in attached if {*context.mails[-1:]} <= {*one.context.mails}]:
            return leaders
    return [submissions.get(db, file.site, context.carrier.submission)] if context.carrier else []


def _relatives(db: Connection, file: Submission, *, are_texts: bool) -> Iterator[Submission]:
    own = family_progress.of(db, file.id) if file.context.mails else None
    for one in (own and family_progress.relatives_of(db, own)) or ():
        if bool((one.came_with or {}).get("is_mail_text")) == are_texts:
            yield submissions.get(db, file.site, one.submission_id)


def _standing_of_leaders(db: Connection, file: Submission, supposed: Mapping[str, Documents]) -> _Leaders | None:
    """None if any of their pages has been erased, since what is left says nothing of where the companion belongs."""
    carrier = file.context.carrier
    found, is_settled, is_by_a_person = {}, True, False
    for leader in _leaders_of(db, file):
        standing = decisions.current(db, leader)
        documents = supposed.get(leader.id, standing.documents if standing else ())
        if carrier and carrier.page and carrier.submission == leader.id:
            documents = dispositions.only(documents, [carrier.page])
        if leader.status == Status.ERASED or dispositions.has_erased_pages(documents):
            return None
        if leader.id not in supposed and leader.status in (Status.PENDING, Status.QUARANTINED):
            is_settled &= standing is not None and standing.reason in _NO_DOCUMENTS
            continue
        is_settled &= not dispositions.open_pages(documents)
        is_by_a_person |= any(map(_is_a_persons, documents))
        is_by_a_person |= not documents and standing is not None and standing.decided_by != SYSTEM
        found[leader.id] = tuple(one for one in documents if one.disposition in (Disposition.FILED, Disposition.OPEN))
    return _Leaders(found, is_settled, is_by_a_person)


def _is_a_persons(one: Document) -> bool:
    return dispositions.is_by_a_person(one) or one.method is Source.PERSON or one.reason is Reason.CAME_WITH_CHANGED


def _moved(db: Connection, file: Submission, before: CurrentDecision, supposed: Mapping[str, Documents]) -> Documents:
    """A companion's documents once they have followed, or none if nothing changes."""
    if file.status not in _DECIDED or not (before.was_cut and file.original):
        return ()
    leaders = _standing_of_leaders(db, file, supposed)
    if not (leaders and leaders.is_by_a_person) or manual_review.approval_of(db, file.site, file.id):
        return ()
    kind = TieKind.SAME_MAIL if file.context.is_mail_text else TieKind.ATTACHED
    first = next(((key, its[0]) for key, its in leaders.documents.items() if its), None)
    is_clear = leaders.is_settled and len(leaders.awbs) == 1 and _numbers_beside(db, file) <= leaders.awbs
    documents = before.documents
    for one in _led(db, file, before.documents, leaders, supposed):
        is_filed = one.disposition is Disposition.FILED
        if is_filed and one.awb in leaders.awbs:
            continue
        if first and is_clear and not _shows_another(db, file, one, leaders.awbs):
            tie = Tie(kind, first[1].pages[0], first[0])
            led = Document(one.pages, Disposition.FILED, one.kind, first[1].awb, tie, method=Source.PERSON)
        elif is_filed:
            led = Document(one.pages, Disposition.OPEN, one.kind, tie=one.tie, reason=Reason.CAME_WITH_CHANGED)
        else:
            continue
        documents = dispositions.replaced(documents, [led])
    return () if documents == before.documents else documents


def _led(
    db: Connection,
    file: Submission,
    documents: Sequence[Document],
    leaders: _Leaders,
    supposed: Mapping[str, Documents],
) -> list[Document]:
    """The documents that nothing holds where they are but their leaders, or a name that they share with those."""

    def is_led(one: Document, seen: frozenset[Document]) -> bool:
        if one.disposition not in (Disposition.FILED, Disposition.OPEN) or one.reason in _CASES_OF_THEIR_OWN:
            return False
        if (tie := one.tie) is None:
            return file.context.is_mail_text and one.reason is Reason.NO_TIE
        if tie.kind in _ITS_OWN:
            return False
        if tie.submission and tie.submission not in leaders.documents:
            other = decisions.current(db, submissions.get(db, file.site, tie.submission))
            theirs = supposed.get(tie.submission, other.documents if other else ())
            return all(that.awb != one.awb for that in theirs if tie.page in that.pages)
        if tie.submission or not (tie.page or tie.kind is TieKind.ONLY_SHIPMENT):
            return True
        anchors = (that for that in documents if (tie.page in that.pages if tie.page else that.awb == one.awb))
        return all(is_led(that, seen | {that}) for that in anchors if that not in seen)

    return [one for one in documents if is_led(one, frozenset([one]))]


def _numbers_beside(db: Connection, file: Submission) -> set[str | None]:
    """Those that are shown in the attached ZIP file or mail that it came in."""
    if not (carrier := file.context.carrier) or carrier.submission == file.parent_id:
        return set()
    beside = _attached_to(carrier.submission, file.root_id).where(_CARRIER["position"].as_integer() == carrier.position)
    theirs = (decisions.current(db, submissions.get(db, file.site, one)) for one in db.scalars(beside).all())
    documents = (one for standing in theirs if standing for one in standing.documents)
    return {one.awb for one in documents if one.tie and one.tie.kind is TieKind.OWN_NUMBER}


def _shows_another(db: Connection, file: Submission, document: Document, awbs: set[str]) -> bool:
    """Whether its pages, or a mail's own words, have what may be another shipment's number."""
    decision = decisions.current(db, file)
    seen = [
        one
        for one in candidates.sightings(db, decision, document.pages)
        if one.page or (file.context.is_mail_text and one.source in _IN_A_MAIL and one.caption is not Caption.REPLY)
    ]
    found = candidates.ranked(db, sites.get(db, file.site), decision, seen)
    is_open = document.disposition is Disposition.OPEN  # it may be so for a number that is hard to read
    others = (one for one in found if one.value not in awbs and awbs.isdisjoint(one.links.houses))
    return any(one.is_shipments or (is_open and not one.is_something_else) for one in others)
