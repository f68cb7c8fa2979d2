"""Makes a forwarder's list and arrivals, with where each page belongs."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.message import EmailMessage
from pathlib import Path
from random import Random

from awbflow.domain.check_digits import mod_seven_digit
from benchmarks.devices.catalogue import DIGITAL, SCANNERS, THERMAL, Device
from benchmarks.forwarders.papers import House, Papers
from benchmarks.paper import trade
from benchmarks.paper.languages import ENGLISH
from benchmarks.paper.sheet import Sheet

LIST, INPUTS = "awbs.csv", "inputs"
_SERIES = ("SZX-{:07}", "NHV{:08}", "FRA {:06}", "{:08}", "S{:08}", "IOS-{:06}")
_MASTERS = 40


@dataclass(frozen=True)
class Page:
    sheet: Sheet
    awb: str | None
    """The only number that it may be filed under."""
    is_tied: bool = True
    """A careful clerk could file it."""


@dataclass(frozen=True)
class Arrival:
    slice: str
    device: str
    files: dict[str, list[tuple[str | None, bool]]]
    """Each page's number and whether it is tied, by the name of the file or attachment."""


@dataclass(frozen=True)
class _Consolidation:
    master: str
    houses: list[House]


class _Drafts:
    """The kinds of arrival, for one consolidation. Each gives its documents."""

    def __init__(self, rng: Random, device: Device, own: _Consolidation, other: _Consolidation, direct: str) -> None:
        self.rng, self.papers = rng, Papers(rng, device.limits)
        self.master, self.houses, self.other, self.direct = own.master, own.houses, other, direct
        self.house = rng.choice(own.houses)
        self.own = _bare(self.house.number)

    def house_waybill(self) -> list[list[Page]]:
        return [[Page(self.papers.house_waybill(self.house, self.master), self.own)]]

    def label(self) -> list[list[Page]]:
        return [[Page(self.papers.label(self.house, self.master), self.own)]]

    def invoice(self) -> list[list[Page]]:
        master = self.rng.choice(["", self.master])
        return [[Page(self.papers.invoice(self.house, number=self.house.number, master=master), self.own)]]

    def master_waybill(self) -> list[list[Page]]:
        agents = trade.exporter(self.rng, ENGLISH), trade.importer(self.rng)
        return [[Page(self.papers.master_waybill(self.master, *agents), _bare(self.master))]]

    def manifest(self) -> list[list[Page]]:
        houses = self.rng.choice([self.houses, self.houses, [self.house]])
        a_page = self.rng.choice([20, max(len(houses) - 1, 1)])
        return [[Page(sheet, _bare(self.master)) for sheet in self.papers.manifest(self.master, houses, a_page)]]

    def direct_shipment(self) -> list[list[Page]]:
        waybill = self.papers.master_waybill(self.direct, self.house.shipper, self.house.consignee, is_direct=True)
        return [
            [Page(one, _bare(self.direct))] for one in (waybill, self.papers.invoice(self.house, master=self.direct))
        ]

    def pre_alert(self) -> list[list[Page]]:
        documents = self.master_waybill() + self.manifest()
        for house in self.houses[:3]:
            shown = self.rng.choice([{"number": house.number}, {"master": self.master}, {}])
            invoice = self.papers.invoice(house, number=shown.get("number", ""), master=shown.get("master", ""))
            documents += [
                [Page(one, _bare(house.number))] for one in (self.papers.house_waybill(house, self.master), invoice)
            ]
        return documents

    def master_only(self) -> list[list[Page]]:
        return [[Page(self.papers.invoice(self.house, master=self.master), self.own, is_tied=False)]]

    def unlisted_house(self) -> list[list[Page]]:
        number = self.houses[-1].number
        return self._stranger(f"{number[:-3]}{int(number[-3:]) + 1:03}")

    def unknown_pattern(self) -> list[list[Page]]:
        return self._stranger(f"QT{self.rng.randrange(10**4, 10**5)}K")

    def blotted_house(self) -> list[list[Page]]:
        return [[Page(self.papers.house_waybill(self.house, self.master, is_blotted=True), self.own, is_tied=False)]]

    def other_master(self) -> list[list[Page]]:
        return [[Page(self.papers.house_waybill(self.house, self.other.master), None, is_tied=False)]]

    def lookalike(self) -> list[list[Page]]:
        """An invoice whose own number, order or phone is some listed house's number."""
        alike, caption = self.other.houses[0].number, self.rng.choice(["", "Order No.", "Tel", "Our file"])
        house = self.house if caption else replace(self.house, invoice=alike)
        number = self.rng.choice(["", house.number])
        sheet = self.papers.invoice(house, number=number, other={caption: alike} if caption else {})
        return [[Page(sheet, self.own, is_tied=bool(number) and caption != "Our file")]]

    def _stranger(self, number: str) -> list[list[Page]]:
        house = replace(self.house, number=number)
        sheets = (
            self.papers.house_waybill(house, self.master),
            self.papers.invoice(house, number=number, master=self.master),
        )
        return [[Page(self.rng.choice(sheets), None, is_tied=False)]]


