"""The files that are sent. Each is of a shipment of its own, and no two are alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

import pymupdf

from benchmarks.devices import files
from benchmarks.memory import scanned_pages
from benchmarks.paper import layouts, vector
from benchmarks.paper.form import Form, Limits
from devstack.samples import awb, invoice, scanned

LISTED = 70_000
PACKET_PAGES, PACKET_SCANS = 15, 8
SCAN_PAGES = 3


@dataclass(frozen=True)
class Paperwork:
    _serials: Iterator[int]

    def text_files(self, how_many: int) -> list[bytes]:
        return [invoice(awb(serial), seed=serial) for serial in self._next(how_many)]

    def packets(self, how_many: int, scans: int = PACKET_SCANS) -> list[bytes]:
        """Dense invoices and packing lists."""
        return [_packet(awb(serial), PACKET_PAGES - scans, scans) for serial in self._next(how_many)]

    def scans(self, how_many: int) -> list[bytes]:
        """One drawing with other trailing bytes, which is all that the cache of readings looks at."""
        scan = files.pdf(list(scanned_pages(SCAN_PAGES, awb(next(self._serials)))))
        return [scan + b"%%%d\n" % serial for serial in self._next(how_many)]

    def hard_scans(self, how_many: int) -> list[bytes]:
        """With no number, so that every reader is tried on the whole page."""
        return [scanned(invoice(None, seed=serial)) for serial in self._next(how_many)]

    def _next(self, how_many: int) -> list[int]:
        return [next(self._serials) for _ in range(how_many)]


def paperwork() -> Paperwork:
    return Paperwork(count())


def _packet(number: str, digital: int, scans: int) -> bytes:
    forms = [
        Form(Random(f"packet {number} {page}"), Limits(smallest=10, embedded_fonts=True)) for page in range(digital)
    ]
    for page, form in enumerate(forms):
        (layouts.packing_list if page % 2 else layouts.invoice)(form, [number])
    with pymupdf.open(stream=vector.pdf([form.sheet for form in forms])) as packet:
        if scans:
            packet.insert_pdf(pymupdf.open(stream=files.pdf(list(scanned_pages(scans, number)))))
        return bytes(packet.tobytes())
