import subprocess
import sys

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageFilter

from awbflow.documents.readers.barcodes import read_barcodes
from awbflow.domain.barcodes import CODABAR, CODE_39, CODE_128, GS1_128, PDF417, BarcodeNumber, numbers_in

AWB, MASTER = "986578788855", "477179081230"
LONG = f"1195282044690009410500{AWB}"


def message(number, carrier="FDE", extra=""):
    fields = ["[)>\x1e01", "0294105", "840", "20", number, carrier, "740561073", "1 Rue Hébert", "Ann Smith\x1e06"]
    return "\x1d".join([*fields, "12Z415555987600", extra]) + "\x1d\x1e\x04"


def drawn(payload, kind="Code128", module=3, **options):
    barcode = zxingcpp.create_barcode(payload, getattr(zxingcpp.BarcodeFormat, kind), **options)
    return Image.fromarray(np.asarray(barcode.to_image(scale=module)))


def on_paper(image, angle=0):
    paper = Image.new("L", (image.width + 200, image.height + 120), 255)
    paper.paste(image, (100, 60))
    return paper.rotate(-angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def read(image, **options):
    return read_barcodes(np.asarray(image), 1, **options)


@pytest.mark.parametrize(
    ("symbology", "payload", "number"),
    [
        (CODE_128, LONG, AWB),
        (CODE_128, f"4201234567890009410500{AWB}", AWB),
        (GS1_128, f"9622080430008000295000{AWB}", AWB),
        (CODE_128, f"3000000000000000{AWB}0430", AWB),
        (CODE_128, AWB, AWB),
        (CODE_39, "9865 7878 8855", AWB),
        (CODABAR, f"B{AWB}0430D", AWB),
        (PDF417, message(AWB, "FDEG"), AWB),
        (PDF417, message(f"{AWB}0430", extra=f"28Z{AWB}0430"), AWB),
        (CODE_128, "1761234567500003", "17612345675"),
        (CODE_39, "176-12345675", "17612345675"),
        (CODE_39, "3318810025", "3318810025"),
        (CODE_128, "1Z5R89390357567127", "1Z5R89390357567127"),
    ],
)
def test_each_form_gives_its_number(symbology, payload, number):
    assert numbers_in(symbology, payload) == [BarcodeNumber(number)]


@pytest.mark.parametrize(
    ("payload", "code"),
    [
        ("SZX-2701001", "SZX2701001"),
        ("szx 2701001", "SZX2701001"),
        ("SZX2701001+0002", "SZX2701001"),
        ("HSZX2701001+Y0002+DYYZ", "SZX2701001"),
        ("HBL2701001", "HBL2701001"),
        (f"77{AWB}", f"77{AWB}"),
        (f"PO{AWB}", f"PO{AWB}"),
    ],
)
def test_a_short_code_is_kept_whole_since_it_may_be_a_house_number(payload, code):
    assert numbers_in(CODE_128, payload) == [BarcodeNumber(code)]


def test_a_child_label_names_its_master_apart():
    payload = message(f"{AWB}0441", extra=f"28Z{MASTER}0430")
    assert numbers_in(PDF417, payload) == [BarcodeNumber(AWB), BarcodeNumber(MASTER, is_master=True)]


@pytest.mark.parametrize(
    ("symbology", "payload"),
    [
        (CODE_128, LONG[:22] + "0" * 12),
        (CODABAR, "B0000000000000430D"),
        (CODE_128, LONG[:-1] + "6"),
        (CODE_128, "PO-12"),
        (CODE_39, "7100 MARKET"),
        (CODE_128, "98657878885²"),
        (GS1_128, LONG),
        (GS1_128, AWB),
        ("eanupc", AWB),
        ("itf", AWB),
        (PDF417, message(AWB, "UPSN")),
        (PDF417, message(f"{AWB}043", extra=f"28Z{MASTER}04301")),
        (PDF417, f"a\x1db\x1dc\x1dd\x1d{AWB}"),
        (PDF417, "[)>\x1e01\x1d02"),
    ],
)
def test_what_is_not_a_number(symbology, payload):
    assert numbers_in(symbology, payload) == []


def test_unmarked_postal_and_trade_barcodes_are_known_by_their_own_check_digits():
    for template in (f"420731089234690361980{{}}{AWB}", f"010950110153000{{}}102345{AWB}"):
        assert sum(not numbers_in(CODE_128, template.format(digit)) for digit in range(10)) == 1


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 4, 86, 185, 267])
@pytest.mark.parametrize(
    ("kind", "payload"), [("Code128", LONG), ("Codabar", f"B{AWB}0430D"), ("PDF417", message(AWB).encode("latin-1"))]
)
def test_a_barcode_is_read_and_boxed_at_any_turn(kind, payload, angle):
    image = on_paper(drawn(payload, kind), angle)
    found = read_barcodes(np.asarray(image), 2, (100, 50))

    (line,) = found.lines
    assert (line.text, line.reader, line.look, line.turn) == (AWB, "barcode", kind.lower(), round(angle / 90) * 90)
    rows, columns = np.nonzero(np.asarray(image) < 128)
    ink = (100 + columns.min() / 2, 50 + rows.min() / 2, 100 + columns.max() / 2, 50 + rows.max() / 2)
    assert line.box == pytest.approx(ink, abs=30)
    assert found.decoded == [line.box]


def test_a_crop_needs_no_quiet_zone():
    image = np.asarray(drawn(LONG))
    ink = np.nonzero(image[10] < 128)[0]
    assert [line.text for line in read(image[:, ink[0] : ink[-1] + 1]).lines] == [AWB]


@pytest.mark.parametrize(("kind", "payload"), [("UPCA", "036000291452"), ("Code128", "7100 MARKET STREET")])
def test_another_barcode_is_decoded_and_says_nothing(kind, payload):
    found = read(on_paper(drawn(payload, kind)))
    assert (found.lines, len(found.decoded)) == ([], 1)


def test_the_mark_of_gs1_is_heeded():
    found = read(on_paper(drawn(f"(91)95282044690009410500{AWB}", gs1=True)))
    assert (found.lines, len(found.decoded)) == ([], 1)


def test_a_spoilt_barcode_is_a_line_without_text():
    image = np.array(drawn(LONG))
    start = np.nonzero(image[10] < 128)[0][0]
    image[:, start + 99 : start + 132] = image[:, start + 132 : start + 165]  # one character for another
    found = read(image)
    assert ([(line.text, line.look) for line in found.lines], found.decoded) == ([("", "code128")], [])


def test_the_thorough_read_sees_through_noise_and_reports_once():
    image = np.asarray(on_paper(drawn(LONG, module=5)).filter(ImageFilter.GaussianBlur(1)))
    noisy = (image * 0.5 + 64 + np.random.default_rng(1).normal(0, 45, image.shape)).clip(0, 255).astype(np.uint8)
    assert AWB not in [line.text for line in read(noisy).lines]
    assert [line.text for line in read(noisy, thorough=True).lines] == [AWB]


@pytest.mark.parametrize("shape", [(0, 0), (1, 1), (300, 400)])
def test_blank_paper_holds_nothing(shape):
    found = read(np.full(shape, 255, np.uint8), thorough=True)
    assert (found.lines, found.decoded) == ([], [])


def test_the_reader_is_light_enough_for_render():
    script = "import sys, awbflow.documents.readers.barcodes; sys.exit('onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
