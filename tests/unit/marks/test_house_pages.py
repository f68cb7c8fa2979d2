"""House numbers as the real readers see them: scanned, barcoded, struck and covered."""

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image

from awbflow.domain.decisions import Recommendation
from awbflow_match.list_snapshot import ListSnapshot
from awbflow_match.rules.recommend import recommend
from tests.support.office_scanner import through

MASTER, HOUSE, NEIGHBOUR = "17648219371", "SZX2701001", "SZX2701007"
LISTING = ListSnapshot({MASTER, HOUSE, NEIGHBOUR}, houses=[(HOUSE, MASTER), (NEIGHBOUR, MASTER)])


def invoice(house="HAWB: SZX2701001"):
    pdf = pymupdf.open()
    page = pdf.new_page(width=420, height=300)
    page.insert_text((20, 40), "Fresh cut flowers, keep cool and upright", fontsize=11)
    page.insert_text((20, 70), "MAWB: 176-48219371", fontsize=12)
    page.insert_text((20, 100), house, fontsize=12)
    return pdf


@pytest.fixture
def filed(look):
    def numbers(pdf):
        outcome = recommend(look(pdf, formats=("iata", "SZX#######")), LISTING)
        return [one.awb for one in outcome.filings] if isinstance(outcome, Recommendation) else []

    return numbers


@pytest.mark.parametrize("device", ["digital", "grey", "bilevel"])
def test_the_fast_read_files_it(filed, device):
    assert filed(through(device, invoice())) == [HOUSE]


@pytest.mark.parametrize("device", ["digital", "grey"])
def test_so_does_its_barcode(filed, device):
    pdf = invoice("Piece 1")
    bars = zxingcpp.write_barcode_to_image(zxingcpp.create_barcode(HOUSE, zxingcpp.BarcodeFormat.Code128), scale=4)
    image = Image.fromarray(np.array(bars)).convert("L")
    pixmap = pymupdf.Pixmap(pymupdf.csGRAY, *image.size, image.tobytes(), False)
    pdf[0].insert_image((40, 140, 260, 200), pixmap=pixmap, keep_proportion=False)
    assert filed(through(device, pdf)) == [HOUSE]


@pytest.mark.parametrize("device", ["digital", "grey"])
@pytest.mark.parametrize("how", ["struck", "covered"])
def test_one_that_is_struck_or_partly_covered_files_nothing(filed, how, device):
    pdf = invoice()
    (box,) = pdf[0].search_for(HOUSE)
    if how == "struck":
        pdf[0].draw_line((box.x0 - 1, 96), (box.x1 + 1, 96), width=0.8)
    else:
        pdf[0].draw_rect((box.x1 - 13, box.y0, box.x1 + 2, box.y1), color=None, fill=1)
    assert filed(through(device, pdf)) == []
