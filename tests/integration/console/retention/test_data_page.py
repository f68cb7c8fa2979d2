"""Holds, retention and erasure, as the console's forms ask for them."""

from datetime import timedelta

from awbflow.db import tables
from awbflow.domain.outcomes import Reason
from awbflow.infra import signing
from awbflow.retention import attestations, erase_objects, hold_store
from awbflow.sites import store as sites
from awbflow_console.retention import hold_lookup
from devstack.samples import awb
from tests.support.basics import receive, result, rows
from tests.support.console import YYZ, permit, trail, visitor, why_of, words
from tests.support.dashboard import change, held
from tests.support.erasure import age
from tests.support.retention_pages import DATA, digest_in, filed, order, post, preview

ONE, TWO = awb(1), awb(2)
PERIODS = {"derivative_days": 30, "batch_days": 30, "original_years": 7, "decision_years": 7}


def test_a_hold_is_marked_and_blocks_erasure_until_an_administrator_lifts_it(app, ports):
    viewer, supervisor, boss = (visitor(app, role) for role in ("viewer", "supervisor", "administrator"))
    file, case, other = filed(ports, ONE), held(ports, Reason.NOT_LISTED, ONE), filed(ports, TWO)
    seen = digest_in(preview(boss, "shipment", ONE))
    assert post(supervisor, "/holds", extent="shipment", name=ONE, why=" ").status_code == 422
    placed = post(supervisor, "/holds", extent="shipment", name=f"{ONE[:4]} {ONE[4:]}", why="Matter 12")
    assert placed.headers["location"] == f"{YYZ}/shipments/{ONE}"

    for path in f"/shipments/{ONE}", f"/submissions/{file}", f"/submissions/{case}", f"/cases/{case}":
        said = words(viewer.get(YYZ + path))
        assert ("Legal hold" in said, "Matter 12" in said) == (True, False), path
    assert "Legal hold" not in words(viewer.get(f"{YYZ}/submissions/{other}"))
    assert "Matter 12" in words(supervisor.get(DATA))
    with ports.database.reading() as db:
        cover = hold_store.coverage(db, "yyz")
        assert all(
            bool(hold_lookup.on_submission(db, "yyz", one)) == bool(cover.of(one)) for one in (file, case, other)
        )

    blocked = preview(boss, "shipment", ONE)
    assert (digest_in(blocked), "Matter 12" in words(blocked)) == (None, True)
    assert post(boss, "/erase", extent="shipment", name=ONE, digest=seen, why="w", sure=True).status_code == 409
    lift = f"/holds/{rows(ports, tables.holds)[0].id}/lift"
    assert [post(boss, lift, why=why).status_code for why in ("", "Settled", "Again")] == [422, 303, 409]
    assert [(one.actor, why_of(ports, one)) for one in trail(ports, "hold")] == [
        ("user supervisor-of-yyz", "Matter 12"),
        ("user administrator-of-yyz", "Settled"),
    ]
    assert result(ports, file).status == "matched"
    assert order(boss, "shipment", ONE).status_code == 303
    assert [result(ports, one).status for one in (file, case, other)] == ["erased", "needs_review", "matched"]


def test_an_erasure_takes_only_what_was_seen_and_meant_and_ends_in_an_attestation(small_app, embedded):
    boss, first = visitor(small_app, "administrator"), filed(embedded, ONE)
    stale = digest_in(preview(boss, "shipment", ONE))
    both = filed(embedded, ONE, TWO, name="both.pdf")
    meant = {"with_other_shipments": True}
    assert "both.pdf Part of it Page 1 Its original is replaced" in words(preview(boss, "shipment", ONE))
    whole = boss.get(f"{YYZ}/data/erase", params={"extent": "shipment", "name": ONE} | meant)
    assert f"both.pdf Also has pages of {TWO[:4]}" in words(whole)
    for status, lack in (409, {"digest": stale}), (422, {"why": ""}), (422, {"sure": False}):
        assert order(boss, "shipment", ONE, **meant | lack).status_code == status
    assert not rows(embedded, tables.erasures)

    page = order(boss, "shipment", ONE, **meant).headers["location"]
    assert {result(embedded, one).status for one in (first, both)} == {"erased"}
    assert "Under way" in words(boss.get(page))
    assert boss.get(f"{page}/attestation").status_code == 409
    erase_objects.carry_out(embedded, page.rpartition("/")[2], None)
    assert "Took 2 submissions, 2 originals" in words(boss.get(page))
    key = signing.public_key(attestations.signers(embedded.objects, None)[0])
    statement = attestations.verified_statement(boss.get(f"{page}/attestation").content, [key])
    assert (statement["name"], statement["ordered_by"]) == (ONE, "user administrator-of-yyz")
    assert "Its paperwork was erased" in words(boss.get(f"{YYZ}/shipments/{ONE}"))
    audit = words(boss.get(f"{YYZ}/audit"))
    assert ("Erasure ordered Covers: shipment" in audit, "both.pdf" in audit) == (True, False)


