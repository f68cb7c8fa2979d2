import io
from dataclasses import replace

import msgspec
import pymupdf
import pytest

from awbflow.domain.errors import Failed
from awbflow.domain.screening import Evidence
from awbflow_dedup.compare.shortlist import NEAR_BITS, measure
from awbflow_dedup.compare.types import Fingerprint
from devstack import samples
from tests.support.page_pairs import blank, joined, scan, statement


def found(comparison):
    return [(one.page, one.paper, one.original_page, one.evidence) for one in comparison.likenesses]


def unopened(paper):
    return replace(paper, open=lambda: pytest.fail("the fingerprints should have been enough"))


def test_a_resaved_page_keeps_its_hash_and_names_the_first_original(comparer, paper):
    document = pymupdf.open(stream=statement())
    document.set_metadata({"producer": "another program"})
    resaved, original = (unopened(paper(pdf)) for pdf in (document.tobytes(garbage=4, clean=True), statement()))
    assert found(comparer.compare(resaved, [original, original], 60)) == [(1, 0, 1, Evidence.SAME_PAGE)]


def test_the_smallest_difference_changes_the_hash(paper):
    def dot(*colour):
        return lambda canvas: (canvas.setFillColorRGB(*colour), canvas.rect(300, 40, 1, 1, stroke=0, fill=1))

    marks = [None, dot(0.99, 0.99, 0.99), dot(1, 0, 0), dot(0.3, 0.3, 0.3)]
    pages = paper(joined(*(statement(extra=mark) for mark in marks), statement("1,250", "1.250"))).pages
    assert len({page.canonical for page in pages.values()}) == 5


def test_a_fingerprint_survives_being_stored(paper):
    fingerprint = paper(statement(), {1: "READ BY OCR"}).pages[1]
    assert fingerprint.text == "READ BY OCR"
    assert msgspec.json.decode(msgspec.json.encode(fingerprint), type=Fingerprint) == fingerprint


def test_a_born_digital_amendment_is_new_without_opening_either_file(comparer, paper):
    amended, original = (unopened(paper(pdf)) for pdf in (statement("35 boxes", "85 boxes"), statement()))
    assert found(comparer.compare(amended, [original], 60)) == []


def test_a_turned_scan_without_text_is_found_among_other_papers(comparer, paper):
    invoice = samples.invoice(samples.awb(1), pages=2)
    second = pymupdf.open(stream=invoice)
    second.select([1])
    new, earlier = paper(samples.scanned(second.tobytes(), turn=90)), [paper(statement()), paper(invoice)]
    comparison = comparer.compare(new, earlier, 60)
    assert found(comparison) == [(1, 1, 2, Evidence.SAME_CONTENT)]
    assert comparison.is_complete
    assert comparison.likenesses[0].distance <= NEAR_BITS


def test_two_waybills_on_one_template_stay_two(comparer, paper):
    one, other = paper(samples.scanned(samples.waybill(samples.awb(1)))), paper(samples.waybill(samples.awb(2)))
    assert measure(one.pages[1], other.pages[1])[0] <= NEAR_BITS
    assert found(comparer.compare(one, [other], 60)) == []


def test_a_page_left_out_of_a_paper_is_no_original(comparer, paper):
    both = paper(joined(statement(), statement("USD", "EUR")))
    assert found(comparer.compare(both, [replace(both, pages={1: both.pages[1]})], 60)) == [
        (1, 0, 1, Evidence.SAME_PAGE)
    ]


def test_a_blank_page_repeats_only_beside_a_repeat(comparer, paper):
    earlier = [paper(joined(statement(), blank()))]
    assert found(comparer.compare(paper(joined(statement("USD", "EUR"), blank())), earlier, 60)) == []
    assert found(comparer.compare(earlier[0], earlier, 60)) == [(n, 0, n, Evidence.SAME_PAGE) for n in (1, 2)]
    rescan = paper(joined(scan(statement()), scan(blank())))
    assert found(comparer.compare(rescan, earlier, 60)) == [(n, 0, n, Evidence.SAME_CONTENT) for n in (1, 2)]


def test_without_time_a_rescan_is_only_alike(comparer, paper):
    comparison = comparer.compare(paper(scan(statement())), [paper(statement())], 0)
    assert found(comparison) == [(1, 0, 1, Evidence.ALIKE)]
    assert not comparison.is_complete


@pytest.mark.parametrize("size", [(3, 3), (14_400, 3), (3, 14_400), (5000, 5000)])
def test_pages_of_odd_sizes_are_compared_without_failing(comparer, paper, size):
    def page(share):
        with pymupdf.open() as document:
            document.new_page(width=size[0], height=size[1]).draw_rect((0, 0, size[0] * share, size[1]), fill=0)
            return paper(document.tobytes(), {1: "THE SAME WORDS"})

    assert {one.evidence for one in comparer.compare(page(0.3), [page(0.6)], 60).likenesses} <= {Evidence.ALIKE}


def test_a_copy_of_ours_that_does_not_open_is_not_the_senders_fault(comparer):
    with pytest.raises(Failed, match="processing_failed"):
        comparer.fingerprints(io.BytesIO(b"%PDF-1.7 and no more"), {})
