import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, strategies as st

from awbflow.domain.decisions import PageKind
from awbflow.domain.errors import Refused
from awbflow.domain.formats import DEFAULT_FORMATS, is_valid, named
from awbflow.domain.outcomes import Status
from awbflow.domain.paperless import LARGEST_ID, FileOutcome, Names, awb_value, hints_in, summary_of
from awbflow.domain.screening import Screened
from awbflow_ingress.api.paperless import document_id_in
from devstack.samples import awb

FORMATS = named(DEFAULT_FORMATS)
AWBS = st.integers(1, 10_000).map(awb)
FILED = st.lists(st.tuples(AWBS, st.sampled_from(Screened)), min_size=1, max_size=3).map(
    lambda filings: FileOutcome(Status.MATCHED, *zip(*filings, strict=True))
)
FATES = st.lists(FILED | st.sampled_from([FileOutcome(Status.NEEDS_REVIEW), FileOutcome(Status.EXPANDED)]), max_size=4)


@given(st.lists(AWBS, unique=True, max_size=30), st.integers(30, 200))
def test_a_field_holds_whole_numbers_and_counts_the_rest(awbs, most):
    value = awb_value(awbs, most) or ""
    listed, _, rest = value.partition(" and ")
    shown = listed.split(", ") if listed else []
    assert len(value) <= most
    assert shown == awbs[: len(shown)]
    assert len(shown) + int(rest.removesuffix(" more") or 0) == len(awbs)


@given(FATES)
def test_one_new_page_or_open_case_is_no_duplicate_and_unfinished_work_is_no_outcome(fates):
    summary, own = summary_of(fates), [fate for fate in fates if fate.status != Status.EXPANDED]
    assert summary.needs_review == (FileOutcome(Status.NEEDS_REVIEW) in fates)
    assert set(summary.awbs) == {number for fate in fates for number in fate.awbs}
    if summary.is_duplicate:
        assert own
        assert not summary.needs_review
        assert {one for fate in own for one in fate.screenings} == {Screened.REJECTED}
    for unfinished in FileOutcome(Status.PENDING), FileOutcome(Status.MATCHED, [awb(1)], [None]):
        assert summary_of([*fates, unfinished]) is None


@given(AWBS, st.sampled_from(["", " ", "-", "."]), st.text(), st.text())
def test_a_number_is_a_hint_whole_or_in_groups_and_only_valid_ones_are(number, gap, before, after):
    printed = gap.join((number[:4], number[4:8], number[8:]))
    hints = hints_in(f"{before}\nAWB: {printed}\n{after}", FORMATS)
    assert number in hints
    assert all(is_valid(hint, FORMATS) for hint in hints)
    assert number not in hints_in(f"7{number}1", FORMATS)


def test_the_type_is_that_of_most_pages():
    kinds = [PageKind.OTHER] * 3 + [PageKind.LABEL, PageKind.INVOICE, PageKind.INVOICE]
    assert Names().type_of(kinds) == "Commercial invoice"
    assert Names(invoice_type="").type_of(kinds) is Names().type_of(kinds[:3]) is None
    assert Names().type_of([PageKind.CONDITIONS] * 2 + [PageKind.INVOICE]) == "Commercial invoice"
    assert len(Names().types) == 5


@pytest.mark.parametrize("names", [{"awb_field": ""}, {"review_tag": "a\nb"}, {"duplicate_tag": "AWBFLOW review"}])
def test_names_that_paperless_could_not_keep_apart_are_refused(names):
    with pytest.raises(Refused):
        Names(**names).check()


@given(st.integers(1, LARGEST_ID), st.text())
def test_every_form_of_a_webhook_names_its_document_whatever_the_title(number, title):
    url = f"https://docs.example/documents/7/paperless/documents/{number}/"
    fields = {"doc_url": url, "title": f"{title} /documents/5/"}
    forms = json.dumps(fields), json.dumps(json.dumps(fields)), urlencode(fields), url, json.dumps(url), str(number)
    for body in (*forms, f"DOC_ID={number}", json.dumps({"doc_url": f"None/documents/{number}/", "doc_id": number})):
        assert document_id_in(body.encode()) == number


def test_a_house_number_in_paperlesss_text_is_a_hint():
    hints = hints_in("MAWB 176-48219371\nHAWB szx-2701001", named(["iata", "SZX#######"]))
    assert hints == ["17648219371", "SZX2701001"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{}", b"[1]", b"\xff", b"[" * 9000, b"doc_id=0", b"doc_id=9999999999", b"doc_id=1&doc_url=/documents/2/"],
    ids=lambda body: repr(body[:20]),
)
def test_a_body_that_names_no_one_document_is_refused_with_advice(body):
    with pytest.raises(Refused, match="set the parameter doc_url"):
        document_id_in(body)
