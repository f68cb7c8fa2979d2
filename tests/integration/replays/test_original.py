import io
import zipfile

import pytest
from sqlalchemy import delete, update

from awbflow.db import tables
from awbflow.decisions import store as decisions
from awbflow.domain.calibration import Calibrator, Tally
from awbflow.domain.ids import now
from awbflow.domain.replays import Result
from awbflow.sites import calibrators
from awbflow_admin.wiring import Service
from awbflow_cli.output.replay_report import Report
from awbflow_match.decide import decision_pins
from awbflow_match.replay import rebuild
from devstack.samples import awb, invoice, scanned
from tests.support.basics import cluster_is_long, eventually, publish, receive, rows
from tests.support.station import LISTED

MATCH = [Service.MATCH]


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@cluster_is_long
def test_every_decision_is_reproduced_after_the_policy_and_the_list_have_changed(station):
    ports, blank = station.ports, invoice(None, seed=5)
    with station.live():
        station.take("plain.pdf", invoice(awb(1), seed=1))
        station.take("scan.pdf", scanned(invoice(awb(2), seed=2)))
        station.take("late.pdf", invoice(awb(500), seed=3))
        station.take("empty.pdf", b"")
        station.take("by hand.pdf", blank)
        station.take("its copy.pdf", blank)
        station.take("box.zip", zipped("member.pdf", invoice(awb(3), seed=6)))
        station.take("unprintable.pdf", invoice(awb(4), seed=7))
        station.do(decisions.return_unprintable, "yyz", station.ids["unprintable.pdf"], [awb(4)])
        station.by_hand("by hand.pdf", awb(9))
        station.list(LISTED | {awb(500)})
        eventually(lambda: station.standing("late.pdf") == (2, awb(500)))
        publish(ports, "automation.mode=suggest", effective_at=now())
        station.take("suggested.pdf", invoice(awb(5), seed=8))
        receive(ports, invoice(awb(1), seed=1), "another site's.pdf", site="lej")
    publish(ports, "numbers.formats=iata", "automation.mode=shadow", "loss.review=50")
    station.list({awb(900)})
    before = station.production()

    with station.lane(MATCH):
        replay = station.replay("original")

    found = {name: [one.note or one.result for one in item.findings] for name, item in station.items(replay).items()}
    assert found == {
        **dict.fromkeys(("plain.pdf", "scan.pdf", "member.pdf", "suggested.pdf"), ["same"]),  # noqa: RUF024
        **dict.fromkeys(("late.pdf", "its copy.pdf"), ["same", "same"]),  # noqa: RUF024
        "by hand.pdf": ["same", "decided by a person"],
        "unprintable.pdf": ["same", "rests on no reading (print_failed)"],
        "empty.pdf": ["rests on no reading (empty_file)"],
        "box.zip": ["rests on no reading (expanded)"],
    }
    assert sum(map(len, found.values())) == sum(row.site == "yyz" for row in rows(ports, tables.decisions))
    assert all(row.from_topic for row in rows(ports, tables.replay_items))
    assert station.do(Report.of, replay).is_clean
    assert station.production() == before


@pytest.mark.parametrize(
    ("loss", "said"),
    [
        (delete(tables.policies).filter_by(site="yyz", version=2), "no policy version 2"),
        (delete(tables.list_versions).filter_by(site="yyz", version=1), "no list version 1"),
        (delete(tables.calibrators).filter_by(site="yyz"), "no calibrator"),
        (update(tables.observation_sets).values(survey={}), "observations are missing"),
    ],
    ids=["policy", "list", "calibrator", "observations"],
)
def test_a_missing_pin_is_an_error_though_another_would_give_the_same(small_station, loss, said):
    station, own = small_station, Calibrator("test", {"all": Tally(5000, 0)})
    station.do(calibrators.save, own, "yyz")
    publish(station.ports, f"automation.calibrator={own.id}")
    with station.live():
        station.take("a.pdf", invoice(awb(1)))
    station.list(LISTED | {awb(500)})
    station.do(lambda db: db.execute(loss))
    with station.lane(MATCH):
        replay = station.replay("original")
    (item,) = station.items(replay).values()
    assert item.result is Result.ERROR
    assert said in item.summary
    assert not station.do(Report.of, replay).is_clean


def test_a_difference_is_reported_with_the_release_to_run(small_station, monkeypatch, capsys):
    station = small_station
    with station.live():
        with monkeypatch.context() as earlier:
            earlier.setattr(decision_pins, "LOGIC", f"before {rebuild.LOGIC}")
            earlier.setattr(decision_pins, "RELEASE", "0.0.7")
            station.take("old.pdf", invoice(awb(1), seed=1))
        station.take("new.pdf", invoice(awb(2), seed=2))
    station.do(lambda db: db.execute(update(tables.filings).filter_by(awb=awb(1)).values(awb=awb(7))))
    with station.lane(MATCH):
        replay = station.replay("original")
    assert station.found(replay) == {"old.pdf": "differs: filed otherwise", "new.pdf": "same"}
    report = station.do(Report.of, replay)
    station.do(report.print, None)
    assert "run release 0.0.7" in capsys.readouterr().out
    assert not report.is_clean
