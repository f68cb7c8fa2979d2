import re
import shutil
from datetime import timedelta
from unittest.mock import patch

import pymupdf
import pytest
from msgspec import structs

from awbflow.db import tables
from awbflow.decisions import manual_review, store as decisions
from awbflow.domain.decisions import Filing
from awbflow.domain.errors import Conflict, Erased, Refused
from awbflow.domain.ids import now
from awbflow.domain.manual_decisions import ManualDecision
from awbflow.domain.retention import Extent, Retention, Subject
from awbflow.queue import pauses
from awbflow.retention import erase_objects, erasure_store, holds, replace_originals
from awbflow.sites import store as sites
from awbflow.sites.policies import THE_BEGINNING
from awbflow.submissions import store as submissions
from awbflow_admin.recovery.verify import Verifier
from awbflow_batch import enqueue
from awbflow_outbox.retention import expiry
from devstack.samples import awb
from tests.support.basics import eventually, publish, receive, result, rows
from tests.support.commands import command
from tests.support.console import YYZ, visitor
from tests.support.containers import eml
from tests.support.erasure import (
    MARKER,
    erase,
    in_the_clear,
    order,
    preview,
    run_keeper,
    showing,
    text_of,
    wait_for_the_print_queue,
    with_the_key,
)
from tests.support.invoice_stacks import invoices, papers
from tests.support.recovery import back_up, opened, restore
from tests.support.station import LISTED

A, B, C, UNLISTED = awb(1), awb(2), awb(3), awb(99)
PAGES = (B, "OTTER"), (A, MARKER), (C, "HERON"), (UNLISTED, "MARTEN")


def stack(*pages):
    return invoices(*pages or PAGES)


def filed(station, name="stack.pdf"):
    return {one.awb: one.pages for one in result(station.ports, station.ids[name]).filings}


def original(station, name="stack.pdf"):
    return station.ports.objects.read(station.do(submissions.get, "yyz", station.ids[name]).original)


def at_the_target(station):
    return {str(one.relative_to(station.out)): text_of(one.read_bytes()).encode() for one in station.out.rglob("*.pdf")}


def faults(ports):
    return list(Verifier(ports, quick=False).findings(None))


def test_one_shipment_goes_from_a_stack_and_the_others_stay_whole(station):
    ports = station.ports
    with station.live(delivering=True):
        station.take("stack.pdf", stack())
        wait_for_the_print_queue(ports, 3)
    before, (batch,) = at_the_target(station), rows(ports, tables.batches)
    (share,) = preview(ports, A, "shipment").descent.shares
    assert (share.goes_in_words, share.stays_in_words) == ("page 2", "the pages of 2 other shipments; open page 4")

    with station.live(delivering=True):
        done = erase(ports, A, "shipment")
        eventually(lambda: list(station.out.glob("NEEDS_REVIEW/*.pdf")) and not showing(MARKER, at_the_target(station)))
    after = at_the_target(station)
    assert showing(MARKER, with_the_key(ports) | in_the_clear(ports) | after) == set()
    assert set(before) - set(after) == {f"PROCESSED/{A}.pdf"}
    assert showing("OTTER", after) == {f"PROCESSED/{B}.pdf", f"PENDING_PRINT/{batch.name}.pdf"}
    assert showing("MARTEN", after) == {"NEEDS_REVIEW/stack (page 4).pdf"}
    assert A not in repr([rows(ports, one) for one in (tables.observations, tables.decisions, tables.filings)])
    assert (filed(station), done.tally.pages) == ({B: [1], C: [3]}, {station.ids["stack.pdf"]: [2]})
    with pymupdf.open(stream=original(station)) as left:
        assert [page.get_text().split()[-1] for page in left] == ["OTTER", "erased.", "HERON", "MARTEN"]
    assert faults(ports) == []

    with station.live(delivering=True):
        station.take("again.pdf", stack(PAGES[0]))
        station.list({*LISTED, UNLISTED})
        eventually(lambda: UNLISTED in filed(station))
    assert filed(station) == {B: [1], C: [3], UNLISTED: [4]}
    assert [(one.page, one.original_page) for one in rows(ports, tables.repeats)] == [(1, 1)]
    assert len(rows(ports, tables.batch_parts)) == 3
    assert showing(MARKER, with_the_key(ports)) == set()


