"""What a run found, in a few lines."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ops.chaos.invariants import Finding, Violation
from ops.chaos.records import PROVISIONAL, Records
from ops.chaos.schedule import InjectedFault

_EXAMPLES = 5


@dataclass(frozen=True)
class Report:
    seed: int
    seconds: float
    books: Records
    findings: list[Finding]
    mishaps: list[str]
    struck: list[InjectedFault]
    missed: list[str]
    recoveries: dict[str, list[float]]
    takeovers: dict[str, list[float]]
    frozen_in_transaction: int
    sent: int
    refused: int
    retries: Counter[str]
    cut_short: int
    settled: int
    looked_up: int

    @property
    def has_passed(self) -> bool:
        return not (self.findings or self.mishaps or self.missed)

    def __str__(self) -> str:
        verdict = f"{'Passed' if self.has_passed else 'FAILED'}: seed {self.seed}, {self.seconds:.0f} seconds."
        figures = (f"{name:<10} {text}" for name, text in self._figures().items())
        return "\n".join([*figures, "", *self._checks(), "", verdict])

    def _figures(self) -> dict[str, str]:
        books = self.books
        batches = [one for one in books.deliveries if one.seqs]
        provisional = sum(verdict.reason == PROVISIONAL for result in books.results for verdict in result.verdicts)
        by_people = [one.status for result in books.results for one in result.verdicts if one.is_by_person]
        corrections = sum(one.folder == "CORRECTIONS" for one in books.deliveries)
        return {
            "Sent": f"{self.sent} files, {self.refused} refused as too large; {len(books.junk)} undecodable messages",
            "Retried": _tally(self.retries.elements()),
            "Faults": _tally(one.fault.blow for one in self.struck),
            "They met": f"work in flight {sum(one.in_flight > 0 for one in self.struck)} times of {len(self.struck)}, "
            f"cut {self.cut_short} attempts short, and froze {self.frozen_in_transaction} replicas in a transaction",
            "Recovery": _longest(self.recoveries),
            "Takeover": _longest(self.takeovers),
            "Results": f"{_tally(result.status for result in books.results)}; {provisional} provisional at first",
            "People": f"{_tally(by_people)}; {corrections} correction notices",
            "Replay": _tally(one.result for one in books.replayed),
            "Came out": f"{sum(len(one.sheets) for one in batches)} pages in {len(batches)} batches, "
            f"{len(books.deliveries)} files, {len(books.notices)} webhook messages, {len(books.letters)} dead letters",
            "In doubt": f"{self.looked_up} webhook messages settled by look-up, {self.settled} by hand",
        }

    def _checks(self) -> Iterator[str]:
        found = {str(breach): [one.what for one in self.findings if one.breach is breach] for breach in Violation}
        found |= {
            "crashes, errors, stalls and objects in the clear": self.mishaps,
            "kinds of fault that met no work": self.missed,
        }
        for name, cases in found.items():
            yield f"{len(cases):>5}  {name}"
            yield from (f"         {case}" for case in cases[:_EXAMPLES])


def survey_logs(folder: Path) -> tuple[int, list[str]]:
    """How many attempts a death cut short, and the errors that the services logged. An outage is only a warning."""
    cut_short, errors = 0, Counter[str]()
    for log in sorted(folder.glob("*.log")):
        for text in log.read_text(encoding="utf-8", errors="replace").splitlines():
            line = json.loads(text) if text.startswith("{") and text.endswith("}") else {}
            cut_short += line.get("reason") == "worker_died"
            if text.startswith("Traceback"):
                errors[f"{log.stem} printed a traceback"] += 1
            is_unforeseen = line.get("event") == "attempt_failed" or line.get("level") == "error"
            if is_unforeseen and "error" in line and line.get("reason") != "undecodable":
                errors[f"{log.stem} logged {line['event']}: {line['error']}"] += 1
    return cut_short, [f"{error} ({times}x)" for error, times in errors.items()]


def _longest(seconds: dict[str, list[float]]) -> str:
    each = ", ".join(f"{name} {max(own):.1f} s" for name, own in sorted(seconds.items()))
    return f"{each} at the longest" if each else "not measured"


def _tally(things: Iterable[str]) -> str:
    return ", ".join(f"{times} {thing}" for thing, times in Counter(things).most_common()) or "none"
