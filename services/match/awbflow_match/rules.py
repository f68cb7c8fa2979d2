"""What the observations and the list add up to."""

from collections.abc import Sequence, Set

from awbflow.domain.decisions import Filing, Observation, Recommendation, Source
from awbflow.domain.numbers import passes_check
from awbflow.domain.outcomes import Reason, Status

POLICY = "built-in/1"


def recommend(observations: Sequence[Observation], listed: Set[str], pages: int) -> Recommendation:
    """One listed number is a match. None, or several, is for a person."""
    found = {seen.value for seen in observations if seen.value in listed}
    if len(found) > 1:
        return Recommendation(Status.NEEDS_REVIEW, Reason.SEVERAL_NUMBERS)
    if not found:
        any_plausible = any(passes_check(seen.value) and len(set(seen.value)) > 1 for seen in observations)
        return Recommendation(Status.NEEDS_REVIEW, Reason.NOT_LISTED if any_plausible else Reason.NO_NUMBER)
    (awb,) = found
    method = min((seen.source for seen in observations if seen.value == awb), key=list(Source).index)
    return Recommendation(Status.MATCHED, method=method, filings=(Filing(awb, tuple(range(1, pages + 1))),))
