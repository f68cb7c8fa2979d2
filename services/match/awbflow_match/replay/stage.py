"""The compare stage, which stands for extract and decide in the replay lane. It writes only the replay's own tables."""

from dataclasses import replace

from awbflow.domain.errors import Refused
from awbflow.domain.replays import Finding, Mode, Result
from awbflow.infra.messages.events import Candidates, Event, OcrDone, ReadingEvent
from awbflow.replays import replay_items, store as replays
from awbflow.submissions import store as submissions
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match import stored_facts
from awbflow_match.evidence import Evidence
from awbflow_match.replay.corrections import Correction
from awbflow_match.replay.rebuild import rebuild_all
from awbflow_match.replay.what_if import Redecided, redecide


def stage() -> Stage:
    return Stage("compare", (Candidates, OcrDone), compare)


def compare(event: Candidates | ReadingEvent, work: UnitOfWork) -> None:
    assert work.replay_id is not None
    with work.ports.database.reading() as db:
        replay = replays.get(db, work.replay_id, work.site)
        submission = submissions.get(db, work.site, event.submission_id)
    if replay.plan.mode is Mode.ORIGINAL:
        findings = rebuild_all(work.ports, submission)
        replay_items.finish(work.db, replay.id, submission.id, findings)
        return
    try:
        step = redecide(work.ports, replay, submission, event)
    except Refused as missing:
        step = Redecided(Finding(Result.ERROR, submission.version, note=str(missing)))
    if isinstance(step, Event):
        work.emit(step)
    else:
        correction = step.correction and _without_page_text(step.correction, work)
        replay_items.finish(work.db, replay.id, submission.id, [step.finding], correction)


def _without_page_text(correction: Correction, work: UnitOfWork) -> Correction:
    """Moves the pages' facts to the object store, since a correction waits in the database."""
    evidence = correction.evidence
    stored_facts.keep(work, correction.origin, evidence)
    return replace(correction, evidence=Evidence(evidence.survey, evidence.observations))
