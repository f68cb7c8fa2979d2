import pymupdf
import pytest

from awbflow.domain.decisions import Caption
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from tests.support.pdf_drawing import document
from tests.support.readings import LISTED, NEXT, OTHER, OURS


def noted(pdf, words, page=0):
    pdf[page].add_text_annot((400, 400), words)
    return pdf


def typed(pdf, words):
    pdf[0].add_freetext_annot(pymupdf.Rect(72, 300, 400, 330), words, fontsize=12)
    return pdf


def corrected(evidence):
    return {seen.value for seen in evidence.observations if seen.is_corrected}


def filed(evidence):
    return [filing.awb for filing in recommend(evidence, ListSnapshot(LISTED)).filings]


@pytest.mark.parametrize(
    ("words", "is_against"),
    [
        ("Wrong AWB, ask the shipper", True),
        ("This number has changed.", True),
        ("Cancelled", True),
        ("Please ignore!", True),
        (f"Do not use {OURS}", True),
        (f"Use {NEXT}", True),
        (f"{OURS} is now {NEXT}", True),
        ("Sendungsnummer falsch", True),
        ("LTA annulée", True),
        ("El número de guía es incorrecto", True),
        ("运单号错误", True),
        ("Value is wrong: declare USD 30,230.00.", False),
        ("The invoice number is wrong", False),
        ("AWB checked. Address changed.", False),
        ("Call +49 8657 8788 8550", False),
        (f"Checked against AWB {OURS}", False),
    ],
)
def test_a_note_corrects_the_number_only_if_it_speaks_against_it(look, words, is_against):
    assert corrected(look(noted(document(f"AWB No: {OURS}"), words))) == ({OURS} if is_against else set())


def test_a_notes_number_is_offered_and_files_nothing(look):
    for pdf in (document(f"AWB No: {OURS}"), document("Invoice")):
        evidence = look(noted(pdf, f"The right AWB is {NEXT}."))
        assert [(one.page, one.caption) for one in evidence.observations if one.value == NEXT] == [
            (1, Caption.SENTENCE)
        ]
        assert filed(evidence) == []


def test_a_highlights_comment_is_about_the_number_that_it_marks(look):
    pdf = document(f"AWB No: {OURS}")
    page = pdf[0]
    page.insert_text((72, 200), f"AWB No: {OTHER}")
    page.add_highlight_annot(page.search_for(OTHER)).set_info(content="wrong, I think")
    assert corrected(look(pdf)) == {OTHER}


def test_a_note_in_a_stack_is_about_its_own_document(look):
    pdf = document(f"AWB No: {OURS}", f"AWB No: {OTHER}", "Page 2 of 2")
    assert corrected(look(noted(pdf, "Wrong AWB", page=2))) == {OTHER}


def test_a_note_corrects_the_files_name_if_no_page_has_a_number(look):
    assert corrected(look(noted(document("Invoice"), f"Belongs to {NEXT}"), f"{OURS}.pdf")) == {OURS}


def test_a_number_typed_onto_a_page_is_its_own_unless_the_page_has_another(look):
    assert filed(look(typed(document("Invoice"), f"AWB No: {NEXT}"))) == [NEXT]
    evidence = look(typed(document(f"AWB No: {OURS}"), f"AWB No: {NEXT}"))
    assert (corrected(evidence), filed(evidence)) == ({OURS}, [])
    assert [seen.caption for seen in evidence.observations if seen.value == NEXT] == [Caption.SENTENCE]


def test_a_note_in_rich_text_is_read_however_wild_its_place(look):
    pdf = noted(document(f"AWB No: {OURS}"), "")
    ((note, *_), *_) = pdf[0].annot_xrefs()
    pdf.xref_set_key(note, "RC", "(<body><p>Wrong&#160;<b>AWB</b></p></body>)")
    pdf.xref_set_key(note, "Rect", f"[-{'9' * 60}.0 0 {'9' * 60}.0 10]")
    assert corrected(look(pdf)) == {OURS}


def test_a_number_typed_onto_a_page_can_be_taken_back_too(look):
    assert corrected(look(noted(typed(document("Invoice"), f"AWB No: {NEXT}"), "Wrong AWB"))) == {NEXT}
    assert filed(look(typed(document("Invoice"), f"Cancelled AWB No: {NEXT}"))) == []
