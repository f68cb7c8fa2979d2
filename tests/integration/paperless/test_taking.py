"""From a webhook or a backfill to a submission."""

from datetime import UTC, datetime, timedelta

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.domain.overload import Shedding
from awbflow.domain.scopes import Scope
from awbflow.paperless import fetch_queue
from awbflow.queue import load_shedding
from awbflow_ingress.paperless.stage import UNCOMMITTED_FOR
from devstack.paperless import PROXY_404, Access, Fault, Paperless, Reply, Webhook
from devstack.samples import invoice, scanned, waybill
from tests.support.api import assert_problem, client, served
from tests.support.basics import eventually, records, rows
from tests.support.erasure import age
from tests.support.paperless import FIELD, FLAG, ONE, TWO, Forwarder

HOOK = "/v1/paperless/webhook"


def results_in(logs):
    return [line["result"] for line in logs if line["event"] == "paperless_document"]


def past_the_grace(forwarder):
    age(forwarder.ports, tables.paperless_notices, "noticed_at", 2 * UNCOMMITTED_FOR / timedelta(days=1))


@pytest.mark.parametrize(
    ("form", "paperless"),
    [("embedded", {"major": 2, "base_path": "/paperless"}), ("cluster", {"major": 3})],
    indirect=["paperless"],
)
def test_a_document_goes_round_once_though_our_update_sets_off_the_webhook(form, ports_of, readers, paperless, logs):
    ports, where = ports_of(form)
    (forwarder := Forwarder(ports, readers, paperless, where)).link()
    with served(ports, scopes=[Scope.PAPERLESS]) as api, forwarder.running():
        key = {"Authorization": api.headers["authorization"]}
        paperless.workflows.webhooks.append(Webhook(str(api.base_url.join(HOOK)), key))
        document = paperless.add(invoice(ONE), "Rechnung März.pdf")
        forwarder.processed(document)
        paperless.workflows.settle()
        shown = forwarder.settled(document)
        paperless.workflows.settle()

    assert (shown["custom_fields"], shown["document_type"]) == ({FIELD: ONE, FLAG: True}, "Commercial invoice")
    assert [row.name for row in forwarder.taken()] == ["Rechnung März.pdf"]
    hooks = paperless.workflows.attempts
    assert {one.status for one in hooks} == {202}
    assert [one.trigger for one in hooks] == ["added", "updated", "updated"]
    assert len(forwarder.writes()) == 2
    assert len(paperless.seen("GET", ".*/download/")) == 1
    assert paperless.seen("GET", ".*/download/")[0].query == {"original": "true"}


def test_work_that_was_answered_waits_through_a_restart_and_an_outage(forwarder, paperless):
    first, second = paperless.add(invoice(ONE)), paperless.add(waybill(TWO))
    api = client(forwarder.ports)
    assert api.post(HOOK, json={"doc_id": first.id}).status_code == 202
    refusing = paperless.on("POST", "documents/bulk_edit/", Reply.html("Bad gateway", 502))
    with forwarder.running():
        eventually(lambda: [one for one in forwarder.updates() if one.cause])
        paperless.stop()
        assert api.post(HOOK, json={"doc_id": second.id}).status_code == 202
        eventually(lambda: forwarder.notices()[0].cause)
    assert "Cannot connect" in forwarder.command("paperless", "list")

    paperless.rules.remove(refusing)
    paperless.start()
    with forwarder.running():
        assert [forwarder.processed(one)["custom_fields"][FIELD] for one in (first, second)] == [ONE, TWO]
    assert len(forwarder.taken()) == 2


def test_the_webhook_needs_its_key_and_no_address_in_it_is_called(forwarder, paperless):
    api, document = client(forwarder.ports, scopes=[Scope.PAPERLESS]), paperless.add(invoice(ONE))
    body = {"doc_id": document.id}
    assert_problem(api.post(HOOK, json=body, headers={"Authorization": "Bearer wrong"}), 401)
    assert_problem(client(forwarder.ports, scopes=set(Scope) - {Scope.PAPERLESS}).post(HOOK, json=body), 403)
    assert_problem(client(forwarder.ports, "lej").post(HOOK, json=body), 409)
    assert_problem(api.post(HOOK, json={"title": "/documents/1/"}), 422)
    assert_problem(api.post(HOOK, json=body | {"padding": "x" * 20_000}), 413)
    assert_problem(api.post(HOOK, data=body, files={"file": b"%PDF"}), 415)
    assert not forwarder.notices()

    with Paperless().serving() as another, forwarder.running():
        assert api.post(HOOK, data={"doc_url": f"{another.url}/documents/{document.id}/"}).status_code == 202
        forwarder.processed(document)
    assert not another.requests