def test_the_command_says_what_goes_and_puts_the_open_pages_back(small_station):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("stack.pdf", stack())
    said = command(ports, f"erase --shipment {A} --site yyz")
    assert "Goes:  page 2\n    Stays: the pages of 2 other shipments; open page 4" in said
    command(ports, said.splitlines()[-1].partition("awbflow ")[2].partition(" --out")[0])
    delivered = at_the_target(station)
    assert (showing(MARKER, delivered), showing("MARTEN", delivered)) == (set(), {"NEEDS_REVIEW/stack (page 4).pdf"})


def test_what_had_yet_to_be_delivered_of_the_others_still_is(small_station):
    station, ports = small_station, small_station.ports
    station.do(pauses.pause, "deliver", "ann")
    with station.live(delivering=True):
        station.take("stack.pdf", stack())
        eventually(lambda: len(rows(ports, tables.processed)) == 3)
        erase(ports, A, "shipment")
        station.do(pauses.resume, "deliver")
    delivered = at_the_target(station)
    assert showing(MARKER, delivered) == set()
    assert showing("HERON", delivered) == {f"PROCESSED/{C}.pdf", "PENDING_PRINT/PRINT_STACK_BATCH_001.pdf"}


@pytest.mark.parametrize("has_newer_originals", [True, False])
def test_a_restore_takes_the_pages_out_again(small_station, tmp_path_factory, has_newer_originals):
    station, ports, vault = small_station, small_station.ports, tmp_path_factory.mktemp("vault")
    with station.live():
        station.take("stack.pdf", stack())
    backup = back_up(ports, vault)
    erase(ports, A, "shipment"), erase(ports, B, "shipment")
    if has_newer_originals:
        ports.database.close()
        restore(backup, home := ports.home, "--replace")
    else:
        for part in "erasures", "backups":
            shutil.copytree(ports.home / ".awbflow/objects" / part, vault / "ledger" / part)
        restore(backup, home := vault / "new", f"--ledger {vault / 'ledger'}")
    with opened(home) as restored:
        (file,) = rows(restored, tables.submissions)
        assert showing(MARKER, with_the_key(restored)) == showing("OTTER", with_the_key(restored)) == set()
        assert "HERON" in text_of(restored.objects.read(file.original))
        assert [(one.awb, one.pages) for one in result(restored, file.id).filings] == [(C, [3])]
        assert faults(restored) == []


def test_an_erased_page_cannot_be_filed_and_the_last_shipment_takes_the_file(small_station):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("stack.pdf", stack(*PAGES[:3]))
    erase(ports, A, "shipment")
    ruling = ManualDecision(2, (Filing(B, (1, 2)),), "mine")
    with pytest.raises(Refused, match="Page 2 has been erased"):
        station.do(manual_review.decide, "yyz", station.ids["stack.pdf"], ruling, "ann")
    erase(ports, B, "shipment")
    assert (filed(station), showing("OTTER", with_the_key(ports))) == ({C: [3]}, set())
    erase(ports, C, "shipment")
    assert (result(ports, station.ids["stack.pdf"]).status, with_the_key(ports)) == ("erased", {})


def test_every_copy_and_the_mail_that_it_came_in_lose_the_pages(small_station):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("stack.pdf", stack(*PAGES[:3]))
        station.take("mail.eml", eml(("copy.pdf", stack(*PAGES[:3]))))
        eventually(lambda: list(station.out.glob("REJECTED/*.pdf")))
        erase(ports, A, "shipment")
        eventually(lambda: showing("erased", at_the_target(station)) and not showing(MARKER, at_the_target(station)))
    assert showing(MARKER, with_the_key(ports)) == set()
    assert showing("erased", at_the_target(station)) == {"REJECTED/copy.pdf"}
    assert [one.status for one in rows(ports, tables.submissions)] == ["matched", "erased", "matched"]
    assert sorted(one.awb for one in rows(ports, tables.filings)) == [B, B, C, C]


