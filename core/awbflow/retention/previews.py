"""What erasing something would take, what it would leave, and what stands in its way."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection, Text, cast, func, select, union

from awbflow.db.tables import (
    batches,
    cases,
    decisions,
    derivatives,
    filings,
    observation_sets,
    observations,
    submissions,
)
from awbflow.domain.errors import Refused
from awbflow.domain.formats import is_valid
from awbflow.domain.outcomes import HELD, Status
from awbflow.domain.retention import Extent, Subject, summed
from awbflow.lists import houses
from awbflow.retention import descendants, external_copies, hold_store, shipment_pages
from awbflow.retention.descendants import Descendants
from awbflow.retention.hold_store import Hold
from awbflow.retention.shipment_pages import Share
from awbflow.sites import store as sites
from awbflow.submissions import families, shipment_search, tombstones, unaided
from awbflow.submissions.families import Relative

SAME_BYTES, REPEAT, MENTION, SIBLING = "same_bytes", "held_as_repeat", "shows_the_number", "same_container"
FILED_ELSEWHERE, REJECTED, OTHER_PAGES = "filed_elsewhere", "rejected_with_others", "has_other_pages"
PROPOSED, ATTACHED = "proposed_for_it", "attached_to_it"
WORDS = {
    OTHER_PAGES: "keeps its other pages under the same page numbers, and its name, sender and notes",
    SAME_BYTES: "has the same bytes, and keeps their derivatives",
    REPEAT: "has pages that were held as its repeats, and will go to review",
    MENTION: "shows the number, but waits in review",
    PROPOSED: "has open pages that are proposed for it: file them under it and erase it again, to take them too",
    ATTACHED: "was attached to its pages, but is not decided: reject it or file it first, to have it erased too",
    FILED_ELSEWHERE: "shows the number or was once filed under it, but belongs to another shipment",
    REJECTED: "shows the number and was rejected, but shows another shipment's too",
    SIBLING: "came in the same container, and keeps its sender and its mail's subject",
}
"""How a submission that stays is related."""
_FILE = submissions.c
_BARE_NAME = func.upper(func.replace(func.replace(_FILE.name, " ", ""), "-", ""), type_=Text)
_SEEN = select(observation_sets.c.submission_id, observations.c.value).join_from(observations, observation_sets)


@dataclass(frozen=True)
class Preview:
    subject: Subject
    descent: Descendants | None
    """None for a site, which has only counts."""
    counts: dict[str, int]
    holds: list[Hold]
    remaining: dict[str, str] = field(default_factory=dict)
    other_shipments: dict[str, list[str]] = field(default_factory=dict)
    """By submission: those whose pages are in the same file. They go only if the whole file does."""
    stranded: list[str] = field(default_factory=list)
    """Open cases whose only bytes are in a container that would go."""

    shares: list[Share] = field(default_factory=list)
    """The shipment's pages in files that hold more, whether those files stay or go."""

    @property
    def digest(self) -> str:
        """A hash of what would go. An order quotes it, so that nothing goes which its giver has not seen."""
        taken = sorted({*(self.descent.ids if self.descent else []), *(one.file.id for one in self.shares)})
        pages = [(one.pages, one.open_pages) for one in self.shares]
        return hashlib.sha256(repr((self.subject, taken, self.other_shipments, pages)).encode()).hexdigest()[:16]

    @property
    def obstacle(self) -> str | None:
        if self.holds:
            return f"A legal hold on {self.holds[0].subject} covers it, so nothing was erased."
        if self.stranded:
            return f"Case {self.stranded[0]} exists only inside the same container. Decide it, or erase the container."
        return None


