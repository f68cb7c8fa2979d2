"""The files of a run, and what should become of each. A seed always gives the same ones."""

import io
import random
import zipfile
from dataclasses import dataclass, replace
from email.message import EmailMessage
from email.policy import SMTP
from enum import StrEnum, auto
from itertools import count

import pymupdf

from devstack.samples import awb, invoice, locked, scanned, waybill
from ops.chaos.page_ids import marks_of
from ops.chaos.records import MAIL_TEXT, TOO_LARGE, Expected, SentFile, Sheet

SITES = ("yyz", "lej")
MAX_FILE_MB, MAX_PAGES = 1, 9
FEWEST, FEWEST_IN_FULL = 80, 200
_UNLISTED_FROM = 10_000_000


class Kind(StrEnum):
    TEXT = auto()
    SUPPLEMENT = auto()
    REPEAT = auto()
    UNLISTED = auto()
    STACK = auto()
    """Of several shipments."""
    OPEN_STACK = auto()
    """Its last document is unlisted."""
    MAIL = auto()
    SETTLED = auto()
    REJECTED = auto()
    REFILED = auto()
    WITHDRAWN = auto()
    ZIP = auto()
    SCAN = auto()
    SIDEWAYS = auto()
    NUMBERLESS_SCAN = auto()
    TRUNCATED = auto()
    EMPTY = auto()
    LOCKED = auto()
    GARBAGE = auto()
    TOO_LONG = auto()
    TOO_LARGE = auto()


# Of every thousand. The rest are plain text.
_SHARES = {
    Kind.SUPPLEMENT: 120,
    Kind.REPEAT: 60,
    Kind.UNLISTED: 40,
    Kind.STACK: 30,
    Kind.OPEN_STACK: 20,
    Kind.MAIL: 40,
    Kind.SETTLED: 25,
    Kind.REJECTED: 10,
    Kind.REFILED: 25,
    Kind.WITHDRAWN: 10,
    Kind.ZIP: 20,
    Kind.SCAN: 35,
    Kind.SIDEWAYS: 5,
    Kind.NUMBERLESS_SCAN: 4,
} | dict.fromkeys((Kind.TRUNCATED, Kind.EMPTY, Kind.LOCKED, Kind.GARBAGE, Kind.TOO_LONG, Kind.TOO_LARGE), 6)


@dataclass(frozen=True)
class File:
    paper: SentFile
    content: bytes
    members: tuple[SentFile, ...] = ()
    by_folder: bool = False
    is_urgent: bool = False
    loses_answer: bool = False
    """Its sender misses the first acknowledgement, and sends it again."""

    @property
    def is_mail(self) -> bool:
        return self.paper.name.endswith(".eml")

    @property
    def documents(self) -> int:
        return len(self.members) or 1


