"""The extract stage: readings in, stored observations out. It never sees the list."""

from dataclasses import replace

from sqlalchemy import Connection

from awbflow.audit import store as audit
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.ids import derived_id
from awbflow.domain.policy import Rules
from awbflow.infra.messages.events import Candidates, OcrDone, ReadingEvent
from awbflow.infra.objects.port import Objects
from awbflow.submissions import mail_texts, store as submissions
from awbflow.submissions.derivatives import load_current_reading
from awbflow.submissions.store import Submission
from awbflow.worker.stage import Stage
from awbflow.worker.unit_of_work import UnitOfWork
from awbflow_match import observations, stored_facts
from awbflow_match.evidence import Evidence
from awbflow_match.extract.observe import observe
from awbflow_match.observations import Origin
from awbflow_match.thresholds import OBSERVING_VERSION


def stage() -> Stage:
    return Stage("extract", (OcrDone,), extract, is_quick=True)


def extract(event: ReadingEvent, work: UnitOfWork) -> None:
    submission, policy = work.submission_and_policy(event.submission_id)
    set_id = set_id_of(submission, event.readings, policy.numbers)
    origin, evidence = evidence_from(work.ports.objects, submission, Origin.of(event), policy.numbers)

    def record(db: Connection) -> None:
        kinds, depth = evidence.survey.page_kinds, evidence.survey.depth
        submissions.set_pages(db, submission.id, kinds, depth)
        observations.store(db, set_id, submission.id, origin, evidence)
        facts = {"depth": depth.name.lower(), "pages": len(kinds), "observations": len(evidence.observations)}
        audit.record(db, work.site, SYSTEM, "submission.read", submission.id, set_id=set_id, **facts)

    stored_facts.keep(work, origin, evidence)
    work.write(record)
    work.emit(Candidates(submission.id, set_id))


def set_id_of(submission: Submission, readings: tuple[str, ...], rules: Rules) -> str:
    """The id of a set of observations, derived from all that they depend on."""
    return derived_id(submission.id, OBSERVING_VERSION, rules, *readings)


def evidence_from(objects: Objects, submission: Submission, origin: Origin, rules: Rules) -> tuple[Origin, Evidence]:
    """Observes the readings. The origin that it returns says where the pages' facts are to be kept."""
    readings = [load_current_reading(objects, key) for key in origin.readings]
    context = mail_texts.context_with_texts(objects, submission)
    evidence = observe(submission.name, readings, rules, submission.subject, (submission.hints or "").split(), context)
    key = stored_facts.key_for(submission.site, origin.sha256, set_id_of(submission, origin.readings, rules))
    return replace(origin, facts=key), evidence