def of(db: Connection, subject: Subject, *, with_other_shipments: bool = False, lock: bool = False) -> Preview:
    """A file that holds more than the shipment loses only its pages, or `with_other_shipments` goes whole."""
    site, cover = subject.site, hold_store.coverage(db, subject.site, lock=lock)
    if tombstones.is_site_erased(db, site):
        raise Refused(f"Site {site} has been erased.")
    if subject.extent is Extent.SITE:
        return Preview(subject, None, _counts_of_site(db, site), hold_store.active(db, site))

    is_shipment = subject.extent is Extent.SHIPMENT
    showing = _mentions(db, site, subject.name) if is_shipment else {}
    every = _shares(db, subject, showing, lock=lock) if is_shipment else []
    attached = _attached_to(db, site, every)
    rejected = _rejected_under(db, site, subject.name, showing | attached) if is_shipment else []
    shares = [one for one in every if not one.is_whole_file]
    wanted = [*(one.file.id for one in every), *rejected] if is_shipment else [subject.name]
    family = families.of(db, site, wanted, lock=lock)
    if carriers := families.carriers_of(family, wanted):
        shares = _with_carriers(db, subject, shares, carriers, wanted)
    cut = [one for one in shares if not (with_other_shipments and one.other_shipments)]
    related = families.with_containers if is_shipment else families.with_containers_and_members
    touched = [one for one in related(family, wanted) if one.status != Status.ERASED]
    going = [one for one in touched if one.id not in {share.file.id for share in cut}]
    if not touched:
        for _, master in db.execute(shipment_search.masters(site, [subject.name])).all():
            raise Refused(f"{subject.name} is a piece of shipment {master}, and filed with it. Erase that shipment.")
        is_gone = subject.extent is Extent.SUBMISSION and family
        raise Refused(
            f"{subject} is erased already.".capitalize() if is_gone else f"Site {site} has nothing of {subject}."
        )
    found = descendants.of(db, site, going, cut)
    backups = external_copies.backups(db, min(one.received_at for one in touched))
    found = replace(found, beyond_reach=summed([*found.beyond_reach, *backups]))
    ids = {one.id for one in touched}
    remaining = dict.fromkeys(sorted({one.id for one in family if one.status != Status.ERASED} - ids), SIBLING)
    remaining |= {one: ATTACHED for one in remaining if attached.get(one) in (Status.PENDING, *HELD)}
    remaining |= dict.fromkeys(found.twins, SAME_BYTES) | dict.fromkeys(found.repeats, REPEAT)
    remaining |= dict.fromkeys((one.file.id for one in cut), OTHER_PAGES)
    other_shipments = {one.file.id: list(one.other_shipments) for one in shares if one.other_shipments}
    if is_shipment:
        staying = [one for one in showing if one not in ids and one not in found.repeats]
        for one, shown in zip(staying, unaided.masked(db, staying), strict=True):
            remaining[shown] = {Status.MATCHED: FILED_ELSEWHERE, Status.REJECTED: REJECTED}.get(showing[one], MENTION)
        whole = {*found.ids, *found.repeats}
        remaining |= {one: PROPOSED for one in _proposed_for(db, site, subject.name) if one not in whole}
    blocking = {hold.id: hold for one in touched if (hold := cover.of(one.root))}
    blocking |= {hold.id: hold for hold in hold_store.active(db, site) if is_shipment and hold.subject == subject}
    stranded = [one.id for one in family if _is_stranded(one, [file.id for file in found.losing_bytes])]
    holds = list(blocking.values())
    return Preview(subject, found, counts_of(found), holds, remaining, other_shipments, stranded, shares)


def counts_of(found: Descendants) -> dict[str, int]:
    return {
        "submissions": len(found.submissions),
        "pages": sum(len(one.pages) for one in found.shares),
        "originals": sum(one.original is not None for one in found.losing_bytes),
        "derivatives": sum(not one.is_shared for one in found.derivatives),
        "batches": len(found.batches),
    }


def _shares(db: Connection, subject: Subject, showing: Collection[str], *, lock: bool) -> list[Share]:
    """The shipment's share of each file that has pages of it. What was refiled belongs to another shipment now."""

    def among(ids: Collection[str], also: Mapping[str | None, Sequence[int]]) -> list[Share]:
        wanted = set(ids) - unaided.among(db, ids)
        files = [one for one in families.of(db, subject.site, wanted, lock=lock) if one.id in wanted]
        found = (shipment_pages.of(db, one, subject.name, also.get(one.sha256, ())) for one in files)
        return [one for one in found if one.pages or one.shared_pages]

    own = among(showing, {})
    pages = {one.file.sha256: one.pages for one in own if not one.is_whole_file}
    twins = db.scalars(select(_FILE.id).where(_FILE.site == subject.site, _FILE.sha256.in_(pages)))
    return [*own, *among(set(twins) - {one.file.id for one in own}, pages)]


