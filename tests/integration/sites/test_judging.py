"""Hard rules first, then the expected loss, then what the policy lets act by itself."""

from dataclasses import replace

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.calibration import Calibrator, Tally
from awbflow.domain.decisions import Filing
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Mode, Policy
from awbflow.domain.reading import PPOCR, Depth
from awbflow.sites import calibrators, policy_toml
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.policy_gate import Terms, judge
from tests.support.readings import LISTED, OTHER, OURS, STRANGER, barcode, evidence, reread, scan, spotted, text

TYPED = [text(f"AWB {OURS}")]
SCANNED = [line := spotted(f"AWB {OURS}"), reread(line, OURS)]
CLEAN = Calibrator("a test", {"all": Tally(5000, 0)})


def judged(*edits, page=TYPED, name="a.pdf", calibrator=CLEAN, **terms):
    policy = policy_toml.edited(Policy(), edits)
    seen = evidence(page, name=name, rules=policy.numbers, depth=Depth.LOOSE_ENDS)
    return judge(seen, ListSnapshot(LISTED), Terms(policy, calibrator, **terms))


def wrong_in_a_thousand(wrong):
    return Calibrator("a test", {"all": Tally(999, wrong)})


@pytest.mark.parametrize(
    ("wrong", "reason", "is_proposed"),
    [
        (39, None, False),
        (40, Reason.TOO_UNCERTAIN, True),
        (874, Reason.TOO_UNCERTAIN, True),
        (875, Reason.CANDIDATE_REJECTED, False),
    ],
)
def test_q_is_weighed_against_the_cost_of_review_and_a_rejected_number_keeps_its_document(wrong, reason, is_proposed):
    outcome = judged("loss.wrong_acceptance=25", "automation.gate=1", calibrator=wrong_in_a_thousand(wrong))
    assert (outcome.status, outcome.reason) == (Status.NEEDS_REVIEW if reason else Status.MATCHED, reason)
    assert outcome.proposals == (Filing(OURS, (1,)),) * is_proposed
    assert (outcome.weighing.q, outcome.weighing.accept_to) == ((wrong + 0.5) / 1000, 0.04)


@given(st.floats(0.01, 1e6), st.integers(0, 999), st.sampled_from(Mode), st.booleans())
def test_no_cost_or_calibrator_files_what_a_hard_rule_holds(cost, wrong, mode, is_unlisted):
    page = [text(f"AWB {STRANGER}")] if is_unlisted else [*TYPED, text(f"AWB {OTHER}", y=300)]
    edits = f"loss.review={cost}", f"automation.mode={mode}", "automation.gate=1"
    outcome = judged(*edits, page=page, calibrator=wrong_in_a_thousand(wrong))
    assert (outcome.reason, outcome.filings) == (Reason.NOT_LISTED if is_unlisted else Reason.SEVERAL_NUMBERS, ())


def test_a_slice_that_fails_its_gate_goes_to_review_however_cheap_a_mistake_is():
    calibrator = replace(CLEAN, slices=CLEAN.slices | {"ocr": Tally(400, 8)})
    outcomes = (judged("loss.wrong_acceptance=2", page=page, calibrator=calibrator) for page in (TYPED, SCANNED))
    assert [(one.reason, one.weighing.basis) for one in outcomes] == [(None, "all"), (Reason.SLICE_FAILS_GATE, "ocr")]


def test_only_the_named_slices_are_filed_without_a_person():
    only = "automation.slices=text, ocr/*/mail"
    assert judged(only).weighing.slice == "text/digital/path"
    assert judged(only).reason is None
    assert judged(only, page=SCANNED).reason is Reason.NOT_AUTOMATED
    assert judged(only, page=SCANNED, channel="mail").reason is None


def test_a_suggestion_is_shown_and_a_shadow_answer_is_only_recorded():
    suggested, shadowed = judged("automation.mode=suggest"), judged("automation.mode=shadow")
    assert (suggested.reason, suggested.proposals) == (Reason.NOT_AUTOMATED, (Filing(OURS, (1,)),))
    assert (shadowed.reason, shadowed.proposals, shadowed.weighing.awb) == (Reason.SHADOW_MODE, (), OURS)


def test_a_blind_check_draws_its_share_and_the_same_files_every_time():
    def drawn():
        ids = map(str, range(400))
        return [one for one in ids if judged("automation.blind_check_share=0.25", submission_id=one).reason]

    assert 75 <= len(first := drawn()) <= 125
    assert drawn() == first
    held = judged("automation.blind_check_share=1")
    assert (held.reason, held.proposals) == (Reason.BLIND_CHECK, ())


def test_the_switch_holds_what_would_be_filed():
    assert judged(all_to_review=True).reason is Reason.ALL_TO_REVIEW


def test_a_prefixed_number_needs_the_list_unless_the_policy_says_otherwise():
    page = [text(f"AWB 400-{STRANGER}")]
    assert judged(page=page).reason is Reason.NOT_LISTED
    assert judged("numbers.prefixed_needs_no_list=true", page=page).filings == (Filing(STRANGER, (1,)),)
    assert judged("numbers.prefixed_needs_no_list=true", page=[text(f"AWB {STRANGER}")]).reason is Reason.NOT_LISTED


def test_a_source_wins_only_where_the_policy_ranks_it():
    given_ = {"page": [barcode(OURS)], "name": f"{OTHER}.pdf"}
    assert judged(**given_).reason is Reason.NAME_CONTRADICTED
    assert judged("numbers.outranks=barcode > filename", **given_).filings[0].awb == OURS
    assert judged("numbers.outranks=text > filename", **given_).reason is Reason.NAME_CONTRADICTED
    two = [barcode(OURS), barcode(OTHER, y=600)]
    assert judged("numbers.outranks=barcode > ocr", page=two).reason is Reason.SEVERAL_NUMBERS


def test_a_page_that_had_to_be_read_whole_lowers_only_its_own_shipments_tier():
    seen = evidence(scan(OURS, (OURS, PPOCR)), scan(OTHER, (OTHER, PPOCR)), depth=Depth.WHOLE_PAGES)
    seen = replace(seen, survey=replace(seen.survey, read_whole=(2,)))
    outcome = judge(seen, ListSnapshot(LISTED), Terms(Policy(), calibrators.shipped()))
    assert [(one.weighing.slice, outcome.tier(one.pages)) for one in outcome.documents] == [
        ("ocr/clear/path", "TM"),
        ("ocr/poor/path", "TL"),
    ]
