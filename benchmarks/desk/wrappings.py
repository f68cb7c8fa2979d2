"""Arrivals in which a mail, a ZIP file, a folder or a name says something of the papers."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from html import escape
from mimetypes import guess_type
from typing import Literal

from benchmarks.awbs import complete
from benchmarks.desk.draft import Draft
from benchmarks.desk.papers import Paper
from benchmarks.paper import words
from benchmarks.paper.trade import Shipment


@dataclass(frozen=True)
class Mail:
    sender: str
    subject: str
    text: str
    html: bool

    def pack(self, files: dict[str, bytes]) -> bytes:
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = self.sender, "imports@station.example", self.subject
        message["Date"] = "Wed, 14 Oct 2026 09:12:00 +0000"
        if self.html:
            lines = self.text.splitlines()
            fresh = "".join(f"<div>{escape(line)}</div>" for line in lines if not line.startswith("> "))
            quoted = "<br>".join(escape(line[2:]) for line in lines if line.startswith("> "))
            body = fresh + (f'<blockquote type="cite">{quoted}</blockquote>' if quoted else "")
            message.set_content(f"<html><body>{body}</body></html>", subtype="html")
        else:
            message.set_content(self.text)
        for name, data in files.items():
            main, sub = (guess_type(name)[0] or "").split("/")
            message.add_attachment(data, maintype=main, subtype=sub, filename=name)
        message.set_boundary("=_part")
        return message.as_bytes()


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue()


@dataclass(frozen=True)
class Wrapped:
    """Files by their names without suffix, and the name of any container. Its `{}` is the arrival's index."""

    files: dict[str, list[Paper]]
    container: Mail | Literal["zip"] | None = None
    name: str = "message-{}"
    note: str = ""


def mail_subject(draft: Draft) -> Wrapped:
    shipment = draft.shipment()
    subject = f"{shipment.language.say(draft.rng, 'subject')} {_announced(draft, shipment.awb)}"
    return _mailed(draft, _as("tied", draft.unnumbered(shipment)), subject, shipment.language.say(draft.rng, "subject"))


def mail_text(draft: Draft) -> Wrapped:
    """Half quote a thread about the last shipment."""
    last, shipment = _two_of_one_shipper(draft)
    quoting = last if draft.rng.random() < 0.5 else None
    return _mailed(draft, _as("tied", draft.unnumbered(shipment)), "", _attached(draft, shipment), quoting)


def mail_reply(draft: Draft) -> Wrapped:
    """The subject still names the last shipment, and the text or the page names the next."""
    rng, (last, shipment) = draft.rng, _two_of_one_shipper(draft)
    in_text, on_page = rng.choice([(True, False), (False, True), (True, True)])
    papers = draft.packet(shipment) if on_page else draft.unnumbered(shipment)
    text = _attached(draft, shipment) if in_text else shipment.language.say(rng, "next")
    return _mailed(draft, papers if in_text and on_page else _as("doubtful", papers), f"AWB {last.awb}", text, last)


def mail_other_number(draft: Draft) -> Wrapped:
    """The only number is the last shipment's, in a quoted thread or a mention."""
    rng, (last, shipment) = draft.rng, _two_of_one_shipper(draft)
    papers, text = draft.unnumbered(shipment), shipment.language.say(rng, "next")
    if rng.random() < 0.6:
        return _mailed(draft, papers, "", text, last)
    return _mailed(draft, papers, "", f"{text} {shipment.language.say(rng, 'mention').format(last.awb)}")


def mail_attachments(draft: Draft) -> Wrapped:
    """Up to three shipments, whose papers tie one another across attachments."""
    papers = [paper for _ in range(draft.rng.randint(1, 3)) for paper in draft.packet(draft.shipment())]
    draft.rng.shuffle(papers)
    return _mailed(draft, papers, "", papers[0].shipment.language.say(draft.rng, "subject"))


def mail_with_stranger(draft: Draft) -> Wrapped:
    shipment = draft.shipment()
    papers = [*draft.packet(shipment), draft.invoice(draft.shipment())]
    return _mailed(draft, papers, _announced(draft, shipment.awb), _attached(draft, shipment))


def zip_named(draft: Draft) -> Wrapped:
    shipment = draft.shipment()
    return Wrapped(_apart(_as("tied", draft.unnumbered(shipment))), "zip", f"{shipment.awb} docs")


