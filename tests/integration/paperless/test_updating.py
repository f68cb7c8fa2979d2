"""What paperless is told, and what of its own is left alone."""

from datetime import datetime

import pytest

from awbflow.db import tables
from awbflow.domain.errors import Refused
from awbflow.infra.settings import Settings
from awbflow.infra.telemetry import metrics
from awbflow_admin.recovery import erasure_check
from awbflow_outbox.integration_metrics import Gauges
from devstack.paperless import PROXY_404, Access, Fault
from devstack.samples import invoice, scanned, waybill
from tests.support.basics import eventually, receive, result, rows
from tests.support.containers import zipped
from tests.support.erasure import MARKER, age, erase, marked, showing, with_the_key
from tests.support.paperless import FIELD, FLAG, NAMES, ONE, TWO, UNLISTED

EDIT = "POST", "documents/bulk_edit/"
DONE = tables.actions.c.done_at.is_not(None)


@pytest.mark.parametrize("paperless", [{"major": 2}, {"major": 3}], indirect=True)
def test_others_fields_and_tags_survive_even_those_added_during_our_update(forwarder, paperless):
    paperless.create("custom_fields", "Paid", data_type="boolean")
    theirs = {"Customer ref": "PO-77", "Paid": False, "Notes": None}
    document = forwarder.add(invoice(UNLISTED), tags=["Inbox"], custom_fields=theirs, content="Their text")
    meanwhile = {"add_tags": ["Urgent"], "custom_fields": {"Broker": "Ruiz"}}
    paperless.on("POST|PATCH", "documents/.*", before=lambda: paperless.edit(document, **meanwhile), times=1)
    with forwarder.running():
        shown = forwarder.processed(document)
    assert shown["custom_fields"] == theirs | {"Broker": "Ruiz", FLAG: True}
    assert (shown["tags"], shown["content"]) == ({"Inbox", "Urgent", NAMES.review_tag}, "Their text")


def test_a_clerk_s_decisions_follow_and_a_person_s_changes_there_stand(forwarder, paperless):
    with forwarder.running():
        document = forwarder.add(invoice(None), custom_fields={FIELD: "ask Ruiz"})
        shown = forwarder.processed(document)
        assert (shown["custom_fields"][FIELD], shown["tags"]) == ("ask Ruiz", {NAMES.review_tag})

        paperless.edit(document, document_type="Pro forma")
        for number in ONE, TWO:
            forwarder.by_hand(document, number)
            eventually(lambda: paperless.shown(document)["custom_fields"][FIELD] == number)  # noqa: B023
        shown = forwarder.settled(document)
    assert (shown["tags"], shown["document_type"]) == (set(), "Pro forma")


def test_only_a_document_that_is_all_repeats_is_tagged_as_a_duplicate(forwarder):
    copies = invoice(ONE), invoice(ONE), invoice(ONE, pages=2)
    with forwarder.running():
        tags = [forwarder.processed(forwarder.add(copy))["tags"] for copy in copies]
    assert tags == [set(), {NAMES.duplicate_tag}, set()]


def test_a_container_is_told_of_all_its_members_and_another_channel_s_file_of_none(forwarder):
    members = ("a.pdf", invoice(ONE)), ("b.pdf", waybill(TWO)), ("c.pdf", invoice(UNLISTED))
    with forwarder.running():
        other = receive(forwarder.ports, waybill(ONE))
        shown = forwarder.processed(forwarder.add(zipped(*members), "all.zip"))
        eventually(lambda: result(forwarder.ports, other).awb)
    assert (shown["custom_fields"][FIELD], shown["tags"]) == (f"{ONE}, {TWO}", {NAMES.review_tag})
    assert {one.subject_id for one in forwarder.updates(DONE)} == {forwarder.taken()[0].id}


def test_names_are_the_site_s_and_others_parts_are_overwritten_only_when_asked(forwarder, paperless):
    paperless.create("custom_fields", "waybill no", data_type="longtext")
    names = "awb-field=Waybill No", "invoice-type=Rechnung", "review-tag="
    forwarder.link(*(f"--name={one}" for one in names), "--overwrite", "Tags", "--overwrite", "type")
    document = paperless.add(invoice(ONE), tags=["Inbox"])
    paperless.edit(document, document_type="Letter", correspondent="Ruiz")
    forwarder.notice(document.id)
    with forwarder.running():
        shown = forwarder.processed(document)
        assert forwarder.processed(forwarder.add(invoice(None)))["tags"] == set()
    assert shown["custom_fields"] == {"waybill no": ONE, FLAG: True}
    assert (shown["tags"], shown["document_type"], shown["correspondent"]) == (set(), "Rechnung", "Ruiz")


def test_an_update_whose_answer_was_lost_is_not_made_again(forwarder, paperless):
    paperless.on(*EDIT, Fault.ACT_AND_HANG_UP, body="modify_custom_fields", times=1)
    with forwarder.running():
        forwarder.processed(forwarder.add())
    assert [one.json["method"] for one in forwarder.writes()] == ["set_document_type", "modify_custom_fields"]


