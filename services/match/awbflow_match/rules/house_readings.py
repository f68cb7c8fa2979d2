"""When a number that has no check digit counts as read. Its neighbours are listed too, so the list has no say."""

from collections.abc import Sequence, Set

from awbflow.domain.decisions import Observation, Source
from awbflow.domain.reading import PPOCR
from awbflow_match.thresholds import CERTAIN_CONFIDENCE, CLEAR_CONFIDENCE


def agreed_value(place: Sequence[Observation], on_page: Set[str] = frozenset()) -> str | None:
    """The value of one place's whole readings, if it is beyond doubt.

    `on_page` has the values that a barcode or another printing on the same page gives beyond doubt.
    """
    sure = {seen.value for seen in place if _is_sure(seen)}
    strong = [seen for seen in place if seen.reader == PPOCR]
    if exact := {seen.value for seen in place if seen.source is not Source.OCR}:
        rivals = {seen.value for seen in strong if _is_sure(seen)} - exact
        return exact.pop() if len(exact) == 1 and not rivals else None
    if len(vouched := {seen.value for seen in strong or place} & on_page) == 1 and sure <= vouched:
        return vouched.pop()
    # Where print is too small, readers make the same slip, and only a doubt in some view gives that away.
    if len(sure) != 1 or not strong or not all(map(_is_sure, strong)):
        return None
    others = [seen for seen in place if seen.reader != PPOCR and _is_sure(seen)]
    is_certain = all(seen.confidence >= CERTAIN_CONFIDENCE for seen in (*strong, *others))
    return sure.pop() if others and (is_certain or len(strong) > 1) else None


def _is_sure(seen: Observation) -> bool:
    return not seen.doubts and seen.confidence >= CLEAR_CONFIDENCE
