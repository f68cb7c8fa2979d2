from sqlalchemy import update

from awbflow.db import tables
from awbflow.infra.release import installed
from awbflow_admin.wiring import Service
from devstack.samples import awb, invoice
from tests.support.basics import rows
from tests.support.station import Station


def test_every_decision_pins_the_manifest_and_one_that_has_none_is_still_reproduced(embedded, tmp_path):
    station, blank = Station(embedded, tmp_path / "out" / "yyz"), invoice(None)
    with station.live():
        for name, content in {"a.pdf": invoice(awb(1)), "empty.pdf": b"", "b.pdf": blank, "copy.pdf": blank}.items():
            station.take(name, content)
        station.by_hand("b.pdf", awb(2))
    made, ours = rows(embedded, tables.decisions), installed.checked(installed.Needs.NOTHING_ELSE).manifest.id
    assert {row.decided_by for row in made} == {"system", "ann"}
    assert any(row.pins["follows"] for row in made)
    assert {(row.pins["manifest"], row.pins["manifest_signed"]) for row in made} == {(ours, False)}

    (first,) = (row for row in made if row.submission_id == station.ids["a.pdf"])
    older = {name: value for name, value in first.pins.items() if not name.startswith("manifest")}
    change = update(tables.decisions).filter_by(submission_id=first.submission_id).values(pins=older)
    station.do(lambda db: db.execute(change))
    with station.lane([Service.MATCH]):
        replay = station.replay("original")
    assert station.found(replay)["a.pdf"] == "same"