def test_a_refused_update_waits_holds_up_no_other_and_is_warned_of_in_time(forwarder, paperless, logs):
    def failing():
        survey.update(forwarder.ports)
        return {one.labels["direction"]: one.value for one in metrics.PAPERLESS_FAILING.collect()[0].samples}

    survey = Gauges(Settings())
    with forwarder.running():
        refused, other = forwarder.add(access=Access.VIEW), forwarder.add()
        eventually(lambda: FLAG in paperless.shown(other)["custom_fields"])
        assert "403" in eventually(lambda: next((one.cause for one in forwarder.updates() if one.cause), None))
        assert failing() == {"in": 0, "out": 0}
        age(forwarder.ports, tables.actions, "created_at", 1)
        assert failing() == failing() == {"in": 0, "out": 1}
        assert [line["direction"] for line in logs if line["event"] == "paperless_failing"] == ["out"]
        with pytest.raises(Refused, match="still waiting: 1"):
            forwarder.command("paperless", "remove")

        refused.access = Access.CHANGE
        forwarder.processed(refused)
    assert failing() == {"in": 0, "out": 0}


def test_a_refused_type_holds_back_the_flag_but_not_the_number(forwarder, paperless):
    paperless.may_not_add.add("document_types")
    with forwarder.running():
        document = forwarder.add()
        assert eventually(lambda: paperless.shown(document)["custom_fields"]) == {FIELD: ONE}
        paperless.may_not_add.clear()
        assert forwarder.processed(document)["document_type"] == "Commercial invoice"


def test_an_update_outlasts_a_proxy_s_404_and_ends_at_paperless_s_own(forwarder, paperless):
    def behind_a_broken_proxy():
        paperless.on(".*", ".*", PROXY_404)

    paperless.on("GET", ".*/download/", before=behind_a_broken_proxy, times=1)
    with forwarder.running():
        document = forwarder.add()
        assert "404" in eventually(lambda: next((one.cause for one in forwarder.updates() if one.cause), None))
        document.trashed = True
        paperless.rules.clear()
        forwarder.settled(document)
    assert "it is gone from paperless" in [row.detail for row in rows(forwarder.ports, tables.action_attempts)]
    assert (forwarder.result(document).awb, forwarder.writes()) == (ONE, [])


def test_a_document_is_known_after_an_export_but_not_on_another_server(forwarder, paperless):
    with forwarder.running():
        forwarder.processed(document := forwarder.add(invoice(None)))
        document.added = datetime.fromisoformat(document.added.isoformat(timespec="milliseconds"))
        forwarder.by_hand(document, TWO)
        eventually(lambda: paperless.shown(document)["custom_fields"].get(FIELD))
        document.added = document.added.replace(year=2001)
        forwarder.by_hand(document, ONE)
        eventually(lambda: any("another server" in (one.cause or "") for one in forwarder.updates()))
    assert paperless.shown(document)["custom_fields"][FIELD] == TWO


def test_a_scan_s_whole_text_is_sent_once_if_asked(forwarder, paperless):
    forwarder.link("--send-text")
    with forwarder.running():
        document = forwarder.add(scanned(invoice(ONE, seed=4), turn=180), content="n0ise", custom_fields={"Ref": "7"})
        eventually(lambda: document.content != "n0ise")
        text = forwarder.processed(document)["content"]
        document.content = "as a person corrected it"
        forwarder.by_hand(document, TWO)
        eventually(lambda: paperless.shown(document)["custom_fields"] == {"Ref": "7", FIELD: TWO, FLAG: True})
    places = [text.index(words) for words in ("COMMERCIAL INVOICE", "Shipper", "Description", "Sheet 4-1")]
    assert places == sorted(places)
    assert document.content == "as a person corrected it"


def test_erasure_takes_the_transcript_and_the_link_and_names_paperless_s_copy(forwarder, paperless):
    forwarder.link("--send-text")
    with forwarder.running():
        document = forwarder.add(marked(ONE), content=ONE)
        eventually(lambda: MARKER in document.content)
        forwarder.processed(document)
    submission_id = forwarder.submission_of(document)
    assert any(key.endswith(".txt") for key in showing(MARKER, with_the_key(forwarder.ports)))
    assert "paperless" in repr(erase(forwarder.ports, submission_id))
    assert not showing(MARKER, with_the_key(forwarder.ports))
    assert not rows(forwarder.ports, tables.paperless_links) + rows(forwarder.ports, tables.transcripts)
    assert [row.hints for row in rows(forwarder.ports, tables.submissions)] == [None]


def test_a_container_s_document_follows_the_members_that_an_erasure_leaves(forwarder, paperless):
    def number_becomes(number):
        eventually(lambda: paperless.shown(document)["custom_fields"][FIELD] == number)
        forwarder.settled(document)

    with forwarder.running():
        document = forwarder.add(zipped(("a.pdf", invoice(ONE)), ("b.pdf", waybill(TWO))), "all.zip")
        forwarder.processed(document)
        erase(forwarder.ports, ONE, "shipment")
        number_becomes(TWO)
    assert [row.checksum for row in rows(forwarder.ports, tables.paperless_links)] == [""]
    assert not list(erasure_check.of_site(forwarder.ports, "yyz"))
    assert "paperless" in repr(erase(forwarder.ports, TWO, "shipment"))
    assert not rows(forwarder.ports, tables.paperless_links) + forwarder.updates(DONE)