def test_a_page_of_two_shipments_stays_with_the_other(small_station):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("stack.pdf", stack(*PAGES[:2]))
    both = ManualDecision(1, (Filing(A, (1, 2)), Filing(B, (1,))), "one invoice for both")
    station.do(manual_review.decide, "yyz", station.ids["stack.pdf"], both, "ann")
    (share,) = preview(ports, A, "shipment").descent.shares
    assert (share.pages, share.shared_pages) == ((2,), (1,))
    erase(ports, A, "shipment")
    assert filed(station) == {B: [1]}
    assert "OTTER" in text_of(original(station))


def test_a_page_that_a_correction_has_taken_from_the_shipment_stays(small_station):
    station, ports = small_station, small_station.ports
    publish(ports, "numbers.split_stacks=false", effective_at=THE_BEGINNING)
    with station.live():
        station.take("stack.pdf", stack(PAGES[1], (None, "STRANGER")))
    publish(ports, "numbers.split_stacks=true", effective_at=THE_BEGINNING)
    with station.lane():
        station.confirm(station.replay("corrected"))
    erase(ports, A, "shipment")
    assert (filed(station), result(ports, station.ids["stack.pdf"]).open_pages) == ({}, [2])
    assert "STRANGER" in text_of(original(station))
    ruling = ManualDecision(station.standing("stack.pdf")[0], (Filing(B, ()),))
    station.do(manual_review.decide, "yyz", station.ids["stack.pdf"], ruling, "ann")
    assert filed(station) == {B: [2]}


def test_the_console_shows_the_others_and_never_the_erased_page(small_station, small_app):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("stack.pdf", stack())
    viewer, file = visitor(small_app, "supervisor"), f"{YYZ}/submissions/{station.ids['stack.pdf']}"
    ordered = order(ports, A, "shipment")
    assert viewer.get(f"{file}/original").status_code == 409
    erase_objects.carry_out(ports, ordered.id, None)
    assert text_of(viewer.get(f"{file}/original").content) == text_of(original(station))
    assert "OTTER" in text_of(viewer.get(f"{YYZ}/shipments/{B}/pdf").content)
    pages = [viewer.get(one) for one in (file, f"{YYZ}/cases/{station.ids['stack.pdf']}", f"{YYZ}/audit")]
    assert [one.status_code for one in pages] == [200] * 3
    assert viewer.get(re.search(rf"{YYZ}/pictures/[\w.-]+", pages[1].text)[0]).status_code == 200


def test_the_new_original_expires_in_its_turn_and_a_shipment_can_still_be_erased(small_station):
    station, ports = small_station, small_station.ports
    with station.live(delivering=True):
        station.take("stack.pdf", stack(*PAGES[:3]))
        erase(ports, A, "shipment")
    with ports.database.transaction() as db:
        sites.change(db, site := structs.replace(sites.get(db, "yyz"), retention=Retention(original_years=1)))
    with patch.object(expiry, "now", lambda: now() + timedelta(days=400)):
        list(expiry.expire_site(ports, site))
    assert (showing("HERON", with_the_key(ports)) - showing("SEQ", with_the_key(ports)), faults(ports)) == (set(), [])
    erase(ports, B, "shipment")
    assert (filed(station), [one.kind for one in faults(ports)]) == ({C: [3]}, [])


def test_a_hold_on_another_shipment_keeps_the_stack_as_it_came(small_station):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("stack.pdf", stack())
    holds.place(ports, Subject("yyz", Extent.SHIPMENT, C), "ann", "case 7")
    with pytest.raises(Conflict, match=f"legal hold on shipment {C}"):
        order(ports, A, "shipment")
    assert original(station) == stack()