def test_a_processed_document_is_skipped_and_a_replaced_file_is_taken_again(forwarder, paperless, logs):
    flag = paperless.create("custom_fields", FLAG, data_type="boolean")
    with forwarder.running():
        done = forwarder.add(custom_fields={FLAG: True})
        forwarder.settled(done)
        assert (results_in(logs), forwarder.taken(), forwarder.writes()) == (["processed_before"], [], [])

        forwarder.processed(document := forwarder.add())
        document.original, document.custom_fields[flag] = waybill(TWO), False
        forwarder.notice(document.id)
        shown = forwarder.processed(document)
    assert (shown["custom_fields"], shown["document_type"]) == ({FIELD: TWO, FLAG: True}, "Air waybill")


def test_only_paperless_s_own_404_for_the_document_means_that_it_is_gone(forwarder, paperless, logs):
    deleted, hidden, fileless = forwarder.add(), forwarder.add(access=Access.NONE), forwarder.add()
    deleted.trashed, fileless.original = True, None
    past_the_grace(forwarder)
    proxy = paperless.on("GET", ".*", PROXY_404)
    with forwarder.running():
        eventually(lambda: results_in(logs).count("failed") > 3)
        assert len(forwarder.notices()) == 3
        proxy.answer = Reply.json({"detail": "Not found."}, 404)  # another API's, at the same address
        eventually(lambda: all("GET documents:" in (one.cause or "") for one in forwarder.notices()))
    assert len(forwarder.notices()) == 3

    paperless.rules.clear()  # between attempts, each of which asks several times
    forwarder.do(fetch_queue.retry_all)
    with forwarder.running():
        eventually(lambda: not any("404" in one.cause for one in forwarder.notices()))
        causes = {one.document_id: one.cause for one in forwarder.notices()}
        assert list(causes) == [hidden.id, fileless.id]
        assert "may not see" in causes[hidden.id]
        assert "missing from paperless's disk" in causes[fileless.id]
        assert results_in(logs).count("gone") == 1

        with pytest.raises(Refused, match="none was dropped"):
            forwarder.command("paperless", "drop", fileless.id, deleted.id)
        forwarder.command("paperless", "drop", fileless.id)
        hidden.access = Access.CHANGE
        forwarder.processed(hidden)


def test_a_webhook_may_come_before_its_document_is_committed(forwarder, paperless):
    forwarder.notice(1)
    with forwarder.running():
        assert "yet" in eventually(lambda: forwarder.notices()[0].cause)
        forwarder.processed(paperless.add(invoice(ONE)))


def test_a_download_that_is_not_the_original_is_never_received(forwarder, paperless):
    for answer in Fault.CUT_SHORT, Reply.html("<h1>Please sign in.</h1>"), PROXY_404:
        paperless.on("GET", ".*/download/", answer, times=1)
    with forwarder.running():
        forwarder.processed(document := forwarder.add())
    assert [row.size for row in forwarder.taken()] == [len(document.original)]
    assert len(paperless.seen("GET", ".*/download/")) == 4


def test_a_file_over_the_limit_is_flagged_without_being_fetched(forwarder, paperless):
    with forwarder.running(max_file_mb=1):
        shown = forwarder.processed(document := forwarder.add(bytes(2_000_000)))
    assert (forwarder.result(document).reason, shown["tags"]) == ("file_too_large", {"awbflow review"})
    assert not paperless.seen("GET", ".*/download/")
    forwarder.command("paperless", "backfill", "--processed-too", "--yes")
    with forwarder.running():
        eventually(lambda: forwarder.result(document).reason == "not_a_document")


def test_a_piece_that_has_inherited_our_flag_is_taken_and_loses_the_wholes_number(forwarder, paperless):
    with forwarder.running():
        forwarder.processed(forwarder.add())
        pieces = [forwarder.add(one, custom_fields={FIELD: ONE, FLAG: True}) for one in (waybill(TWO), invoice(None))]
        eventually(lambda: [paperless.shown(one)["custom_fields"].get(FIELD) for one in pieces] == [TWO, None])
    assert len(forwarder.taken()) == 3


