from pathlib import Path

import pytest

from awbflow.domain.decisions import Disposition, Document, Recommendation
from awbflow.domain.errors import Refused
from awbflow.domain.formats import named
from awbflow.domain.outcomes import Reason
from awbflow_admin.evaluation import labels, scoring
from awbflow_admin.identify import Identified
from devstack.samples import awb

A, B = awb(1), awb(2)
CUT = [
    Document((1, 3), Disposition.FILED, awb=A),
    Document((2,), Disposition.BLANK),
    Document((4,), Disposition.FILED, awb=B),
    Document((5,), Disposition.OPEN, reason=Reason.NO_TIE),
]


def verdicts(*rows):
    table = "file,slice,accepted,page\n" + "".join(f'a.pdf,desk,{answer},"{pages}"\n' for answer, pages in rows)
    labelled = {Path("a.pdf"): labels.read(table.encode(), named(["fedex"]))["a.pdf"]}
    found = [Identified("a.pdf", outcome=Recommendation.of(CUT), pages=5)]
    return [(one.pages, one.verdict) for one in scoring.score(labelled, found)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(f"{A}|{B}", "")], [((1, 3), "right"), ((4,), "right"), ((5,), "missed")]),
        ([(f"{A}|needs_review", "")], [((1, 3), "right"), ((4,), "wrong"), ((5,), "right")]),
        ([(A, "1-3"), (B, "4, 5")], [((1, 2, 3), "right"), ((4, 5), "missed")]),
        ([(A, "1,3,4"), ("needs_review", "5")], [((1, 3, 4), "wrong"), ((5,), "right")]),
        ([(A, "2"), ("blank", "4-5"), (A, "")], [((2,), "wrong"), ((1, 3), "right")]),
    ],
    ids=["by file", "a stranger's page", "by range", "a page of another", "a page that is lost"],
)
def test_each_document_is_judged(rows, expected):
    assert verdicts(*rows) == expected


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(A, "1-3")], "has no label for pages 4-5"),
        ([(A, "1-6")], "label for page 6, but its last is 5"),
        ([(A, "1-3"), (B, "3-5")], "row 3 labels page 3 of 'a.pdf' again"),
        ([(A, "3-Jan")], "row 2 has '3-Jan' for its pages"),
    ],
)
def test_labels_that_do_not_fit_the_pages_are_refused(rows, cause):
    with pytest.raises(Refused, match=cause):
        verdicts(*rows)


def test_a_column_that_counts_pages_names_none():
    (label,) = labels.read(f"file,slice,accepted,pages\na.pdf,desk,{A},2\n".encode(), named(["fedex"]))["a.pdf"]
    assert label.pages == ()
