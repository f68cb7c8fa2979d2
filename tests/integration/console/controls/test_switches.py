"""The switches, closing a batch, retrying reviews and dead letters."""

from re import findall

import pytest
from msgspec.structs import replace

from awbflow.batches import print_queue
from awbflow.db import tables
from awbflow.decisions import case_retries, cases, store as decisions
from awbflow.domain.outcomes import Reason
from awbflow.operations.intake import SiteDisabled
from awbflow.sites import store as sites
from awbflow.worker import publisher
from awbflow_match.decide.stage import decide
from awbflow_match.thresholds import LOGIC
from devstack.samples import awb, invoice
from tests.support.archive import site_at
from tests.support.basics import emitted, eventually, receive, result, rows, working
from tests.support.console import YYZ, trail, visitor, words
from tests.support.controls import CONTROLS, site_of
from tests.support.scripted_stage import Script, passed_on, raising
from tests.support.stages import call, latest, set_list
from tests.support.stepwise import Station, joined, page


def test_each_switch_changes_only_its_own_site_and_is_recorded_once(small_app, embedded):
    boss, other = visitor(small_app, "supervisor"), site_of(embedded, "lej")

    def turn(switch, on):
        return boss.post(f"{CONTROLS}/switch", data={"switch": switch, "on": on}).status_code

    assert turn("archive", False) == 422
    linked = site_at("http://127.0.0.1:1", "/nowhere")
    with embedded.database.transaction() as db:
        sites.change(db, before := replace(sites.get(db, "yyz"), archive=linked.archive, secrets=linked.secrets))
    for switch in ("intake", "filing", "archive", "batching") * 2:
        turn(switch, False)
    site = site_of(embedded)
    assert (site.enabled, site.all_to_review, site.archive.enabled, site.printing.is_paused) == (0, 1, 0, 1)
    with pytest.raises(SiteDisabled):
        receive(embedded)
    said = words(boss.get(CONTROLS))
    assert all(one in said for one in ("Resume intake", "Resume filing", "Turn archive on", "Resume batching"))
    for switch in "intake", "filing", "archive", "batching":
        turn(switch, True)
    assert (site_of(embedded), site_of(embedded, "lej")) == (before, other)
    assert len([one for one in trail(embedded) if one.actor == "user supervisor-of-yyz"]) == 8


def test_reviews_are_retried_unless_a_person_has_them_and_a_batch_is_closed(app, ports, workers):
    station, boss = Station(ports, *workers), visitor(app, "supervisor")
    station.take(page(1))
    unlisted, claimed = (station.take(invoice(awb(serial), seed=serial)) for serial in (7, 8))
    died, empty, unprinted = receive(ports, b"a"), receive(ports, b"b"), station.take(joined(page(2)))
    with ports.database.transaction() as db:
        cases.claim(db, claimed, "user ann")
        decisions.quarantine(db, "yyz", died, Reason.WORKER_DIED)
        decisions.quarantine(db, "yyz", empty, Reason.NOT_A_DOCUMENT)
        decisions.return_unprintable(db, "yyz", unprinted, [awb(1)])
    assert "5 open cases" in words(boss.get(CONTROLS))
    set_list(ports, awb(1), awb(7), awb(8))
    before = {topic: len(emitted(ports, topic)) for topic in ("candidates", "submitted")}
    for _ in range(2):
        boss.post(f"{CONTROLS}/retry-reviews")
    assert "4 still to retry" in words(boss.get(CONTROLS))
    case_retries.send_some(ports.database, LOGIC)
    assert not rows(ports, tables.retries)
    sent = [[event.submission_id for _, event in emitted(ports, topic)[count:]] for topic, count in before.items()]
    assert (sent[0], set(sent[1])) == ([unlisted], {died, empty})
    call(ports, decide, latest(ports, "candidates", unlisted))
    assert result(ports, unlisted).awb == awb(7)

    boss.post(f"{CONTROLS}/close-batch")
    with ports.database.reading() as db:
        assert print_queue.any_flushed(db)
    assert "Batching 1 document now." in words(boss.get(CONTROLS))


def test_dead_letters_are_listed_shown_and_redriven(app, ports):
    boss, stranger, letters = (
        visitor(app, "supervisor"),
        visitor(app, "supervisor", site="lej"),
        "/controls/dead-letters",
    )
    assert "No dead letters" in words(boss.get(YYZ + letters))
    script = Script(bad=raising(ValueError("no"), times=3))
    with working(ports, script.stage, publisher.stage(), max_attempts=1):
        for name in "<i>a.pdf", "b.pdf", "c.pdf":
            receive(ports, b"bad", name)
        eventually(lambda: len(rows(ports, tables.dead_letters)) == 3)
        listing = boss.get(YYZ + letters)
        assert ("3 dead letters" in words(listing), "<i>" in listing.text) == (True, False)
        one = findall(r"dead-letters/([0-9a-f-]{20,})", listing.text)[0]
        assert '"submission_id"' in words(boss.get(f"{YYZ}{letters}/{one}"))
        assert stranger.post(f"/console/sites/lej{letters}/{one}/redrive").status_code == 404
        stranger.post(f"/console/sites/lej{letters}/redrive")
        boss.post(f"{YYZ}{letters}/redrive", data={"stage": "another"})
        assert [boss.post(f"{YYZ}{letters}/{one}/redrive").status_code for _ in range(2)] == [303, 422]
        assert len(trail(ports, "dead_letter.redriven")) == 1
        boss.post(f"{YYZ}{letters}/redrive")
        eventually(lambda: len(passed_on(ports)) == 3)
    assert "No dead letters" in words(boss.get(YYZ + letters))