def test_a_backfill_of_processed_documents_mends_what_was_missed_and_receives_nothing_twice(forwarder, paperless):
    with forwarder.running():
        trashed, restored = forwarder.add(), forwarder.add(invoice(None))
        for document in trashed, restored:
            forwarder.processed(document)
        trashed.trashed = True
        forwarder.by_hand(trashed, TWO)
        eventually(lambda: len(rows(forwarder.ports, tables.screenings)) == 2)
        forwarder.settled(trashed)
        trashed.trashed, case = False, forwarder.submission_of(restored)
        forwarder.do(lambda db: db.execute(tables.paperless_links.delete().filter_by(submission_id=case)))
        piece = paperless.add(waybill(TWO), custom_fields={FIELD: ONE, FLAG: True})  # as a split inherits them

        assert "queued: 0" in forwarder.command("paperless", "backfill", "--yes")
        assert "Fetched before: 1." in forwarder.command("paperless", "backfill", "--processed-too")
        forwarder.command("paperless", "backfill", "--processed-too", "--yes")
        forwarder.by_hand(restored, TWO)
        eventually(
            lambda: {paperless.shown(one)["custom_fields"].get(FIELD) for one in (trashed, restored, piece)} == {TWO}
        )
    assert len(forwarder.taken()) == 3


def test_a_backfill_reads_every_page_while_documents_are_deleted(forwarder, paperless):
    paperless.create("custom_fields", FLAG, data_type="boolean")
    held = [paperless.add(b"x", custom_fields={FLAG: number % 4 == 0}) for number in range(1, 24)]
    paperless.max_page_size = 5
    with Paperless().serving() as another:
        paperless.link_origin = another.url
        assert "New to awbflow: 18." in forwarder.command("paperless", "backfill")
        assert not forwarder.notices()

        def delete_the_first():
            for document in held[:7]:
                document.trashed = True

        paperless.on("GET", "documents/", times=2)
        paperless.on("GET", "documents/", before=delete_the_first, times=1)
        forwarder.command("paperless", "backfill", "--yes")
    assert [one.document_id for one in forwarder.notices()] == [number for number in range(1, 24) if number % 4]
    assert not another.requests


def test_a_backfill_is_narrowed_by_tags_and_time(forwarder, paperless):
    old, _, wanted = (paperless.add(b"x", tags=tags) for tags in (["Air", "2026"], ["Air"], ["Air", "2026"]))
    old.added = datetime(2020, 5, 1, tzinfo=UTC)
    forwarder.command("paperless", "backfill", "--tag", "air", "--tag", "2026", "--from", "2021-01-01", "--yes")
    assert [one.document_id for one in forwarder.notices()] == [wanted.id]
    with pytest.raises(Refused, match="no tag 'Sea'"):
        forwarder.command("paperless", "backfill", "--tag", "Sea")


def test_a_backfill_gives_way_to_webhooks_under_load(forwarder, paperless):
    existing = paperless.add(waybill(TWO))
    forwarder.command("paperless", "backfill", "--yes")
    forwarder.do(load_shedding.replace, {"lej": Shedding.TAGGING})
    with forwarder.running():
        new = forwarder.add()
        eventually(lambda: FLAG in paperless.shown(new)["custom_fields"])
        assert [one.document_id for one in forwarder.notices()] == [existing.id]
        forwarder.do(load_shedding.replace, {})
        forwarder.processed(existing)
    assert [one.topic for one in records(forwarder.ports, "submitted")] == ["submitted", "submitted.bulk"]


def test_paperless_s_text_can_prompt_a_closer_look_and_never_files(forwarder):
    def depths(document):
        entries = (row for row in rows(forwarder.ports, tables.audit) if row.action == "submission.read")
        return {row.facts["depth"] for row in entries if row.subject == forwarder.submission_of(document)}

    scans = (scanned(invoice(ONE, seed=seed)) for seed in (1, 2))
    with forwarder.running():
        agreed, doubted = (forwarder.add(next(scans), content=f"AWB {hint}") for hint in (ONE, TWO))
        blank = forwarder.add(invoice(None), content=f"Air waybill: {TWO}")
        filed = [forwarder.processed(one)["custom_fields"].get(FIELD) for one in (agreed, doubted, blank)]
    assert filed == [ONE, ONE, None]
    assert depths(doubted) - depths(agreed) == {"whole_pages"}
    assert len(rows(forwarder.ports, tables.filings)) == 2
