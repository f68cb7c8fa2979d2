"""The benchmark of a desk's day can fail, and asks only what a clerk could know."""

from dataclasses import replace
from random import Random

import pytest

from benchmarks.desk.answers import Arrival, File, Page, append, resume
from benchmarks.desk.papers import NOTHING, Paper, sure_papers
from benchmarks.desk.score import Figures, judge, report
from benchmarks.paper import trade
from benchmarks.paper.commercial import Shown
from benchmarks.paper.languages import ENGLISH, LANGUAGES

A, B = "794627639561", "986578788855"
SURE, UNSURE, STRANGER, BLANK = Page(A, True), Page(A, False), Page(None, False), Page(A, True, blank=True)


def result(*under, file="scan.pdf", parent=None, status="matched", open_pages=(), blank_pages=()):
    keys = {"file": file, "parent": parent, "status": status, "reason": None}
    filings = [{"awb": awb, "pages": [1]} for awb in under]
    return keys | {"filings": filings, "open_pages": open_pages, "blank_pages": blank_pages}


def arrival(*files, index=0):
    return Arrival(1, index, "scan.pdf", "honest", "copier", list(files))


@pytest.mark.parametrize(
    ("page", "got", "verdict"),
    [
        (SURE, result(A), "filed"),
        (UNSURE, result(A), "filed"),
        (SURE, result(B), "misfiled"),
        (UNSURE, result(B), "misfiled"),
        (SURE, result(A, B), "misfiled"),
        (STRANGER, result(A), "misfiled"),
        (BLANK, result(B), "misfiled"),
        (SURE, result(open_pages=[1]), "held"),
        (SURE, result(status="quarantined"), "held"),
        (STRANGER, result(open_pages=[1]), "asked"),
        (BLANK, result(blank_pages=[1]), "blank"),
        (UNSURE, result(blank_pages=[1]), "lost"),
        (SURE, result(), "lost"),
        (SURE, None, "lost"),
    ],
)
def test_a_page_is_judged_by_what_became_of_it(page, got, verdict):
    assert page.judge(1, got)[0] == verdict


def test_members_are_judged_by_name_and_a_missing_one_is_lost():
    zipped = arrival(File(f"{A}/doc1.pdf", [SURE]), File(f"{A}/doc2.pdf", [SURE]))
    results = {0: [result(status="expanded"), result(A, file="doc2.pdf", parent="1")]}
    assert [one.verdict for one in judge([zipped], results)] == ["lost", "filed"]


@pytest.mark.parametrize(
    ("got", "met"),
    [
        (result(A), [True, True, True]),
        (result(B), [False, True, True]),
        (result(blank_pages=[1]), [True, False, True]),
        (result(open_pages=[1]), [True, True, False]),
    ],
)
def test_each_target_can_be_missed_and_the_fault_is_named(got, met, capsys):
    day = [arrival(File(None, [SURE]), index=index) for index in range(2)]
    pages = judge(day, {0: [result(A)], 1: [got]})
    assert list(report(pages).values()) == met
    assert Figures(pages).right == (1 + all(met), 2)
    assert ("scan.pdf page 1" in capsys.readouterr().out) != all(met)


def test_a_line_that_was_cut_short_is_written_again(tmp_path):
    path = tmp_path / "lines.jsonl"
    path.write_bytes(b"[1]\n[2")
    assert resume(path, list[int]) == [[1]]
    append(path, [2])
    assert resume(path, list[int]) == [[1], [2]]


def test_only_an_invoice_number_ties_between_two_shipments_of_the_same_parties():
    rng = Random(1)
    shipper, consignee, broker = trade.exporter(rng, ENGLISH), trade.importer(rng), trade.importer(rng)
    first = trade.Shipment(A, ENGLISH, shipper, consignee, consignee, broker, 1001, "PO-1", "")
    second = replace(first, awb=B, serial=1002)
    label, invoice = Paper("label", [], first, Shown(awb=True, invoice=False)), Paper("invoice", [], first, Shown())
    certificate = Paper("certificate", [], first, NOTHING, "third party")
    next_label, next_invoice = Paper("label", [], second, Shown(awb=True)), Paper("invoice", [], second, Shown())

    assert sure_papers([certificate, invoice]) == set()
    assert sure_papers([certificate, invoice, label]) == {certificate, invoice, label}
    assert sure_papers([next_invoice, certificate, invoice, label, next_label]) == {label, next_label, next_invoice}


def test_every_language_has_every_phrase():
    for language in LANGUAGES.values():
        assert {key for key, phrases in language.phrases.items() if phrases} == set(ENGLISH.phrases)
