"""Finds the holds to show on a submission's or a shipment's page, without a query for each hold that a site has."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from awbflow.db.tables import cases, filings
from awbflow.domain.retention import Extent
from awbflow.retention import hold_store
from awbflow.retention.hold_store import Hold
from awbflow.submissions import families, shipment_search, unaided


def on_submission(db: Connection, site: str, submission_id: str) -> list[Hold]:
    """The holds that cover a submission. A shipment's is left out of an unaided case, since it would tell the AWB."""
    if not (standing := hold_store.active(db, site)):
        return []
    family = {one.id for one in families.of(db, site, [submission_id])}
    telling = family - unaided.among(db, family)
    held = [one.subject.name for one in standing if one.subject.extent is Extent.SHIPMENT]
    awbs = set(db.scalars(select(filings.c.awb).where(filings.c.submission_id.in_(telling))))
    awbs |= set(db.scalars(shipment_search.in_review(site, held).where(cases.c.submission_id.in_(telling))))
    awbs |= {piece for piece, master in db.execute(shipment_search.masters(site, held)) if master in awbs}
    return _among(standing, family, awbs)


def on_shipment(db: Connection, site: str, awb: str, submission_ids: Collection[str]) -> list[Hold]:
    """The holds that cover a shipment, with those on its files."""
    if not (standing := hold_store.active(db, site)):
        return []
    return _among(standing, {one.id for one in families.of(db, site, submission_ids)}, {awb})


def _among(standing: list[Hold], submission_ids: set[str], awbs: set[str]) -> list[Hold]:
    names = {Extent.SUBMISSION: submission_ids, Extent.SHIPMENT: awbs}
    return [
        one for one in standing if one.subject.extent is Extent.SITE or one.subject.name in names[one.subject.extent]
    ]