def zip_of_folders(draft: Draft) -> Wrapped:
    """A folder for each shipment. The last may also hold an invoice that shows another's number."""
    shipments = [draft.shipment() for _ in range(draft.rng.randint(2, 3))]
    papers = [paper for shipment in shipments for paper in _as("tied", draft.unnumbered(shipment))]
    folders = [paper.shipment.awb for paper in papers]
    if draft.rng.random() < 0.3:
        papers = [replace(paper, role="doubtful") if paper.awb == folders[-1] else paper for paper in papers]
        papers += _as("doubtful", [draft.invoice(draft.shipment(), awb=True)])
        folders.append(folders[-1])
    files = zip(folders, _apart(papers).items(), strict=True)
    return Wrapped({f"{folder}/{name}": paper for folder, (name, paper) in files}, "zip", "export-{}")


def named(draft: Draft) -> Wrapped:
    shipment = draft.shipment()
    name = draft.rng.choice(["#", "AWB #", "#_invoice", "CI-#", "drop-{}/#/scan-{}", "drop-{}/AWB #/scan-{}"])
    return Wrapped({name.replace("#", shipment.awb): _as("tied", draft.unnumbered(shipment))})


def misnamed(draft: Draft) -> Wrapped:
    """Saved over the last shipment's file. The page shows its own number, listed or not."""
    last, shipment = _two_of_one_shipper(draft)
    if draft.rng.random() < 0.5:
        shipment = replace(shipment, awb=draft.rng.choice(draft.unlisted), listed=False)
    return Wrapped({f"AWB {last.awb}": _as("doubtful", [draft.invoice(shipment, awb=True)])})


def timestamp(draft: Draft) -> Wrapped:
    """A scanner's name for the file, which happens to be a listed number."""
    rng = draft.rng
    # The check digit is the minute's last figure.
    minute = f"{datetime(2026, 10, 1, tzinfo=UTC) + timedelta(minutes=10 * draft.index):%Y%m%d%H%M}"[:-1]
    name = rng.choice(["", "Scan_", "IMG_"]) + draft.shipment(awb=complete(int(minute))).awb
    return Wrapped({f"drop-{{}}/{name}": draft.unnumbered(draft.shipment())})


def _as(role: Literal["tied", "doubtful"], papers: list[Paper]) -> list[Paper]:
    return [replace(paper, role=role) for paper in papers]


def _apart(papers: list[Paper]) -> dict[str, list[Paper]]:
    return {f"doc{place}": [paper] for place, paper in enumerate(papers, 1)}


def _two_of_one_shipper(draft: Draft) -> tuple[Shipment, Shipment]:
    last = draft.shipment(awb=next(draft.run))
    return last, draft.following(last)


def _announced(draft: Draft, awb: str) -> str:
    return draft.rng.choice(["AWB ", "AWB# ", "FedEx ", "- "]) + draft.rng.choice([awb, awb, words.in_fours(awb)])


def _attached(draft: Draft, shipment: Shipment) -> str:
    return shipment.language.say(draft.rng, "attached").format(shipment.awb)


def _mailed(draft: Draft, papers: list[Paper], subject: str, text: str, quoting: Shipment | None = None) -> Wrapped:
    rng, shipment = draft.rng, papers[0].shipment
    language, firm = shipment.language, shipment.shipper
    sender, subject = f"export@{firm.stem.lower()}.example", subject or language.say(rng, "subject")

    def letter(body: str) -> list[str]:
        return [language.say(rng, "hello"), "", body, "", language.say(rng, "bye"), firm.name, f"Tel. {firm.phone}"]

    lines = letter(text)
    if quoting:
        earlier = letter(_attached(draft, quoting))
        if rng.random() < 0.5:
            lines += ["", language.say(rng, "wrote").format(quoting.date, sender), *(f"> {line}" for line in earlier)]
        else:
            values = sender, quoting.date, "imports@station.example", subject
            headers = [f"{name}: {value}" for name, value in zip(language.phrases["headers"], values, strict=True)]
            lines += ["", rng.choice(["", "_" * 32]), *headers, "", *earlier]
        subject = f"{language.say(rng, 'reply')} {subject}"
    mail = Mail(sender, subject, "\n".join(lines), html=rng.random() < 0.35)
    return Wrapped(_apart(papers), mail, note=f"mail {subject!r}: {text!r}")


SLICES: dict[str, tuple[float, Callable[[Draft], Wrapped]]] = {
    "mail-subject": (2, mail_subject),
    "mail-text": (2.5, mail_text),
    "mail-reply": (2.5, mail_reply),
    "mail-other-number": (2, mail_other_number),
    "mail-attachments": (3, mail_attachments),
    "mail-with-stranger": (1.5, mail_with_stranger),
    "zip-named": (1, zip_named),
    "zip-of-folders": (1.5, zip_of_folders),
    "named": (2, named),
    "misnamed": (1.5, misnamed),
    "timestamp": (1, timestamp),
}
