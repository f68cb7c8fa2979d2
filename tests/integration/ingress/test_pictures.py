"""Each kind of picture, from receipt to its printed page."""

import pymupdf

from awbflow.domain.file_kinds import PICTURES
from devstack.samples import awb, waybill
from tests.support.basics import receive
from tests.support.pdf_drawing import encoded, picture
from tests.support.pictures import TRAILER, from_a_feeder, in_format, old_jpeg_tiff, phone_exif
from tests.support.station import Station


def test_each_kind_of_picture_is_filed_and_printed(ports, tmp_path):
    def as_a_phone_does(kind):
        if kind in ("JPEG", "HEIF", "AVIF", "WEBP"):
            return lambda sheet: in_format(sheet.rotate(90, expand=True), kind, exif=phone_exif(6))
        return lambda sheet: in_format(sheet, kind)

    writers = [
        *(as_a_phone_does(kind.name) for kind in PICTURES),
        old_jpeg_tiff,
        lambda sheet: from_a_feeder(sheet, 65535),
        lambda sheet: encoded(sheet, "JPEG")[:-2] + TRAILER,
    ]
    numbers = [awb(serial) for serial in range(1, len(writers) + 1)]
    station = Station(ports, tmp_path / "out" / "yyz")
    with station.live(delivering=True):
        for number, write in zip(numbers, writers, strict=True):
            sheet = picture(pymupdf.open(stream=waybill(number))[0], 130).convert("L")
            station.ids[number] = receive(ports, write(sheet), "photo")
    assert [station.standing(number)[1] for number in numbers] == numbers
    printed = [page for file in station.out.rglob("PRINT_STACK_BATCH_*.pdf") for page in pymupdf.open(file)]
    assert len(printed) == 2 * len(numbers)
