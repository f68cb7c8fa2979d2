"""Every device, with its share of the corpus and the file it writes."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from benchmarks.devices import files, office, phone
from benchmarks.devices.files import Scan
from benchmarks.paper import vector
from benchmarks.paper.form import Limits
from benchmarks.paper.sheet import Sheet

PACKERS = {"pdf": files.pdf, "tif": files.tiff, "png": files.png, "jpg": files.camera_jpeg}


@dataclass(frozen=True)
class Device:
    name: str
    weight: int
    suffix: str
    limits: Limits
    scan: Callable[[Sheet, Random, int], Scan] | None = None

    @property
    def one_page(self) -> bool:
        return self.suffix in ("png", "jpg")

    def write(self, sheets: list[Sheet], rng: Random, turn: int) -> bytes:
        if self.scan is None:
            return vector.pdf(sheets)
        return PACKERS[self.suffix]([self.scan(sheet, rng, turn) for sheet in sheets])


DIGITAL = Device("born-digital", 14, "pdf", Limits(embedded_fonts=True))
THERMAL = Device("thermal", 8, "png", Limits(bilevel=True), office.thermal)
SCANNERS = (
    Device("flatbed-grey", 14, "pdf", Limits(), office.flatbed_grey),
    Device("flatbed-colour", 10, "pdf", Limits(), office.flatbed_colour),
    Device("copier", 14, "pdf", Limits(7, bilevel=True), office.copier),
    Device("photocopy", 10, "pdf", Limits(9, bilevel=True), office.photocopy),
    Device("fax-standard", 9, "tif", Limits(10, bilevel=True), office.fax_standard),
    Device("fax-fine", 10, "tif", Limits(8, bilevel=True), office.fax_fine),
    Device("phone", 11, "jpg", Limits(8), phone.photo),
    THERMAL,
)
DEVICES = (DIGITAL, *SCANNERS)