class Workload:
    def __init__(self, seed: int, submissions: int) -> None:
        self.listed: dict[str, list[str]] = {site: [] for site in SITES}
        """The sites count from the same serial, so they share numbers."""
        self._chance = chance = random.Random(f"mix {seed}")
        self._sheets = count(1)
        self._texts: dict[str, list[File]] = {site: [] for site in SITES}
        kinds = [kind for kind, share in _SHARES.items() for _ in range(max(1, submissions * share // 1000))]
        kinds += [Kind.TEXT] * (submissions - len(kinds) - len(SITES))
        chance.shuffle(kinds)
        # Each site begins with something to repeat.
        deck = [*((Kind.TEXT, site) for site in SITES), *((kind, chance.choice(SITES)) for kind in kinds)]
        self.kinds = [kind for kind, _ in deck]
        drawn = [self._draw(kind, site, f"file-{n}") for n, (kind, site) in enumerate(deck)]
        by_folder, urgent, unanswered = (
            set(chance.sample(range(submissions), submissions * percent // 100)) for percent in (20, 4, 5)
        )
        # A person finds a file by the id that the API gave.
        by_folder -= {n for n, file in enumerate(drawn) if file.is_mail or file.paper.ruled is not None}
        self.files = [
            replace(file, by_folder=n in by_folder, is_urgent=n in urgent, loses_answer=n in unanswered)
            for n, file in enumerate(drawn)
        ]

    def _draw(self, kind: Kind, site: str, stem: str) -> File:
        name, chance = f"{stem}.pdf", self._chance
        match kind:
            case Kind.TEXT:
                self._texts[site].append(file := self._text(site, name, self._new_number(site)))
                return file
            case Kind.SUPPLEMENT:
                return self._text(site, name, self._earlier(site).paper.awb or "")
            case Kind.REPEAT:
                first = self._earlier(site)
                return File(replace(first.paper, name=name), first.content)
            case Kind.UNLISTED | Kind.REJECTED:
                ruled = () if kind is Kind.REJECTED else None
                return File(SentFile(site, name, Expected.REVIEWED, reason="not_listed", ruled=ruled), self._unlisted())
            case Kind.STACK:
                first, *more = (self._text(site, name, self._new_number(site)) for _ in range(chance.choice((2, 3))))
                others = tuple(sheet for one in more for sheet in one.paper.sheets)
                return File(replace(first.paper, others=others), _stacked(*(one.content for one in (first, *more))))
            case Kind.OPEN_STACK | Kind.SETTLED:
                filed, unlisted = self._invoice(number := self._new_number(site)), self._unlisted()
                paper = SentFile(site, name, Expected.PARTLY_FILED, number, marks_of(filed), "not_listed")
                if kind is Kind.SETTLED:
                    paper = replace(paper, ruled=(*paper.sheets, *self._refiled(site, unlisted)))
                return File(paper, _stacked(filed, unlisted))
            case Kind.REFILED | Kind.WITHDRAWN:
                file = self._text(site, name, self._new_number(site))
                moved = self._refiled(site, file.content) if kind is Kind.REFILED else ()
                return replace(file, paper=replace(file.paper, ruled=moved))
            case Kind.MAIL:
                return self._mail(site, stem)
            case Kind.ZIP:
                members = [self._text(site, f"{stem}-{letter}.pdf", self._new_number(site)) for letter in "ab"]
                members.append(self._poison(Kind.TRUNCATED, site, f"{stem}-c.pdf"))
                paper = SentFile(site, f"{stem}.zip", Expected.EXPANDED)
                return File(paper, _zipped(members), tuple(member.paper for member in members))
            case Kind.SCAN | Kind.SIDEWAYS:
                number = self._new_number(site)
                content = scanned(self._invoice(number), turn=0 if kind is Kind.SCAN else chance.choice((90, 180, 270)))
                return File(SentFile(site, name, Expected.FILED_OR_REVIEWED, number, marks_of(content)), content)
            case Kind.NUMBERLESS_SCAN:  # read again deeply, in vain
                return File(SentFile(site, name, Expected.REVIEWED), scanned(self._invoice(None)))
        return self._poison(kind, site, name)

    def _mail(self, site: str, stem: str) -> File:
        """Two papers of one shipment, under words that are to be printed with them."""
        number, mark, mail = self._new_number(site), f"{next(self._sheets)}-1", EmailMessage()
        attached = [self._text(site, f"{stem}-{letter}.pdf", number) for letter in "ab"]
        mail["From"], mail["To"], mail["Subject"] = "exports@example.com", f"{site}@example.com", stem
        mail["Message-ID"] = f"<{stem}@example.com>"
        mail.set_content(f"Please hold these goods in the cold store until Monday.\n\nSheet {mark} says why.\n")
        for one in attached:
            mail.add_attachment(one.content, "application", "pdf", filename=one.paper.name)
        text = SentFile(site, f"{stem}.eml/{MAIL_TEXT}", Expected.FILED, number, (mark,))
        members = (*(one.paper for one in attached), text)
        return File(SentFile(site, f"{stem}.eml", Expected.EXPANDED), mail.as_bytes(policy=SMTP), members)

    def _refiled(self, site: str, pdf: bytes) -> tuple[Sheet, ...]:
        number = self._new_number(site)
        return tuple(Sheet(number, mark) for mark in marks_of(pdf))

    def _unlisted(self) -> bytes:
        return self._invoice(awb(_UNLISTED_FROM + self._chance.randrange(1000)))

    def _poison(self, kind: Kind, site: str, name: str) -> File:
        """Each shows a listed number if it shows anything, so one that slipped through would be printed."""
        good = self._invoice(self._new_number(site), MAX_PAGES + 1 if kind is Kind.TOO_LONG else 1)
        match kind:
            case Kind.TRUNCATED:
                content, reason = good[: len(good) // 2], "damaged_file"
            case Kind.EMPTY:
                content, reason = b"", "empty_file"
            case Kind.LOCKED:
                content, reason = locked(good), "password_protected"
            case Kind.GARBAGE:
                content, reason = b"\0" + self._chance.randbytes(4000), "not_a_document"
            case Kind.TOO_LONG:
                content, reason = good, "too_many_pages"
            case _:
                content, reason = good + b"\n" * (MAX_FILE_MB * 2**20), TOO_LARGE
        return File(SentFile(site, name, Expected.QUARANTINED, reason=reason), content)

    def _text(self, site: str, name: str, number: str) -> File:
        if self._chance.random() < 0.15:
            content = waybill(number, seed=next(self._sheets))
        else:
            content = self._invoice(number, self._chance.choice((1, 1, 1, 1, 2, 3)))
        return File(SentFile(site, name, Expected.FILED, number, marks_of(content)), content)

    def _invoice(self, number: str | None, pages: int = 1) -> bytes:
        return invoice(number, pages=pages, seed=next(self._sheets))

    def _new_number(self, site: str) -> str:
        self.listed[site].append(number := awb(len(self.listed[site])))
        return number

    def _earlier(self, site: str) -> File:
        """Half the time one that is probably still on its way."""
        return self._chance.choice(self._texts[site][-3:] if self._chance.random() < 0.5 else self._texts[site])


def _stacked(*pdfs: bytes) -> bytes:
    with pymupdf.open() as stack:
        for pdf in pdfs:
            with pymupdf.open(stream=pdf) as part:
                stack.insert_pdf(part)
        return bytes(stack.tobytes(no_new_id=True))


def _zipped(members: list[File]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member in members:
            archive.writestr(zipfile.ZipInfo(member.paper.name), member.content)
    return packed.getvalue()
