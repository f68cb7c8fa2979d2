"""What one of our own batch covers says: its AWB, and how many pages lie behind it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from awbflow.domain.cover_layout import BARS, NOTES, NUMBER, CoverLayout, find_cover, squeezed
from awbflow.domain.decisions import Observation
from awbflow.domain.reading import BARCODE, TEXT, Box, Line, PageReading
from awbflow_match.page_facts import Cover

_MOST_COUNT_DIGITS = 4


@dataclass(frozen=True)
class SeenCover:
    layout: CoverLayout
    lines: list[Line]
    is_bare: bool

    @classmethod
    def among(cls, readings: Sequence[PageReading]) -> "SeenCover | None":
        """The cover that these readings of one page show, if they do."""
        lines = [line for page in readings for line in page.lines]
        is_bare = any(page.is_bare_cover for page in readings) and not readings[0].is_annotated
        return cls(layout, lines, is_bare) if (layout := find_cover(lines)) else None

    def own_lines(self) -> list[Line]:
        notes = set(self.layout.within(NOTES, self.lines) if self.is_bare else self.layout.notes(self.lines))
        return [line for line in self.lines if line not in notes]

    def facts(self, observed: Sequence[Observation]) -> Cover | None:
        """None while its number is in doubt, or if someone has corrected it. It then ties nothing."""
        own = [
            (seen.value, seen.reader)
            for seen in observed
            if seen.box and seen.is_whole and not seen.hidden and self._is_own_number(seen.box)
        ]
        exact = {value for value, reader in own if reader in (TEXT, BARCODE)}
        if len(awbs := exact or _agreed(own)) != 1 or any(seen.is_corrected for seen in observed):
            return None
        cell = [line for line in self.layout.value_of("PAGES", self.lines) if not line.hidden]
        counts = _agreed((text, line.reader) for line in cell if _is_count(text := squeezed(line)))
        return Cover(awbs.pop(), int(counts.pop()) if len(counts) == 1 else None, is_written_on=not self.is_bare)

    def _is_own_number(self, box: Box) -> bool:
        return self.layout.holds(NUMBER, box) or self.layout.holds(BARS, box)


def _agreed(read: Iterable[tuple[str, str]]) -> set[str]:
    """The values that the file's own text gives, or two readers."""
    readers = defaultdict(set)
    for value, reader in read:
        readers[value].add(reader)
    return {value for value, by in readers.items() if TEXT in by or len(by) > 1}


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MOST_COUNT_DIGITS
