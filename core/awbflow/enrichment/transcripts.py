"""Where each submission's whole text is kept."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from awbflow.db import records, statements
from awbflow.db.tables import transcripts
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs


@dataclass(frozen=True)
class Transcript:
    object: str | None
    """None if none could be made."""
    is_whole: bool


def get(db: Connection, submission_id: str) -> Transcript | None:
    return records.first(db, Transcript, select(transcripts).filter_by(submission_id=submission_id))


def record(db: Connection, site: str, submission_id: str, transcript: Transcript) -> None:
    statements.put(db, transcripts, {"submission_id": submission_id, "site": site, **vars(transcript)})


def requeue(db: Connection, site: str, submission_id: str) -> None:
    """Queues a transcript that has expired, or was never made."""
    db.execute(delete(transcripts).filter_by(submission_id=submission_id))
    jobs.add(db, Enrichment.TRANSCRIBE, site, submission_id)
