"""`awbflow calibrate` on both databases, from real decisions."""

import json
import shlex
from collections import Counter

import pytest
from typer.testing import CliRunner

from awbflow.decisions import manual_review, review_stats, store as decisions
from awbflow.decisions.review_stats import Kind, ReviewOutcome
from awbflow.domain.calibration import Calibrator, Tally
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Refused
from awbflow.domain.ids import new_id, now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason
from awbflow.domain.policy import Policy
from awbflow.sites import calibrators
from awbflow.submissions import store as submissions
from awbflow_admin.evaluation import calibrate
from awbflow_cli.main import app
from tests.support.basics import publish, result
from tests.support.stages import ONE, TWO, decided, set_list

SLICE = "text/digital/test"


@pytest.fixture
def command(ports, request):
    set_list(ports, ONE, TWO)
    is_embedded = request.node.callspec.params["ports"] == "embedded"

    def run(*arguments, site="yyz"):
        place = ["--site", site, *(["--out", str(ports.home)] if is_embedded else [])]
        done = CliRunner().invoke(app, [*arguments, *place], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


def arrived(ports, number=ONE):
    return decided(ports, number, pages=2, content=new_id().encode())


def rule(ports, submission_id, *filings):
    with ports.database.transaction() as db:
        ruling = ManualDecision(submissions.get(db, "yyz", submission_id).version, filings, "I looked")
        manual_review.decide(db, "yyz", submission_id, ruling, "ann")
    return submission_id


def counted(ports, site="yyz", **window):
    with ports.database.reading() as db:
        found = review_stats.counts(db, site, review_stats.Window(**window))
    return {(kind.held_for, kind.fate): count for kind, count in found.items()}


def test_each_weighed_submission_counts_once_by_a_persons_last_word(ports, command):
    one, two = Filing(ONE, ()), Filing(TWO, ())
    arrived(ports)
    rule(ports, arrived(ports), two)
    rule(ports, arrived(ports, "794627639561"), one)  # unlisted, so never weighed
    between = now()
    publish(ports, "automation.blind_check_share=1")
    arrived(ports)
    rule(ports, arrived(ports), one)
    rule(ports, rule(ports, arrived(ports), two), one)
    unprintable = rule(ports, arrived(ports), one)
    with ports.database.transaction() as db:
        decisions.return_unprintable(db, "yyz", unprintable, [ONE])
    for filings in (two,), (Filing(ONE, (1,)), two), ():
        rule(ports, arrived(ports), *filings)
    original, _copy = decided(ports, ONE), decided(ports, ONE)
    rule(ports, original, one)

    automatic = {(None, ReviewOutcome.UNSEEN): 1, (None, ReviewOutcome.WRONG): 1}
    fates = {ReviewOutcome.WAITING: 1, ReviewOutcome.RIGHT: 4, ReviewOutcome.WRONG: 3, ReviewOutcome.UNSEEN: 1}
    blind = {(Reason.BLIND_CHECK, fate): count for fate, count in fates.items()}
    assert (counted(ports, until=between), counted(ports, since=between)) == (automatic, blind)
    assert counted(ports, "lej") == {}

    report = json.loads(command("calibrate", "--json"))
    assert report["blind_checks"] == {"decided": 7, "wrong": 3, "wrong_at_most": Tally(7, 3).at_most, "waiting": 1}
    own = report["slices"][-1]
    assert [own[key] for key in ("slice", "outcomes", "wrong", "automatic", "refiled")] == [SLICE, 7, 3, 2, 1]
    assert json.loads(command("calibrate", "--json", "--to", between.isoformat()))["outcomes"] == 0

    said = command("calibrate")
    assert "it would send 11 to review (100%). The one in force sends 0." in said
    assert "Warning: the outcomes are few" in said
    publish(ports, "automation.blind_check_share=0")
    assert result(ports, arrived(ports)).status == "matched", "storing a calibrator changes nothing"
    advice = shlex.split(said.partition("To publish it: awbflow ")[2])
    assert advice[:3] == ["policy", "set", f"automation.calibrator={report['calibrator']}"]
    assert CliRunner().invoke(app, advice).exit_code == 0
    assert result(ports, arrived(ports)).reason == Reason.SLICE_FAILS_GATE
    assert "is in force already" in command("calibrate")

    exported = json.loads(command("calibrate", "--export", report["calibrator"]))
    assert exported["slices"][SLICE] == {"total": 7, "wrong": 3}
    with pytest.raises(Refused, match="lej has no calibrator"):
        command("calibrate", "--export", report["calibrator"], site="lej")


def test_a_few_clean_outcomes_store_nothing_and_refiled_matches_are_warned_of(ports, command):
    assert "Nothing was stored" in command("calibrate")
    rule(ports, arrived(ports), Filing(TWO, ()))
    publish(ports, "automation.mode=suggest")
    rule(ports, arrived(ports), Filing(ONE, ()))
    said = command("calibrate")
    assert "Outcomes: 1 (1 not_automated)" in said
    assert "1 of 1 automatic matches were refiled" in said
    assert "Nothing was stored" in said
    unstored = Calibrator.fit([(SLICE, False)], "reviewed outcomes of site yyz")
    with pytest.raises(Refused, match="has no calibrator"):
        command("calibrate", "--export", unstored.id)


def test_the_preview_counts_a_sparse_slice_that_falls_back_to_a_failing_parent():
    counts = Counter(
        {
            Kind("text/digital/mail", Reason.BLIND_CHECK, ReviewOutcome.RIGHT): 400,
            Kind("text/digital/mail", None, ReviewOutcome.UNSEEN): 9000,
            Kind("text/digital/mail", None, ReviewOutcome.WRONG): 2,
            Kind("ocr/poor/mail", Reason.SHADOW_MODE, ReviewOutcome.WRONG): 10,
            Kind("barcode/clear/mail", None, ReviewOutcome.UNSEEN): 70,
        }
    )
    _, fit = calibrate.fit(counts, "yyz", Policy(), calibrators.shipped())
    assert {one.slice: (one.basis, one.accepted) for one in fit.slices if one.slice.endswith("mail")} == {
        "text/digital/mail": ("text/digital/mail", True),
        "ocr/poor/mail": ("ocr/poor/mail", False),
        "barcode/clear/mail": ("all", False),
    }
    assert (fit.outcomes, fit.held_in_force, fit.held_if_published) == (410, 0, 80)
