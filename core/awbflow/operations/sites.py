"""Changes a site's settings: any of them, its switches, and its retention periods."""

from dataclasses import dataclass

from msgspec import to_builtins
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, func, select

from awbflow.audit import store as audit
from awbflow.db.tables import submissions
from awbflow.domain.ids import now
from awbflow.domain.outcomes import Status
from awbflow.domain.retention import Retention, years_before
from awbflow.domain.sites import Site
from awbflow.domain.switches import Switch, switched
from awbflow.sites import store as sites

_OFF_AND_ON = {
    Switch.INTAKE: ("site.disabled", "site.enabled"),
    Switch.FILING: ("policy.stopped", "policy.resumed"),
    Switch.ARCHIVE: ("archive.switched_off", "archive.switched_on"),
    Switch.BATCHING: ("batching.paused", "batching.resumed"),
}


@dataclass
class WouldRemove(Exception):
    """What shorter periods would remove, at most, that cannot be made again."""

    originals: int
    records: int


def change(db: Connection, site: Site, by: str, action: str, subject: str | None = None) -> bool:
    """Saves a site and audits what differs. Returns whether anything does."""
    if changed := _changes(sites.get(db, site.name), site):
        sites.change(db, site)
        audit.record(db, site.name, by, action, subject, changed=changed)
    return bool(changed)


def turn(db: Connection, name: str, switch: Switch, on: bool, by: str) -> Site:
    change(db, site := switched(sites.get(db, name, lock=True), switch, on), by, _OFF_AND_ON[switch][on])
    return site


def set_retention(db: Connection, name: str, new: Retention, by: str, *, sure: bool) -> bool:
    """Sets the periods, and returns whether they differ. Unless the person is `sure`, it may raise WouldRemove."""
    new.check()
    site = sites.get(db, name, lock=True)
    if not sure and any(going := _falling_due(db, site, new)):
        raise WouldRemove(*going)
    return change(db, replace(site, retention=new), by, "retention.set")


def _changes(old: Site, new: Site) -> dict[str, object]:
    """Each setting that differs, with its new value if that is a switch or a number. Text may be personal or secret."""
    before, after = _flat(to_builtins(old)), _flat(to_builtins(new))
    values = {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}
    return {name: one if one is None or isinstance(one, int) else "set" for name, one in values.items()}


def _flat(value: object, name: str = "") -> dict[str, object]:
    if not isinstance(value, dict):
        return {name.lstrip("."): value}
    return {path: leaf for key, one in value.items() for path, leaf in _flat(one, f"{name}.{key}").items()}


def _falling_due(db: Connection, site: Site, new: Retention) -> tuple[int, int]:
    """How many originals, and how many records, the new retention would remove at most."""
    file = submissions.c

    def count(old_years: int | None, new_years: int | None, which: ColumnElement[bool]) -> int:
        start, end = (years_before(now(), years) for years in (old_years, new_years))
        between = file.site == site.name, file.received_at >= start, file.received_at < end
        return db.scalar(select(func.count()).where(*between, which)) or 0

    return (
        count(site.retention.original_years, new.original_years, file.original.is_not(None)),
        count(site.retention.decision_years, new.decision_years, file.status != Status.ERASED),
    )