def test_the_keeper_attests_nothing_until_the_batch_service_has_replaced_the_original(small_station):
    station, ports = small_station, small_station.ports
    with station.live():
        station.take("stack.pdf", stack())
    ordered = order(ports, A, "shipment")
    run_keeper(ports)
    assert (station.do(erasure_store.get, ordered.id).finished_at, original(station)) == (None, stack())
    replace_originals.of_all(ports)
    station.do(erasure_store.change, ordered.id, due_at=ordered.ordered_at)
    run_keeper(ports)
    assert station.do(erasure_store.get, ordered.id).finished_at
    assert showing(MARKER, with_the_key(ports)) == set()


def test_pictures_that_all_pages_list_stay_only_with_the_page_that_draws_them(small_station):
    station, ports = small_station, small_station.ports
    with pymupdf.open(stream=stack(*PAGES[:2])) as source, pymupdf.open() as merged:
        for number in range(2):
            merged.new_page().show_pdf_page(source[0].rect, source, number)
        forms = [next(one[0] for one in page.get_xobjects() if not one[2]) for page in merged]
        for page in merged:
            merged.update_stream(page.get_contents()[0], f"/X{page.number} Do".encode())
            merged.xref_set_key(page.xref, "Resources", f"<</XObject<</X0 {forms[0]} 0 R/X1 {forms[1]} 0 R>>>>")
        content = merged.tobytes()

    def has_the_marker(pdf):
        with pymupdf.open(stream=pdf) as opened:
            return any(MARKER.encode() in (opened.xref_stream(one) or b"") for one in range(1, opened.xref_length()))

    with station.live(delivering=True):
        station.take("stack.pdf", content)
    assert has_the_marker(original(station))
    assert not has_the_marker((station.out / f"PROCESSED/{B}.pdf").read_bytes())
    erase(ports, A, "shipment")
    assert not has_the_marker(original(station))
    assert "OTTER" in text_of(original(station))


@pytest.mark.parametrize("is_in_a_mail", [False, True])
def test_an_open_page_of_the_erased_shipment_is_listed_and_goes_to_no_other(small_station, is_in_a_mail):
    station, ports = small_station, small_station.ports
    ours, theirs = ("INVOICE", UNLISTED, "KP-20417"), ("INVOICE", B, "KP-31555")
    waiting = ("PACKING LIST", None, "KP-20417")
    mail = eml(("first.pdf", papers(ours, ("INVOICE", C, "KP-47001"))), ("stack.pdf", papers(theirs, waiting)))
    with station.live():
        receive(ports, *((mail, "mail.eml") if is_in_a_mail else (papers(theirs, waiting, ours), "stack.pdf")))
    station.ids |= {one.name: one.id for one in rows(ports, tables.submissions)}
    first, page = ("first.pdf", 1) if is_in_a_mail else ("stack.pdf", 3)
    station.by_hand(first, UNLISTED, page)
    case = station.ids["stack.pdf"]
    assert preview(ports, UNLISTED, "shipment").remaining[case] == "proposed_for_it"

    erase(ports, UNLISTED, "shipment")
    station.do(decisions.decide_again, [case])
    with station.live():
        eventually(lambda: not station.do(submissions.get, "yyz", case).is_retried)
    assert filed(station) == {B: [1]}
    assert [one.proposed for one in result(ports, case).documents if one.pages[0] == 2] == [UNLISTED]
    with station.lane():
        for mode in "original", "what-if":
            assert {one.result for one in station.items(station.replay(mode)).values()} <= {"same", "skipped"}


def test_a_filing_whose_stack_is_replaced_under_it_is_still_printed(small_station):
    cut, failures = enqueue.stored_excerpt, [Erased]

    def replaced_once(*arguments):
        if failures:
            raise failures.pop()
        return cut(*arguments)

    with patch.object(enqueue, "stored_excerpt", replaced_once), small_station.live(delivering=True):
        small_station.take("stack.pdf", stack(*PAGES[:3]))
    assert (failures, {one.awb for one in rows(small_station.ports, tables.batch_parts)}) == ([], {A, B, C})
