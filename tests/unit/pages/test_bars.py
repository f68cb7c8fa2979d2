import numpy as np
import pytest
import zxingcpp

from awbflow.documents.pages.barcodes import read_bars
from awbflow.documents.readers.barcodes import read_barcodes


def bars(number, height):
    symbol = zxingcpp.create_barcode(number, zxingcpp.BarcodeFormat.Code128)
    return np.tile(np.asarray(symbol.to_image(scale=3))[5], (height, 1))


@pytest.mark.parametrize("turns", range(4))
def test_leaving_out_repeated_lines_changes_neither_numbers_nor_places(turns):
    paper = np.full((900, 1100), 255, np.uint8)
    level, upright = bars("792947258265", 300), bars("394957173210", 200).T
    paper[100:400, 150 : 150 + level.shape[1]] = level
    paper[450 : 450 + upright.shape[0], 800:1000] = upright
    pixels = np.rot90(paper, turns)

    found = read_bars(pixels, 4, (10, 20), bars_first=True)

    expected = {line.text: line.box for line in read_barcodes(pixels, 4, (10, 20)).lines}
    assert len(expected) == 2
    assert {line.text: pytest.approx(line.box, abs=1) for line in found.lines} == expected
