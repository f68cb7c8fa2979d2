"""Judges a file by the hard rules first, and then by the expected loss. It is pure, so it can be replayed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

from awbflow.domain.archive import ArchiveAnswer
from awbflow.domain.calibration import Calibrator, Quality, is_within
from awbflow.domain.channels import Channel
from awbflow.domain.decisions import Disposition, Document, Recommendation, Source, Weighing
from awbflow.domain.outcomes import UNAIDED, Reason, Status
from awbflow.domain.policy import Choice, Mode, Policy
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules import unlisted
from awbflow_match.rules.recommend import ReadMore


@dataclass(frozen=True)
class Terms:
    """All that a decision depends on, beside the evidence and the list."""

    policy: Policy
    calibrator: Calibrator
    channel: str = Channel.PATH
    submission_id: str = ""
    """It draws the lot for a blind check, so a repeat of the decision draws the same."""
    all_to_review: bool = False
    archive: ArchiveAnswer | None = None


def judge(evidence: Evidence, listing: ListSnapshot, terms: Terms) -> Recommendation | ReadMore:
    outcome = unlisted.recommend_with(evidence, listing, terms.archive)
    if isinstance(outcome, ReadMore) or not outcome.filings:
        return outcome
    files = *evidence.relatives.values(), evidence  # the file's own reading of a number counts, if it has one
    reads = {value: how for file in files for value, how in _how_read(file).items()}
    outcome = Recommendation.of([_weighed(one, reads, terms) for one in outcome.documents])
    if unaided := next((one for one in outcome.documents if one.reason in UNAIDED), None):
        first, *others = (replace(one.weighing, pages=one.pages) for one in outcome.documents if one.weighing)
        return Recommendation(Status.NEEDS_REVIEW, unaided.reason, weighing=replace(first, others=tuple(others)))
    return outcome


def _weighed(document: Document, reads: Mapping[str, tuple[Quality, bool]], terms: Terms) -> Document:
    """The document with its risk, and left open if the policy does not accept that."""
    if document.disposition is not Disposition.FILED or not (awb := document.awb):
        return document
    quality, is_hard_read = reads.get(awb, (Quality.DIGITAL, False))
    slice_ = f"{document.method}/{quality}/{terms.channel}"
    estimate = terms.calibrator.estimate(slice_, terms.policy.automation.gate)
    weighing = Weighing(awb, slice_, estimate.basis, estimate.q, *terms.policy.loss.thresholds)
    if (reason := _review_reason(weighing, estimate.passes_gate, terms)) is None:
        return replace(document, weighing=weighing, is_hard_read=is_hard_read)
    held = replace(document, disposition=Disposition.OPEN, reason=reason, method=None, weighing=weighing)
    return replace(held, awb=None, tie=None) if reason is Reason.CANDIDATE_REJECTED else held


def _review_reason(weighing: Weighing, passes_gate: bool, terms: Terms) -> Reason | None:
    automation, choice = terms.policy.automation, terms.policy.loss.choice(weighing.q)
    is_automated = automation.mode is Mode.AUTOMATIC and any(
        is_within(weighing.slice, one) for one in automation.slices
    )
    lot = int.from_bytes(hashlib.sha256(terms.submission_id.encode()).digest()[:6]) / 2**48
    objections = {
        Reason.SHADOW_MODE: automation.mode is Mode.SHADOW,
        Reason.CANDIDATE_REJECTED: choice is Choice.REJECT,
        Reason.SLICE_FAILS_GATE: not passes_gate,
        Reason.TOO_UNCERTAIN: choice is Choice.REVIEW,
        Reason.NOT_AUTOMATED: not is_automated,
        Reason.BLIND_CHECK: lot < automation.blind_check_share,
        Reason.ALL_TO_REVIEW: terms.all_to_review,
    }
    return next((reason for reason, holds in objections.items() if holds), None)


def _how_read(evidence: Evidence) -> dict[str, tuple[Quality, bool]]:
    """Each value's quality, and whether it is only on pages that had to be read whole."""
    scanned, whole = set(evidence.survey.scanned), set(evidence.survey.read_whole)
    shown = [seen for seen in evidence.observations if not seen.hidden]
    on_scans = [seen for seen in shown if seen.page in scanned and seen.source is not Source.TEXT]
    at_once = [seen for seen in on_scans if seen.page not in whole]
    sure = [seen for seen in at_once if seen.source is Source.BARCODE or is_clear(seen)]
    narrowing = (
        (shown, (Quality.DIGITAL, False)),
        (on_scans, (Quality.POOR, True)),
        (at_once, (Quality.POOR, False)),
        (sure, (Quality.CLEAR, False)),
    )
    return {seen.value: how for sightings, how in narrowing for seen in sightings}
