"""Finds which pages of a file are one shipment's, and whether the file holds anything else."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from awbflow.db.tables import observation_sets, observations
from awbflow.decisions import filings, store as decisions
from awbflow.domain.decisions import Disposition, Document
from awbflow.domain.dispositions import fates, open_pages, pages_of
from awbflow.domain.formats import is_valid
from awbflow.domain.ids import id_at
from awbflow.domain.wording import counted, numbered
from awbflow.infra.objects import keys
from awbflow.lists import houses
from awbflow.sites import store as sites
from awbflow.submissions import store as submissions
from awbflow.submissions.families import Relative
from awbflow.submissions.store import Submission

_UNFILED = (Disposition.OLD_COVER, Disposition.LEFT_OUT, Disposition.NOT_PRINTED)


@dataclass(frozen=True)
class Share:
    """A shipment's share of a file."""

    file: Relative
    awb: str
    pages: tuple[int, ...]
    """Those that are its alone."""
    shared_pages: tuple[int, ...] = ()
    """Those that are filed under another shipment too."""
    other_shipments: tuple[str, ...] = ()
    open_pages: tuple[int, ...] = ()
    """Those that wait for a person, and are not its."""
    proposed_pages: tuple[int, ...] = ()
    """The open ones that are proposed for it."""
    loses_attachment: bool = False
    """A file that goes was attached inside it."""

    @property
    def loses_bytes(self) -> bool:
        """Whether its original is to be replaced."""
        return bool(self.pages or self.loses_attachment)

    @property
    def is_whole_file(self) -> bool:
        return not (self.other_shipments or self.open_pages)

    @property
    def goes_in_words(self) -> str:
        pages = numbered("page", self.pages) if self.pages else ""
        attached = "what is attached inside it" if self.loses_attachment else ""
        return " and ".join(filter(None, (pages, attached))) or "only its filing"

    @property
    def stays_in_words(self) -> str:
        others = counted(len(self.other_shipments), "other shipment")
        return "; ".join(
            words
            for applies, words in (
                (self.other_shipments, f"the pages of {others}"),
                (self.shared_pages, f"{numbered('page', self.shared_pages)}, filed under another shipment too"),
                (self.open_pages, f"open {numbered('page', self.open_pages)}"),
                (self.proposed_pages, f"this shipment is proposed for {numbered('page', self.proposed_pages)}"),
            )
            if applies
        )


def of(db: Connection, file: Relative, awb: str, also: Collection[int] = ()) -> Share:
    """A page is the shipment's if it was last filed under it, or was left out and shows no other number.

    So are those that a copy with the same bytes has `also` given it, unless they are filed elsewhere here.
    """
    decision = decisions.current(db, submissions.get(db, file.site, file.id))
    documents = decision.documents if decision else ()
    owners = _shown_on(db, file, [one for one in documents if one.disposition in _UNFILED])
    owners |= {page: {awb} for page in also} | (filed := _last_filed(db, file.id))
    owners = {page: owners[page] for page in pages_of(documents) if page in owners}
    stands = fates(documents)
    for page in pages_of(documents, Disposition.ERASED, Disposition.OPEN):
        # One that was opened again, and is not proposed where it was, may be anybody's.
        if owners.get(page, set()).isdisjoint(under for _, under in stands[page]):
            owners.pop(page, None)
    own = {page for page, awbs in owners.items() if awbs == {awb}}
    for page in pages_of(documents, Disposition.BLANK):  # a back may show its front faintly
        own |= {page} if page - 1 in own else set()
    return Share(
        file,
        awb,
        tuple(sorted(own)),
        tuple(page for page, awbs in owners.items() if awbs > {awb} and page in filed),
        tuple(sorted({other for awbs in owners.values() for other in awbs} - {awb})),
        tuple(page for page in open_pages(documents) if page not in own),
        tuple(page for page in open_pages(one for one in documents if one.awb == awb) if page not in own),
    )


def with_attachments(db: Connection, share: Share) -> Share:
    """The share of a PDF that stays, though a file goes that was attached inside it. Its original loses that."""
    file = share.file
    decision = decisions.current(db, submissions.get(db, file.site, file.id))
    erased = sorted(pages_of(decision.documents if decision else (), Disposition.ERASED))
    has_attachments = file.original not in (None, key_without(file, erased))
    return replace(share, loses_attachment=has_attachments)


def key_without(file: Relative | Submission, pages: Sequence[int]) -> str:
    """The key of the original that takes a file's place once these pages are erased. It has no attachments."""
    return keys.original(file.site, id_at(file.received_at, file.id, *pages))


def _last_filed(db: Connection, submission_id: str) -> dict[int, Set[str]]:
    """The AWBs of each page, in the latest decision that filed it."""
    found: dict[int, Set[str]] = {}
    for _, theirs in sorted(filings.by_version(db, submission_id).items()):
        then = defaultdict(set)
        for one in theirs:
            for page in one.pages:
                then[page].add(one.awb)
        found |= then
    return found


def _shown_on(db: Connection, file: Relative, documents: Sequence[Document]) -> dict[int, Set[str]]:
    """For each page of these documents, the valid numbers that its document shows, less the masters of its houses."""
    if not documents:
        return {}
    formats, by_page = sites.get(db, file.site).formats, defaultdict[int, set[str]](set)
    seen = select(observations.c.detail["page"].as_integer(), observations.c.value).join(observation_sets)
    for page, value in db.execute(seen.where(observation_sets.c.submission_id == file.id)):
        by_page[page] |= {value} if is_valid(value, formats) else set()
    shown: Mapping[Document, Set[str]] = {
        one: {value for page in one.pages for value in by_page[page]} for one in documents
    }
    links = houses.consolidations(db, file.site, set().union(*shown.values()))
    shown = {one: awbs - {master for awb in awbs for master in links[awb].masters} for one, awbs in shown.items()}
    return {page: awbs for one, awbs in shown.items() if awbs for page in one.pages}
