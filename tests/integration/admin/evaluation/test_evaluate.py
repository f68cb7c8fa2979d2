"""`awbflow evaluate` on drawn documents, and what its gates mean."""

import json
import re
import zipfile
from dataclasses import replace

import msgspec
import pytest
from typer.testing import CliRunner

from awbflow.domain.calibration import Calibrator, Tally
from awbflow.domain.decisions import Weighing
from awbflow.domain.errors import Refused
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.policy import Loss
from awbflow.sites import calibrators
from awbflow_admin.evaluation.gates import Gates, Threshold
from awbflow_admin.evaluation.report import Report
from awbflow_admin.evaluation.scoring import Document, Verdict, figures
from awbflow_admin.percentages import percent
from awbflow_cli.main import app
from benchmarks import calibrator as fitting
from devstack.samples import awb, invoice

MARKUP = "<img src=x onerror=alert(1)>"
WEIGHING = Weighing(awb(1), "text/digital/path", "all", 0.1, 0.005, 0.875)
RIGHT = Document("a", "s", (awb(1),), Verdict.RIGHT, Status.MATCHED, awb(1), None, WEIGHING)
WRONG = replace(RIGHT, accepted=(awb(2),), verdict=Verdict.WRONG)
MISSED = replace(RIGHT, verdict=Verdict.MISSED, status=Status.NEEDS_REVIEW, awb=None, reason=Reason.TOO_UNCERTAIN)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Of 12 documents one is misfiled. It is in a ZIP file, in a slice of two."""
    root = tmp_path_factory.mktemp("labelled")
    (files := root / "identify").mkdir()
    rows = ["file,slice,accepted"]
    for serial in range(9):
        (files / f"{serial}.pdf").write_bytes(invoice(awb(serial)))
        rows.append(f"{serial}.pdf,plain,{awb(serial)}")
    (files / "unlisted.pdf").write_bytes(invoice(awb(99)))
    with zipfile.ZipFile(files / "two.zip", "w") as packed:
        packed.writestr("right.pdf", invoice(awb(1)))
        packed.writestr(f"{MARKUP}.pdf", invoice(awb(2)))
    rows += ["unlisted.pdf,trap,needs_review", f"two.zip,{MARKUP},{awb(1)}"]
    (root / "identify.csv").write_text("\n".join(rows))
    (root / "awbs.csv").write_text("\n".join(["AWB", *map(awb, range(9))]))
    return root


def evaluate(*arguments, code):
    arguments = ["evaluate", *map(str, arguments)]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False, env={"AWBFLOW_WORKERS": "1"})
    assert done.exit_code == code, done.output
    return done.stdout


def test_one_failing_slice_fails_the_release_though_the_total_passes(folder, tmp_path):
    page = tmp_path / "report.html"
    printed = evaluate(folder, "--max-wrong", "40%", "--min-touchless", "0", "--json", "--html", page, code=1)
    report = json.loads(printed)
    standings = {name: one["gate"]["standing"] for name, one in report["slices"].items()}
    assert standings == {"plain": "passes", "trap": "unproven", MARKUP: "fails"}
    assert (report["passed"], report["total"]["gate"]["standing"]) == (False, "passes")
    total = report["total"]["figures"]
    assert [total[key] for key in ("documents", "fileable", "touchless", "wrong", "review")] == [12, 11, 10, 1, 1]
    assert total["expected_loss"] == pytest.approx(201 / 12)
    assert [one["file"] for one in report["documents"] if one["verdict"] == "wrong"] == [f"two.zip/{MARKUP}.pdf"]
    assert [(one["numbers"], one["wrong"]) for one in report["reliability"]] == [(11, 1)]

    html = page.read_text()
    assert "two.zip/&lt;img src=x" in html
    assert html.count("<circle") == 1
    assert not re.search(r"<(img|script|link)|url\(|href=", html)

    fitted = fitting.fit(msgspec.json.decode(printed, type=Report).documents, seed=1)
    assert fitted.slices == dict.fromkeys(("all", "text", "text/digital"), Tally(11, 1))


def test_one_slices_gate_can_be_eased_and_no_lot_is_drawn(folder, tmp_path):
    (policy := tmp_path / "policy.toml").write_text("[automation]\ngate = 0.4\nblind_check_share = 1\n")
    said = evaluate(folder, "--policy", policy, "--max-wrong", f"{MARKUP}=50%", code=0)
    assert re.search(r"plain +9 +100% +0 ", said)
    assert said.endswith("Too small to prove their gates: 3 of 3.\n")


def test_a_calibrator_that_sends_everything_to_review_fails_on_touchless(folder, tmp_path):
    wary = Calibrator("a test", {"all": Tally(1000, 0), "text/digital/mail": Tally(400, 40)})
    (path := tmp_path / "calibrator.json").write_text(calibrators.to_json(wary))
    said = evaluate(folder, "--calibrator", path, "--channel", "mail", code=1)
    assert "plain: 0 of 9 touchless is under 90%." in said


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--max-wrong", "5"), "not a share"),
        (("--min-touchless", "nan"), "not a share"),
        (("--max-wrong", "fax=1%"), "No document is in slice 'fax'"),
        (("--calibrator", "absent.json"), "as a calibrator"),
        (("--calibrator", __file__), "as a calibrator"),
        (("--html", "."), "Cannot write"),
    ],
)
def test_a_wrong_option_is_refused(folder, options, words):
    with pytest.raises(Refused, match=words):
        evaluate(folder, *options, code=2)


@pytest.mark.parametrize(
    ("right", "wrong", "missed", "standing"),
    [
        (299, 0, 0, "passes"),
        (298, 0, 0, "unproven"),
        (19, 1, 0, "fails"),
        (399, 1, 0, "unproven"),
        (999, 1, 0, "passes"),
        (17, 0, 3, "unproven"),
        (15, 0, 5, "fails"),
        (900, 0, 100, "unproven"),
        (880, 0, 120, "fails"),
    ],
)
def test_what_a_gate_means_at_each_size(right, wrong, missed, standing):
    counted = figures([RIGHT] * right + [WRONG] * wrong + [MISSED] * missed, Loss())
    gates = Gates(Threshold(0.01, {}), Threshold(0.9, {}))
    assert gates.check("s", counted).standing == standing
    assert replace(gates, strict=True).check("s", counted).standing == standing.replace("unproven", "fails")


def test_loss_and_brier_score_by_hand():
    rejected = replace(MISSED, reason=Reason.CANDIDATE_REJECTED)
    documents = [RIGHT, WRONG, rejected, replace(rejected, accepted=(awb(2),)), replace(MISSED, weighing=None)]
    counted = figures(documents, Loss(25, 8, 1))
    assert counted.expected_loss == pytest.approx((0 + 25 + 8 + 1 + 1) / 5)
    assert counted.brier == pytest.approx((0.01 + 0.81 + 0.01 + 0.81) / 4)


def test_a_rare_error_or_miss_is_not_rounded_away():
    assert [*map(percent, (0, 1, 0.1, 0.000012, 0.9996, 2 / 3))] == ["0%", "100%", "10%", "0.0012%", "99.96%", "66.7%"]
