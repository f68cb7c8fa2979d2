"""The first half of match: readings in, stored observations out. It never sees the list."""

from awbflow.db import submissions
from awbflow.derivatives import load_reading
from awbflow.domain.ids import derived_id
from awbflow.messages.events import Candidates, OcrDone, ReadingEvent, Rendered
from awbflow.worker.stage import Stage
from awbflow.worker.work import Work
from awbflow_match import observations
from awbflow_match.observations import Origin
from awbflow_match.observing import observe
from awbflow_match.thresholds import OBSERVING_VERSION


def stage() -> Stage:
    return Stage("extract", (Rendered, OcrDone), extract, wants=_is_read)


def extract(event: ReadingEvent, work: Work) -> None:
    readings = [load_reading(work.ports.objects, key) for key in event.readings]
    with work.ports.database.reading() as db:
        submission = submissions.get(db, work.site, event.submission_id)
    rules = work.policy_for(submission.id).numbers
    evidence = observe(submission.name, readings, rules, submission.subject)

    set_id = derived_id(event.submission_id, OBSERVING_VERSION, rules, *event.readings)
    submissions.set_pages(work.db, event.submission_id, evidence.survey.page_kinds)
    submissions.set_depth(work.db, event.submission_id, evidence.survey.depth)
    observations.store(
        work.db, set_id, event.submission_id, Origin(event.sha256, event.clean, event.readings), evidence
    )
    work.emit(Candidates(event.submission_id, set_id))


def _is_read(event: ReadingEvent) -> bool:
    """Born-digital files come straight from render, and so never queue behind scans."""
    return not (isinstance(event, Rendered) and event.ocr_pages)
