import cv2
import pytest

from awbflow.documents.compare.fax_headers import without_routine
from awbflow_dedup.compare.types import Verdict
from tests.support.page_pairs import faxed, headed, scan, statement

FIRST = "14/03/2026 09:41  +1 416 555 0142  ALTAMIRA FLORES  P.01"


def fax(header, *effects):
    return scan(statement(), faxed, headed(header), *effects)


@pytest.mark.parametrize(
    ("header", "rest"),
    [
        (FIRST, "ALTAMIRA FLORES"),
        ("MAR-14-2026 9:41 AM FROM:4165550142 TO:9055550117 PAGE 2 OF 3", "FROM TO"),
        ("14 MAR 2026 (SAT) 09:41 COBALT FAX NO. 0113 496 0000 002/003", "COBALT FAX"),
        ("2026-03-14 09:41:07 (416) 555-0142 COBALT", "COBALT"),
        ("14.03.26 09:41 794627639561", "794627639561"),
        ("14.03.26 09:41 AWB 7946 2763 9561", "AWB 7946 2763 9561"),
        ("14.03.26 09:41 ORDER 4165550142", "ORDER 4165550142"),
        ("14.03.26 09:41 USD 1,250.00 FOR 3/4 OF IT", "USD 1,250.00 FOR 3/4 OF IT"),
        ("14.03.26 09:41 HOLD UNTIL 16.03.26 12:00", "HOLD UNTIL 16.03.26 12:00"),
        ("14.03.26 09:41 SHIP 12", "SHIP 12"),
    ],
)
def test_only_a_date_a_time_phone_numbers_and_a_page_count_are_routine(header, rest):
    assert without_routine(header).replace("\0", " ").split() == rest.split()


def test_a_fax_sent_again_is_the_same(verdict):
    assert verdict(fax("15/03/2026 16:08  +1 905 555 0117  ALTAMIRA FLORES  P.03"), fax(FIRST)) is Verdict.SAME


def test_a_header_of_nothing_but_routine_is_like_none(verdict):
    assert verdict(fax("14/03/2026 09:41  +1 416 555 0142  P.01"), statement()) is Verdict.SAME


@pytest.mark.parametrize(
    ("new", "earlier"),
    [
        (fax("15/03/2026 16:40  CORRECTED: HOLD, DO NOT SHIP  P.01"), fax(FIRST)),
        (fax("15/03/2026 16:40  CORRECTED: HOLD, DO NOT SHIP  P.01"), statement()),
        (fax("CORRECTED COPY, PLEASE USE THIS ONE"), statement()),
        (fax("14/03/2026 09:41  GROSS 386 KG  P.01"), fax("14/03/2026 09:41  GROSS 385 KG  P.01")),
        (fax(FIRST, lambda pixels: cv2.line(pixels, (520, 26), (760, 26), 0, 2)), fax(FIRST)),
    ],
    ids=["other words", "words added", "no header", "other figure", "struck out"],
)
def test_a_header_that_says_anything_else_is_never_lost(verdict, new, earlier):
    assert verdict(new, earlier) is not Verdict.SAME
