"""Scales and coordinates for the dashboard's charts. A template draws them as SVG."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, groupby, pairwise

WIDTH, HEIGHT = 430, 140
LEFT, RIGHT, TOP, BOTTOM = 52, 422, 8, 118
_MOST_LABELS = 6
_ROUND_SECONDS = (2, 4, 10, 20, 40, 60, 240, 600, 1200, 2400, 3600, 14_400, 43_200)

Values = Sequence[float | None]


@dataclass(frozen=True)
class Chart:
    labels: Sequence[str]
    series: Mapping[str, Values]
    top: float
    in_words: Callable[[float], str]

    @property
    def step(self) -> float:
        return (RIGHT - LEFT) / len(self.labels)

    def x(self, place: int) -> float:
        return round(LEFT + (place + 0.5) * self.step, 1)

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / self.top, 1)

    @property
    def levels(self) -> list[tuple[float, str]]:
        return [(self.y(value), self.in_words(value) if value else "0") for value in (0, self.top / 2, self.top)]

    @property
    def marks(self) -> list[tuple[float, str]]:
        every = max(1, len(self.labels) // _MOST_LABELS)
        return [(self.x(place), label) for place, label in enumerate(self.labels) if place % every == every // 2]

    def points(self, name: str) -> list[tuple[float, float] | None]:
        return [None if value is None else (self.x(at), self.y(value)) for at, value in enumerate(self.series[name])]

    def line(self, name: str) -> str:
        """A series as an SVG path, which breaks where there is no value."""
        runs = (filter(None, run) for is_known, run in groupby(self.points(name), bool) if is_known)
        return "".join("M" + "L".join(f"{x} {y}" for x, y in run) for run in runs)

    def stack(self, place: int) -> list[tuple[float, float]]:
        """The top and height of each series' part of one bar."""
        levels = accumulate((values[place] or 0 for values in self.series.values()), initial=0.0)
        return [(top, round(bottom - top, 1)) for bottom, top in pairwise(map(self.y, levels))]

    def tip(self, place: int) -> str:
        values = ((name, series[place]) for name, series in self.series.items())
        known = (f"{name}: {self.in_words(value)}" for name, value in values if value is not None)
        return "\n".join([self.labels[place], *known])


def of_counts(labels: Sequence[str], series: Mapping[str, Sequence[int]]) -> Chart:
    return Chart(labels, series, _round_above(max(map(sum, zip(*series.values(), strict=True)))), "{:,.0f}".format)


def of_percents(labels: Sequence[str], series: Mapping[str, Values]) -> Chart:
    return Chart(labels, series, 100, percent)


def of_seconds(labels: Sequence[str], series: Mapping[str, Values]) -> Chart:
    most = max(value or 0 for values in series.values() for value in values)
    top = next((one for one in _ROUND_SECONDS if one >= most), 3600 * _round_above(most / 3600))
    return Chart(labels, series, top, duration)


def percent(value: float) -> str:
    """Formats a percentage, rounded down so that 100% means all."""
    return f"{int(value * 10) / 10:g}%"


def duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{round(seconds / size, 1 if seconds < 10 * size else 0):g} {unit}"


def _round_above(most: float) -> int:
    """A round top for an axis. It is even, since its half is marked too."""
    return next(one for power in count() for digit in (2, 4, 6, 8, 10) if (one := int(digit * 10**power)) >= most)
