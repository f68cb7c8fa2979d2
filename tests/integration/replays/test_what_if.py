from io import BytesIO

from awbflow.db import tables
from awbflow.domain.calibration import Calibrator, Tally
from awbflow.domain.policy import Policy
from awbflow.domain.replays import Start
from awbflow.sites import calibrators, policy_toml
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice, scanned
from tests.support.basics import publish, rows

MISNAMED = f"{awb(8)}.pdf"


def policy(*edits):
    return policy_toml.edited(Policy(), edits)


def forget_derivatives(ports, word=""):
    for row in rows(ports, tables.derivatives):
        if word in row.key.rpartition("/")[2]:
            ports.objects.delete(row.key)


def test_it_reports_what_would_differ_and_touches_no_table_or_target(station):
    with station.live(delivering=True):
        station.take("plain.pdf", invoice(awb(1), seed=1))
        station.take("scan.pdf", scanned(invoice(awb(2), seed=2)))
        station.take(MISNAMED, scanned(invoice(awb(3), seed=3)))
        station.take("empty.pdf", b"")
    station.do(calibrators.save, poor := Calibrator("test", {"all": Tally(1000, 30)}), "yyz")
    before = station.production()
    assert any("PRINT_STACK" in str(name) for name in before)
    unchanged = dict.fromkeys(station.ids, "same") | {"empty.pdf": "skipped: rests on no reading (empty_file)"}

    with station.lane():
        for stage in Start:
            assert station.found(station.replay("what-if", stage=stage)) == unchanged
            found = station.found(station.replay("what-if", stage=stage, policy=policy("numbers.trust_names=true")))
            assert found == unchanged | {MISNAMED: "differs: name_contradicted -> matched"}
        found = station.found(station.replay("what-if", policy=policy("automation.slices=text")))
        assert found == unchanged | {"scan.pdf": "differs: matched -> not_automated"}
        found = station.found(station.replay("what-if", calibrator=poor.id))
        assert found == unchanged | dict.fromkeys(("plain.pdf", "scan.pdf"), "differs: matched -> slice_fails_gate")

    assert station.production() == before  # derivatives too, so all reading came from the store


def test_stages_that_give_up_touch_nothing_and_the_replay_ends(station):
    ports = station.ports
    with station.live():
        for serial in range(1, 11):  # enough to pause a live stage
            station.take(f"{serial}.pdf", invoice(awb(serial), seed=serial))
    forget_derivatives(ports)
    damaged, *gone = (row.original for row in rows(ports, tables.submissions))
    for key in gone:
        ports.objects.delete(key)
    ports.objects.put(damaged, BytesIO(b"\x00\x01 no document"))
    before = station.production()

    with station.lane([Service.RENDER, Service.MATCH]):
        found = station.found(station.replay("what-if", stage=Start.RENDER))

    assert found.pop("1.pdf").startswith("error: render gave up: it is not a PDF")
    assert list(found.values()) == ["error: render gave up: its stored original is missing or damaged"] * 9
    assert station.production() == before


def test_scans_are_read_for_other_formats_and_again_if_their_readings_have_gone(small_station):
    station, ports = small_station, small_station.ports
    publish(ports, "numbers.formats=ups")
    with station.live():
        station.take("scan.pdf", scanned(invoice(awb(2), seed=2)))
    before = station.production()
    with station.lane():
        for _ in range(2):
            (finding,) = station.items(station.replay("what-if", policy=Policy()))["scan.pdf"].findings
            assert (finding.before.filings, finding.after.filings[0].awb) == ((), awb(2))
            forget_derivatives(ports)
    assert station.production() | {"derivatives": None} == before | {"derivatives": None}


def test_it_says_whether_people_agreed(small_station):
    station = small_station
    publish(station.ports, "automation.mode=shadow")
    with station.live():
        for serial, typed in ((1, 1), (2, 7)):
            station.take(f"{serial}.pdf", invoice(awb(serial), seed=serial))
            station.by_hand(f"{serial}.pdf", awb(typed))
    with station.lane([Service.MATCH]):
        assert station.found(station.replay("what-if", policy=Policy())) == {
            "1.pdf": "differs: shadow_mode -> matched; a person filed it so",
            "2.pdf": "differs: shadow_mode -> matched; a person decided otherwise",
        }
