"""Which submissions concern a shipment."""

import re
from collections.abc import Collection

from sqlalchemy import CompoundSelect, Select, select, union_all

from awbflow.db.tables import cases, filings, observation_sets, observations, submissions
from awbflow.domain.outcomes import Status
from awbflow.submissions import unaided


def whole_number(text: str) -> str | None:
    """The text as a stored AWB, or None. Any carrier's format counts, since a site's formats may have changed."""
    awb = re.sub(r"[\s-]", "", text).upper()
    return awb if re.fullmatch(r"[0-9A-Z]{10,18}", awb) else None


def submission_ids(site: str, awb: str) -> CompoundSelect[str]:
    """Those filed under the number, and those in review in which it was seen."""
    held = submissions.alias("held")
    seen = in_review(site, [awb]).join(held, held.c.id == cases.c.submission_id)
    return union_all(
        select(filings.c.submission_id).filter_by(site=site, awb=awb, withdrawn_at=None),
        seen.where(held.c.status == Status.NEEDS_REVIEW).with_only_columns(cases.c.submission_id),
    )


def in_review(site: str, awbs: Collection[str], *, with_unaided: bool = False) -> Select[str, str]:
    """Each of these numbers with each open case in which it was seen. `with_unaided` is not for showing."""
    seen = select(observations.c.value, cases.c.submission_id).join_from(observations, observation_sets)
    seen = seen.join(cases, cases.c.submission_id == observation_sets.c.submission_id)
    seen = seen.where(observations.c.value.in_(awbs), cases.c.site == site).distinct()
    return seen if with_unaided else seen.where(~unaided.IS_UNAIDED)
