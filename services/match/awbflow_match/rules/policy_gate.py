"""From evidence to a recommendation: the hard rules first, then the expected loss. Pure, so it can be replayed."""

import hashlib
from dataclasses import dataclass, replace

from awbflow.domain.archive import ArchiveAnswer
from awbflow.domain.calibration import Calibrator, Quality, is_within
from awbflow.domain.channels import Channel
from awbflow.domain.decisions import Recommendation, Source, Weighing
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Choice, Mode, Policy
from awbflow.domain.reading import Depth
from awbflow_match.evidence import Evidence, is_clear
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules import unlisted
from awbflow_match.rules.recommend import ReadMore

_NO_PROPOSAL = (Reason.SHADOW_MODE, Reason.BLIND_CHECK, Reason.CANDIDATE_REJECTED)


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
    if isinstance(outcome, ReadMore) or outcome.status is not Status.MATCHED:
        return outcome
    awb = outcome.filings[0].awb
    slice_ = f"{outcome.method}/{_quality(evidence, awb)}/{terms.channel}"
    estimate = terms.calibrator.estimate(slice_, terms.policy.automation.gate)
    weighing = Weighing(awb, slice_, estimate.basis, estimate.q, *terms.policy.loss.thresholds)
    if (reason := _review_reason(weighing, estimate.passes_gate, terms)) is None:
        return replace(outcome, weighing=weighing)
    proposals = () if reason in _NO_PROPOSAL else outcome.filings
    return Recommendation(Status.NEEDS_REVIEW, reason, proposals=proposals, weighing=weighing)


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


def _quality(evidence: Evidence, awb: str) -> Quality:
    survey = evidence.survey
    sightings = [seen for seen in evidence.observations if seen.value == awb and not seen.hidden]
    on_scans = [seen for seen in sightings if seen.page in survey.scanned and seen.source is not Source.TEXT]
    if not on_scans:
        return Quality.DIGITAL
    is_sure = any(seen.source is Source.BARCODE or is_clear(seen) for seen in on_scans)
    return Quality.CLEAR if is_sure and survey.depth < Depth.WHOLE_PAGES else Quality.POOR
