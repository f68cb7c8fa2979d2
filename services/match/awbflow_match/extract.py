"""The first half of match: readings in, stored observations out. It never sees the list."""

from awbflow.db import submissions
from awbflow.derivatives import load_reading
from awbflow.domain.ids import derived_id
from awbflow.messages.events import Candidates, OcrDone, ReadingEvent, Rendered
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_match import candidates, observations
from awbflow_match.observations import Survey


def stage() -> Stage:
    return Stage("extract", (Rendered, OcrDone), extract, wants=_is_read)


def extract(event: ReadingEvent, work: Work) -> None:
    readings = [load_reading(work.ports.objects, key) for key in event.readings]
    with work.ports.database.reading() as db:
        name = submissions.get(db, work.site, event.submission_id).name
    seen = candidates.observe(name, readings)
    readers = {reader: version for reading in readings for reader, version in reading.readers.items()}
    survey = Survey(event.clean, event.readings, readers, pages=len(readings[0].pages))

    set_id = derived_id(event.submission_id, candidates.VERSION, *event.readings)
    submissions.set_pages(work.db, event.submission_id, survey.pages)
    observations.store(work.db, set_id, event.submission_id, survey, seen)
    work.emit(Candidates(event.submission_id, set_id))


def _is_read(event: ReadingEvent) -> bool:
    """Born-digital files come straight from render, and so never queue behind scans."""
    return not (isinstance(event, Rendered) and event.ocr_pages)
