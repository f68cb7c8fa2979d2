"""A day's paperwork, with what should become of it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from devstack.samples import awb, invoice, locked, scanned

SHARED = awb(1)


@dataclass
class Paperwork:
    folder: Path
    awbs: Path
    expected: dict = field(default_factory=dict)
    pages: Counter = field(default_factory=Counter)
    listed: set = field(default_factory=set)

    def add(self, name, content, status, number=None, method=None, reason=None, pages=0, repeats=()):
        self.folder.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(content)
        outcome = {"status": status, "awb": number, "method": method, "reason": reason, "pages": pages}
        self.expected[name] = outcome | {"duplicate_pages": list(repeats)}

    def filed(self, name, number, seed, pages=1, turn=None):
        content = invoice(number, pages=pages, seed=seed)
        if turn is not None:
            content = scanned(content, turn=turn)
        self.add(name, content, "matched", number, "text" if turn is None else "ocr", pages=pages)
        self.pages.update((number, f"{seed}-{page + 1}" if turn is None else "scan") for page in range(pages))
        self.listed.add(number)
        self.awbs.write_text("\n".join(["AWB", *sorted(self.listed)]))
        return content

    def named(self, *statuses):
        return sorted(name for name, outcome in self.expected.items() if outcome["status"] in statuses)


def draw(root, plain=3):
    day = Paperwork(root / "documents", root / "awbs.csv")
    first = day.filed("a invoice.pdf", SHARED, seed=1, pages=2)
    day.add("a repeat.pdf", first, "matched", SHARED, "text", pages=2, repeats=[1, 2])
    day.filed("amended.pdf", SHARED, seed=2)
    day.filed("long.pdf", awb(2), seed=3, pages=50)
    day.filed("scan.pdf", awb(3), seed=4, turn=0)
    day.filed("sideways.pdf", awb(4), seed=5, turn=90)
    for serial in range(10, 10 + plain):
        day.filed(f"plain {serial}.pdf", awb(serial), seed=serial)
    day.add("unlisted.pdf", invoice(awb(999), seed=6), "needs_review", reason="not_listed", pages=1)
    day.add("no number.pdf", invoice(None, seed=7), "needs_review", reason="no_number", pages=1)
    day.add("no number, scanned.pdf", scanned(invoice(None, seed=8)), "needs_review", reason="no_number", pages=1)
    day.add("empty.pdf", b"", "quarantined", reason="empty_file")
    day.add("cut.pdf", first[: len(first) // 2], "quarantined", reason="damaged_file")
    day.add("locked.pdf", locked(first), "quarantined", reason="password_protected")
    day.add("notes.txt", b"\x01\x02 no text \x03", "quarantined", reason="not_a_document")
    return day
