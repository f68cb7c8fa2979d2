"""Counts, durations, page ranges and number formats in words."""

from collections.abc import Sequence
from itertools import groupby

from awbflow.domain.formats import named


def counted(count: int, thing: str, things: str | None = None) -> str:
    return f"{count:,} {thing if count == 1 else things or f'{thing}s'}"


def in_largest_unit(seconds: float, units: Sequence[str]) -> tuple[int, str]:
    """The duration in the largest unit of which it has two. `units` names a day, an hour, a minute and a second."""
    sizes = zip((86_400, 3600, 60, 1), units, strict=True)
    return next((int(seconds // size), unit) for size, unit in sizes if seconds >= 2 * size or size == 1)


def formats_in_words(names: Sequence[str]) -> str:
    """Such as "iata, and the house patterns NHV########, SZX#######"."""
    patterns = [one.name for one in named(names) if one.is_pattern]
    carriers = ", ".join(one.name for one in named(names) if not one.is_pattern)
    houses = f"the house pattern{'s' * (len(patterns) > 1)} {', '.join(patterns)}" * bool(patterns)
    return ", and ".join(filter(None, [carriers, houses]))


def ranges_of(numbers: Sequence[int]) -> str:
    """Writes ascending numbers as ranges, such as 1-3, 7."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """Such as "page 2" or "sheets 1-3, 7"."""
    return f"{noun}{'s' * (len(numbers) != 1)} {ranges_of(numbers)}"