def test_a_submission_is_named_by_its_id_or_by_a_name_that_only_it_has(small_app, embedded):
    boss = visitor(small_app, "administrator")
    for name in "once.pdf", "twice.pdf", "twice.pdf":
        receive(embedded, name=name)
    theirs = receive(embedded, name="theirs.pdf", site="lej")
    names = "once.pdf", "twice.pdf", "", "theirs.pdf", theirs
    assert [preview(boss, "submission", name).status_code for name in names] == [200, 422, 422, 404, 404]
    assert post(boss, "/holds", extent="submission", name=theirs, why="w").status_code == 404


def test_a_whole_site_needs_its_name_typed(small_app, embedded):
    boss, file, theirs = visitor(small_app, "administrator"), filed(embedded, ONE), receive(embedded, site="lej")
    assert [order(boss, "site", typed=typed).status_code for typed in ("", "lej")] == [422, 422]
    page = order(boss, "site", "lej", typed="yyz").headers["location"]
    assert boss.get(f"{YYZ}/submissions/{file}/original").status_code == 410  # though it has not been reached yet
    erase_objects.carry_out(embedded, page.rpartition("/")[2], None)
    assert (result(embedded, file).status, result(embedded, theirs, "lej").status) == ("erased", "pending")
    assert "yyz has been erased" in words(boss.get(YYZ))
    assert boss.get(f"{page}/attestation").json()["statement"]["extent"] == "site"


def test_emergency_access_can_hold_but_not_lift_shorten_or_erase(small_app, embedded):
    guest, file = visitor(small_app, "supervisor", site="lej"), filed(embedded, ONE)
    permit(embedded, "supervisor-of-lej", "yyz")
    asked = {"site": "yyz", "hours": 1, "why": "Night shift"}
    for role, status in ("administrator", 403), ("supervisor", 303):
        assert guest.post("/console/emergency", data=asked | {"role": role}).status_code == status
    assert post(guest, "/holds", extent="submission", name=file, why="Customs").status_code == 303
    for path in f"/holds/{rows(embedded, tables.holds)[0].id}/lift", "/retention", "/erase":
        assert post(guest, path, why="w", extent="site", typed="yyz", digest="x", **PERIODS).status_code == 403


def test_no_hold_lineage_or_preview_tells_what_a_blind_case_shows(small_app, embedded):
    boss, file = visitor(small_app, "administrator"), filed(embedded, ONE)
    blind = held(embedded, Reason.BLIND_CHECK, ONE, name="blind.pdf")
    change(embedded, blind, sha256=result(embedded, file).sha256)
    of_shipment = preview(boss, "shipment", ONE)
    assert "A case that is to be decided unaided shows the number" in words(of_shipment)
    for page in of_shipment, boss.get(f"{YYZ}/submissions/{file}"):
        assert (blind in page.text, "blind.pdf" in page.text) == (False, False)

    seen = digest_in(unheld := preview(boss, "submission", blind))
    post(boss, "/holds", extent="shipment", name=ONE, why="Matter 12")
    refusal = post(boss, "/erase", extent="submission", name=blind, digest=seen, why="w", sure=True)
    blocked = preview(boss, "submission", blind)
    assert (refusal.status_code, "A legal hold covers it" in words(blocked)) == (409, True)
    for page in unheld, refusal, blocked, boss.get(f"{YYZ}/submissions/{blind}"), boss.get(f"{YYZ}/cases/{blind}"):
        assert not any(one in page.text for one in (ONE, file, "Matter 12")), page.url


def test_periods_that_would_remove_originals_or_records_are_asked_about_first(small_app, embedded):
    def kept():
        with embedded.database.reading() as db:
            return sites.get(db, "yyz").retention

    boss = visitor(small_app, "administrator")
    filed(embedded, ONE)
    age(embedded, tables.submissions, "received_at", timedelta(weeks=130).days)
    for wrong in {"derivative_days": 0}, {"decision_years": 6}, {"batch_days": "soon"}, {"original_years": 10**30}:
        assert post(boss, "/retention", **PERIODS | wrong).status_code == 422
    assert post(boss, "/retention", **PERIODS | {"derivative_days": 9, "original_years": 3}).status_code == 303
    assert (kept().derivative_days, kept().original_years) == (9, 3)
    assert "Retention changed Changed: derivative days (9), original years (3)" in words(boss.get(f"{YYZ}/audit"))

    shorter = PERIODS | {"original_years": 2, "decision_years": 2}
    asked = words(post(boss, "/retention", **shorter))
    assert ("1 original older than 2 years" in asked, "1 submission older" in asked) == (True, True)
    assert kept().original_years == 3
    assert post(boss, "/retention", **shorter, sure=True).status_code == 303
    assert (kept().original_years, len(trail(embedded, "retention"))) == (2, 2)

    assert post(boss, "/retention", **PERIODS | {"original_years": ""}).status_code == 422
    assert post(boss, "/retention", **PERIODS | {"original_years": "", "decision_years": ""}).status_code == 303
    assert (kept().original_years, kept().decision_years) == (None, None)
    assert "1 original older than 2 years" in words(post(boss, "/retention", **shorter | {"decision_years": ""}))
