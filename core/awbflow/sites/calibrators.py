"""Calibrators, by the hash of their content. None is removed, since decisions name them."""

from functools import cache
from importlib.resources import files

import msgspec
from sqlalchemy import Connection, select

from awbflow.db import statements
from awbflow.db.tables import calibrators
from awbflow.domain.calibration import SHIPPED, Calibrator
from awbflow.domain.errors import Refused
from awbflow.domain.ids import now

_EVERY_SITE = ""


@cache
def shipped() -> Calibrator:
    return msgspec.json.decode(files("awbflow").joinpath("calibrator.json").read_bytes(), type=Calibrator)


def save(db: Connection, calibrator: Calibrator, site: str = _EVERY_SITE) -> None:
    row = {"site": site, "id": calibrator.id, "calibrator": calibrator, "recorded_at": now()}
    statements.add_if_new(db, calibrators, row)


def get(db: Connection, site: str, name: str) -> Calibrator:
    """The calibrator with this id, or for SHIPPED this release's own."""
    if name == SHIPPED:
        return shipped()
    query = select(calibrators.c.calibrator).where(
        calibrators.c.site.in_((site, _EVERY_SITE)), calibrators.c.id == name
    )
    if (found := db.scalar(query.limit(1))) is None:
        raise Refused(f"Site {site} has no calibrator {name!r}.")
    return msgspec.convert(found, Calibrator)


def to_json(calibrator: Calibrator) -> str:
    return msgspec.json.format(msgspec.json.encode(calibrator, order="deterministic")).decode() + "\n"
