"""Which submissions concern a shipment."""

from sqlalchemy import CompoundSelect, select, union_all

from awbflow.db.tables import filings, observation_sets, observations, submissions
from awbflow.domain.outcomes import Status


def submission_ids(site: str, awb: str) -> CompoundSelect[str]:
    """Those filed under the number, and those in review in which it was seen.

    The review queue is walked, because it is short and an index of all observations would not be.
    """
    held = submissions.alias("held")
    seen = select(observations.c.position).join_from(observations, observation_sets)
    seen = seen.where(observation_sets.c.submission_id == held.c.id, observations.c.value == awb)
    return union_all(
        select(filings.c.submission_id).filter_by(site=site, awb=awb, withdrawn_at=None),
        select(held.c.id).filter_by(site=site, status=Status.NEEDS_REVIEW).where(seen.exists()),
    )
