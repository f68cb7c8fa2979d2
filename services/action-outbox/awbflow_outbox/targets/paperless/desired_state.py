"""What a paperless document should say, going by what we know at the moment of its update."""

from dataclasses import dataclass
from itertools import groupby

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import tables
from awbflow.db.tables import filings, screenings
from awbflow.domain.decisions import Disposition, Document, PageKind
from awbflow.domain.dispositions import pages_of
from awbflow.domain.paperless import FileOutcome, Part, Summary, summary_of
from awbflow.domain.targets import PaperlessTarget
from awbflow.enrichment import taggings, transcripts
from awbflow.paperless import document_links
from awbflow.submissions import families

_UNSCREENED = (Disposition.OPEN, Disposition.LEFT_OUT, Disposition.NOT_PRINTED)


@dataclass(frozen=True)
class DesiredState:
    summary: Summary
    names: dict[Part, str]
    """Its type and its correspondent, where known."""
    tags: list[str]
    """The model's, and the marker if any of its names is new."""
    transcript: str | None


def for_file(db: Connection, site: str, target: PaperlessTarget, submission_id: str) -> DesiredState | None:
    """The state for a file and all that was unpacked from it. None until each has its outcome."""
    ids = [one.id for one in families.of(db, site, [submission_id])]
    if (summary := summary_of(_fates(db, ids))) is None:
        return None
    answers = taggings.of(db, ids)
    tagged = [answers[one] for one in ids if one in answers]
    said = {
        Part.TYPE: next((one.type for one in tagged if one.type), target.names.type_of(summary.kinds)),
        Part.CORRESPONDENT: next((one.correspondent for one in tagged if one.correspondent), None),
    }
    tags = [tag for one in tagged for tag in one.tags]
    if target.names.new_names_tag and any(one.new_names for one in tagged):
        tags.append(target.names.new_names_tag)
    text = transcripts.get(db, submission_id) if target.sends_text else None
    names = {part: name for part, name in said.items() if name}
    return DesiredState(summary, names, list(dict.fromkeys(tags)), text.object if text and text.is_whole else None)


def ever_filed_under(db: Connection, site: str, document_id: int) -> set[str]:
    """The AWBs of every decision, on any file that the document has had."""
    roots = [link.submission_id for link in document_links.to_documents(db, site, [document_id])]
    ids = [one.id for one in families.of(db, site, roots)]
    return set(db.scalars(select(filings.c.awb).where(filings.c.submission_id.in_(ids))))


def _fates(db: Connection, ids: list[str]) -> list[FileOutcome]:
    """Each file's status and filings, by one query, so that a decision that commits meanwhile is seen whole or not."""
    file = tables.submissions.c
    standing = (filings.c.submission_id == file.id) & filings.c.withdrawn_at.is_(None)
    joined = tables.submissions.outerjoin(filings, standing).outerjoin(screenings)
    query = select(*file["id", "status", "version", "page_kinds"], filings.c.awb, screenings.c.outcome)
    query = query.select_from(joined).where(file.id.in_(ids)).order_by(file.arrival, filings.c.position)
    rows, fates = db.execute(query).all(), []
    for own in (list(group) for _, group in groupby(rows, lambda row: row.id)):
        made = select(tables.decisions.c.documents).filter_by(submission_id=own[0].id, version=own[0].version)
        documents = msgspec.convert(db.scalar(made) or (), list[Document])
        gone = set(pages_of(documents, Disposition.ERASED, Disposition.LEFT_OUT))
        kinds = [PageKind(kind) for page, kind in enumerate(own[0].page_kinds or (), 1) if page not in gone]
        awbs, outcomes = ([getattr(row, name) for row in own if row.awb] for name in ("awb", "outcome"))
        fates.append(FileOutcome(own[0].status, awbs, outcomes, kinds, bool(pages_of(documents, *_UNSCREENED))))
    return fates
