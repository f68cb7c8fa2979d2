"""When a number that has no check digit counts as read. Its neighbours are listed too, so the list has no say."""

from collections import defaultdict
from collections.abc import Sequence, Set

from awbflow.domain.decisions import Observation, Source
from awbflow.domain.reading import PPOCR, SPOTTER
from awbflow_match.evidence import is_clear


def agreed_value(place: Sequence[Observation], on_page: Set[str] = frozenset()) -> str | None:
    """The value that is exact, or that two readers give, one of them clearly, with no serious reading against it.

    `place` has one place's whole readings. A barcode or another printing `on_page` counts as a clear reader.
    """
    if exact := {seen.value for seen in place if seen.source is not Source.OCR}:
        rivals = {seen.value for seen in place if _is_clear(seen)} - exact
        return exact.pop() if len(exact) == 1 and not rivals else None
    readers = defaultdict(set)
    for seen in place:
        readers[seen.value].add(seen.reader)
    clear = {seen.value for seen in place if _is_clear(seen)}
    serious = clear | {value for value, by in readers.items() if len(by) > 1 or value in on_page}
    if len(serious) != 1:
        return None
    (value,) = serious
    if value in on_page:
        return value if len(readers) == 1 or readers[value] - {SPOTTER} else None
    return value if value in clear and len(readers[value]) > 1 else None


def _is_clear(seen: Observation) -> bool:
    return seen.reader == PPOCR and is_clear(seen)