_SHARES: dict[Callable[[_Drafts], list[list[Page]]], int] = {
    _Drafts.house_waybill: 5, _Drafts.label: 2, _Drafts.invoice: 5, _Drafts.master_waybill: 2, _Drafts.manifest: 3,
    _Drafts.direct_shipment: 1, _Drafts.pre_alert: 2, _Drafts.master_only: 1, _Drafts.unlisted_house: 1,
    _Drafts.unknown_pattern: 1, _Drafts.blotted_house: 1, _Drafts.other_master: 1, _Drafts.lookalike: 2,
}  # fmt: skip


def draw(out: Path, seed: int, count: int) -> list[Arrival]:
    """Writes the list and the files."""
    rng = Random(seed)
    consolidations = _consolidations(rng)
    directs = [_master(rng.choice(["176", "020"]), rng.randrange(10**6, 10**7)) for _ in range(5)]
    (out / INPUTS).mkdir(parents=True, exist_ok=True)
    with (out / LIST).open("w", newline="") as file:
        rows = [(one.master, house.number) for one in consolidations for house in one.houses]
        csv.writer(file).writerows([("MAWB", "HAWB"), *rows, *((direct, "") for direct in directs)])

    arrivals = []
    for index in range(count):
        rng = Random(f"{seed} {index}")
        (kind,) = rng.choices(list(_SHARES), list(_SHARES.values()))
        is_one_page = kind not in (_Drafts.manifest, _Drafts.direct_shipment, _Drafts.pre_alert)
        scanners = [one for one in SCANNERS if (is_one_page or not one.one_page) and one is not THERMAL]
        device = DIGITAL if rng.random() < 0.35 else rng.choice(scanners)
        own, other = rng.sample(consolidations, 2)
        documents = kind(_Drafts(rng, device, own, other, rng.choice(directs)))
        is_mail = kind is _Drafts.pre_alert and rng.random() < 0.5
        stem = f"{index:04}" + (f"_prealert_{own.master}" if kind is _Drafts.pre_alert and not is_mail else "")
        parts = documents if is_mail else [[page for pages in documents for page in pages]]
        names = [f"{stem}{'abcdefgh'[at] * is_mail}.{device.suffix}" for at in range(len(parts))]
        files = {
            name: device.write([one.sheet for one in pages], rng, 0) for name, pages in zip(names, parts, strict=True)
        }
        for name, content in ({f"{stem}.eml": _mail(own.master, files)} if is_mail else files).items():
            (out / INPUTS / name).write_bytes(content)
        answers = {name: [(one.awb, one.is_tied) for one in pages] for name, pages in zip(names, parts, strict=True)}
        arrivals.append(Arrival(kind.__name__.replace("_", " "), device.name, answers))
    return arrivals


def _consolidations(rng: Random) -> list[_Consolidation]:
    """Masters and houses are consecutive serials. Each series of houses skips one after a consolidation's last."""
    serials = {
        series: rng.randrange(2 * 10 ** (width - 4), 9 * 10 ** (width - 4)) * 1000
        for series in _SERIES
        if (width := int(series[-2]))
    }
    first, found = rng.randrange(10**6, 9 * 10**6), []
    for at in range(_MASTERS):
        series, houses = _SERIES[at % len(_SERIES)], []
        for _ in range(rng.randint(1, 9)):
            serials[series] += 1
            parties = trade.exporter(rng, ENGLISH), trade.importer(rng)
            houses.append(House(series.format(serials[series]), *parties, f"INV-{rng.randrange(10**4, 10**5)}"))
        serials[series] += 1
        found.append(_Consolidation(_master("176", first + at), houses))
    return found


def _master(airline: str, serial: int) -> str:
    return f"{airline}-{serial}{mod_seven_digit(str(serial))}"


def _bare(number: str) -> str:
    return "".join(filter(str.isalnum, number))


def _mail(master: str, files: dict[str, bytes]) -> bytes:
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "export@example.com", "import@example.org", f"Pre-alert MAWB {master}"
    mail.set_content("Hello,\n\nPlease find the documents attached.\n\nBest regards\n")
    for name, content in files.items():
        mail.add_attachment(content, "application", "octet-stream", filename=name)
    return bytes(mail)
