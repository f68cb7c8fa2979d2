"""Originals and decisions are kept until a site sets a period."""

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import update

from awbflow.audit import store as audit
from awbflow.db import tables
from awbflow.db.migrations import runner
from awbflow.domain.errors import Refused
from awbflow.domain.sites import Site
from awbflow.domain.targets import FolderTarget
from awbflow.sites import config_json, store as sites
from devstack.samples import awb, invoice
from tests.support.basics import result, rows
from tests.support.commands import command
from tests.support.erasure import stored
from tests.support.retention import YEAR, apply, let_pass


def years(ports, site="yyz"):
    with ports.database.reading() as db:
        kept = sites.get(db, site).retention
    return kept.original_years, kept.decision_years


def test_nothing_that_cannot_be_made_again_goes_until_a_period_is_set(small_station):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("old", invoice(awb(1)))
    let_pass(ports, 60 * YEAR)
    assert not apply(ports).keys() & {"originals", "submissions"}
    assert (result(ports, station.ids["old"]).status, len(stored(ports, "sites/yyz/originals/"))) == ("matched", 1)
    assert command(ports, "retention show --site yyz").count("forever") == 2

    with pytest.raises(Refused, match="1 originals and 1 records"):
        command(ports, "retention set --decision-years 7 --site yyz")
    command(ports, "retention set --decision-years 7 --yes --site yyz")
    files = {path: path.read_bytes() for path in station.out.glob("P*/*")}
    assert (years(ports), apply(ports)["submissions"]) == ((7, 7), 1)
    with station.live(delivering=True):
        pass
    assert {path: path.read_bytes() for path in station.out.glob("P*/*")} == files  # expiry never reaches into a target


def test_a_site_can_go_back_to_keeping_them(embedded):
    for options, wanted in (
        ("--original-years 3", (3, None)),
        ("--decision-years 9", (3, 9)),
        ("--decision-years forever", (3, None)),
        ("--original-years Forever", (None, None)),
    ):
        command(embedded, f"retention set {options} --site yyz")
        assert years(embedded) == wanted
    for options in "--original-years forever --decision-years 9", "--original-years 0", "--decision-years never":
        with pytest.raises(Refused):
            command(embedded, f"retention set {options} --site yyz")
    # Release 0.1.0 runs beside this one during an upgrade, and can read no null there.
    assert {kind for row in rows(embedded, tables.sites) for kind in row.config["retention"]} == {
        "derivative_days",
        "batch_days",
    }


def test_an_upgrade_keeps_only_the_periods_that_someone_chose(ports):
    cases = {  # as stored, what the trail says was set, and after the upgrade
        "untouched": ((7, 7), ["derivative_days"], (None, None)),
        "seven": ((7, 7), ["original_years", "decision_years"], (7, 7)),
        "originals": ((3, 7), ["original_years"], (3, None)),
        "decisions": ((7, 10), ["decision_years"], (10, 10)),
        "unrecorded": ((2, 5), [], (2, 5)),
    }
    (script,) = (one for one in runner.scripts() if hasattr(one.module, "_drop_unchosen_periods"))
    with ports.database.transaction() as db:
        for name, ((originals, decisions), chosen, _) in cases.items():
            sites.create(db, site := Site(name, {"folder": FolderTarget(name)}))
            kept = {"derivative_days": 9, "batch_days": 30, "original_years": originals, "decision_years": decisions}
            config = config_json.to_json(site) | {"retention": kept}
            db.execute(update(tables.sites).filter_by(name=name).values(config=config))
            audit.record(
                db, name, "user ann", "retention.set", changed={f"retention.{one}": kept[one] for one in chosen}
            )
    with ports.database.transaction() as db:
        with Operations.context(MigrationContext.configure(db)):
            script.module._drop_unchosen_periods()
        assert sites.get(db, "untouched").retention.derivative_days == 9
    assert {name: years(ports, name) for name in cases} == {name: after for name, (*_, after) in cases.items()}
