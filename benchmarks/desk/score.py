"""Judges a day's results, and prints each fault and the figures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.desk.answers import FAULTS, Arrival, File, Page, Verdict
from benchmarks.desk.read import Results

MOST_HONEST_ASKED = 0.02


@dataclass(frozen=True)
class Judged:
    arrival: Arrival
    file: File
    number: int
    page: Page
    verdict: Verdict
    outcome: str

    def __str__(self) -> str:
        arrival, page = self.arrival, self.page
        name = " > ".join(filter(None, [arrival.path, self.file.member]))
        wanted = page.awb if page.sure else " or ".join(filter(None, ["review", page.awb]))
        return (
            f"{self.verdict:8} {name} page {self.number}: expected {wanted}, got {self.outcome}\n"
            f"         {arrival.slice}, {arrival.device}, {page.language}, {page.kind}: {page.note}"
        )


GROUPINGS: dict[str, Callable[[Judged], str]] = {
    "slice": lambda one: one.arrival.slice,
    "language": lambda one: one.page.language,
    "device": lambda one: one.arrival.device,
    "kind": lambda one: one.page.kind,
}


def judge(day: Sequence[Arrival], results: Results) -> list[Judged]:
    return [
        Judged(arrival, file, number, page, *page.judge(number, result))
        for arrival in day
        for file, result in arrival.results_by_file(results.get(arrival.index, []))
        for number, page in enumerate(file.pages, 1)
    ]


class Figures:
    """Counts of some pages. An arrival is judged by those of its pages that are among them."""

    def __init__(self, pages: Sequence[Judged]) -> None:
        self.verdicts = Counter(one.verdict for one in pages)
        sure = [one for one in pages if one.page.sure and not one.page.blank]
        self.filed = sum(one.verdict == "filed" for one in sure), len(sure)
        blanks = [one for one in pages if one.page.blank]
        self.left_out = sum(one.verdict == "blank" for one in blanks), len(blanks)
        arrivals = {one.arrival.index for one in pages}
        self.right = len(arrivals - {one.arrival.index for one in pages if one.verdict in FAULTS}), len(arrivals)
        honest = [one for one in pages if one.arrival.slice.startswith("honest")]
        asked = {one.arrival.index for one in honest if one.verdict in ("held", "asked")}
        self.honest_asked = len(asked), len({one.arrival.index for one in honest})

    def row(self, name: str) -> str:
        counts = self.verdicts.total(), self.verdicts["misfiled"], self.verdicts["lost"]
        return _row(name, *map(str, counts), *map(_share, (self.filed, self.right, self.honest_asked)))


def report(pages: Sequence[Judged]) -> dict[str, bool]:
    """Returns the targets, and whether each is met."""
    for one in sorted((one for one in pages if one.verdict in FAULTS), key=lambda one: -FAULTS.index(one.verdict)):
        print(one)
    for title, group_of in GROUPINGS.items():
        groups = defaultdict(list)
        for one in pages:
            groups[group_of(one)].append(one)
        print("\n" + _row(title, "pages", "misfiled", "lost", "filed", "wholly right", "honest, asked"))
        for name, group in sorted(groups.items()):
            print(Figures(group).row(name))
    total = Figures(pages)
    print(f"\n{total.row('all')}\nblank pages left out: {_share(total.left_out)}")
    asked, honest = total.honest_asked
    return {
        f"{total.verdicts['misfiled']} of {len(pages)} pages misfiled (target: none)": not total.verdicts["misfiled"],
        f"{total.verdicts['lost']} lost (target: none)": not total.verdicts["lost"],
        f"{asked} of {honest} honest packets need a person (target: under {MOST_HONEST_ASKED:.0%})": (
            asked < MOST_HONEST_ASKED * max(1, honest)
        ),
    }


def _share(counts: tuple[int, int]) -> str:
    part, whole = counts
    return f"{part}/{whole} {part / whole:6.1%}" if whole else ""


def _row(name: str, *cells: str) -> str:
    return f"{name:24}" + "".join(cell.rjust(width) for cell, width in zip(cells, (6, 9, 5, 19, 18, 16), strict=True))
