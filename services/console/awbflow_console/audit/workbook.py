"""Writes pipeline_audit.xlsx. Each row is an entry of the audit trail, and the dashboard sheet adds them up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from awbflow.audit import entries, store as audit
from awbflow.audit.entries import AuditFilter, Entry
from awbflow.db.database import Database
from awbflow.domain.decisions import SYSTEM
from awbflow.domain.errors import Refused
from awbflow.domain.screening import RepeatStatus
from awbflow.domain.sites import Site
from awbflow.infra.spreadsheets import Value, write_workbook
from awbflow_console.audit.wording import outcome_of
from awbflow_console.pages import sentence

NAME = "pipeline_audit.xlsx"
MOST_ROWS = 1_048_575  # Excel's limit, less the headings

_DECIDED, _SCREENED, _BUILT = "decision.made", "filing.screened", "batch.built"
_FILE = {"Time": 20, "File": 40, "AWB": 16}
_IDS = {"Submission": 38, "Position": 11}
_IDENTIFICATION = _FILE | {"Outcome": 15, "Method": 12, "Reason": 22, "Version": 10, "Decided by": 24}
_IDENTIFICATION |= {"Approved by": 24, "Why": 40} | _IDS
_DUPLICATES = _FILE | {"Outcome": 17, "Pages": 9, "Kept": 8, "Held": 8, "Repeats": 48, "Unchecked": 22, "By": 24} | _IDS
_BATCHES = {"Time": 20, "Batch": 36, "Shipments": 13, "Documents": 13, "Pages": 9, "PDF": 40, "TIFF": 40}
_BATCHES |= {"Tones": 9, "Reprint": 10, "AWBs": 60, "Batch id": 38, "Position": 11}
_DASHBOARD = {"Part": 26, "Figure": 32, "Value": 24}
_EVENTS = {
    "submission.received": "Files received",
    "action.delivered": "Deliveries made",
    "event.given_up": "Events given up",
    "list.changed": "Changes to the list",
}


def check_size(database: Database, span: AuditFilter) -> None:
    with database.reading() as db:
        for action, rows in (_DECIDED, "decisions"), (_SCREENED, "duplicate checks"), (_BUILT, "batches"):
            if entries.count(db, replace(span, action=action), MOST_ROWS + 1) > MOST_ROWS:
                raise Refused(
                    f"That range has over {MOST_ROWS:,} {rows}, more than a sheet in Excel can hold."
                    " Choose a shorter one, or export JSON Lines."
                )


def write(database: Database, site: Site, span: AuditFilter, output: BinaryIO) -> None:
    rows = _Rows(database, site, span)
    sheets = {
        "Identification": (_IDENTIFICATION, map(rows.decision, rows.of(_DECIDED))),
        "Duplicate checks": (_DUPLICATES, map(rows.screening, rows.of(_SCREENED))),
        "Batches and TIFFs": (_BATCHES, map(rows.batch, rows.of(_BUILT))),
        "Dashboard": (_DASHBOARD, rows.dashboard()),
    }
    write_workbook(sheets, output)


class _Rows:
    def __init__(self, database: Database, site: Site, span: AuditFilter) -> None:
        self._database, self._site, self._span = database, site, span
        self._totals: dict[str, Counter[str]] = defaultdict(Counter)
        self._totals["Decisions"].update({"All": 0, "By the system": 0, "By a person": 0})

    def of(self, action: str) -> Iterator[Entry]:
        return entries.in_order(self._database, replace(self._span, action=action))

    def decision(self, entry: Entry) -> list[Value]:
        facts, outcome = entry.facts, outcome_of(entry.facts["status"])
        method, reason = _words(facts["method"]), _words(facts["reason"])
        self._totals["Decisions"].update(["All", "By the system" if entry.actor == SYSTEM else "By a person"])
        for part, figure in ("Decisions by outcome", outcome), ("Filed by method", method), ("Held by reason", reason):
            if figure:
                self._totals[part][figure] += 1
        awbs = _listed(one["awb"] for one in facts["filings"])
        people = entry.actor, facts["approved_by"], entry.why
        return self._about_file(entry, awbs, outcome, method, reason, facts["version"], *people)

    def screening(self, entry: Entry) -> list[Value]:
        facts, outcome = entry.facts, sentence(entry.facts["outcome"])
        pages, kept = len(facts["pages"]), len(facts["kept_pages"])
        self._totals["Duplicate checks"].update({"All": 1, "Pages checked": pages, "Pages held": pages - kept})
        self._totals["Checks by outcome"][outcome] += 1
        found = _listed(map(_repeat, facts["repeats"])), _words(facts["unchecked"])
        return self._about_file(entry, facts["awb"], outcome, pages, kept, pages - kept, *found, entry.actor)

    def batch(self, entry: Entry) -> list[Value]:
        facts, name, is_reprint = entry.facts, entry.facts["name"], bool(entry.facts["reprint_of"])
        counts = {one.capitalize(): facts[one] for one in ("shipments", "documents", "pages")}
        self._totals["Reprints" if is_reprint else "Batches"].update({"Built, each as PDF and TIFF": 1} | counts)
        files = f"{name}.pdf", f"{name}.tiff", facts["tones"], "Yes" if is_reprint else "No", _listed(facts["awbs"])
        return [self._site.local(entry.at), name, *counts.values(), *files, entry.subject, entry.position]

    def dashboard(self) -> Iterator[list[Value]]:
        """The dashboard sheet's rows. Read it after the other sheets, whose rows it totals."""
        site, span = self._site, self._span
        with self._database.reading() as db:
            head = audit.head(db, site.name)
            events = {words: entries.count(db, replace(span, action=one)) for one, words in _EVENTS.items()}
        since, until = (site.shown(one) if one else "The beginning" for one in (span.since, span.until))
        about = {"Site": site.name, "From": since, "Until": until, "Head of the chain": str(head)}
        parts: dict[str, Any] = {"This export": about, "Events": events, **self._totals}
        for part, figures in parts.items():
            yield from ([part, figure, value] for figure, value in figures.items())

    def _about_file(self, entry: Entry, *values: Value) -> list[Value]:
        return [self._site.local(entry.at), entry.file, *values, entry.subject, entry.position]


def _repeat(repeat: dict[str, Any]) -> str:
    standing = "held" if repeat["standing"] == RepeatStatus.HELD else f"{repeat['standing']}, kept"
    return f"page {repeat['page']} ({repeat['evidence']}, {standing})".replace("_", " ")


def _words(code: str | None) -> str | None:
    return code and ("OCR" if code == "ocr" else sentence(code))


def _listed(values: Iterable[str]) -> str | None:
    return ", ".join(values) or None
