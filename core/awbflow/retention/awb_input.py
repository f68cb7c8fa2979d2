"""Reads the shipment that someone has typed for a hold or an erasure, and refuses what can name none."""

import re

from sqlalchemy import Connection, select

from awbflow.db.tables import filings
from awbflow.domain.errors import Refused
from awbflow.domain.formats import FORMATS, canonical, format_of, is_valid
from awbflow.domain.retention import Extent, Subject
from awbflow.lists import store as lists
from awbflow.lists.parse.cells import lengths, number_in, text_of
from awbflow.sites import store as sites
from awbflow.submissions import shipment_search

_CAPTION = re.compile(r"\A(?:[mh]?awb|trk)\W*(?:no\b\W*)?", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[\W_]")
_LONGEST_QUOTED = 60


def subject(db: Connection, site: str, typed: str) -> Subject:
    """Parses a typed AWB. It may have separators, a caption such as AWB, or its carrier's prefix."""
    text, every = _CAPTION.sub("", text_of(typed)), list(FORMATS.values())
    bare = _PUNCTUATION.sub("", text).upper()
    prefixed = (rest for one in every if one.prefix and one.passes(rest := bare.removeprefix(one.prefix)))
    whole = canonical(text_of(typed)) or ""  # a house's number may itself start with HAWB
    awb = whole if lists.entry(db, site, whole) else next(prefixed, None) or number_in(text, every) or bare
    if fault := fault_of(db, site, awb):
        raise Refused(fault)
    return Subject(site, Extent.SHIPMENT, awb)


def fault_of(db: Connection, site: str, awb: str) -> str | None:
    """Why no shipment of the site can have this number. One that it lists or has met is good in any format."""
    formats = sites.get(db, site).formats
    if is_valid(awb, formats):
        return None
    if canonical(awb) == awb and is_known(db, site, awb):
        return None
    if not awb:
        return "Give the shipment's air waybill number."
    if format_of(awb, formats):
        return f"{awb} fails its check digit, and is neither listed nor on any file here. Look for a slip in it."
    has = (
        f": it has {len(awb)} digits, and one has {lengths(formats)}"
        if awb.isdigit() and not any(one.is_pattern for one in formats)
        else ""
    )
    return f"{awb[:_LONGEST_QUOTED]} is not an AWB of {site}{has}."


def is_known(db: Connection, site: str, awb: str) -> bool:
    """Whether the site has ever listed the number, or has paperwork with it."""
    return bool(lists.entry(db, site, awb)) or has_paperwork(db, site, awb)


def has_paperwork(db: Connection, site: str, awb: str) -> bool:
    """Whether anything is or was filed under it or its master, or shows it in review."""
    filed = select(filings.c.id).filter_by(site=site, awb=awb)
    queries = filed, shipment_search.in_review(site, [awb]), shipment_search.masters(site, [awb])
    return any(db.execute(one.limit(1)).first() for one in queries)
