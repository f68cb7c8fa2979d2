"""Which submissions concern a shipment."""

from collections.abc import Collection

from sqlalchemy import CompoundSelect, Select, select, true, union_all

from awbflow.db.json_arrays import elements_of
from awbflow.db.tables import cases, decisions, filings, observation_sets, observations, submissions
from awbflow.domain.decisions import Disposition
from awbflow.domain.formats import canonical
from awbflow.domain.outcomes import Status
from awbflow.submissions import unaided

_DOCUMENT = elements_of(decisions.c.documents)


def whole_number(text: str) -> str | None:
    """The text as a stored AWB, or None. Any format counts, since a site's formats may have changed."""
    return canonical(text)


def submission_ids(site: str, awb: str) -> CompoundSelect[str]:
    """Those filed under the number or under the master of that piece, and those in review in which it was seen."""
    held = submissions.alias("held")
    seen = in_review(site, [awb]).join(held, held.c.id == cases.c.submission_id)
    return union_all(
        select(filings.c.submission_id).filter_by(site=site, awb=awb, withdrawn_at=None),
        select(filings.c.submission_id)
        .filter_by(site=site, withdrawn_at=None)
        .where(filings.c.awb.in_(masters(site, [awb]).with_only_columns(_DOCUMENT.c.value["awb"].as_string()))),
        seen.where(held.c.status == Status.NEEDS_REVIEW).with_only_columns(cases.c.submission_id),
    )


def masters(site: str, pieces: Collection[str]) -> Select[str, str]:
    """Each of these numbers that is a piece's, with the master's number under which its label is filed."""
    file, document = submissions.alias("of_piece"), _DOCUMENT.c.value
    stands = (decisions.c.submission_id == file.c.id) & (decisions.c.version == file.c.version)
    seen = observations.join(observation_sets).join(file).join(decisions, stands).join(_DOCUMENT, true())
    return (
        select(observations.c.value, document["awb"].as_string())
        .select_from(seen)
        .where(observations.c.value.in_(pieces), file.c.site == site)
        .where(document[("tie", "piece")].as_string() == observations.c.value)
        .where(document["disposition"].as_string() == Disposition.FILED)
        .distinct()
    )


def in_review(site: str, awbs: Collection[str], *, with_unaided: bool = False) -> Select[str, str]:
    """Each of these numbers with each open case in which it was seen. `with_unaided` is not for showing."""
    seen = select(observations.c.value, cases.c.submission_id).join_from(observations, observation_sets)
    seen = seen.join(cases, cases.c.submission_id == observation_sets.c.submission_id)
    seen = seen.where(observations.c.value.in_(awbs), cases.c.site == site).distinct()
    return seen if with_unaided else seen.where(~unaided.IS_UNAIDED)