def _attached_to(db: Connection, site: str, shares: Sequence[Share]) -> dict[str, Status]:
    """The status by id of what was attached to these pages, or to a PDF that has no others."""
    by_file, carrier = {one.file.id: one for one in shares}, _FILE.came_with["carrier"]
    members = select(_FILE.id, _FILE.status, carrier["submission"].as_string(), carrier["page"].as_integer())
    members = members.where(_FILE.site == site, _FILE.root_id.in_({one.file.root for one in shares}))
    return {
        member: Status(status)
        for member, status, carrier_id, page in db.execute(members.order_by(_FILE.id))
        if (share := by_file.get(carrier_id)) and (share.is_whole_file or page in share.pages)
    }


def _with_carriers(
    db: Connection, subject: Subject, shares: list[Share], carriers: list[Relative], wanted: Collection[str]
) -> list[Share]:
    """Adds the PDFs that lose an attachment and keep pages, which may be another shipment's."""
    if subject.extent is not Extent.SHIPMENT:
        raise Refused(
            f"It was attached inside submission {carriers[0].id}, whose original holds it too. "
            "Erase that submission, or the attachment's shipment."
        )
    found = {one.file.id: one for one in shares}
    for one in (one for one in carriers if one.id in found or one.id not in wanted):
        share = found.get(one.id) or shipment_pages.of(db, one, subject.name)
        found[one.id] = shipment_pages.with_attachments(db, share)
    return list(found.values())


def _is_stranded(one: Relative, going: list[str]) -> bool:
    return one.status in HELD and one.original is None and one.parent_id in going and one.id not in going


def _counts_of_site(db: Connection, site: str) -> dict[str, int]:
    live = select(func.count(), func.count(submissions.c.original)).filter_by(site=site)
    files, originals = db.execute(live.where(submissions.c.status != Status.ERASED)).one()
    made = {one.name: select(func.count()).select_from(one).filter_by(site=site) for one in (derivatives, batches)}
    return {"submissions": files, "originals": originals} | {name: db.scalar(one) or 0 for name, one in made.items()}


def _mentions(db: Connection, site: str, awb: str) -> dict[str, Status]:
    """The status by id of files in which it was read, that were once filed under it, or are unread and named so."""
    unread = _FILE.site == site, _FILE.status.in_((Status.QUARANTINED, Status.REJECTED))
    ids = union(
        _SEEN.with_only_columns(observation_sets.c.submission_id).where(observations.c.value == awb),
        select(filings.c.submission_id).filter_by(site=site, awb=awb),
        select(_FILE.id).where(*unread, _BARE_NAME.contains(awb, autoescape=True)),
    )
    found = db.execute(select(_FILE.id, _FILE.site, _FILE.status).where(_FILE.id.in_(ids)).order_by(_FILE.id))
    return {row.id: Status(row.status) for row in found if row.site == site}


def _proposed_for(db: Connection, site: str, awb: str) -> list[str]:
    """The cases with open pages that are proposed for it. One that a reference ties need not show the number."""
    standing = (decisions.c.submission_id == _FILE.id) & (decisions.c.version == _FILE.version)
    proposing = select(_FILE.id).join_from(cases, submissions).join(decisions, standing)
    is_named = cast(decisions.c.proposals, Text).contains(f'"{awb}"', autoescape=True)
    return list(db.scalars(proposing.where(cases.c.site == site, ~unaided.IS_UNAIDED, is_named).order_by(_FILE.id)))


def _rejected_under(db: Connection, site: str, awb: str, found: dict[str, Status]) -> list[str]:
    """Those that were rejected and bear no other number. They belong to this shipment, if to any."""
    rejected = [one for one, status in found.items() if status is Status.REJECTED]
    formats = sites.get(db, site).formats
    filed = select(filings.c.submission_id, filings.c.awb).where(filings.c.submission_id.in_(rejected))
    numbers = db.execute(union(_SEEN.where(observation_sets.c.submission_id.in_(rejected)), filed))
    own = {awb, *houses.consolidation(db, site, awb).masters}  # a house's papers show its master too
    shared = {one for one, value in numbers if value not in own and is_valid(value, formats)}
    return [one for one in rejected if one not in shared]
