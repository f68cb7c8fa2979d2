"""What finds, protects and reports a file that is filed in part."""

import json

import pytest
from typer.testing import CliRunner

from awbflow.decisions import impact, manual_review
from awbflow.domain.decisions import Disposition, Document, Recommendation
from awbflow.domain.errors import Refused
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.outcomes import Reason, Status
from awbflow.domain.retention import Extent, Subject
from awbflow.domain.targets import PaperlessTarget
from awbflow.domain.ties import Tie, TieKind
from awbflow.retention import holds
from awbflow_cli.main import app as cli
from awbflow_outbox.targets.paperless import desired_state
from devstack.samples import awb
from tests.support.basics import eventually
from tests.support.commands import command
from tests.support.console import YYZ, visitor, words
from tests.support.dashboard import decide, held
from tests.support.erasure import erase, preview
from tests.support.invoice_stacks import invoices
from tests.support.station import LISTED, Station

A, B, PIECE, UNLISTED = awb(1), awb(2), awb(70), awb(99)
STACK = invoices((A, "Otter"), None, (B, "Heron"), (UNLISTED, "Marten"))


@pytest.fixture
def station(embedded, tmp_path):
    return Station(embedded, tmp_path / "out" / "yyz")


def filed_under_the_master(ports, name, shown, tie):
    submission_id = held(ports, Reason.NO_TIE, shown, name)
    outcome = Recommendation.of([Document((1,), Disposition.FILED, awb=A, tie=tie)])
    decide(ports, submission_id, Status.MATCHED, filings=outcome.filings, documents=outcome.documents)
    return submission_id


def test_a_pieces_number_finds_and_holds_what_is_filed_under_its_master(app, ports):
    label = filed_under_the_master(ports, "label.pdf", PIECE, Tie(TieKind.MASTER_NUMBER, 1, piece=PIECE))
    papers = filed_under_the_master(ports, "invoice.pdf", B, Tie(TieKind.PARTIES, 1))

    def found(number):
        lines = command(ports, f"results --awb {number} --site yyz").splitlines()
        return {json.loads(line)["id"] for line in lines}

    assert (found(PIECE), found(B)) == ({label, papers}, set())
    viewer = visitor(app, "viewer")
    assert "invoice.pdf" in words(viewer.get(f"{YYZ}/search", params={"q": PIECE}))
    assert f"a piece of shipment {A[:4]}" in words(viewer.get(f"{YYZ}/shipments/{PIECE}"))
    with pytest.raises(Refused, match=f"is a piece of shipment {A}"):
        preview(ports, PIECE, "shipment")
    hold = holds.place(ports, Subject("yyz", Extent.SHIPMENT, PIECE), "ann", "case 7")
    assert preview(ports, papers).holds == [hold]


def test_impact_finds_the_decision_that_made_a_filing_which_still_stands(station):
    with station.live():
        station.take("stack.pdf", STACK)
        station.list({*LISTED, UNLISTED})
        eventually(lambda: station.standing("stack.pdf")[0] == 2)

    def touched(list_version):
        query = impact.ImpactQuery("yyz", list_version=list_version)
        return station.do(lambda db: [(one.version, one.awbs) for one in impact.of(db, query)])

    assert (touched(1), touched(2)) == ([(1, [A, B])], [(2, [A, B, UNLISTED])])


def test_paperless_shows_what_is_filed_and_calls_no_stack_with_other_pages_a_duplicate(station):
    def shown(name):
        target = PaperlessTarget("http://localhost", "token")
        state = eventually(lambda: station.do(desired_state.for_file, "yyz", target, station.ids[name]))
        return state.summary.awbs, state.summary.needs_review, state.summary.is_duplicate, list(state.names.values())

    invoice = ["Commercial invoice"]
    with station.live(delivering=True):
        station.take("first.pdf", invoices((A, "Otter"), (B, "Heron")))
        station.take("again.pdf", invoices((A, "Otter"), None, (B, "Heron")))
        station.take("stack.pdf", STACK)
        assert shown("again.pdf") == ([A, B], False, True, invoice)
        assert shown("stack.pdf") == ([A, B], True, False, invoice)
        station.do(manual_review.decide, "yyz", station.ids["stack.pdf"], ManualDecision(1, not_printed=(4,)), "ann")
        assert shown("stack.pdf") == ([A, B], False, False, invoice)
    erase(station.ports, A, "shipment")
    assert shown("first.pdf") == ([B], False, False, invoice)


def test_a_site_can_switch_splitting_off(tmp_path):
    (numbers := tmp_path / "list.csv").write_text(f"awb\n{A}\n{B}\n")
    pages = {"one.pdf": [(A, "Otter"), None], "two.pdf": [(A, "Stoat"), (B, "Heron")]}
    pages["cut.pdf"] = [(A, "Vole"), None, (B, "Shrew")]
    for name, its in pages.items():
        (tmp_path / name).write_bytes(invoices(*its))
    (policy := tmp_path / "policy.toml").write_text("[numbers]\nsplit_stacks = false\n")

    def awbflow(*arguments):
        done = CliRunner().invoke(cli, [*map(str, arguments), "--out", str(tmp_path / "out")], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    awbflow("run", tmp_path / "cut.pdf", "--awbs", numbers)
    assert "split_stacks = true" in awbflow("policy", "show")
    awbflow("policy", "publish", policy)
    awbflow("run", *(tmp_path / name for name in ("one.pdf", "two.pdf")), "--awbs", numbers)
    assert "split_stacks = false" in awbflow("policy", "show")
    found = {one["file"]: one for one in map(json.loads, awbflow("results").splitlines())}
    assert [one["pages"] for one in found["cut.pdf"]["filings"]] == [[1], [3]]
    assert [one["pages"] for one in found["one.pdf"]["filings"]] == [[1, 2]]
    assert (found["two.pdf"]["reason"], found["two.pdf"]["filings"]) == ("several_numbers", [])
