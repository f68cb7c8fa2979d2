import numpy as np
import pytest
from hypothesis import given, strategies as st

from awbflow.documents.readers.recognition import Recognition, decode
from awbflow.documents.readers.regions import Region
from awbflow.domain.formats import FEDEX, FORMATS, named
from awbflow.domain.reading import Doubt
from awbflow_ocr.digit_runs import promising_runs
from devstack.samples import awb

VALID, INVALID = "986578788855", "986578788856"


def runs(text, *doubts, formats=(FEDEX,)):
    """The text that each promising run's region covers."""
    offsets = [10 * (index + 0.5 - len(text) / 2) for index in range(len(text))]
    seen = Recognition(Region(0, 0, 10 * len(text), 12, 0), text, [1] * len(text), offsets, doubts)
    return [
        "".join(c for c, at in zip(text, offsets, strict=True) if abs(at - run.region.x) < run.region.length / 2)
        for run in promising_runs(seen, formats)
    ]


@given(st.integers(0, 10**6), st.sampled_from(["", " ", "-"]), st.sampled_from(["", "AWB NO: ", "2026-03-01 ", "400-"]))
def test_a_valid_number_is_always_promising(serial, gap, before):
    number = gap.join(awb(serial)[start : start + 4] for start in (0, 4, 8))
    assert any(number in run for run in runs(f"{before}{number} COPY"))


@pytest.mark.parametrize(
    ("text", "doubts", "expected"),
    [
        (f"REF {INVALID}", [], []),
        (f"REF {INVALID}", [Doubt(15, 0.6, "5")], [INVALID]),
        (f"REF {INVALID}", [Doubt(15, 0.6, "8")], []),
        ("REF 98657B788855", [], ["98657B788855"]),
        ("REF 4771 79O8 L23O, DATED", [], ["4771 79O8 L23O"]),
        ("REF 98657878885", [Doubt(9, 0.5)], ["98657878885"]),
        (f"J{VALID}UV", [], [f"J{VALID}UV"]),
        ("9400 9865 7878 8855 0000", [], ["9400 9865 7878 8855 0000"]),
    ],
)
def test_a_run_is_confirmed_if_it_may_be_valid_and_with_what_touches_it(text, doubts, expected):
    assert runs(text, *doubts) == expected


@given(st.text("0123456789 -.1ZO*+", max_size=80))
def test_any_line_gives_runs_within_it(text):
    assert all(run in text for run in runs(text, formats=tuple(FORMATS.values())))


def test_doubt_is_about_what_a_digit_is_and_not_about_where():
    steps = [
        {"1": 1},
        {"_": 1},
        {"1": 1},
        {"1": 1},
        {"2": 0.55, "_": 0.45},
        {"2": 0.45, "_": 0.55},
        {"3": 0.6, "8": 0.4},
    ]
    chances = np.array([[step.get(character, 0) for character in "_1238"] for step in steps], np.float32)
    seen = decode(Region(0, 0, 70, 10, 0), chances, "_1238", 10)
    assert (seen.text, seen.doubts) == ("1123", (Doubt(3, 0.6, "8"),))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HAWB: SZX-2701001 2 PCS", ["SZX-2701001"]),
        ("52X 27O1001", ["52X 27O1001"]),
        ("MAWB 176-48219371", ["176-48219371"]),
        ("HAWB 40117302", ["40117302"]),
        ("DATE 2027-01-02 ORDER SZX-27010", []),
    ],
)
def test_a_site_with_patterns_has_houses_and_masters_confirmed(text, expected):
    assert runs(text, formats=named(["SZX#######", "########"])) == expected
    assert runs(text) == []
