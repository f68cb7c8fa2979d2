"""Judges again the pages that an earlier step of a case filed, by the list and the relatives that that step pinned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from awbflow.domain.decisions import Decision, Recommendation
from awbflow.domain.dispositions import only, replaced
from awbflow.infra.ports import Ports
from awbflow.submissions.store import Submission
from awbflow_match import stored_relatives
from awbflow_match.decide.decision_pins import listing_pinned
from awbflow_match.evidence import Evidence
from awbflow_match.replay import standing_pages
from awbflow_match.rules import unlisted
from awbflow_match.rules.policy_gate import Terms, judge
from awbflow_match.rules.recommend import ReadMore


def added_to(
    fresh: Recommendation,
    ports: Ports,
    submission: Submission,
    made: Sequence[Decision],
    evidence: Evidence,
    terms: Terms,
) -> Recommendation:
    """`fresh` is by the last step's pins, whose list may have dropped what an earlier step filed by."""
    pages_by_step = defaultdict(list)
    for page, at in standing_pages.filed_earlier(made, submission.pages).items() if fresh.documents else ():
        pages_by_step[at].append(page)
    for at, pages in pages_by_step.items():
        pins, before = made[at].pins, made[at].outcome
        relatives = stored_relatives.load(ports, stored_relatives.pinned_in(pins), evidence.survey.rules)
        together = replace(evidence, relatives=relatives)
        with ports.database.reading() as db:
            listing = listing_pinned(db, submission.site, pins, together)
        archive = unlisted.answer_for_replay(pins.archive, before)
        then = judge(together, listing, replace(terms, all_to_review=pins.all_to_review, archive=archive))
        documents = before.documents if isinstance(then, ReadMore) else then.documents
        fresh = Recommendation.of(replaced(fresh.documents, only(documents, pages)))
    return fresh
