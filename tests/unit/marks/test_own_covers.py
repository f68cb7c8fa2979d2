from dataclasses import replace

import pymupdf
import pytest

from awbflow.domain.decisions import PageKind
from awbflow.domain.printing import Note, Paper
from awbflow_batch.cover import draw_cover
from awbflow_match.page_facts import Cover
from tests.support.covers import COVER
from tests.support.office_scanner import through
from tests.support.pdf_drawing import AWB, document
from tests.support.readings import OTHER

NOTES = Note(Note.Kind.CORRECTION, "PRINT_STACK_BATCH_002", OTHER), Note(Note.Kind.TO_BE_CONTINUED)


def printed(**changes):
    return pymupdf.open(stream=draw_cover(replace(COVER, **changes)))


@pytest.mark.parametrize(("device", "turn"), [("digital", 0), ("grey", 0), ("bilevel", 180), ("fax", 0)])
def test_a_cover_gives_its_awb_and_count_and_none_of_its_notes_numbers(look, device, turn):
    evidence = look(through(device, printed(notes=NOTES, urgent=True, paper=Paper.A4), turn=turn))
    assert (evidence.survey.page_kinds, evidence.pages[0].cover) == ((PageKind.COVER,), Cover(AWB, 3))
    assert OTHER not in {seen.value for seen in evidence.observations}


@pytest.mark.parametrize("device", ["digital", "grey"])
def test_a_cover_with_nothing_behind_it_is_read_without_a_barcode(look, device):
    assert look(through(device, printed(documents=0, pages=0))).pages[0].cover == Cover(AWB, 0)


@pytest.mark.parametrize("device", ["digital", "grey"])
@pytest.mark.parametrize("is_house", [True, False])
def test_a_cover_names_its_master_or_houses_and_comes_back_as_its_own_shipments(look, device, is_house):
    master, houses = "17648219371", tuple(f"SZX{2701001 + step}" for step in range(20))
    pdf = printed(awb=houses[0], masters=(master,)) if is_house else printed(awb=master, houses=houses)
    assert (f"UNDER MASTER {master}" if is_house else f"{houses[15]} and 4 more") in pdf[0].get_text()
    evidence = look(through(device, pdf), formats=("iata", "SZX#######"))
    assert evidence.pages[0].cover == Cover(own := houses[0] if is_house else master, 3)
    assert {seen.value for seen in evidence.observations} & {master, *houses} == {own}


def test_a_fax_machines_header_is_not_writing(look):
    pdf = printed()
    pdf[0].insert_text((20, 18), "02/01/2027 09:12   FROM DEPOT   P.1", fontname="cobo", fontsize=10)
    assert look(through("bilevel", pdf)).pages[0].cover == Cover(AWB, 3)


@pytest.mark.parametrize("device", ["digital", "grey"])
@pytest.mark.parametrize(
    "write",
    [
        lambda page: page.insert_text((300, 450), "1 short", fontname="tiit", fontsize=11, color=(0.5,) * 3),
        lambda page: page.draw_polyline([(230, 622), (233, 627), (241, 616)], closePath=False),
        lambda page: page.draw_line((130, 190), (190, 189)),
    ],
    ids=["a pencilled note", "a tick by the count", "a stroke on the number"],
)
def test_a_cover_that_is_written_on_says_so(look, device, write):
    pdf = printed()
    write(pdf[0])
    page = look(through(device, pdf)).pages[0]
    assert (page.kind, page.cover.awb, page.cover.is_written_on) == (PageKind.COVER, AWB, True)


def test_a_cover_whose_number_is_corrected_ties_nothing(look):
    struck, noted = printed(), printed()
    struck[0].draw_line((70, 208), (545, 204), width=2)
    noted[0].add_text_annot((400, 400), f"These belong to {OTHER}")
    assert [look(pdf).pages[0].cover for pdf in (struck, noted)] == [None, None]


def test_another_firms_separator_sheet_is_no_cover(look):
    pdf = document(f"SEQ 4  AIR WAYBILL {AWB}")
    for row, caption in enumerate(("Batch", "Site", "Time", "Documents", "Pages", "Tier")):
        pdf[0].insert_text((72, 300 + 32 * row), caption)
    page = look(pdf).pages[0]
    assert (page.cover, page.kind is PageKind.COVER) == (None, False)
