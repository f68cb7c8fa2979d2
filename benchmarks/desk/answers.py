"""The right answer for each page, and how a result is judged against it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from benchmarks.answers import Result

T = TypeVar("T")
ANSWERS, LIST, INPUTS = "answers.jsonl", "awbs.csv", "in"
Verdict = Literal["filed", "held", "asked", "blank", "misfiled", "lost"]
FAULTS: tuple[Verdict, ...] = ("misfiled", "lost", "held")


class Page(Struct, frozen=True):
    """`awb` is the only number that it may be filed under. Unless it is `sure`, it may also be left to a person."""

    awb: str | None
    sure: bool
    blank: bool = False
    kind: str = ""
    language: str = ""
    note: str = ""

    def judge(self, number: int, result: Result | None) -> tuple[Verdict, str]:
        """The verdict on this page of a file, and what became of it."""
        if result is None:
            return "lost", "no result"
        under = [filing["awb"] for filing in result["filings"] if number in filing["pages"]]
        if any(awb != self.awb for awb in under):
            return "misfiled", " and ".join(under)
        if number in result["blank_pages"]:
            return "blank" if self.blank else "lost", "blank"
        if number in result["open_pages"] or result["status"] == "quarantined":
            return "held" if self.sure else "asked", f"{result['status']} ({result['reason']})"
        return ("filed", under[0]) if under else ("lost", "not in the result")


class File(Struct, frozen=True):
    """`member` is its name inside a mail or ZIP file."""

    member: str | None
    pages: list[Page]


class Arrival(Struct, frozen=True):
    """One file as it reaches the desk, at `path` under the inputs. `rows` are what the list says of its shipments."""

    seed: int
    index: int
    path: str
    slice: str
    device: str
    files: list[File]
    rows: dict[str, list[str]] = {}

    @property
    def pages(self) -> int:
        return sum(len(file.pages) for file in self.files)

    def results_by_file(self, results: Sequence[Result]) -> Iterator[tuple[File, Result | None]]:
        named = {Path(result["file"]).name if result["parent"] else None: result for result in results}
        for file in self.files:
            result = named.get(file.member and Path(file.member).name)
            if result is None and results and named[None]["status"] == "quarantined":
                result = named[None]
            yield file, result


def resume(path: Path, kind: type[T]) -> list[T]:
    """The lines written so far. A last one that was cut short is removed from the file."""
    if not path.exists():
        return []
    whole, newline, cut = path.read_bytes().rpartition(b"\n")
    if cut:
        path.write_bytes(whole + newline)
    return msgspec.json.Decoder(kind).decode_lines(whole)


def append(path: Path, line: object) -> None:
    with path.open("ab") as file:
        file.write(msgspec.json.encode(line) + b"\n")
