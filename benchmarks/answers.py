"""A corpus's known answers, and how a result is judged against them."""

import csv
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

REVIEW = "needs_review"
Result = dict[str, Any]
Verdict = Literal["right", "held", "wrong"]


@dataclass(frozen=True)
class Case:
    """`accepted` is a number or a status, or several joined by '|'. The fields after it only describe the file."""

    file: str
    slice: str
    accepted: str
    device: str = ""
    pages: int = 1
    turn: int = 0
    note: str = ""

    @property
    def fileable(self) -> bool:
        return self.accepted.isdigit()

    def judge(self, result: Result) -> Verdict:
        """Wrong is filed under a number that isn't the answer. Held is any other miss, which a person will see."""
        accepted, is_filed = self.accepted.split("|"), result["status"] == "matched"
        if any(filing["awb"] not in accepted for filing in result.get("filings", ())):  # a peer gives none
            return "wrong"
        if result["awb" if is_filed else "status"] in accepted:
            return "right"
        return "wrong" if is_filed else "held"


def write_cases(corpus: Path, cases: Iterable[Case]) -> None:
    with (corpus / "identify.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [field.name for field in fields(Case)])
        writer.writeheader()
        writer.writerows(map(asdict, cases))


def read_cases(corpus: Path) -> list[Case]:
    table = corpus / "identify.csv"
    if not table.is_file():
        raise SystemExit(f"{table} is missing: make a corpus with `python -m benchmarks.corpus`")
    with table.open(newline="", encoding="utf-8") as file:
        return [
            Case(
                row["file"],
                row["slice"],
                row["accepted"],
                row.get("device", ""),
                int(row.get("pages", 1)),
                int(row.get("turn", 0)),
                row.get("note", ""),
            )
            for row in csv.DictReader(file)
        ]
